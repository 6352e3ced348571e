// What glibc checks once it has found the files.
//
// A symbol is looked for in all that is loaded, where the real loader would pass over libraries that were
// opened locally. So a fault that is reported here is certain, whatever flags the callers use.
#include "base/paths.hpp"
#include "base/version.hpp"
#include "loader/glibc_loader.hpp"

namespace gpuvigil {
namespace {

/// Whether the symbol is named as NVIDIA's library names its own.
bool is_named_after(const std::string& symbol, const std::string& library) {
  const std::string component = before(component_of(library), "_");
  const std::string name = trim(symbol, "_");
  if (component == "cuda")
    return name.size() > 2 && name.starts_with("cu") && name[2] >= 'A' && name[2] <= 'Z';
  if (component == "cublas" || component == "cusparse")
    return name.starts_with(component) && !name.starts_with(component + "Lt");
  return !component.empty() && name.starts_with(component == "cudart" ? "cuda" : component);
}

}  // namespace

std::string GlibcLoader::glibc_version() {
  if (glibc_version_) return *glibc_version_;
  glibc_version_ = "";
  const auto libc = ElfFile::open(disk_, open("libc.so.6").path);
  for (const std::string& banner : libc ? libc->constants_with("release version ") : Strings()) {
    if (const Version version(after(banner, "release version ")); !version.empty())
      glibc_version_ = version.text(2);
  }
  return *glibc_version_;
}

std::string GlibcLoader::hidden_copy(const Object& provider,
                                     const std::function<bool(const ElfFile&)>& test) const {
  const Copy* copy = first_where(provider.found.shadowed, [&](const Copy& each) {
    const auto elf = ElfFile::open(disk_, each.path);
    return elf && test(*elf);
  });
  return copy != nullptr ? copy->path : "";
}

void GlibcLoader::check_versions(Object& object) {
  for (const auto& [name, versions] : object.links.needed_versions) {
    const Object* provider = loaded_as(name);
    // A library without any versions gets by with a warning.
    if (provider == nullptr || provider->links.defined_versions.empty()) continue;
    for (const std::string& version : versions) {
      if (object.fault || has(provider->links.defined_versions, version)) continue;
      const auto has_it = [&](const ElfFile& file) { return has(file.links().defined_versions, version); };
      object.fault = {FaultKind::SymbolVersion, name,    provider->found.path,
                      object.found.path,        version, hidden_copy(*provider, has_it)};
    }
  }
}

/// From 2.41 on, dlopen no longer makes the stack executable for a library that asks for it.
void GlibcLoader::check_stack(Object& object) {
  if (object.fault || !object.links.executable_stack || allows_executable_stack_) return;
  if (Version(glibc_version()) < Version("2.41")) return;
  object.fault = {FaultKind::ExecutableStack, paths::name(object.found.name), object.found.path,
                  object.found.requester, glibc_version()};
}

bool GlibcLoader::exports(Object& object, const ElfImport& symbol) {
  if (!object.exports) {
    const auto elf = ElfFile::open(disk_, object.found.path);
    object.exports = elf ? elf->exports() : ElfExports();
  }
  return object.exports->has(symbol);
}

LinkFault GlibcLoader::lack_of(const ElfImport& symbol, const Object& user) const {
  LinkFault fault{.kind = FaultKind::Function, .needed_by = user.found.path, .detail = symbol.name};
  const auto has_it = [&](const ElfFile& file) { return file.exports().has(symbol); };
  for (const Object* each : user.dependencies) {
    const std::string name = paths::name(each->found.name);
    const std::string hidden = hidden_copy(*each, has_it);
    const bool is_provider =
        symbol.library.empty() ? is_named_after(symbol.name, name) : has(each->names, symbol.library);
    if (!is_provider && hidden.empty()) continue;
    fault.name = name;
    fault.path = each->found.path;
    fault.hidden = hidden;
    break;
  }
  return fault;
}

void GlibcLoader::check_symbols(size_t first) {
  for (size_t i = first; i < objects_.size(); ++i) {
    // The symbols of a file that is not there would be missed everywhere.
    const std::optional<LinkFault> fault = finish({{}, &objects_[i]}).fault;
    if (fault && fault->kind != FaultKind::ExecutableStack) return;
  }
  const bool program_is_known = !objects_.front().links.needed.empty();
  for (size_t i = first; i < objects_.size(); ++i) {
    Object& object = objects_[i];
    const auto elf = object.fault ? Error{} : ElfFile::open(disk_, object.found.path);
    Object* last_provider = &object;
    for (const ElfImport& symbol : elf ? elf->imports() : std::vector<ElfImport>()) {
      if (exports(*last_provider, symbol)) continue;
      if (Object* provider = first_where(objects_, [&](Object& each) { return exports(each, symbol); })) {
        last_provider = provider;
        continue;
      }
      const LinkFault fault = lack_of(symbol, object);
      // The driver is judged by its version.
      if (component_of(fault.name) == "cuda" || (fault.name.empty() && !program_is_known)) continue;
      object.fault = fault;
      break;
    }
  }
}

}  // namespace gpuvigil
