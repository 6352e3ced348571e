#include "inventory/startup_folders.hpp"

#include "base/paths.hpp"
#include "inventory/shell.hpp"
#include "model/json.hpp"

namespace gpuvigil {
namespace {

struct Literal {
  size_t position = 0;
  std::string folder;
};

/// The strings on a line of Python that are paths of Windows.
std::vector<Literal> path_literals(const std::string& line) {
  std::vector<Literal> found;
  for (size_t start = line.find_first_of("'\""); start != std::string::npos;) {
    const size_t end = line.find(line[start], start + 1);
    if (end == std::string::npos) break;
    std::string text = line.substr(start + 1, end - start - 1);
    // JSON has the same escapes. Python keeps one that it does not know, as in "C:\Program Files".
    const bool raw = start > 0 && (line[start - 1] == 'r' || line[start - 1] == 'R');
    if (!raw) text = parse_object(R"({"s": ")" + text + "\"}").value("s", text);
    for (const std::string& folder : split(text, ';')) {
      if (paths::is_windows(folder)) found.push_back({start, paths::tidy(folder)});
    }
    start = line.find_first_of("'\"", end + 1);
  }
  return found;
}

}  // namespace

void apply_startup_folders(os::Disk& disk, const Strings& site_folders, WindowsPython& python,
                           Variables& variables) {
  Strings path = split(value_of(variables.values, "PATH"), ';');
  for (const std::string& site : site_folders) {
    Strings files = disk.glob(site, "*.pth");
    files.push_back(paths::join(site, "sitecustomize.py"));
    for (const std::string& file : files) {
      Strings about_path;
      for (const std::string& line : script_lines(disk.text(file))) {
        const bool sets_path = contains(line, "environ[") && contains(line, "PATH");
        for (const Literal& literal : path_literals(line)) {
          if (contains(line, "add_dll_directory(")) add_once(python.dll_folders, literal.folder);
          if (!sets_path) continue;
          path.insert(literal.position < line.rfind("environ") ? path.begin() : path.end(), literal.folder);
          about_path.push_back(line);
        }
      }
      if (!about_path.empty()) variables.set_in["PATH"][file] = digest(join(about_path, "\n"));
    }
  }
  variables.values["PATH"] = join(path, ";");
}

std::string without_startup_folder(const std::string& text, const std::string& folder) {
  std::string kept;
  for (const std::string& line : lines_of(text)) {
    const auto names_it = [&](const Literal& literal) { return paths::same(literal.folder, folder); };
    if (std::ranges::none_of(path_literals(line), names_it)) kept += line + "\n";
  }
  return kept;
}

std::string with_startup_folder(const std::string& text, const std::string& folder) {
  // In ASCII, because Python reads the file in the machine's code page.
  const std::string literal = Json(folder).dump(-1, ' ', true, Json::error_handler_t::replace);
  return without_startup_folder(text, folder) + R"(import os; os.environ["PATH"] = )" + literal +
         R"( + os.pathsep + os.environ.get("PATH", ""))" +
         "\nimport os; hasattr(os, \"add_dll_directory\") and os.path.isdir(" + literal +
         ") and os.add_dll_directory(" + literal + ")\n";
}

}  // namespace gpuvigil
