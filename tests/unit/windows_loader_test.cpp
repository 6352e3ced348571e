// Windows' search orders on values, which covers what Wine does not do as Windows does. tests/windows
// checks the rest against a real loader, on DLLs from a real linker.
#include "loader/windows_loader.hpp"

#include <random>

#include "memory_disk.hpp"
#include "model/names.hpp"

namespace gpuvigil {
namespace {

struct Dll {
  std::vector<PeImport> imports;
  StringMap exports;  ///< With where each is forwarded to, if it is.
  int machine = PeFile::x64;
};

/// The least that PeFile reads: headers, and one section that is loaded at its own offset.
std::string image_of(const Dll& dll) {
  std::string bytes(0x200, '\0');
  const auto set = [&](size_t at, std::uint64_t value, size_t size) {
    for (size_t i = 0; i < size; ++i) bytes[at + i] = static_cast<char>(value >> (8 * i));
  };
  const auto add = [&](const std::string& more) {
    bytes += more + '\0';
    return bytes.size() - more.size() - 1;
  };
  const auto room = [&](size_t size) { return add(std::string(size, '\0')); };
  constexpr size_t optional = 88;
  constexpr size_t section = optional + 240;
  bytes.replace(0, 2, "MZ").replace(64, 2, "PE");
  set(60, 64, 4);
  set(68, dll.machine, 2);
  set(70, 1, 2);
  set(84, 240, 2);
  set(optional, 0x20b, 2);

  const size_t imports = room(20 * (dll.imports.size() + 1));
  set(optional + 120, imports, 4);
  for (size_t i = 0; i < dll.imports.size(); ++i) {
    const Strings& functions = dll.imports[i].functions;
    const size_t slots = room(8 * (functions.size() + 1));
    set(imports + (20 * i), slots, 4);
    set(imports + (20 * i) + 12, add(dll.imports[i].dll), 4);
    for (size_t j = 0; j < functions.size(); ++j) set(slots + (8 * j), add("  " + functions[j]), 8);
  }

  const size_t count = dll.exports.size();
  const size_t table = room(40 + (10 * count));
  const size_t lists = table + 40;
  for (const auto& [at, value] : std::map<size_t, size_t>{
           {20, count}, {24, count}, {28, lists}, {32, lists + (4 * count)}, {36, lists + (8 * count)}}) {
    set(table + at, value, 4);
  }
  size_t index = 0;
  for (const auto& [name, forward] : dll.exports) {
    set(lists + (4 * index), forward.empty() ? 0x100 : add(forward), 4);
    set(lists + (4 * (count + index)), add(name), 4);
    set(lists + (8 * count) + (2 * index), index, 2);
    ++index;
  }
  set(optional + 112, table, 4);
  set(optional + 116, bytes.size() - table, 4);
  for (const size_t at : {8, 16}) set(section + at, bytes.size() - 0x200, 4);
  for (const size_t at : {12, 20}) set(section + at, 0x200, 4);
  return bytes;
}

struct Computer {
  MemoryDisk disk;
  WindowsPython python{R"(C:\Python\python.exe)"};
  Imports imports = Imports::IgnorePath;

  Computer() { put(python.program); }
  void put(const std::string& path, const Dll& dll = {}) { disk.put(paths::tidy(path), image_of(dll)); }
  WindowsLoader start() {
    return {
        disk, {{"SYSTEMROOT", R"(C:\Windows)"}, {"PATH", R"(C:\One;;"C:\Quoted";c:\two\)"}}, python, imports};
  }
  std::string winner(const std::string& name) {
    return paths::folded(paths::parent(start().open(name).path));
  }
  std::string fault_of(const std::string& name) {
    const auto fault = start().open(name).fault;
    return fault
               ? join({name_of(fault->kind), fault->name, paths::name(fault->needed_by), fault->detail.str()},
                      "|")
               : "";
  }
};

TEST_CASE_FIXTURE(Computer, "the standard order is the program's folder, the system's, then PATH") {
  put("C:/Quoted/a.dll");
  CHECK(winner("a.dll").empty());
  for (const std::string folder :
       {"c:/two", "c:/one", "c:/windows", "c:/windows/system", "c:/windows/system32", "c:/python"}) {
    put(folder + "/A.DLL");
    CHECK(winner("a.dll") == folder);
  }
}

TEST_CASE_FIXTURE(Computer, "a known DLL comes from System32, and an API set from no file") {
  put("C:/Python/user32.dll");
  put("C:/Windows/System32/user32.dll");
  disk.keys[R"(HKEY_LOCAL_MACHINE\SYSTEM\CurrentControlSet\Control\Session Manager\KnownDLLs)"]
      .values["USER32"] = "USER32.dll";
  CHECK(winner("user32.dll") == "c:/windows/system32");
  put("C:/One/a.dll",
      {{{"api-ms-win-crt-heap-l1-1-0.dll", {"malloc"}}, {"USER32.dll", {"NewerThanTheFile"}}}});
  CHECK(start().open("a.dll").loads());
}

TEST_CASE_FIXTURE(Computer,
                  "an extension's DLLs are on PATH only before Python 3.8, unless their folder is added") {
  put("C:/site/x.pyd", {{{"beside.dll"}, {"cudart64_110.dll"}}});
  put("C:/site/beside.dll");
  put("C:/One/cudart64_110.dll");
  const auto imported = [&] { return start().import(R"(C:\site\x.pyd)").front().loads(); };
  CHECK_FALSE(imported());
  CHECK(start().open("cudart64_110.dll").loads());
  SUBCASE("3.7") { imports = Imports::SearchPath; }
  SUBCASE("added") { python.dll_folders = {R"(C:\One)"}; }
  CHECK(imported());
}

TEST_CASE_FIXTURE(Computer, "a packaged Python ignores PATH in every call, and says so") {
  put("C:/One/a.dll");
  python.packaged = true;
  CHECK(winner("a.dll").empty());
  CHECK(contains(start().open("a.dll").trace.back().reason.str(), "Microsoft Store"));
  python.dll_folders = {R"(C:\One)"};
  CHECK(winner("a.dll") == "c:/one");
}

TEST_CASE_FIXTURE(Computer, "a loaded name wins, and a failed load leaves nothing behind") {
  put("C:/site/x.pyd", {{{"a.dll"}}});
  put("C:/site/a.dll");
  put("C:/One/a.dll");
  put("C:/site/bad.dll", {{{"gone.dll"}}});
  WindowsLoader loader = start();
  CHECK_FALSE(loader.open(R"(C:\site\bad.dll)").loads());
  CHECK(loader.open("bad.dll").path.empty());
  loader.import(R"(C:\site\x.pyd)");
  CHECK(loader.open("A.dll").path == R"(C:\site\a.dll)");
}

TEST_CASE_FIXTURE(Computer,
                  "the end of the chain is named, and a file is told from a function or a 32-bit copy") {
  put("C:/One/a.dll", {{{"b.dll"}}});
  put("C:/One/b.dll", {{{"c.dll", {"f"}}, {"a.dll"}}});
  CHECK(fault_of("a.dll") == "missing|c.dll|b.dll|");
  put("C:/One/c.dll", {.machine = PeFile::x86});
  CHECK(fault_of("a.dll") == "invalid|c.dll|b.dll|it is a 32-bit DLL, and this Python is 64-bit");
  put("C:/two/c.dll", {.exports = {{"g", ""}}});
  CHECK(fault_of("a.dll") == "function|c.dll|b.dll|f");
  put("C:/two/c.dll", {.exports = {{"f", "d.g"}}});
  CHECK(fault_of("a.dll") == "missing|d.dll|c.dll|");
  put("C:/two/d.dll", {.exports = {{"g", "c.f"}}});
  CHECK(fault_of("a.dll").starts_with("function|"));  // Forwarded in a circle.
  put("C:/two/d.dll", {.exports = {{"g", ""}}});
  CHECK(fault_of("a.dll").empty());
  disk.put(R"(C:\One\c.dll)", "<html>");
  CHECK(fault_of("a.dll") == "invalid|c.dll|b.dll|it is not a Windows DLL");
}

TEST_CASE("a damaged DLL is refused or read within its bounds") {
  const std::string sound = image_of({{{"b.dll", {"f", "g"}}}, {{"f", "c.f"}, {"g", ""}}});
  const auto read = [](const std::string& bytes) {
    return PeFile::parse(std::make_unique<MemoryFile>(bytes));
  };
  CHECK(read(sound.substr(0, 520)).error().message.str() == "it is cut short at 520 bytes");
  std::mt19937 random(2);
  int parsed = 0;
  for (int round = 0; round < 2000; ++round) {
    std::string bytes = sound;
    for (int i = 0; i < 8; ++i) bytes[random() % bytes.size()] = static_cast<char>(random());
    if (const auto file = read(bytes)) {
      ++parsed;
      CHECK(file->imports().size() + file->delay_imports().size() + file->exports().size() +
                file->version().size() <
            bytes.size());
    }
  }
  CHECK(parsed > 1000);
}

}  // namespace
}  // namespace gpuvigil
