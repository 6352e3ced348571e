#include "change/commit.hpp"

#include "base/paths.hpp"
#include "fix/text_diff.hpp"
#include "stage/exchange.hpp"

namespace gpuvigil {
namespace {

constexpr std::uint64_t largest_merged_text = std::uint64_t{4} << 20;

/// A folder for kept files from which `path` can be reached by renaming: the receipt's own if that can be.
Result<std::string> keeping_place(os::FileSystem& files, const std::string& path, const Receipt& receipt) {
  const std::string folder = paths::parent(path);
  if (files.share_a_volume(receipt.folder, folder)) return receipt.folder;
  const std::string& prefix = receipt.before.environment.prefix;
  for (const std::string& parent : {paths::parent(prefix), prefix, folder}) {
    if (!files.share_a_volume(parent, folder) || !files.can_write_in(parent)) continue;
    const std::string annex = paths::join(
        parent,
        ".gpuvigil-kept-" + digest(receipt.folder + std::to_string(receipt.at.time_since_epoch().count())));
    if (files.exists(annex)) return annex;
    auto done = note_annex(files, receipt.folder, annex);
    if (done) done = files.make_private_folder(annex);
    if (done) done = files.write_file(paths::join(annex, ".gitignore"), "*\n");
    if (!done) return done.error();
    return annex;
  }
  return Error{msg("stage.read-only", {folder})};
}

std::string text_if_small(os::FileSystem& files, const std::string& path) {
  const os::EntryInfo info = files.entry_info(path);
  return info.kind == os::EntryKind::File && info.size <= largest_merged_text ? files.disk().text(path) : "";
}

/// What the new file adds to the end of the old one, as to an activation script or conda's history. Empty if
/// that is not all.
std::string addition_in(os::FileSystem& files, const Difference& difference) {
  const std::string old = text_if_small(files, difference.path);
  const std::string now = old.empty() ? "" : text_if_small(files, difference.staged);
  return now.starts_with(old) && now == valid_utf8(now) ? now.substr(old.size()) : "";
}

std::string fingerprint_of(os::FileSystem& files, const std::string& path) {
  const auto tree = read_tree(files, path);
  return tree ? tree->fingerprint() : "unreadable";
}

bool is_as_left(os::FileSystem& files, const Replacement& each) {
  return is_python_cache(each.path) || fingerprint_of(files, each.path) == each.left;
}

/// The text with what others have added since, and without what the commit added. Nothing if that is gone.
std::optional<std::string> without_addition(os::FileSystem& files, const Replacement& each) {
  return each.appended.empty() ? std::nullopt
                               : without_appended(text_if_small(files, each.path), each.appended);
}

}  // namespace

std::string journal_of(const std::string& receipt_folder) {
  return paths::join(receipt_folder, "journal.json");
}

Result<Done> commit_files(os::FileSystem& files, const std::vector<Difference>& differences,
                          Receipt& receipt) {
  std::vector<Swap> swaps;
  for (const Difference& difference : differences) {
    const auto place = keeping_place(files, difference.path, receipt);
    if (!place) return place.error();
    const std::string kept = paths::join(*place, std::to_string(swaps.size()));
    const Swap& swap = swaps.emplace_back(Swap{difference.path, kept + ".new", kept, difference.original});
    std::string appended = addition_in(files, difference);
    if (auto moved =
            files.exists(difference.staged) ? move_tree(files, difference.staged, swap.incoming) : Done{};
        !moved)
      return moved;
    receipt.replaced.push_back({difference.path, kept, fingerprint_of(files, swap.incoming),
                                std::move(appended), files.exists(difference.path)});
  }
  swaps.push_back({receipt.file(), receipt.file() + ".new", receipt.file() + ".old"});
  const auto written = files.write_file(swaps.back().incoming, receipt.text());
  return written ? swap_all(files, swaps, journal_of(receipt.folder)) : written;
}

Strings later_changes(os::FileSystem& files, const Receipt& receipt) {
  Strings paths;
  for (const Replacement& each : receipt.replaced) {
    if (!is_as_left(files, each) && !without_addition(files, each)) paths.push_back(each.path);
  }
  return paths;
}

Result<Done> revert(os::FileSystem& files, const Receipt& receipt) {
  std::vector<Swap> swaps;
  for (auto each = receipt.replaced.rbegin(); each != receipt.replaced.rend(); ++each) {
    if (is_python_cache(each->path) && !files.exists(paths::parent(each->path))) continue;
    if (each->had_one && !files.exists(each->kept))
      return Error{msg("apply.undo.lost", {each->path, each->kept})};
    Swap& swap = swaps.emplace_back(Swap{each->path, each->kept, each->kept + ".undone", each->left});
    const auto merged = is_as_left(files, *each) ? std::nullopt : without_addition(files, *each);
    if (!merged) continue;
    swap.incoming += ".merged";
    swap.expected = fingerprint_of(files, each->path);
    files.remove_tree(swap.incoming);
    auto done = files.copy_tree(each->path, swap.incoming);
    if (done) done = files.overwrite_file(swap.incoming, *merged);
    if (!done) return done;
  }
  swaps.push_back({receipt.file(), receipt.file() + ".none", receipt.file() + ".undone",
                   fingerprint_of(files, receipt.file())});
  auto done = swap_all(files, swaps, journal_of(receipt.folder));
  if (done) discard_receipt(files, receipt.folder);
  return done;
}

Result<Done> take_back(os::FileSystem& files, Receipt& receipt, const Echo& tell) {
  if (const Strings later = later_changes(files, receipt); !later.empty())
    return Error{msg("apply.undo.later", {listed(later, 3)})};
  while (!receipt.traces.empty()) {
    const auto told = receipt.take_back_last(files);
    if (!told) return told.error();
    if (!told->empty()) tell("  " + *told);
  }
  return revert(files, receipt);
}

Result<Done> take_back_unchecked(os::FileSystem& files, const std::string& receipt_folder) {
  auto receipt = Receipt::read(files, receipt_folder);
  return receipt ? take_back(files, *receipt, [](const std::string&) {}) : receipt.error();
}

void recover_receipt(os::FileSystem& files, const std::string& folder, Recovery& recovery) {
  const std::string journal = journal_of(folder);
  const std::string given_up = journal + ".overtaken";
  if (files.exists(journal)) {
    const auto reversal = reverse_exchange(files, journal);
    if (!reversal) {
      recovery.told.push_back(msg("recovery.failed", {reversal.error().message}));
      recovery.is_whole = false;
      return;
    }
    const bool overtaken = *reversal == Reversal::Overtaken && files.rename_path(journal, given_up);
    recovery.told.push_back(overtaken ? msg("recovery.overtaken", {given_up}) : msg("recovery.reversed"));
  }
  const Receipt place{.folder = folder};
  if (files.exists(place.file()) && files.exists(place.unchecked_mark())) {
    const auto done = take_back_unchecked(files, folder);
    files.remove_tree(place.unchecked_mark());
    recovery.told.push_back(done ? msg("recovery.unchecked") : msg("recovery.stays", {done.error().message}));
  }
  if (!files.exists(place.file()) && !files.exists(given_up)) discard_receipt(files, folder);
}

}  // namespace gpuvigil
