#pragma once

#include "app/announcement.hpp"
#include "model/report.hpp"
#include "settings/folders.hpp"

/// The regressions that no prompt has printed yet: a text file for each, in a folder that exists only while
/// there is one. So a shell's hook nearly always costs one test, and starts no process.
namespace gpuvigil {

/// The headline, then each environment's worst finding and the command that mends it.
Strings account_of(const Incident& incident);

/// Adds a new incident, and drops one that is over.
void note_news(const Folders& folders, const Announcement& announcement);
/// Leaves out of each what is no longer a problem: mended, muted, or in an environment that is not watched.
void refresh_news(const Folders& folders, const Report& report);

/// The account of each, the oldest first. Of several callers at once, one gets them.
std::vector<Strings> take_news(const Folders& folders);

}  // namespace gpuvigil
