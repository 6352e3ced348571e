#include "os/user_command.hpp"

#include <array>
#include <csignal>

#include "base/paths.hpp"
#include "os/disk.hpp"
#include "os/system.hpp"
#include "os/uv_handle.hpp"

namespace gpuvigil::os {
namespace {

void kill_tree(int root) {
  const std::vector<ProcessInfo> all = processes();
  std::vector<int> doomed = {root};
  for (size_t i = 0; i < doomed.size(); ++i) {
    for (const ProcessInfo& each : all) {
      if (each.parent == doomed[i] && has_that_parent(each)) add_once(doomed, each.id);
    }
  }
  for (const int id : doomed) uv_kill(id, SIGKILL);
}

class UserCommand final : public Subscription {
 public:
  UserCommand(Loop& loop, const std::string& line, std::string input, Duration patience,
              std::function<void(Exit)> done)
      : timer_(make_timer(loop, [this, done = std::move(done)] {
          if (running_ && exit_.kind != ExitKind::TimedOut) {
            exit_.kind = ExitKind::TimedOut;
            kill_tree(process_.get()->pid);
            timer_->start(std::chrono::seconds(2));  // Time to be reaped.
          } else {
            done(exit_);
          }
        })) {
    auto feed = std::make_unique<Feed>();
    feed->text = std::move(input);
    if (const int error = spawn(loop, in_system_shell(line), feed->pipe.get()); error != 0) {
      exit_.reason = uv_strerror(error);
      timer_->start({});
      return;
    }
    running_ = true;
    timer_->start(patience);
    write(std::move(feed));
    read();
  }

  ~UserCommand() override {
    if (running_) kill_tree(process_.get()->pid);
  }
  UserCommand(const UserCommand&) = delete;
  UserCommand& operator=(const UserCommand&) = delete;

 private:
  int spawn(Loop& loop, Command command, uv_pipe_t* input) {
    // Real pipes, since libuv's own are sockets, and /dev/stdin cannot be opened on one of those.
    std::array<uv_file, 2> in{-1, -1};
    std::array<uv_file, 2> errors{-1, -1};
    int error = uv_pipe(in.data(), 0, UV_NONBLOCK_PIPE);
    if (error == 0) error = uv_pipe(errors.data(), UV_NONBLOCK_PIPE, 0);
    for (const auto& [handle, file] : {std::pair(input, in[1]), std::pair(errors_.get(), errors[0])}) {
      uv_pipe_init(loop.native(), handle, 0);
      if (file >= 0) uv_pipe_open(handle, file);
    }
    std::array<uv_stdio_container_t, 3> streams{
        {{UV_INHERIT_FD, {.fd = in[0]}}, {}, {UV_INHERIT_FD, {.fd = errors[1]}}}};
    std::vector<char*> words = pointers(command);
    const std::string home = current_user().home;
    uv_process_options_t options{};
    options.file = words[0];
    options.args = words.data();
    options.cwd = real_disk().is_folder(home) ? home.c_str() : nullptr;
    options.flags = UV_PROCESS_WINDOWS_HIDE | UV_PROCESS_WINDOWS_VERBATIM_ARGUMENTS;
    options.stdio = streams.data();
    options.stdio_count = static_cast<int>(streams.size());
    options.exit_cb = [](uv_process_t* process, std::int64_t status, int signal) {
      auto* self = static_cast<UserCommand*>(process->data);
      self->running_ = false;
      if (self->exit_.kind != ExitKind::TimedOut) self->exit_.kind = ExitKind::Exited;
      self->exit_.code = signal != 0 ? 128 + signal : static_cast<int>(status);
      self->timer_->start(Duration(50));  // For its last words.
    };
    if (error == 0) error = uv_spawn(loop.native(), process_.get(), &options);
    for (const uv_file file : {in[0], errors[1]}) {
      uv_fs_t request{};
      if (file >= 0) uv_fs_close(loop.native(), &request, file, nullptr);
    }
    return error;
  }

  /// It owns its pipe, whose closing ends the command's input.
  struct Feed {
    std::string text;
    Handle<uv_pipe_t> pipe{nullptr};
    uv_write_t request{};
  };

  static void write(std::unique_ptr<Feed> owned) {
    Feed* feed = owned.release();
    feed->request.data = feed;
    const uv_buf_t buffer = uv_buf_init(feed->text.data(), static_cast<unsigned>(feed->text.size()));
    const auto written = [](uv_write_t* request, int) { delete static_cast<Feed*>(request->data); };
    if (uv_write(&feed->request, feed->pipe.stream(), &buffer, 1, written) != 0) delete feed;
  }

  void read() {
    const auto allocate = [](uv_handle_t* pipe, size_t, uv_buf_t* buffer) {
      auto& chunk = static_cast<UserCommand*>(pipe->data)->chunk_;
      *buffer = uv_buf_init(chunk.data(), static_cast<unsigned>(chunk.size()));
    };
    uv_read_start(errors_.stream(), allocate, [](uv_stream_t* pipe, ssize_t count, const uv_buf_t* buffer) {
      if (count < 0) {
        uv_read_stop(pipe);
        return;
      }
      std::string& kept = static_cast<UserCommand*>(pipe->data)->exit_.output;
      kept.append(buffer->base, static_cast<size_t>(count));
      kept.erase(0, kept.size() - std::min<size_t>(kept.size(), 400));
    });
  }

  Exit exit_;
  bool running_ = false;
  std::unique_ptr<Timer> timer_;
  Handle<uv_process_t> process_{this};
  Handle<uv_pipe_t> errors_{this};
  std::array<char, 4096> chunk_{};
};

}  // namespace

std::unique_ptr<Subscription> start_user_command(Loop& loop, const std::string& line, std::string input,
                                                 Duration patience, std::function<void(Exit)> done) {
  return std::make_unique<UserCommand>(loop, line, std::move(input), patience, std::move(done));
}

Command in_system_shell(const std::string& line) {
  if (platform() == Platform::Linux) return {"/bin/sh", "-c", line};
  return {paths::join(value_of(own_variables(), "SYSTEMROOT"), "System32/cmd.exe"), "/d", "/s", "/c",
          '"' + line + '"'};
}

}  // namespace gpuvigil::os
