#pragma once

#include <cstdint>

#include "base/text.hpp"
#include "messages/messages.hpp"
#include "model/origin.hpp"

namespace gpuvigil {

enum class EnvironmentKind { System, Venv, Conda, Standalone };

/// A place where Python packages live. One with an empty path stands for the machine itself.
struct Environment {
  std::string path;  ///< Its identity: the prefix or, where Pythons share one (/usr), the interpreter.
  std::string prefix;
  std::string python;
  EnvironmentKind kind = EnvironmentKind::System;
  bool trusted = false;  ///< Whether its code may be run.
  /// Differs once another environment has taken its place. Empty where its trust does not depend on that.
  std::string identity;
  std::string link;  ///< The link by which it was reached, such as a project's `.venv`; usually empty.

  bool is_machine() const { return path.empty(); }
  bool operator==(const Environment&) const = default;
};

/// A short name for people: "vision", or "project/.venv".
std::string display_name(const std::string& environment_path);

struct Package {
  std::string name;  ///< Normalised: lower case, with dashes.
  std::string version;
  std::string build;      ///< conda's build string.
  std::string installer;  ///< "pip", "uv", "conda", ... or empty.
  std::string record;     ///< The dist-info or egg-info, or the file in conda-meta.
  std::int64_t installed_ms = 0;
  bool duplicated = false;  ///< Another record in the same folder claims the same name.
  Origin origin;

  bool is_conda() const { return installer == "conda"; }
};

/// The variables that affect loading and discovery. No others are ever kept.
struct Variables {
  StringMap values;
  /// For each variable, the start-up files that mention it, with a digest of those lines.
  std::map<std::string, StringMap> set_in;
  Message doubt;         ///< Why a real terminal might have other values; empty if there is no doubt.
  Strings idle_folders;  ///< The entries of PATH that hold nothing which can affect loading.

  /// The value, or for PATH what is left of it without idle and repeated entries.
  std::string effect_of(const std::string& name, const Strings& also_idle = {}) const;
  /// Whether the variable has the same effect in both.
  bool agrees_with(const Variables& other, const std::string& name) const {
    return effect_of(name, other.idle_folders) == other.effect_of(name, idle_folders);
  }
  bool operator==(const Variables&) const = default;
};

/// How Python starts on Windows, as far as that decides which DLLs it finds.
struct WindowsPython {
  std::string program;    ///< The real one, which a venv's python.exe only starts.
  bool packaged = false;  ///< It is from the Microsoft Store.
  Strings dll_folders;    ///< Those that are given to os.add_dll_directory at every start.
};

struct Interpreter {
  std::string version;
  Strings site_folders;
  WindowsPython windows;
};

/// What an installer's adapter has found out about an environment.
struct InstallerSetup {
  std::string program;    ///< A command that runs it, if one was found.
  std::string lock_file;  ///< That of the project which the environment belongs to.
  StringMap locked;       ///< Its versions, where they are not the installed ones.
  StringMap settings;     ///< Whatever else that adapter needs.
};

/// How the environment can be changed.
struct Tools {
  std::map<std::string, InstallerSetup> installers;  ///< Those that were found, by their names.
  bool externally_managed = false;
  std::string self = "gpuvigil";  ///< A command that runs gpuvigil.
  std::string home;
  std::string user_site;
  std::string variables_file;  ///< Where its Python can be given variables of its own; empty if nowhere.
  std::string startup_file;    ///< Where a line can be added that runs in every new terminal.
  StringMap conda_previous;    ///< The version that conda's last change of a package replaced.
  bool is_stage = false;       ///< Its commands are run by gpuvigil, and not pasted. Not stored.
};

}  // namespace gpuvigil
