// A seccomp filter can hold a system call until another thread has looked at it. That needs no privilege, and
// holds for every child and for native code. Landlock could not do this job: it cannot protect a folder that
// lies within one which may be written, as a project's venv does. Nor could a mount namespace, which Ubuntu
// and most containers forbid.
//
// A filter belongs to one thread and its descendants for good, so the work gets a thread of its own, and the
// caller's thread answers.
#include "os/guard.hpp"

#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include <array>
#include <climits>
#include <future>
#include <thread>

#include "base/paths.hpp"
#include "os/disk.hpp"
#include "os/linux/confinement.hpp"
#include "os/linux/descriptor.hpp"
#include "os/process.hpp"
#include "os/trees.hpp"

namespace gpuvigil::os {
namespace {

// The kernel's interface, which the headers of older systems lack.
struct HeldCall {
  std::uint64_t id;
  std::uint32_t thread;
  std::uint32_t flags;
  seccomp_data data;
};

struct CallAnswer {
  std::uint64_t id;
  std::int64_t value;
  std::int32_t error;
  std::uint32_t flags;
};

constexpr unsigned long receive_call = _IOWR('!', 0, HeldCall);
constexpr unsigned long send_answer = _IOWR('!', 1, CallAnswer);
constexpr std::uint32_t hold_call = 0x7FC00000;
constexpr std::uint32_t go_on = 1;
constexpr unsigned long with_listener = 1U << 3;
constexpr unsigned long despite_signals = 1U << 5;  // From Linux 5.19.
constexpr long seccomp_call = own_architecture == AUDIT_ARCH_X86_64 ? 317 : 277;
constexpr std::uint32_t renameat2_call = own_architecture == AUDIT_ARCH_X86_64 ? 316 : 276;
constexpr std::uint32_t openat2_call = 437;
constexpr std::uint32_t fchmodat2_call = 452;

constexpr int no_argument = -1;
constexpr std::uint32_t opens_to_change = O_WRONLY | O_RDWR | O_CREAT | O_TRUNC;

/// What a call does to one of its paths. A call that cannot succeed is none of the guard's business.
enum class Effect { Opens, Alters, Makes, Removes, Replaces, Runs };

/// One path of one system call, by the numbers of its arguments.
struct PathArgument {
  std::uint32_t call;
  Effect effect;
  int folder;
  int path;
  int flags = no_argument;  ///< If it has flags like those of `open`, only calls that would change are held.
};

const std::vector<PathArgument>& path_arguments() {
  static const std::vector<PathArgument> all = {
      {SYS_openat, Effect::Opens, 0, 1, 2},
      {openat2_call, Effect::Opens, 0, 1},
      {SYS_truncate, Effect::Alters, no_argument, 0},
      {SYS_fchmodat, Effect::Alters, 0, 1},
      {fchmodat2_call, Effect::Alters, 0, 1},
      {SYS_utimensat, Effect::Alters, 0, 1},
      {SYS_mkdirat, Effect::Makes, 0, 1},
      {SYS_linkat, Effect::Makes, 2, 3},
      {SYS_symlinkat, Effect::Makes, 1, 2},
      {SYS_unlinkat, Effect::Removes, 0, 1},
      {SYS_renameat, Effect::Removes, 0, 1},
      {SYS_renameat, Effect::Replaces, 2, 3},
      {renameat2_call, Effect::Removes, 0, 1},
      {renameat2_call, Effect::Replaces, 2, 3},
      {SYS_execve, Effect::Runs, no_argument, 0},
#ifdef SYS_open
      {SYS_open, Effect::Opens, no_argument, 0, 1},
      {SYS_creat, Effect::Opens, no_argument, 0},
      {SYS_chmod, Effect::Alters, no_argument, 0},
      {SYS_utime, Effect::Alters, no_argument, 0},
      {SYS_utimes, Effect::Alters, no_argument, 0},
      {SYS_mkdir, Effect::Makes, no_argument, 0},
      {SYS_link, Effect::Makes, no_argument, 1},
      {SYS_symlink, Effect::Makes, no_argument, 1},
      {SYS_unlink, Effect::Removes, no_argument, 0},
      {SYS_rmdir, Effect::Removes, no_argument, 0},
      {SYS_rename, Effect::Removes, no_argument, 0},
      {SYS_rename, Effect::Replaces, no_argument, 1},
#endif
  };
  return all;
}

sock_filter load_word(size_t offset) {
  return {BPF_LD | BPF_W | BPF_ABS, 0, 0, static_cast<std::uint32_t>(offset)};
}

std::vector<sock_filter> holding_program() {
  constexpr sock_filter allow{BPF_RET | BPF_K, 0, 0, SECCOMP_RET_ALLOW};
  constexpr sock_filter hold{BPF_RET | BPF_K, 0, 0, hold_call};
  std::vector<sock_filter> program = {load_word(offsetof(seccomp_data, arch)),
                                      {BPF_JMP | BPF_JEQ | BPF_K, 1, 0, own_architecture},
                                      allow,
                                      load_word(offsetof(seccomp_data, nr))};
  for (const PathArgument& each : path_arguments()) {
    std::vector<sock_filter> steps = {hold};
    if (each.flags != no_argument)
      steps = {load_word(offsetof(seccomp_data, args) + each.flags * sizeof(std::uint64_t)),
               {BPF_JMP | BPF_JSET | BPF_K, 0, 1, opens_to_change},
               hold,
               allow};
    program.push_back({BPF_JMP | BPF_JEQ | BPF_K, 0, static_cast<std::uint8_t>(steps.size()), each.call});
    append(program, steps);
  }
  program.push_back(allow);
  return program;
}

/// Gives the descriptor at which this thread's calls then wait; a negative one if the system has none.
int hold_own_calls() {
  constexpr int no_new_privileges = 38;
  constexpr int set_filter = 1;
  std::vector<sock_filter> program = holding_program();
  const sock_fprog filter{static_cast<unsigned short>(program.size()), program.data()};
  prctl(no_new_privileges, 1, 0, 0, 0);
  const long listener = syscall(seccomp_call, set_filter, with_listener | despite_signals, &filter);
  return static_cast<int>(listener >= 0 ? listener
                                        : syscall(seccomp_call, set_filter, with_listener, &filter));
}

/// The process that has made a call.
class Caller {
 public:
  explicit Caller(const HeldCall& call)
      : data_(call.data),
        own_("/proc/" + std::to_string(call.thread)),
        memory_(open((own_ + "/mem").c_str(), O_RDONLY | O_CLOEXEC)) {}

  /// With the links before its last part resolved. Empty if its folder does not exist.
  std::string path(const PathArgument& argument) const {
    std::array<char, PATH_MAX + 1> bytes{};
    if (pread(memory_.get(), bytes.data(), PATH_MAX, static_cast<off_t>(data_.args[argument.path])) <= 0)
      return {};
    const int folder =
        argument.folder == no_argument ? AT_FDCWD : static_cast<int>(data_.args[argument.folder]);
    const std::string start = own_ + (folder == AT_FDCWD ? "/cwd" : "/fd/" + std::to_string(folder));
    std::string whole = paths::join(start, bytes.data());
    if (whole.starts_with("/proc/self/")) whole = own_ + after(whole, "/proc/self");
    whole.erase(std::max<size_t>(whole.find_last_not_of('/') + 1, 1));
    const std::string parent = system_disk().real_path(paths::parent(whole));
    return parent.empty() ? "" : paths::tidy(paths::join(parent, paths::name(whole)));
  }

  /// openat2 has its flags in memory, where no filter can look.
  bool only_reads() const {
    std::uint64_t flags = 0;
    return data_.nr == openat2_call &&
           pread(memory_.get(), &flags, sizeof flags, static_cast<off_t>(data_.args[2])) > 0 &&
           (flags & opens_to_change) == 0;
  }

 private:
  seccomp_data data_;
  std::string own_;
  Descriptor memory_;
};

bool allows(const Guard& guard, Effect effect, const std::string& path) {
  const bool is_there = exists(path);
  switch (effect) {
    case Effect::Opens: return is_there ? allows(guard, Effect::Alters, path) : guard(Touch::Entry, path);
    case Effect::Alters: {
      const std::string file = system_disk().real_path(path);
      return file.empty() || guard(Touch::Write, file);
    }
    case Effect::Makes: return is_there || guard(Touch::Entry, path);
    case Effect::Removes: return !is_there || guard(Touch::Entry, path);
    case Effect::Replaces: return guard(Touch::Entry, path);
    default: return !is_there || guard(Touch::Start, path);
  }
}

bool allows(const Guard& guard, const HeldCall& call) {
  const Caller caller(call);
  if (caller.only_reads()) return true;
  for (const PathArgument& argument : path_arguments()) {
    if (argument.call != static_cast<std::uint32_t>(call.data.nr)) continue;
    const std::string path = caller.path(argument);
    if (!path.empty() && !allows(guard, argument.effect, path)) return false;
  }
  return true;
}

void answer_calls(const Guard& guard, const Descriptor& listener, const Descriptor& ended) {
  std::array<pollfd, 2> awaited = {{{listener.get(), POLLIN}, {ended.get(), POLLIN}}};
  while (awaited[1].revents == 0) {
    HeldCall call{};
    if (poll(awaited.data(), awaited.size(), -1) <= 0 || (awaited[0].revents & POLLIN) == 0 ||
        ioctl(listener.get(), receive_call, &call) != 0)
      continue;
    CallAnswer answer{.id = call.id, .flags = go_on};
    if (allows(guard, call) && ioctl(listener.get(), send_answer, &answer) == 0) continue;
    // A kernel that can hold a call and cannot let it go on ends here too.
    answer = {.id = call.id, .error = -EROFS};
    ioctl(listener.get(), send_answer, &answer);
  }
}

void work_with_guard(const Guard& guard, const std::function<void()>& work) {
  const Descriptor ended(eventfd(0, EFD_CLOEXEC));
  std::promise<int> held;
  std::packaged_task<void()> task(work);
  std::future<void> done = task.get_future();
  const std::jthread worker([&] {
    held.set_value(hold_own_calls());
    task();
    eventfd_write(ended.get(), 1);
  });
  const Descriptor listener(held.get_future().get());
  answer_calls(guard, listener, ended);
  done.get();
}

/// Much can stand in the way, such as a rule against reading a child's memory, so it is simply tried.
bool guard_sees_a_child() {
  bool was_seen = false;
  Exit exit;
  work_with_guard(
      [&](Touch touch, const std::string& path) {
        was_seen = was_seen || (touch == Touch::Write && path == "/dev/zero");
        return true;
      },
      [&] {
        exit = run({.command = {"/bin/sh", "-c", ": >/dev/zero"}, .patience = std::chrono::seconds(20)});
      });
  return was_seen && exit.kind == ExitKind::Exited && exit.code == 0;
}

}  // namespace

bool can_guard() {
  static const bool can = guard_sees_a_child();
  return can;
}

void guarded(const Guard& guard, const std::function<void()>& work) {
  can_guard() ? work_with_guard(guard, work) : work();
}

std::unique_ptr<WriteBan> ban_writes(const Strings& /*files*/) { return nullptr; }

}  // namespace gpuvigil::os
