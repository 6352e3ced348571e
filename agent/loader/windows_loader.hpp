#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "binary/pe.hpp"
#include "loader/loader.hpp"

namespace gpuvigil {

/// Whether the DLLs that an extension module needs are looked for on PATH, as they were until Python 3.8.
enum class Imports { SearchPath, IgnorePath };

/// A process under Windows' loader.
class WindowsLoader final : public Loader {
 public:
  /// Takes PATH and SYSTEMROOT from `variables`.
  WindowsLoader(os::Disk& disk, const StringMap& variables, WindowsPython python, Imports imports);

  Resolution open(const std::string& name, const std::string& caller = {}) override;
  std::vector<Resolution> import(const std::string& path, Importer importer = Importer::Python) override;
  void add_dll_folder(const std::string& folder) override { python_.dll_folders.push_back(folder); }
  Strings folders_searched_by(const std::string& caller) override;

 private:
  struct Place {
    Source source;
    std::string folder;
    Message skip_reason;
  };
  using Order = std::vector<Place>;
  struct Module {
    Resolution found;
    bool of_windows = false;  ///< Part of the system, whose insides are not judged.
    std::optional<StringMap> exports;
  };

  Order standard_order(const Place& first) const;
  Order restricted_order(const std::string& dll_folder, const Message& why_no_path) const;
  Order order_for_open() const;
  SearchStep examine(Source source, const std::string& path);
  Resolution search(const std::string& name, const Order& order);
  Resolution load(const std::string& name, const std::string& requester, const Order& order);
  void link(const PeFile& file, Resolution& resolution, const Order& order);
  std::optional<LinkFault> find_function(const Resolution& dll, const std::string& function,
                                         const std::string& requester, const Order& order, int forwards_left);

  os::Disk& disk_;
  WindowsPython python_;
  Imports imports_;
  std::string windows_;
  std::string system_;
  Strings path_;
  Strings known_dlls_;
  int machine_ = PeFile::x64;
  bool program_unread_ = false;
  int depth_ = 0;
  std::map<std::string, Module> modules_;  ///< By lower-case name.
  std::vector<Resolution> searched_;       ///< During the current call.
  Strings added_;                          ///< Likewise, the keys of the new modules.
};

}  // namespace gpuvigil
