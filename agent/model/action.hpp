#pragma once

#include <string>
#include <variant>
#include <vector>

#include "base/command.hpp"

/// The steps that a fix consists of. Commands, shell text, what a step changes and how it is taken back are
/// all derived from these values.
namespace gpuvigil {

/// The two kinds of package, which keep separate records and do not know of each other.
enum class PackageFormat { Wheel, Conda };

/// Names one of the adapters in installers/.
struct Installer {
  PackageFormat format = PackageFormat::Wheel;
  std::string name;

  bool is_conda() const { return format == PackageFormat::Conda; }
  auto operator<=>(const Installer&) const = default;
};

struct Requirement {
  std::string name;
  std::string range;    ///< "==1.26.4", "<2", " @ URL" or empty.
  std::string channel;  ///< For conda: where it has to come from. Usually empty.

  std::string text() const { return name + range; }
};

enum class Install {
  Plain,
  Exact,  ///< The versions name their builds, so the build that is installed is not kept.
  Upgrade,
  Again,       ///< Even if the tool believes that it is there, and without touching anything else.
  FromSource,  ///< Again, compiled against the packages that are installed.
  Editable,    ///< Again. Each name is the address of a project.
  Replace,     ///< Even if the tool believes that it is there, with its dependencies. Only with a build.
};

struct InstallPackages {
  Installer installer;
  std::vector<Requirement> wanted;
  Install how = Install::Plain;
  std::string build;   ///< Such as "cu126", for packages whose builds each have an index of their own.
  std::string folder;  ///< Where to put them apart from the environment's own; usually empty.
};

struct RemovePackages {
  Installer installer;
  Strings names;
  bool keep_dependants = false;  ///< conda would otherwise take them along.
};

struct CreateEnvironment {
  Installer installer;
  std::string prefix;
  std::string python_version;  ///< Empty for one that only holds libraries.
  std::vector<Requirement> wanted;
};

struct MakeFolder {
  std::string path;
};

/// Links into `folder` the files that fit the patterns. Only the last part of a pattern may hold `*`.
struct LinkFiles {
  Strings patterns;
  std::string folder;
};

/// Makes `path` answer for `file`: as a link or, on Windows, where links need special rights, as a copy.
struct LinkFile {
  std::string file;
  std::string path;
};

/// For Windows: renames a file so that it is no longer loaded, and nothing is lost.
struct SetAside {
  std::string path;

  std::string new_path() const { return path + ".unused"; }
};

struct RemoveFolder {
  std::string path;
};

/// An empty value unsets the variable. The last three are for search paths.
enum class VariableEdit { Set, Prepend, Append, Drop };

/// The file with an environment's own variables. Python reads such files in the order of their names.
constexpr const char* own_variables_name = "00-gpuvigil-variables.pth";

struct EditVariable {
  /// The script that gets a line more, the file with an environment's own variables, or a key of the
  /// registry. Empty for the terminal that the command is pasted into.
  std::string place;
  std::string variable;
  VariableEdit edit = VariableEdit::Set;
  Strings values;  ///< The folders, or the one value.

  bool is_environments_own() const { return place.ends_with(own_variables_name); }
};

/// Corrects a mistyped entry of a search path in the script where it is written.
struct CorrectEntry {
  std::string script;
  std::string variable;
  std::string entry;
  std::string meant;
};

enum class DllPathEdit { Add, Remove };

/// For Windows: changes where DLLs are looked for, through `gpuvigil path`.
struct EditDllPath {
  DllPathEdit edit = DllPathEdit::Add;
  Strings folders;
  std::string environment;  ///< Empty for the user's PATH.
};

/// A command that is only ever shown, and left to the user.
struct ManualStep {
  Command command;
};

using Action =
    std::variant<InstallPackages, RemovePackages, CreateEnvironment, MakeFolder, LinkFiles, LinkFile,
                 SetAside, RemoveFolder, EditVariable, CorrectEntry, EditDllPath, ManualStep>;
using Actions = std::vector<Action>;

inline Actions by_hand(const std::vector<Command>& commands) {
  Actions actions;
  for (const Command& command : commands) actions.emplace_back(ManualStep{command});
  return actions;
}

/// Makes one visitor of several lambdas.
template <class... Cases>
struct Overloaded : Cases... {
  using Cases::operator()...;
};
template <class... Cases>
Overloaded(Cases...) -> Overloaded<Cases...>;

}  // namespace gpuvigil
