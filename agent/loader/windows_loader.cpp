// Windows has no run paths. The call that starts a load chooses one search order, and that order then
// holds for every dependency below it. Two calls matter here, and they disagree about PATH: Python
// imports an extension module without it from 3.8 on, while a framework that calls LoadLibrary itself
// still gets it, unless the process is a packaged app.
//
// Windows reports any failure as one of the DLL that was asked for. The model keeps the end of the chain.
#include "loader/windows_loader.hpp"

#include "base/paths.hpp"
#include "binary/library_file.hpp"
#include "messages/messages.hpp"

namespace gpuvigil {
namespace {

constexpr int deepest_chain = 64;
constexpr int most_forwards = 8;

bool is_api_set(const std::string& key) { return key.starts_with("api-") || key.starts_with("ext-"); }

}  // namespace

WindowsLoader::WindowsLoader(os::Disk& disk, const StringMap& variables, WindowsPython python,
                             Imports imports)
    : disk_(disk),
      python_(std::move(python)),
      imports_(imports),
      windows_(value_of(variables, "SYSTEMROOT")),
      system_(paths::join(windows_, "System32")),
      path_(split(value_of(variables, "PATH"), ';')) {
  std::erase(path_, "");
  const char* key = R"(HKEY_LOCAL_MACHINE\SYSTEM\CurrentControlSet\Control\Session Manager\KnownDLLs)";
  for (const auto& each : disk_.registry(key).values) known_dlls_.push_back(lower(each.second));

  if (python_.program.empty()) return;
  const auto program = PeFile::open(disk_, python_.program);
  program_unread_ = !program;
  if (!program) return;
  machine_ = program->machine();
  if (machine_ == PeFile::x86) system_ = paths::join(windows_, "SysWOW64");
  load(python_.program, "", order_for_open());
  for (auto& each : modules_) each.second.found.load_order.clear();  // A probe has these already.
}

WindowsLoader::Order WindowsLoader::standard_order(const Place& first) const {
  Order order = {first,
                 {Source::System, system_},
                 {Source::System, paths::join(windows_, "System")},
                 {Source::System, windows_},
                 {Source::CurrentFolder, ".", msg("search.relative")}};
  if (first.folder.empty()) order.erase(order.begin());
  for (const std::string& entry : path_) {
    order.push_back({Source::Path, entry, paths::is_absolute(entry) ? "" : msg("search.relative")});
  }
  return order;
}

WindowsLoader::Order WindowsLoader::restricted_order(const std::string& dll_folder,
                                                     const Message& why_no_path) const {
  Order order = {{Source::DllFolder, dll_folder}, {Source::ProgramFolder, paths::parent(python_.program)}};
  for (const std::string& folder : python_.dll_folders) order.push_back({Source::AddedFolder, folder});
  order.push_back({Source::System, system_});
  for (const std::string& entry : path_) order.push_back({Source::Path, entry, why_no_path});
  std::erase_if(order, [](const Place& place) { return place.folder.empty(); });
  return order;
}

WindowsLoader::Order WindowsLoader::order_for_open() const {
  return python_.packaged ? restricted_order("", msg("search.packaged"))
                          : standard_order({Source::ProgramFolder, paths::parent(python_.program)});
}

SearchStep WindowsLoader::examine(Source source, const std::string& path) {
  if (!disk_.is_file(path)) return {source, path, SearchResult::Absent};
  const auto file = PeFile::open(disk_, path);
  if (!file) return {source, path, SearchResult::Invalid, file.error().message};
  // System32 of an Arm machine serves x64 programs too.
  if (file->machine() == machine_ || (file->machine() != PeFile::x86 && paths::is_within(path, system_))) {
    return {source, path, SearchResult::Found};
  }
  return {source, path, SearchResult::Skipped,
          file->machine() == PeFile::x86 ? msg("binary.32-bit") : msg("binary.foreign")};
}

Resolution WindowsLoader::search(const std::string& name, const Order& order) {
  Resolution resolution{.name = name};
  const bool direct = paths::is_absolute(name);
  const bool known = has(known_dlls_, lower(name)) && disk_.is_file(paths::join(system_, name));
  std::optional<SearchStep> winner;
  std::optional<SearchStep> foreign;  // Passed over, and what the error is about if nothing else is found.
  Strings tried;
  for (const Place& place : direct  ? Order{{Source::Direct}}
                            : known ? Order{{Source::KnownDll, system_}}
                                    : order) {
    const std::string path = paths::tidy(paths::join(place.folder, name));
    if (paths::among(tried, path)) continue;
    tried.push_back(path);
    if (!place.skip_reason.empty()) {
      if (!winner) resolution.trace.push_back({place.source, path, SearchResult::Skipped, place.skip_reason});
      continue;
    }
    if (winner && component_of(name).empty()) break;
    SearchStep step = examine(place.source, path);
    if (winner) {
      const auto other = step.outcome == SearchResult::Found ? describe_library(disk_, path) : std::nullopt;
      if (!other || disk_.real_path(path) == disk_.real_path(winner->path)) continue;
      step.outcome = SearchResult::Shadowed;
      resolution.shadowed.push_back(
          {.path = path, .soname = other->soname, .version = other->version, .size = disk_.stat(path).size});
    }
    if (step.outcome == SearchResult::Found || step.outcome == SearchResult::Invalid) winner = step;
    if (step.outcome == SearchResult::Skipped && !foreign) foreign = step;
    resolution.trace.push_back(std::move(step));
  }
  if (!winner) winner = foreign;
  if (!winner) return resolution;

  const os::FileInfo info = disk_.stat(winner->path);
  resolution.path = winner->path;
  resolution.real_path = disk_.real_path(winner->path);
  resolution.size = info.size;
  resolution.modified_ms = info.modified_ns / 1'000'000;
  if (winner->outcome != SearchResult::Found)
    resolution.fault = {FaultKind::Invalid, name, winner->path, "", winner->reason};
  return resolution;
}

Resolution WindowsLoader::load(const std::string& name, const std::string& requester, const Order& order) {
  std::string key = lower(paths::name(name));
  if (is_api_set(key) || (program_unread_ && matches("python3*.dll", key))) {
    const std::string path = paths::join(system_, name);
    return {.name = name,
            .path = path,
            .trace = {{is_api_set(key) ? Source::ApiSet : Source::Loaded, path, SearchResult::Found}}};
  }
  // A full path loads its own file beside one of the same name, which goes on answering to the bare name.
  if (paths::is_absolute(name) && modules_.contains(key) && !paths::same(modules_[key].found.path, name))
    key = paths::folded(name);
  if (const auto loaded = modules_.find(key); loaded != modules_.end()) {
    Resolution resolution = loaded->second.found;
    if (lower(resolution.name) != key)
      resolution.trace = {{Source::Loaded, resolution.path, SearchResult::Found}};
    resolution.name = name;
    return resolution;
  }

  Resolution resolution = search(name, order);
  resolution.requester = requester;
  if (resolution.fault) resolution.fault->needed_by = requester;
  const size_t position = searched_.size();
  searched_.push_back(resolution);
  const auto file = resolution.loads() ? PeFile::open(disk_, resolution.path) : Error{};
  if (!file) return resolution;

  const bool of_windows = paths::is_within(resolution.path, system_) && !is_visual_cpp_runtime(key) &&
                          (component_of(key).empty() || component_of(key) == "cuda");
  const LibraryFile described = describe_library(*file, resolution.path);
  resolution.soname = described.soname;
  resolution.version = described.version;
  added_.push_back(key);
  modules_[key] = {resolution, of_windows};  // Already, for a dependency that needs it in turn.
  if (!of_windows && depth_ < deepest_chain) {
    ++depth_;
    link(*file, resolution, order);
    --depth_;
    resolution.load_order.emplace_back(name, resolution.path);
  }
  return searched_[position] = modules_[key].found = resolution;
}

void WindowsLoader::link(const PeFile& file, Resolution& resolution, const Order& order) {
  resolution.delayed = file.delay_imports();
  for (const PeImport& wanted : file.imports()) {
    if (wanted.dll.empty()) continue;
    const Resolution dll = load(library_name_in(wanted.dll), resolution.path, order);
    for (const auto& each : dll.load_order) add_once(resolution.load_order, each);
    if (!resolution.fault) resolution.fault = dll.fault;
    if (!resolution.fault && dll.path.empty())
      resolution.fault = {FaultKind::Missing, dll.name, "", resolution.path};
    for (const std::string& function : wanted.functions) {
      if (!resolution.fault)
        resolution.fault = find_function(dll, function, resolution.path, order, most_forwards);
    }
  }
}

std::optional<LinkFault> WindowsLoader::find_function(const Resolution& dll, const std::string& function,
                                                      const std::string& requester, const Order& order,
                                                      int forwards_left) {
  const auto module = modules_.find(lower(dll.name));
  if (module == modules_.end() || module->second.of_windows) return std::nullopt;
  std::optional<StringMap>& exports = module->second.exports;
  if (!exports) {
    const auto file = PeFile::open(disk_, dll.path);
    exports = file ? file->exports() : StringMap();
  }
  const auto found = exports->find(function);
  if (found == exports->end() || forwards_left == 0)
    return LinkFault{FaultKind::Function, dll.name, dll.path, requester, function};
  const std::string forward = found->second;
  const size_t dot = forward.rfind('.');
  if (dot == std::string::npos) return std::nullopt;

  const std::string other = forward.substr(0, dot);
  const Resolution target = load(contains(other, ".") ? other : other + ".dll", dll.path, order);
  if (target.path.empty()) return LinkFault{FaultKind::Missing, target.name, "", dll.path};
  return target.fault ? target.fault
                      : find_function(target, forward.substr(dot + 1), dll.path, order, forwards_left - 1);
}

Resolution WindowsLoader::open(const std::string& name, const std::string& caller) {
  searched_.clear();
  added_.clear();
  // A full path is how ctypes is called, and that searches as an import does.
  Resolution resolution =
      paths::is_absolute(name) ? import(name).front() : load(name, caller, order_for_open());
  if (!resolution.loads()) {
    for (const std::string& key : added_) modules_.erase(key);
  }
  return resolution;
}

std::vector<Resolution> WindowsLoader::import(const std::string& path, Importer importer) {
  const std::string folder = paths::parent(path);
  const Order order = python_.packaged ? restricted_order(folder, msg("search.packaged"))
                      : imports_ == Imports::IgnorePath && importer == Importer::Python
                          ? restricted_order(folder, msg("search.extension"))
                      : folder.empty() ? order_for_open()
                                       : standard_order({Source::DllFolder, folder});
  searched_.clear();
  const Resolution module = load(path, "", order);
  return searched_.empty() ? std::vector{module} : searched_;
}

Strings WindowsLoader::folders_searched_by(const std::string&) {
  Strings folders;
  for (const Place& place : order_for_open()) {
    if (place.skip_reason.empty() && !paths::among(folders, place.folder))
      folders.push_back(paths::tidy(place.folder));
  }
  return folders;
}

}  // namespace gpuvigil
