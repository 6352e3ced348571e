#pragma once

#include <set>
#include "app/announcement.hpp"
#include "app/event_source.hpp"
#include "hosts/address.hpp"
#include "hosts/protocol.hpp"
#include "os/conversation.hpp"
#include "os/world.hpp"

namespace gpuvigil {

/// What is kept of a host from one run of the agent to the next.
struct HostMemory {
  std::map<std::int64_t, std::string>
      told;             ///< The open incidents that have had their toast, each with when it began.
  std::string lost_at;  ///< When it was last in touch; empty if it never was.
  bool operator==(const HostMemory&) const = default;
};

/// An answer of the host's agent. The status is that of HTTP.
struct HostReply {
  int status = 0;
  Json body;
};

/// The connection to one host. It keeps its report current, connects again when that is lost, and announces
/// each incident once.
class HostLink {
 public:
  using Starter = std::function<std::unique_ptr<os::Conversation>(Command, os::Conversation::Callbacks)>;
  struct Hooks {
    Starter start;
    os::Task changed;  ///< The report or the memory has.
    std::function<void(const Announcement&)> announce;
  };

  HostLink(os::World& world, EventSource& events, HostAddress address, HostMemory memory, Hooks hooks);

  const HostReport& report() const { return report_; }
  HostMemory memory() const;
  /// Whether the first attempt has had its outcome.
  bool has_tried() const { return has_tried_; }

  /// Tries at once if it is waiting to try again.
  void hurry();
  /// `done` is called once, with status 502 if the host is or gets out of touch.
  void ask(const std::string& kind, const std::string& route, StringMap query,
           std::function<void(HostReply)> done);
  /// Has the host speak the language that this process now does.
  void follow_language();

 private:
  void on_silence();
  void connect();
  void start_relay();
  void take(RelayLine line);
  void take_report(Report report);
  void review_incidents();
  void take_incident(std::int64_t id, const HostReply& reply);
  void set_trouble(Trouble trouble);
  void hang_up(Trouble trouble, Duration at_least = {});

  os::World& world_;
  HostAddress address_;
  HostMemory memory_;
  Hooks hooks_;
  HostReport report_;
  std::unique_ptr<os::Timer> timer_;         ///< For the next attempt or, during one, for noticing silence.
  std::unique_ptr<os::Timer> review_timer_;  ///< For an incident that could not be fetched.
  std::unique_ptr<os::Conversation> relay_;
  std::optional<Language> spoken_;  ///< What the relay was last asked to speak; nothing if there is none.
  LineReader reader_;
  Duration pause_{};
  Duration attempted_at_{};
  bool answered_ = false;
  bool was_nudged_ = false;  ///< The relay has been asked for a sign of life, and has given none yet.
  bool has_tried_ = false;
  bool was_refused_ = false;  ///< Its last login was, as by a host that wants a second factor.
  int last_request_ = 0;
  std::map<int, std::function<void(HostReply)>> waiting_;
  std::set<std::int64_t> open_;      ///< The incidents in its report that are not muted.
  std::set<std::int64_t> reviewed_;  ///< Those that have been fetched over this connection, or are being.
};

}  // namespace gpuvigil
