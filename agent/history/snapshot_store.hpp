#pragma once

#include "history/database.hpp"
#include "model/snapshot.hpp"

/// A snapshot takes tens of kilobytes, and differs from the one before in a few lines. So most are stored as
/// a patch on that of the environment's last scan. Any call may throw DatabaseError.
namespace gpuvigil {

/// Gives its number, which is that of an equal one if there is one.
std::int64_t save_snapshot(Database& database, const Snapshot& snapshot);
Snapshot load_snapshot(Database& database, std::int64_t id);
/// Deletes it unless a scan or a baseline has it.
void release_snapshot(Database& database, std::int64_t id);

}  // namespace gpuvigil
