#include "stage/exchange.hpp"

#include "model/json.hpp"
#include "stage/tree.hpp"

namespace gpuvigil {
namespace {

/// A swap, with the fingerprints of its two sides. An empty one is absent.
struct JournalEntry {
  std::string path;
  std::string incoming;
  std::string outgoing;
  std::string was;
  std::string becomes;
};

GPUVIGIL_DEFINE_JSON(JournalEntry, path, incoming, outgoing, was, becomes);

using JournalEntries = std::vector<JournalEntry>;

Result<JournalEntry> entry_for(os::FileSystem& files, const Swap& swap) {
  const auto present = read_tree(files, swap.path);
  const auto coming = read_tree(files, swap.incoming);
  if (!present || !coming) return present ? coming.error() : present.error();
  if (present->fingerprint() != swap.expected && !is_python_cache(swap.path))
    return Error{msg("exchange.changed", {swap.path})};
  if (files.exists(swap.outgoing)) return Error{swap.outgoing + " is in the way"};
  std::string in_use;
  present->walk(swap.path, [&](const std::string& path, const Tree& each) {
    if (in_use.empty() && each.info.kind == os::EntryKind::File && files.is_in_use(path)) in_use = path;
  });
  if (!in_use.empty()) return Error{msg("exchange.in-use", {in_use})};
  return JournalEntry{swap.path, swap.incoming, swap.outgoing, present->fingerprint(), coming->fingerprint()};
}

// How far a swap has come shows in which of its files exist, so nothing has to be written between two
// renames.
bool has_come_in(os::FileSystem& files, const JournalEntry& entry) {
  return !entry.becomes.empty() && !files.exists(entry.incoming);
}
bool has_gone_out(os::FileSystem& files, const JournalEntry& entry) {
  return !entry.was.empty() && files.exists(entry.outgoing);
}

Result<Done> swap_forward(os::FileSystem& files, const JournalEntries& entries) {
  for (const JournalEntry& entry : entries) {
    Result<Done> done = entry.was.empty() ? Done{} : move_tree(files, entry.path, entry.outgoing);
    if (done && !entry.becomes.empty()) done = move_tree(files, entry.incoming, entry.path);
    if (!done) return done;
  }
  return Done{};
}

Result<Done> swap_back(os::FileSystem& files, const JournalEntries& entries) {
  for (auto entry = entries.rbegin(); entry != entries.rend(); ++entry) {
    Result<Done> done = has_come_in(files, *entry) && files.exists(entry->path)
                            ? move_tree(files, entry->path, entry->incoming)
                            : Done{};
    if (done && has_gone_out(files, *entry)) {
      files.remove_tree(entry->path);  // What is left of it, if it had to be copied.
      done = move_tree(files, entry->outgoing, entry->path);
    }
    if (!done) return done;
  }
  return Done{};
}

// Against a power cut, three things reach the disk in turn: what comes in, the journal, and the renames.
Result<Done> make_durable(os::FileSystem& files, const JournalEntries& entries,
                          std::string JournalEntry::* side) {
  Strings paths;
  for (const JournalEntry& entry : entries) paths.push_back(entry.*side);
  return files.make_durable(paths);
}

Result<Done> write_journal(os::FileSystem& files, const JournalEntries& entries, const std::string& journal) {
  const std::string unfinished = journal + ".part";
  auto done = files.write_file(unfinished, dump_stored({{"swaps", entries}}));
  if (done) done = make_durable(files, entries, &JournalEntry::incoming);
  if (done) done = files.make_durable({unfinished});
  if (done) done = files.rename_path(unfinished, journal);
  return done ? files.make_durable({journal}) : done;
}

/// Its removal must last too, since what it would put back may be deleted next.
Result<Done> close_journal(os::FileSystem& files, const JournalEntries& entries, const std::string& journal) {
  if (auto done = make_durable(files, entries, &JournalEntry::path); !done) return done;
  files.remove_tree(journal);
  return files.make_durable({journal});
}

bool is_overtaken(os::FileSystem& files, const JournalEntry& entry) {
  if (is_python_cache(entry.path)) return false;
  const auto present = read_tree(files, entry.path);
  if (!present) return true;
  if (has_come_in(files, entry)) return present->fingerprint() != entry.becomes;
  if (!has_gone_out(files, entry)) return present->fingerprint() != entry.was;
  const auto kept = read_tree(files, entry.outgoing);
  return !kept || !present->is_part_of(*kept);
}

}  // namespace

Result<Done> swap_all(os::FileSystem& files, const std::vector<Swap>& swaps, const std::string& journal) {
  JournalEntries entries;
  for (const Swap& swap : swaps) {
    auto entry = entry_for(files, swap);
    if (!entry) return entry.error();
    entries.push_back(std::move(*entry));
  }
  if (auto written = write_journal(files, entries, journal); !written) return written;
  auto done = swap_forward(files, entries);
  if (const auto undone = done ? done : swap_back(files, entries); !undone)
    return Error{msg("exchange.stuck", {undone.error().message})};
  if (const auto closed = close_journal(files, entries, journal); !closed)
    return Error{msg("exchange.stuck", {closed.error().message})};
  return done;
}

Result<Reversal> reverse_exchange(os::FileSystem& files, const std::string& journal) {
  const auto entries = parse_object(files.disk().text(journal)).value("swaps", JournalEntries());
  if (entries.empty() ||
      std::ranges::any_of(entries, [&](const JournalEntry& each) { return is_overtaken(files, each); }))
    return Reversal::Overtaken;
  if (const auto undone = swap_back(files, entries); !undone) return undone.error();
  if (const auto closed = close_journal(files, entries, journal); !closed) return closed.error();
  return Reversal::Done;
}

}  // namespace gpuvigil
