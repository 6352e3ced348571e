#include "change/commit.hpp"

#include "base/paths.hpp"
#include "fix/text_diff.hpp"
#include "os/disk.hpp"
#include "os/files.hpp"
#include "stage/exchange.hpp"

namespace gpuvigil {
namespace {

constexpr std::uint64_t largest_merged_text = std::uint64_t{4} << 20;

/// A folder for kept files from which `path` can be reached by renaming: the receipt's own if that can be.
Result<std::string> keeping_place(const std::string& path, const Receipt& receipt) {
  const std::string folder = paths::parent(path);
  if (os::share_a_volume(receipt.folder, folder)) return receipt.folder;
  const std::string& prefix = receipt.before.environment.prefix;
  for (const std::string& parent : {paths::parent(prefix), prefix, folder}) {
    if (!os::share_a_volume(parent, folder) || !os::can_write_in(parent)) continue;
    const std::string annex = paths::join(
        parent,
        ".gpuvigil-kept-" + digest(receipt.folder + std::to_string(receipt.at.time_since_epoch().count())));
    if (os::exists(annex)) return annex;
    auto done = note_annex(receipt.folder, annex);
    if (done) done = os::make_private_folder(annex);
    if (done) done = os::write_file(paths::join(annex, ".gitignore"), "*\n");
    if (!done) return done.error();
    return annex;
  }
  return Error{msg("stage.read-only", {folder})};
}

std::string text_if_small(const std::string& path) {
  const os::EntryInfo info = os::entry_info(path);
  return info.kind == os::EntryKind::File && info.size <= largest_merged_text ? os::real_disk().text(path)
                                                                              : "";
}

/// What the new file adds to the end of the old one, as to an activation script or conda's history. Empty if
/// that is not all.
std::string addition_in(const Difference& difference) {
  const std::string old = text_if_small(difference.path);
  const std::string now = old.empty() ? "" : text_if_small(difference.staged);
  return now.starts_with(old) && now == valid_utf8(now) ? now.substr(old.size()) : "";
}

std::string fingerprint_of(const std::string& path) {
  const auto tree = read_tree(path);
  return tree ? tree->fingerprint() : "unreadable";
}

bool is_as_left(const Replacement& each) {
  return is_python_cache(each.path) || fingerprint_of(each.path) == each.left;
}

/// The text with what others have added since, and without what the commit added. Nothing if that is gone.
std::optional<std::string> without_addition(const Replacement& each) {
  return each.appended.empty() ? std::nullopt : without_appended(text_if_small(each.path), each.appended);
}

}  // namespace

std::string journal_of(const std::string& receipt_folder) {
  return paths::join(receipt_folder, "journal.json");
}

Result<Done> commit_files(const std::vector<Difference>& differences, Receipt& receipt) {
  std::vector<Swap> swaps;
  for (const Difference& difference : differences) {
    const auto place = keeping_place(difference.path, receipt);
    if (!place) return place.error();
    const std::string kept = paths::join(*place, std::to_string(swaps.size()));
    const Swap& swap = swaps.emplace_back(Swap{difference.path, kept + ".new", kept, difference.original});
    std::string appended = addition_in(difference);
    if (auto moved = os::exists(difference.staged) ? move_tree(difference.staged, swap.incoming) : Done{};
        !moved)
      return moved;
    receipt.replaced.push_back({difference.path, kept, fingerprint_of(swap.incoming), std::move(appended),
                                os::exists(difference.path)});
  }
  swaps.push_back({receipt.file(), receipt.file() + ".new", receipt.file() + ".old"});
  const auto written = os::write_file(swaps.back().incoming, receipt.text());
  return written ? swap_all(swaps, journal_of(receipt.folder)) : written;
}

Strings later_changes(const Receipt& receipt) {
  Strings paths;
  for (const Replacement& each : receipt.replaced) {
    if (!is_as_left(each) && !without_addition(each)) paths.push_back(each.path);
  }
  return paths;
}

Result<Done> revert(const Receipt& receipt) {
  std::vector<Swap> swaps;
  for (auto each = receipt.replaced.rbegin(); each != receipt.replaced.rend(); ++each) {
    if (is_python_cache(each->path) && !os::exists(paths::parent(each->path))) continue;
    if (each->had_one && !os::exists(each->kept))
      return Error{msg("apply.undo.lost", {each->path, each->kept})};
    Swap& swap = swaps.emplace_back(Swap{each->path, each->kept, each->kept + ".undone", each->left});
    const auto merged = is_as_left(*each) ? std::nullopt : without_addition(*each);
    if (!merged) continue;
    swap.incoming += ".merged";
    swap.expected = fingerprint_of(each->path);
    os::remove_tree(swap.incoming);
    auto done = os::copy_tree(each->path, swap.incoming);
    if (done) done = os::overwrite_file(swap.incoming, *merged);
    if (!done) return done;
  }
  swaps.push_back(
      {receipt.file(), receipt.file() + ".none", receipt.file() + ".undone", fingerprint_of(receipt.file())});
  auto done = swap_all(swaps, journal_of(receipt.folder));
  if (done) discard_receipt(receipt.folder);
  return done;
}

Result<Done> take_back(Receipt& receipt, const Echo& tell) {
  if (const Strings later = later_changes(receipt); !later.empty())
    return Error{msg("apply.undo.later", {listed(later, 3)})};
  while (!receipt.traces.empty()) {
    const auto told = receipt.take_back_last();
    if (!told) return told.error();
    if (!told->empty()) tell("  " + *told);
  }
  return revert(receipt);
}

}  // namespace gpuvigil
