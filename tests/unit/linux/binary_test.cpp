#include <random>

#include "binary/elf.hpp"
#include "binary/numpy_abi.hpp"
#include "loader/ld_cache.hpp"
#include "memory_disk.hpp"
#include "workshop.hpp"

namespace gpuvigil {
namespace {

Result<ElfFile> parse(const std::string& bytes) {
  return ElfFile::parse(std::make_unique<MemoryFile>(bytes));
}

struct Built : Workshop {
  std::string build(const std::string& flags) const {
    write("x.c", R"(void PyObject_GetAttr(void); int exported(void) { PyObject_GetAttr(); return 0; }
      const char* texts[] = {"_ARRAY_API", "numpy.core._multiarray_umath", "module compiled against ABI"};)");
    sh("cc -shared -fPIC -o x.so x.c -Wl,-soname,libx.so.1,--no-as-needed -lm " + flags);
    return os::real_disk().text(path("x.so"));
  }
};

TEST_CASE_FIXTURE(Built, "an ELF file's links and exports are read with either kind of hash table") {
  for (const std::string style : {"gnu", "sysv"}) {
    const auto elf = parse(build("-Wl,--enable-new-dtags,-rpath,/a:/b,--hash-style=" + style));
    REQUIRE(elf);
    CHECK(elf->links().soname == "libx.so.1");
    CHECK(elf->links().runpath == "/a:/b");
    CHECK(has(elf->links().needed, "libm.so.6"));
    CHECK(elf->defines("exported"));
    CHECK_FALSE(elf->defines("PyObject_GetAttr"));
    CHECK_FALSE(elf->defines("absent"));
  }
}

TEST_CASE_FIXTURE(Built, "the NumPy ABI is found without section headers too") {
  std::string bytes = build("");
  CHECK(numpy_abi_of(*parse(bytes)).needs_numpy1);
  bytes[60] = bytes[61] = 0;
  CHECK(numpy_abi_of(*parse(bytes)).needs_numpy1);
}

TEST_CASE_FIXTURE(Built, "a damaged ELF file is refused or read within its bounds") {
  const std::string sound = build("");
  CHECK(parse(sound.substr(0, 3000)).error().message.str() == "it is cut short at 3000 bytes");
  CHECK(parse("").error().message.str() == "it is empty");

  std::mt19937 random(1);
  int parsed = 0;
  for (int round = 0; round < 2000; ++round) {
    std::string bytes = sound;
    for (int i = 0; i < 40; ++i)
      bytes[random() % (i % 2 == 0 ? 1500 : bytes.size())] = static_cast<char>(random());
    if (const auto elf = parse(bytes)) {
      ++parsed;
      CHECK(elf->links().needed.size() <= 4096);
      CHECK_FALSE(elf->defines("absent"));
      numpy_abi_of(*elf);
    }
  }
  CHECK(parsed > 100);
}

TEST_CASE("a loader cache that claims more entries than it has gives none") {
  CHECK(parse_ld_cache("glibc-ld.so.cache1.1\xff\xff\xff\xff").empty());
  CHECK(parse_ld_cache("ld.so-1.7.0 \xff\xff\xff\xff").empty());
}

}  // namespace
}  // namespace gpuvigil
