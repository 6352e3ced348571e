#pragma once

#include <functional>
#include <map>
#include <string>

#include "base/text.hpp"
#include "messages/result.hpp"
#include "model/report.hpp"
#include "settings/folders.hpp"

namespace gpuvigil {

/// What the user has said about environments, by path. It is kept apart from settings.toml, so that
/// gpuvigil never has to rewrite a file with the user's comments in it.
struct Choices {
  Strings added;
  Strings trusted;
  Strings trusted_folders;  ///< Whatever environment is or appears in one of these is trusted.
  Strings untrusted;        ///< These are only read, however they are found.
  Strings ignored;
  std::map<std::string, StringMap> captured;  ///< Variables to use in place of a new terminal's.
  std::vector<Mute> muted;
  std::map<std::string, Strings> projects;  ///< The folders whose imports must keep working.
  StringMap tests;                          ///< A line for the system's shell, which must keep succeeding.
  Strings hosts;                            ///< The other machines to watch, such as "ssh:gpu-box".
  /// Which environment it was that the user added or trusted at each path. It holds for this host alone, and
  /// so is kept with the state.
  StringMap identities;

  void set_trusted(const std::string& path, bool is_trusted);
  /// A blank line takes it away.
  void set_test(const std::string& path, const std::string& line);
  bool operator==(const Choices&) const = default;
};

/// Refuses what is not one line of at most 2,000 bytes.
Result<Done> check_test_command(const std::string& line);

Result<Choices> load_choices(const Folders& folders);
Result<Done> save_identities(const Folders& folders, const StringMap& identities);

/// Reads, edits and writes them. A file that cannot be understood is left as it is.
Result<Done> edit_choices(const Folders& folders, const std::function<void(Choices&)>& edit);

}  // namespace gpuvigil
