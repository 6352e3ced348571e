#pragma once

#include <memory>
#include <string>
#include <vector>

#include "model/snapshot.hpp"
#include "os/disk.hpp"

namespace gpuvigil {

/// Who loads a file by its full path. On Windows, native code has PATH searched for what that file needs.
enum class Importer { Python, Native };

/// A model of one process and its system's loader. It answers from files alone.
///
/// Which file a name means depends on who asks and on what was loaded before, so the model replays
/// the loads in order and keeps what they brought in.
class Loader {
 public:
  virtual ~Loader() = default;

  /// `dlopen(name)` or `LoadLibrary(name)`, called from the loaded file `caller`, or else from the
  /// program. A load that fails leaves nothing behind.
  virtual Resolution open(const std::string& name, const std::string& caller = {}) = 0;

  /// Loads a module as Python does, as far as that goes, and keeps it even if it could not be loaded.
  /// Gives the module, then each dependency that had to be searched for, in the order of loading.
  virtual std::vector<Resolution> import(const std::string& path, Importer importer = Importer::Python) = 0;

  /// `os.add_dll_directory`.
  virtual void add_dll_folder(const std::string& /*folder*/) {}

  /// The folders in which `caller` looks, in order. On Linux that is up to the cache.
  virtual Strings folders_searched_by(const std::string& caller) = 0;

  /// The paths in glibc's cache, by name.
  virtual StringMap cache() const { return {}; }
  virtual std::string glibc_version() { return {}; }
};

/// A newly started interpreter of the snapshot's environment.
std::unique_ptr<Loader> start_python(os::Disk& disk, const Snapshot& snapshot);
/// A program that has no folders of its own.
std::unique_ptr<Loader> start_plain_program(os::Disk& disk, Platform platform, const StringMap& variables);

}  // namespace gpuvigil
