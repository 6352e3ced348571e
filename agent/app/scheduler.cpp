#include "app/scheduler.hpp"

#include <utility>

#include "model/messages.hpp"
#include "model/paths.hpp"
#include "os/hangs.hpp"

namespace gpuvigil {
namespace {

using namespace std::chrono_literals;

constexpr Duration recheck_interval = 15min;  // For the files deep inside packages, which are not watched.
constexpr Duration poll_interval = 5min;      // For what no event would announce.
constexpr Duration unwatched_pause =
    3s;  // For each target, once the system's limit leaves folders unwatched.

constexpr Duration between_ticks = 50ms;  // While events pour in.
constexpr int most_quick_jobs = 2;
constexpr int most_urgent_jobs = 4;
constexpr Duration urgent_turn = 3s;  // For which one has the machine to itself.
constexpr Duration slow_job = 5s;     // No longer counted, so that a folder that hangs holds up no other.

}  // namespace

Scheduler::Scheduler(os::World& world, EventSource& events, Hooks hooks)
    : world_(world),
      events_(events),
      hooks_(std::move(hooks)),
      watcher_(events.make_watcher({.changed = [this](const os::FileEvent& event) { on_event(event); },
                                    .lost_events =
                                        [this] {
                                          recheck_due_ = true;
                                          recheck_timer_->start(1s);
                                        }})),
      tick_timer_(events.make_timer([this] { tick(); })),
      recheck_timer_(events.make_timer([this] { recheck_all(); })),
      poll_timer_(events.make_timer([this] { poll(); })),
      settings_timer_(events.make_timer(hooks_.settings_changed)) {}

bool Scheduler::needs_polling(const Target& target) const {
  return !watches_complete_ || target.doubtful || target.shared;
}

void Scheduler::plan_rechecks() {
  const auto count = static_cast<int>(targets_.size());
  if (!std::exchange(recheck_due_, true)) recheck_timer_->start(recheck_interval);
  if (poll_due_ ||
      std::ranges::none_of(targets_, [this](const auto& each) { return needs_polling(each.second); }))
    return;
  poll_due_ = true;
  poll_timer_->start(watches_complete_ ? poll_interval : std::min(poll_interval, unwatched_pause * count));
}

void Scheduler::recheck_all() {
  recheck_due_ = false;
  watches_stale_ = true;
  for (auto& [key, target] : targets_) {
    if (!target.child) want(key, target);
  }
}

void Scheduler::poll() {
  poll_due_ = false;
  watches_stale_ = true;
  for (auto& [key, target] : targets_) {
    if (!target.child && needs_polling(target)) want(key, target);
  }
  wake_in({});
}

void Scheduler::add(const std::string& key, const std::string& folder) { targets_[key].folder = folder; }

void Scheduler::remove(const std::string& key) {
  targets_.erase(key);
  watches_stale_ = true;
  wake_in({});
}

Settling& Scheduler::want(const std::string& key, Target& target) {
  if (!target.settling) {
    target.wanted = {.key = key, .since = world_.now()};
    target.settling.emplace(target.folder, world_.monotonic());
  }
  target.ready = false;
  wake_in(last_tick_ + between_ticks - world_.monotonic());
  return *target.settling;
}

void Scheduler::request(const std::string& key, Reuse reuse) {
  const auto found = targets_.find(key);
  if (found == targets_.end()) return;
  Target& target = found->second;
  want(key, target);
  if (target.child && !target.running.deep) target.wanted.fresh = target.running.fresh;
  target.child.reset();  // Its question is out of date.
  if (reuse == Reuse::Nothing) target.wanted.fresh = true;
}

void Scheduler::request_all(Reuse reuse) {
  for (const auto& each : targets_) request(each.first, reuse);
}

void Scheduler::request_deep(Ticket ticket, Duration delay) {
  Target& target = targets_.at(ticket.key);
  ticket.deep = true;
  if (target.deep) {
    ticket.fresh = ticket.fresh || target.deep->fresh;
    ticket.urgent = ticket.urgent || target.deep->urgent;
    ticket.since = target.deep->since;
  }
  target.deep = std::move(ticket);
  target.deep_due = world_.monotonic() + (target.deep->urgent ? Duration() : delay);
  wake_in({});
}

void Scheduler::put_off(const Ticket& ticket, Duration delay) {
  Target& target = targets_.at(ticket.key);
  want(ticket.key, target);
  if (!ticket.deep) target.wanted = ticket;
  target.not_before = world_.monotonic() + delay;
}

void Scheduler::set_watches(const std::string& key, WatchPlan watches) {
  Target& target = targets_.at(key);
  if (watches == target.watches) return;
  target.newly_watched = target.newly_watched || std::ranges::any_of(watches, [&](const auto& each) {
                           return !target.watches.contains(each.first);
                         });
  target.shared = std::ranges::any_of(watches, [](const auto& each) { return each.second.shared; });
  target.watches = std::move(watches);
  watches_stale_ = true;
}

void Scheduler::set_doubtful(const std::string& key, bool doubtful) { targets_.at(key).doubtful = doubtful; }

void Scheduler::watch_settings(WatchPlan watches) {
  settings_watches_ = std::move(watches);
  apply_watches();
}

void Scheduler::set_paused(bool paused) {
  paused_ = paused;
  request_all(Reuse::Allowed);
  hooks_.state_changed();
}

bool Scheduler::has_work(const Target& target) const {
  return !paused_ && (target.settling || target.child || target.newly_watched ||
                      (target.deep && (!on_battery_ || target.deep->urgent)));
}

bool Scheduler::busy() const {
  return std::ranges::any_of(targets_, [this](const auto& each) { return has_work(each.second); });
}

bool Scheduler::has_work_for(const std::string& key) const {
  return targets_.contains(key) && has_work(targets_.at(key));
}

Strings Scheduler::with_urgent_work() const {
  Strings keys;
  for (const auto& [key, target] : targets_) {
    if (target.deep && target.deep->urgent) keys.push_back(key);
  }
  return keys;
}

std::map<std::string, RunningInstaller> Scheduler::awaited_installers() const {
  std::map<std::string, RunningInstaller> awaited;
  for (const auto& [key, target] : targets_) {
    if (!paused_ && target.settling && target.settling->awaited()) awaited[key] = *target.settling->awaited();
  }
  return awaited;
}

Strings Scheduler::watched_for(const std::string& key) const {
  Strings folders;
  if (!targets_.contains(key)) return folders;
  for (const auto& each : targets_.at(key).watches) folders.push_back(each.first);
  return folders;
}

bool Scheduler::has_quick_work() const {
  return !paused_ && std::ranges::any_of(targets_, [](const auto& each) {
    return each.second.ready || (each.second.child && !each.second.running.deep);
  });
}

void Scheduler::on_event(const os::FileEvent& event) {
  if (const auto watch = settings_watches_.find(event.folder);
      watch != settings_watches_.end() && watch->second.wants(event))
    settings_timer_->start(300ms);
  if (paused_) return;
  for (auto& [key, target] : targets_) {
    const auto watch = target.watches.find(event.folder);
    if (watch == target.watches.end() || !watch->second.wants(event)) continue;
    // An event ends an environment's probes at once, unless a project is only being edited or is writing its
    // results. The other jobs may cause events themselves.
    const bool in_project = has(watch->second.patterns, "*.ipynb") &&
                            !paths::is_within(target.folder, paths::join(event.folder, event.name));
    if (!target.folder.empty() && !in_project) request(key);
    want(key, target).note(event, watch->second.packages ? Area::Packages : Area::Other, world_.monotonic());
    target.disturbed = true;
    target.not_before = {};
  }
}

void Scheduler::wake_in(Duration delay) {
  const Duration due = world_.monotonic() + std::max(delay, Duration(0));
  if (next_tick_ && *next_tick_ <= due) return;
  next_tick_ = due;
  tick_timer_->start(delay);
}

void Scheduler::tick() {
  next_tick_.reset();
  if (paused_) return;
  const Duration now = last_tick_ = world_.monotonic();
  Strings overdue;
  for (const auto& [key, target] : targets_) {
    if (target.child && now >= target.deadline) overdue.push_back(key);
  }
  for (const std::string& key : overdue) finish(key, {.error = msg("notice.scan-hung")});
  if (world_.platform() == Platform::Windows) make_way();
  settle(now);
  watches_complete_ = watcher_->renew();  // Before the jobs, so that nothing falls between the two.
  start_jobs(now);
  // Once per round of scans rather than once per scan.
  const bool queue_is_empty =
      std::ranges::none_of(targets_, [](const auto& each) { return each.second.ready; });
  if (watches_stale_ && queue_is_empty) apply_watches();
  if (queue_is_empty) plan_rechecks();
  hooks_.state_changed();
}

/// Windows cannot delete a DLL that a probe has loaded, so there the first event would come too late.
void Scheduler::make_way() {
  for (const auto& [key, target] : targets_) {
    if (!target.child || !target.running.deep) continue;
    const auto in_its_way = [&folder = target.folder](const RunningInstaller& each) {
      return each.may_change(folder);
    };
    if (std::ranges::any_of(running_installers(world_), in_its_way)) request(key);
    wake_in(200ms);
  }
}

void Scheduler::settle(Duration now) {
  const auto is_waiting = [](const auto& each) { return each.second.settling && !each.second.ready; };
  if (std::ranges::none_of(targets_, is_waiting)) return;
  Duration soonest = Duration::max();
  os::despite_hangs([&] {
    const std::vector<RunningInstaller> installers = running_installers(world_);
    for (auto& [key, target] : targets_) {
      if (!target.settling || target.ready) continue;
      const Duration wait =
          std::max(target.settling->remaining(world_.disk(), installers, now), target.not_before - now);
      target.ready = wait <= Duration(0);
      if (!target.ready) soonest = std::min(soonest, wait);
    }
  });
  if (soonest != Duration::max()) wake_in(soonest);
}

void Scheduler::start_jobs(Duration now) {
  int quick = 0;

  for (const auto& [key, target] : targets_) {
    if (!target.child) continue;
    const bool counts = !target.running.deep && now < target.started + slow_job;
    quick += counts ? 1 : 0;

    wake_in((counts ? target.started + slow_job : target.deadline) - now);
  }
  for (const bool disturbed : {true, false}) {
    for (auto& [key, target] : targets_) {
      if (!target.ready || target.child || target.disturbed != disturbed) continue;
      if (quick >= most_quick_jobs + (disturbed ? 1 : 0)) break;
      target.settling.reset();
      target.ready = target.disturbed = false;
      start(target, target.wanted, now);
      ++quick;
    }
  }

  if (quick == 0) start_deep_job(now);
}

/// One at a time, except that the news about an install waits for no long sweep, hang or test elsewhere.
void Scheduler::start_deep_job(Duration now) {
  Target* routine = nullptr;
  Target* next = nullptr;
  int urgent = 0;
  Duration turn{};
  for (auto& [key, target] : targets_) {
    if (target.child && target.running.deep && !target.running.urgent) routine = &target;
    if (target.child && target.running.urgent) {
      ++urgent;
      turn = std::max(turn, target.started + urgent_turn);
    }
    if (!target.deep || target.settling || target.child) continue;
    if (now < target.deep_due) wake_in(target.deep_due - now);
    if (now >= target.deep_due && (next == nullptr || (target.deep->urgent && !next->deep->urgent)))
      next = &target;
  }
  if (next == nullptr || urgent >= most_urgent_jobs ||
      (!next->deep->urgent && (urgent > 0 || routine != nullptr)))
    return;
  if (now < turn) return wake_in(turn - now);
  on_battery_ = world_.on_battery();
  if (on_battery_ && !next->deep->urgent) {
    wake_in(1min);
    return;
  }
  if (routine != nullptr) routine->child.reset();
  start(*next, *next->deep, now);
  wake_in(urgent_turn);
}

void Scheduler::start(Target& target, const Ticket& ticket, Duration now) {
  const Job job = hooks_.make_job(ticket);
  // The probes have deadlines of their own. This one is for reads that never return.
  const int probe_seconds =
      5 * (job.scan.load_timeout_seconds + (ticket.deep ? 3 * job.scan.run_timeout_seconds : 0)) +
      (ticket.deep && !job.scan.test_command.empty() ? 2 * job.scan.test_timeout_seconds : 0);
  target.running = ticket;
  target.started = now;
  target.deadline = now + 2min + std::chrono::seconds(probe_seconds);
  target.child =
      events_.start_job(job, [this, key = ticket.key](JobResult result) { finish(key, std::move(result)); });
  wake_in(slow_job);
}

void Scheduler::finish(const std::string& key, JobResult result) {
  Target& target = targets_.at(key);
  const Ticket ticket = target.running;
  target.child.reset();
  wake_in({});
  if (result.outcome == JobOutcome::Moved) {
    put_off(ticket, 1s);
    return;
  }
  if (ticket.deep) target.deep.reset();
  hooks_.finished(ticket, std::move(result));
}

void Scheduler::apply_watches() {
  WatchPlan folders = settings_watches_;
  for (const auto& [key, target] : targets_) {
    for (const auto& [folder, watch] : target.watches) {
      os::Watch& merged = folders[folder];
      append(merged.patterns, watch.patterns);
      merged.writes = merged.writes || watch.writes;
      merged.packages = merged.packages || watch.packages;
    }
  }
  watches_complete_ = watcher_->watch(folders);
  watches_stale_ = false;
  // Whatever happened between a job and the start of its watches shows in its fingerprint.
  for (auto& [key, target] : targets_) {
    if (std::exchange(target.newly_watched, false)) want(key, target);
  }
}

}  // namespace gpuvigil
