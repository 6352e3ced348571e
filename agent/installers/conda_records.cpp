#include "installers/conda_records.hpp"

#include "base/paths.hpp"
#include "installers/origin.hpp"

namespace gpuvigil {
namespace {

/// "name-version-build", where only the name may hold dashes.
std::optional<Package> parse_triple(const std::string& text) {
  Strings parts = split(text, '-');
  if (parts.size() < 3) return std::nullopt;
  Package package{.version = parts[parts.size() - 2], .build = parts.back(), .installer = "conda"};
  parts.resize(parts.size() - 2);
  package.name = lower(join(parts, "-"));
  return package;
}

}  // namespace

std::vector<Package> list_conda_packages(os::Disk& disk, const std::string& prefix) {
  std::vector<Package> packages;
  const StringMap channels = parse_conda_history(disk.text(prefix + "/conda-meta/history")).channels;
  for (const std::string& record : disk.glob(prefix + "/conda-meta", "*.json")) {
    const std::string name = paths::name(record);
    auto package = parse_triple(name.substr(0, name.size() - 5));
    if (!package) continue;
    package->record = record;
    package->origin = without_secrets({OriginKind::Channel, value_of(channels, package->name)});
    package->installed_ms = disk.stat(record).modified_ns / 1'000'000;
    packages.push_back(std::move(*package));
  }
  std::ranges::stable_sort(packages, {}, &Package::name);
  return packages;
}

std::vector<Requirement> in_condas_terms(const Snapshot& snapshot, std::vector<Requirement> wanted) {
  for (Requirement& each : wanted) {
    const Package* record = snapshot.conda_source(each.name);
    if (record == nullptr) continue;
    const Package* package = snapshot.package(each.name);
    if (package != nullptr && package->is_conda() && each.range == "==" + package->version)
      each.range = "==" + record->version;
    each.name = record->name;
  }
  return wanted;
}

CondaHistory parse_conda_history(const std::string& text) {
  CondaHistory history;
  StringMap removed;
  for (const std::string& line : lines_of(text)) {
    if (line.starts_with("==>")) removed.clear();
    if (line.starts_with("# cmd:")) history.last_tool = before(trim(after(line, ":")), " ");
    if (line[0] != '+' && line[0] != '-') continue;
    history.conda_forge = history.conda_forge || contains(line, "conda-forge");
    const auto package = parse_triple(contains(line, "::") ? after(line, "::") : line.substr(1));
    if (!package) continue;
    if (line[0] == '+' && contains(line, "::"))
      history.channels[package->name] = before(line.substr(1), "::");
    if (line[0] == '-') {
      removed[package->name] = package->version;
    } else if (removed.contains(package->name)) {
      history.previous[package->name] = removed[package->name];
    } else {
      history.previous.erase(package->name);
    }
  }
  return history;
}

std::string channel_of(const Package& record) {
  const std::string& place = record.origin.location;
  const size_t last = place.rfind('/');
  return last != std::string::npos && matches_any({"/noarch", "/linux-*", "/win-*"}, place.substr(last))
             ? place.substr(0, last)
             : place;
}

Strings channels_of(const Snapshot& snapshot) {
  Strings channels;
  for (const Package& record : snapshot.conda_packages) add_once(channels, channel_of(record));
  std::erase(channels, "");
  return channels.empty() ? Strings{"conda-forge"} : channels;
}

}  // namespace gpuvigil
