#include "os/process.hpp"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include <fstream>
#include "base/paths.hpp"
#include "base/version.hpp"
#include "os/disk.hpp"
#include "os/system.hpp"
#include "os/uv_handle.hpp"

namespace gpuvigil::os {
namespace {

/// The NUL-separated words of a file under /proc.
Strings words_in(const std::string& path, size_t limit) {
  const auto file = real_disk().open(path);
  return file ? split(trim(file->read(0, limit), std::string(1, '\0')), '\0') : Strings();
}

/// Those after the name in "pid (name) state parent ...", where the name may hold anything. The state is the
/// second.
Strings status_fields(const std::string& folder) {
  const std::string status = real_disk().text(folder + "/stat");
  return split(status.substr(status.rfind(')') + 1), ' ');
}

StringMap to_map(const Strings& assignments) {
  StringMap variables;
  for (const std::string& each : assignments) variables.emplace(before(each, "="), after(each, "="));
  return variables;
}

}  // namespace

std::optional<ProcessInfo> process(int id) {
  const std::string folder = "/proc/" + std::to_string(id);
  const Strings fields = status_fields(folder);
  constexpr int kernel_thread = 0x200000;
  if (fields.size() < 8 || fields[1] == "Z" || (Version(fields[7])[0] & kernel_thread) != 0)
    return std::nullopt;
  return ProcessInfo{id, Version(fields[2])[0], words_in(folder + "/cmdline", 16384)};
}

std::vector<ProcessInfo> processes() {
  std::vector<ProcessInfo> all;
  for (const std::string& folder : real_disk().glob("/proc", "*/")) {
    const Version id(paths::name(folder));
    if (auto info = id.empty() ? std::nullopt : process(id[0])) all.push_back(std::move(*info));
  }
  return all;
}

StringMap variables_of(int id) {
  return to_map(words_in("/proc/" + std::to_string(id) + "/environ", size_t{256} << 10));
}

std::string folder_of(int id) { return link_target("/proc/" + std::to_string(id) + "/cwd").value_or(""); }

std::optional<Time> start_of_own(int id) {
  const std::string folder = "/proc/" + std::to_string(id);
  const Strings fields = status_fields(folder);
  struct stat status{};
  timespec awake{};
  if (fields.size() < 21 || fields[1] == "Z" || stat(folder.c_str(), &status) != 0 ||
      status.st_uid != geteuid() || clock_gettime(CLOCK_BOOTTIME, &awake) != 0)
    return std::nullopt;
  const Duration since_boot((awake.tv_sec * 1000) + (awake.tv_nsec / 1'000'000));
  return now() - since_boot + Duration(std::stoll(fields[20]) * 1000 / sysconf(_SC_CLK_TCK));
}

std::vector<LoadedFile> libraries_of(int id) {
  constexpr std::string_view deleted = " (deleted)";
  std::map<std::string, bool> files;
  std::ifstream maps("/proc/" + std::to_string(id) + "/maps");
  for (std::string line; std::getline(maps, line);) {
    const bool replaced = line.ends_with(deleted);
    const std::string path = "/" + after(line.substr(0, line.size() - (replaced ? deleted.size() : 0)), " /");
    if (matches("*.so*", paths::name(path))) files[path] |= replaced;
    // NFS keeps a deleted file under such a name for as long as it is in use.
    if (paths::name(path).starts_with(".nfs")) files[path] = true;
  }
  std::vector<LoadedFile> libraries;
  libraries.reserve(files.size());
  for (const auto& [path, replaced] : files) libraries.push_back({path, replaced});
  return libraries;
}

bool has_that_parent(const ProcessInfo&) { return true; }

std::string own_program() { return "/proc/self/exe"; }

std::string program_for_users() { return before(link_target(own_program()).value_or(""), " (deleted)"); }

StringMap own_variables() {
  Strings assignments;
  for (char** each = environ; *each != nullptr; ++each) assignments.emplace_back(*each);
  return to_map(assignments);
}

void end_with_parent() {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  prctl(PR_SET_NAME, "gpuvigil-job");
}

bool open_in_browser(const std::string& address) {
  const std::string search_path = value_of(own_variables(), "PATH");
  Command command = {real_disk().find_program("xdg-open", search_path), address};
  if (command[0].empty()) return false;
  // A child of the unit would have its low priority, end with it, and lack a display that came after it.
  if (contains(real_disk().text("/proc/self/cgroup"), "/gpuvigil.service\n")) {
    command.insert(command.begin(), {real_disk().find_program("systemd-run", search_path), "--user",
                                     "--collect", "--property=KillMode=process"});
  }
  const std::vector<char*> words = pointers(command);
  // Two forks leave the browser to init, so that it neither ends with us nor has to be reaped.
  const pid_t child = fork();
  if (child == 0) {
    setsid();
    std::signal(SIGPIPE, SIG_DFL);
    const int null = open("/dev/null", O_RDWR | O_CLOEXEC);
    for (const int standard : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) dup2(null, standard);
    // The server's sockets would otherwise keep the port taken for as long as the browser runs.
    for (int other = STDERR_FILENO + 1; other < 1024; ++other) close(other);
    if (fork() == 0) execv(words[0], words.data());
    _exit(0);
  }
  return child > 0 && waitpid(child, nullptr, 0) == child;
}

}  // namespace gpuvigil::os
