// Landlock keeps a process from writing, and a seccomp filter keeps it from connecting. Neither needs any
// privilege, and both hold for every child and for native code.
#include "os/linux/confinement.hpp"

#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>
#include <array>
#include <cerrno>
#include <cstddef>

#include "os/linux/descriptor.hpp"

namespace gpuvigil::os {

namespace {

// Landlock's interface, which the headers of older systems lack.
constexpr long create_ruleset = 444;
constexpr long add_rule = 445;
constexpr long restrict_self = 446;
constexpr std::uint64_t write_to_file = 1U << 1;
constexpr std::uint64_t make_and_remove = 0x1FF0;
constexpr std::uint64_t move_between_folders = 1U << 13;  // From version 2.
constexpr std::uint64_t truncate_file = 1U << 14;         // From version 3.
constexpr std::uint64_t signals_and_sockets = 3;          // From version 6.

struct Ruleset {
  std::uint64_t files = 0;
  std::uint64_t network = 0;
  std::uint64_t scoped = 0;
};

struct [[gnu::packed]] PathRule {
  std::uint64_t allowed;
  std::int32_t descriptor;
};

/// The GPU's device files cannot be opened for writing either, so no memory can be taken there.
void forbid_writes(const char* writable) {
  const long version = syscall(create_ruleset, nullptr, 0, 1);
  if (version < 1) return;
  const Ruleset handled{.files = write_to_file | make_and_remove | (version >= 2 ? move_between_folders : 0) |
                                 (version >= 3 ? truncate_file : 0),
                        .scoped = version >= 6 ? signals_and_sockets : 0};
  const Descriptor ruleset(static_cast<int>(syscall(create_ruleset, &handled, sizeof handled, 0)));
  const auto allow = [&](const char* path, std::uint64_t rights) {
    const Descriptor place(open(path, O_PATH | O_CLOEXEC));
    const PathRule rule{rights & handled.files, place.get()};
    if (place) syscall(add_rule, ruleset.get(), 1, &rule, 0);
  };
  allow(writable, handled.files);
  allow("/dev/shm", handled.files);  // Python's locks live there.
  for (const char* device : {"/dev/null", "/dev/zero"}) allow(device, write_to_file | truncate_file);
  syscall(restrict_self, ruleset.get(), 0);
}

/// A socket may be made, since libraries do that to learn what the system supports, but it reaches nothing.
/// That goes for the display and the desktop's bus too.
void forbid_connections() {
  constexpr std::uint32_t io_uring_setup = 425;
  constexpr std::uint32_t address_length = offsetof(seccomp_data, args) + 5 * sizeof(std::uint64_t);
  const auto load = [](std::uint32_t offset) { return sock_filter{BPF_LD | BPF_W | BPF_ABS, 0, 0, offset}; };
  const auto jump = [](std::uint32_t value, std::uint8_t if_equal, std::uint8_t otherwise) {
    return sock_filter{BPF_JMP | BPF_JEQ | BPF_K, if_equal, otherwise, value};
  };
  std::array program = {
      load(offsetof(seccomp_data, arch)),
      jump(own_architecture, 0, 10),
      load(offsetof(seccomp_data, nr)),
      jump(SYS_connect, 8, 0),
      jump(SYS_listen, 7, 0),
      jump(SYS_sendmsg, 6, 0),
      jump(SYS_sendmmsg, 5, 0),
      jump(io_uring_setup, 4, 0),
      jump(SYS_sendto, 0, 2),  // Without an address it is `send`, which a pair of sockets needs.
      load(address_length),
      jump(0, 0, 1),
      sock_filter{BPF_RET | BPF_K, 0, 0, SECCOMP_RET_ALLOW},
      sock_filter{BPF_RET | BPF_K, 0, 0, SECCOMP_RET_ERRNO | EACCES}};
  const sock_fprog filter{program.size(), program.data()};
  prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter);
}

}  // namespace

void confine(const Confinement& confinement) {
  rlimit memory{};
  getrlimit(RLIMIT_DATA, &memory);
  memory.rlim_cur = memory.rlim_max = std::min<rlim_t>(memory.rlim_cur, confinement.memory);
  setrlimit(RLIMIT_DATA, &memory);
  // If memory runs out all the same, this process is the first to go.
  const Descriptor score(open("/proc/self/oom_score_adj", O_WRONLY | O_CLOEXEC));
  [[maybe_unused]] const ssize_t ignored = write(score.get(), "1000", 4);
  constexpr int no_new_privileges = 38;
  prctl(no_new_privileges, 1, 0, 0, 0);
  forbid_writes(confinement.writable.c_str());
  forbid_connections();
}

}  // namespace gpuvigil::os
