#include "loader/glibc_loader.hpp"

#include <functional>

#include "base/paths.hpp"
#include "loader/ld_cache.hpp"
#include "messages/messages.hpp"

namespace gpuvigil {

GlibcLoader::GlibcLoader(os::Disk& disk, os::LoaderDefaults defaults, const StringMap& variables,
                         const std::string& program)
    : disk_(disk),
      defaults_(std::move(defaults)),
      library_path_(replace_all(value_of(variables, "LD_LIBRARY_PATH"), ";", ":")),
      cache_(parse_ld_cache(disk.text(defaults_.cache_file), defaults_.hwcaps)) {
  Object& main = objects_.emplace_back();
  main.found.path = program;
  machine_ = defaults_.platform_token == "aarch64" ? 183 : 62;
  if (const auto elf = program.empty() ? Error{} : ElfFile::open(disk_, program);
      elf && elf->machine() != 0) {
    machine_ = elf->machine();
    main.links = elf->links();
    main.origin = paths::parent(disk_.real_path(program));  // Only a program's is resolved.
  }
  for (const std::string& name : split(replace_all(value_of(variables, "LD_PRELOAD"), " ", ":"), ':')) {
    if (!name.empty()) find(name, main, &main);
  }
  allows_executable_stack_ =
      main.links.executable_stack || contains(value_of(variables, "GLIBC_TUNABLES"), "execstack=2");
  load_dependencies(0);
  for (Object& object : objects_) object.from_start = true;
}

const GlibcLoader::Object& GlibcLoader::caller_at(const std::string& path) const {
  const Object* found = first_where(objects_, [&](const Object& each) { return each.found.path == path; });
  return found != nullptr ? *found : objects_.front();
}

GlibcLoader::Object* GlibcLoader::loaded_as(const std::string& name) {
  return first_where(objects_, [&](const Object& each) { return has(each.names, name); });
}

void GlibcLoader::add_places(std::vector<Place>& places, Source source, const std::string& list,
                             const Object& owner) {
  for (std::string folder : split(list, ':')) {
    for (const auto& [token, value] : StringMap{{"LIB", defaults_.lib_token},
                                                {"ORIGIN", owner.origin},
                                                {"PLATFORM", defaults_.platform_token}}) {
      folder = replace_all(replace_all(folder, "${" + token + "}", value), "$" + token, value);
    }
    Place place{source, folder, ""};
    if (paths::is_absolute(folder)) {
      const auto [known, is_new] = folders_.emplace(folder, "");
      if (is_new && disk_.is_folder(folder)) {
        known->second = contains(folder, "..") ? disk_.real_path(folder) : paths::tidy(folder);
      }
      place.folder = known->second.empty() ? paths::tidy(folder) : known->second;
      if (known->second.empty()) place.skip_reason = msg("search.no-folder");
    } else {
      place.skip_reason = msg("search.relative");
    }
    const auto same = [&](const Place& each) { return each.source == source && each.folder == place.folder; };
    if (first_where(places, same) == nullptr) places.push_back(std::move(place));
  }
}

std::vector<GlibcLoader::Place> GlibcLoader::places_for(const Object& requester) {
  std::vector<Place> places;
  const Object& program = objects_.front();
  // A RUNPATH switches off its owner's RPATH for everyone, and all RPATHs for its owner.
  const auto add_rpath = [&](const Object& owner) {
    if (!requester.links.runpath && !owner.links.runpath) {
      add_places(places, Source::Rpath, owner.links.rpath.value_or(""), owner);
    }
  };
  for (const Object* owner = &requester; owner != nullptr; owner = owner->needed_by) add_rpath(*owner);
  add_rpath(program);
  add_places(places, Source::LibraryPath, library_path_, program);
  add_places(places, Source::Runpath, requester.links.runpath.value_or(""), requester);
  return places;
}

SearchStep GlibcLoader::examine(Source source, const std::string& path) {
  const auto step = [&](SearchResult outcome, Message reason) {
    return SearchStep{source, path, outcome, std::move(reason)};
  };
  const os::FileKind kind = disk_.stat(path).kind;
  if (kind == os::FileKind::Absent) return step(SearchResult::Absent, "");
  if (kind != os::FileKind::File) return step(SearchResult::Invalid, msg("binary.not-a-file"));
  auto file = disk_.open(path);
  if (!file) return step(SearchResult::Skipped, msg("binary.unreadable"));
  const auto elf = ElfFile::parse(std::move(file));
  if (!elf) return step(SearchResult::Invalid, elf.error().message);
  if (elf->machine() != machine_) return step(SearchResult::Skipped, msg("binary.foreign"));
  if (!elf->is_library()) return step(SearchResult::Invalid, msg("binary.not-a-library"));
  return step(SearchResult::Found, "");
}

const Strings& GlibcLoader::hwcaps_in(const std::string& folder) {
  const auto [known, is_new] = hwcaps_.try_emplace(folder);
  if (is_new && disk_.is_folder(folder + "/glibc-hwcaps")) {
    for (const std::string& level : defaults_.hwcaps)
      known->second.push_back(paths::join(folder, "glibc-hwcaps/" + level));
  }
  return known->second;
}

std::vector<SearchStep> GlibcLoader::search(const std::string& name, const Object& requester) {
  if (contains(name, "/")) {
    if (paths::is_absolute(name)) return {examine(Source::Direct, name)};
    return {{Source::Direct, name, SearchResult::Skipped, msg("search.relative")}};
  }
  std::vector<SearchStep> trace;
  const auto try_place = [&](const Place& place) {
    for (const std::string& folder : place.skip_reason.empty() ? hwcaps_in(place.folder) : Strings())
      trace.push_back(examine(place.source, paths::join(folder, name)));
    const std::string path = paths::join(place.folder, name);
    trace.push_back(place.skip_reason.empty()
                        ? examine(place.source, path)
                        : SearchStep{place.source, path, SearchResult::Skipped, place.skip_reason});
  };
  for (const Place& place : places_for(requester)) try_place(place);

  const Message excluded = requester.links.no_default_folders ? msg("search.nodeflib") : "";
  if (const std::string cached = value_of(cache_, name); cached.empty()) {
    trace.push_back({Source::Cache, defaults_.cache_file, SearchResult::Absent, ""});
  } else if (!excluded.empty() && paths::is_within_any(cached, defaults_.folders)) {
    trace.push_back({Source::Cache, cached, SearchResult::Skipped, excluded});
  } else {
    trace.push_back(examine(Source::Cache, cached));
  }
  for (const std::string& folder : defaults_.folders) try_place({Source::Default, folder, excluded});
  return trace;
}

GlibcLoader::Lookup GlibcLoader::find(const std::string& name, const Object& requester,
                                      const Object* needed_by) {
  if (Object* object = loaded_as(name)) {
    Resolution resolution = object->found;
    if (resolution.name != name)
      resolution.trace = {{Source::Loaded, resolution.path, SearchResult::Found, ""}};
    resolution.name = name;
    return {resolution, object};
  }

  Resolution resolution{.name = name, .requester = requester.found.path};
  // The first file that is not skipped ends the search, also if it is no library at all. Of the
  // places after it, only those with another copy are of interest.
  std::optional<SearchStep> winner;
  Strings copies;
  for (SearchStep& step : search(name, requester)) {
    if (!winner) {
      if (step.outcome == SearchResult::Found || step.outcome == SearchResult::Invalid) {
        winner = step;
        copies.push_back(disk_.real_path(step.path));
      }
    } else if (step.outcome == SearchResult::Found && !has(copies, disk_.real_path(step.path))) {
      copies.push_back(disk_.real_path(step.path));
      step.outcome = SearchResult::Shadowed;
      resolution.shadowed.push_back({.path = step.path,
                                     .soname = name,
                                     .version = suffix_of(paths::name(copies.back())),
                                     .size = disk_.stat(step.path).size});
    } else {
      continue;
    }
    resolution.trace.push_back(std::move(step));
  }
  if (!winner) return {resolution};

  const os::FileInfo info = disk_.stat(winner->path);
  resolution.path = winner->path;
  resolution.real_path = copies.front();
  resolution.version = suffix_of(paths::name(resolution.real_path));
  resolution.size = info.size;
  resolution.modified_ms = info.modified_ns / 1'000'000;
  const auto elf = ElfFile::open(disk_, resolution.path);
  if (winner->outcome == SearchResult::Invalid || !elf) {
    resolution.fault = {FaultKind::Invalid, name, resolution.path, requester.found.path, winner->reason};
    return {resolution};
  }

  ElfLinks links = elf->links();
  resolution.soname = links.soname;
  Object* object = first_where(objects_, [&](const Object& each) {
    return each.identity == info.identity && each.found.size == info.size;
  });
  if (object == nullptr) {
    object = &objects_.emplace_back(Object{.found = resolution,
                                           .names = {resolution.soname},
                                           .identity = info.identity,
                                           .origin = paths::parent(resolution.path),
                                           .links = std::move(links),
                                           .needed_by = needed_by});
  }
  object->names.push_back(name);
  return {resolution, object};
}

std::vector<GlibcLoader::Lookup> GlibcLoader::load_dependencies(size_t first) {
  std::vector<Lookup> searched;
  for (size_t i = first; i < objects_.size(); ++i) {  // Breadth first: the list grows meanwhile.
    Object& object = objects_[i];
    for (const std::string& name : object.links.needed) {
      if (name.empty()) continue;
      const bool was_loaded = loaded_as(name) != nullptr;
      Lookup lookup = find(name, object, &object);
      if (lookup.object != nullptr) {
        object.dependencies.push_back(lookup.object);
      } else if (!object.fault) {
        object.fault =
            lookup.resolution.fault.value_or(LinkFault{FaultKind::Missing, name, "", object.found.path});
      }
      if (!was_loaded) searched.push_back(std::move(lookup));
    }
    check_versions(object);
    if (first > 0) check_stack(object);
  }
  if (first > 0) check_symbols(first);
  return searched;
}

Resolution GlibcLoader::finish(Lookup lookup) {
  Resolution resolution = std::move(lookup.resolution);
  std::vector<const Object*> seen;
  const std::function<void(const Object*)> visit = [&](const Object* object) {
    if (object == nullptr || object->from_start || has(seen, object)) return;
    seen.push_back(object);
    if (!resolution.fault) resolution.fault = object->fault;
    for (const Object* dependency : object->dependencies) visit(dependency);
    if (object != lookup.object) resolution.load_order.emplace_back(object->found.name, object->found.path);
  };
  visit(lookup.object);
  if (lookup.object != nullptr) resolution.load_order.emplace_back(resolution.name, resolution.path);
  return resolution;
}

Resolution GlibcLoader::open(const std::string& name, const std::string& caller) {
  const size_t known = objects_.size();
  Lookup lookup = find(name, caller_at(caller), nullptr);
  load_dependencies(known);
  Resolution resolution = finish(std::move(lookup));
  if (!resolution.loads()) objects_.resize(known);
  return resolution;
}

std::vector<Resolution> GlibcLoader::import(const std::string& path, Importer) {
  const size_t known = objects_.size();
  Lookup module = find(path, objects_.front(), nullptr);
  std::vector<Lookup> searched = load_dependencies(known);
  std::vector<Resolution> resolutions = {finish(std::move(module))};
  for (Lookup& lookup : searched) resolutions.push_back(finish(std::move(lookup)));
  return resolutions;
}

Strings GlibcLoader::folders_searched_by(const std::string& caller) {
  Strings folders;
  for (const Place& place : places_for(caller_at(caller))) {
    if (paths::is_absolute(place.folder)) add_once(folders, place.folder);
  }
  return folders;
}

}  // namespace gpuvigil
