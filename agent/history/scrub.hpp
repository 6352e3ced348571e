#pragma once

#include <string>

#include "history/database.hpp"

/// Release 0.2.0 stored the text of a test command, and with it any secret in that text. These put the
/// command's label in its place, and take its secrets out of the errors that quoted them.
namespace gpuvigil {

/// For a history of format 2, which stays one. The files in the state folder are
/// scrubbed first, since only the history knows all the commands that there have been.
void scrub_history(Database& database, const std::string& folder);
/// For one JSON file that holds snapshots.
Result<Done> scrub_document(const std::string& file);

}  // namespace gpuvigil
