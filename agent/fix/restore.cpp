#include "fix/restore.hpp"

#include "frameworks/profile.hpp"
#include "frameworks/tables.hpp"
#include "installers/adapter.hpp"
#include "installers/conda_records.hpp"
#include "installers/origin.hpp"
#include "installers/wheel_options.hpp"
#include "rules/package_actions.hpp"

namespace gpuvigil {
namespace {

bool has_lost_files(const Snapshot& side, const std::string& package) {
  return std::ranges::count(side.integrity.lost_files, package, &LostFiles::package) > 0;
}

void erase_named(std::vector<Package>& packages, const std::string& name) {
  std::erase_if(packages, [&](const Package& each) { return each.name == name; });
}

class Restoration {
 public:
  Restoration(const Snapshot& before, const Snapshot& now, Resolver resolver)
      : before_(before), now_(now), resolver_(resolver) {}

  Actions actions() {
    for (const Package& package : now_.packages) {
      if (is_wheel(now_, package.name) && !is_wheel(before_, package.name))
        remove(wheel_installer_of(now_, package.name), package.name);
    }
    for (const Package& record : now_.conda_packages) {
      if (before_.conda_package(record.name) == nullptr) remove(conda_installer(now_), record.name);
    }
    for (const Package& package : before_.packages) {
      if (is_intact(package)) continue;
      if (is_wheel(before_, package.name)) restore_wheel(package);
      if (installer_of(before_, package.name).is_conda()) restore_record(*before_.conda_source(package.name));
    }
    for (const Package& record : before_.conda_packages) {
      const Package* present = now_.conda_package(record.name);
      if (present == nullptr || present->version != record.version || present->build != record.build)
        restore_record(record);
    }
    return in_order();
  }

 private:
  /// A whole state is restored only within the environment.
  bool is_wheel(const Snapshot& side, const std::string& name) const {
    const Package* package = side.package(name);
    if (package == nullptr) return false;
    return resolver_ == Resolver::Off ? is_own_wheel(side, *package) : !installer_of(side, name).is_conda();
  }

  bool has_changed_format(const std::string& name) const {
    return installer_of(now_, name).format != installer_of(before_, name).format;
  }

  bool is_intact(const Package& old) const {
    const Package* present = now_.package(old.name);
    return present != nullptr && present->version == old.version && present->origin == old.origin &&
           !has_changed_format(old.name) &&
           (!has_lost_files(now_, old.name) || has_lost_files(before_, old.name));
  }

  /// It has to be forced where the tool would find the old version on record, and do nothing.
  Install way_back(const Package& old, const Package* on_record) const {
    const Package* present = now_.package(old.name);
    const bool is_confused = present != nullptr && (present->duplicated || has_changed_format(old.name));
    const bool is_satisfied =
        on_record != nullptr && (old.build.empty() || old.build == on_record->build) &&
        (on_record->version == old.version || on_record->version.starts_with(old.version + "+"));
    return resolver_ == Resolver::Off || old.origin.is_direct() || is_confused || is_satisfied
               ? way_to_install(old.origin)
               : Install::Exact;
  }

  void remove(const Installer& installer, const std::string& name) {
    const auto is_it = [&](const InstallerAdapter* each) { return each->id().name == name; };
    (!installer.is_conda() && std::ranges::any_of(adapters(), is_it) ? installers_ : added_[installer])
        .push_back(name);
    // It takes with it the files that it has overwritten.
    for (const SharedFiles& shared : now_.integrity.shared_files) {
      for (const std::string& owner : has(shared.packages, name) ? shared.packages : Strings()) {
        const Package* old = before_.package(owner);
        if (old != nullptr && is_intact(*old)) add_once(gutted_, owner);
      }
    }
  }

  void restore_wheel(const Package& old) {
    const Package* present = now_.package(old.name);
    const bool was_by_uv =
        present == nullptr && old.installer == uv_adapter().id().name && uv_adapter().can_run(now_);
    const bool has_variant = !old.origin.is_direct() && contains(old.version, "+");
    if (has_variant && resolver_ == Resolver::On && is_framework_module(old.name) &&
        !build_variants(old.name).empty()) {
      append(variants_,
             install_variant(now_, old.name, "==" + before(old.version, "+"), after(old.version, "+")));
      return;
    }
    const Installer installer = was_by_uv ? uv_adapter().id() : wheel_installer_of(now_, old.name);
    wanted_[{true, has_variant, way_back(old, present), installer}].push_back(requirement_for(old));
  }

  void restore_record(const Package& old) {
    const std::string range = old.build.empty() ? "==" + old.version : "=" + old.version + "=" + old.build;
    auto& wanted =
        wanted_[{false, false, way_back(old, now_.conda_package(old.name)), conda_installer(now_)}];
    if (std::ranges::count(wanted, old.name, &Requirement::name) == 0)
      wanted.push_back({old.name, range, channel_of(old)});
  }

  Actions in_order() const {
    Actions actions;
    for (const auto& [installer, names] : added_) {
      const bool comes_back = std::ranges::any_of(names, [&](const std::string& each) {
        return before_.package(each) != nullptr && has_changed_format(each);
      });
      actions.emplace_back(RemovePackages{installer, names, resolver_ == Resolver::Off || comes_back});
    }
    for (const std::string& owner : gutted_) append(actions, reinstall(now_, *now_.package(owner)));
    append(actions, variants_);
    for (const auto& [way, some] : wanted_) append(actions, install(now_, way.installer, some, way.how));
    if (!installers_.empty()) append(actions, uninstall(adapters().front()->id(), installers_));
    return actions;
  }

  /// What sets one command apart from another, in the order in which they run.
  struct Way {
    bool is_wheel;
    bool has_variant;  ///< That comes from an index of its own.
    Install how;
    Installer installer;
    auto operator<=>(const Way&) const = default;
  };

  const Snapshot& before_;
  const Snapshot& now_;
  Resolver resolver_;
  std::map<Installer, Strings> added_;
  Strings installers_;  ///< They go last, since they may be needed for the rest.
  Strings gutted_;
  Actions variants_;
  std::map<Way, std::vector<Requirement>> wanted_;
};

}  // namespace

Snapshot state_before(const std::vector<Change>& changes, Snapshot now) {
  for (const Change& change : only_packages(changes)) {
    const bool was_condas = change.installer.empty() ? change.by_conda() : change.installer == "conda";
    const Package* record = change.is_reinstall() ? now.conda_package(change.name) : nullptr;
    const Package old{.name = change.name,
                      .version = before(change.before, "="),
                      .build = record != nullptr ? record->build : after(change.before, "="),
                      .installer = was_condas                 ? "conda"
                                   : change.installer.empty() ? "pip"
                                                              : change.installer,
                      .origin = change.origin};
    // One of conda's libraries may share its name with a package that pip has installed.
    const bool is_namesake = change.by_conda() && (change.before.empty() || change.after.empty()) &&
                             !installer_of(now, change.name).is_conda();
    const bool is_pythons = !is_namesake && (!was_condas || now.package(change.name) != nullptr);
    const bool has_record = now.conda_package(change.name) != nullptr;
    if (is_pythons) erase_named(now.packages, change.name);
    if (was_condas || change.by_conda()) erase_named(now.conda_packages, change.name);
    if (old.version.empty()) continue;
    if (is_pythons) now.add(old);
    if (was_condas && (has_record || change.by_conda() || now.conda_source(old.name) == nullptr))
      now.conda_packages.push_back(old);
  }
  return now;
}

Actions restoring_actions(const Snapshot& before, const Snapshot& now, Resolver resolver) {
  return Restoration(before, now, resolver).actions();
}

Snapshot with_only(const Strings& names, const Snapshot& wanted, const Snapshot& now) {
  Strings chosen = names;
  Strings others;
  for (const Snapshot* side : {&wanted, &now}) {
    // conda may know a package by another name.
    for (const Package& each : side->packages) {
      const Package* source = each.is_conda() ? side->conda_source(each.name) : nullptr;
      if (source != nullptr && (has(names, each.name) || has(names, source->name)))
        append(chosen, {each.name, source->name});
    }
    for (const Package& each : side->all_packages()) add_once(others, each.name);
  }
  std::erase_if(others, [&](const std::string& each) { return has(chosen, each); });
  return leaving_alone(others, wanted, now);
}

Snapshot leaving_alone(const Strings& names, Snapshot wanted, const Snapshot& now) {
  for (const std::string& name : names) {
    erase_named(wanted.packages, name);
    erase_named(wanted.conda_packages, name);
    if (const Package* package = now.package(name)) wanted.add(*package);
    if (const Package* record = now.conda_package(name)) wanted.conda_packages.push_back(*record);
  }
  return wanted;
}

}  // namespace gpuvigil
