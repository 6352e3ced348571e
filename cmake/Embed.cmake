# Script: writes OUTPUT, a C++ source that holds each of FILES under its path relative to ROOT.
set(arrays "")
set(rows "")
set(index 0)
foreach(path IN LISTS FILES)
  file(RELATIVE_PATH name ${ROOT} ${path})
  file(READ ${path} hex HEX)
  string(REGEX REPLACE "(..)" "'\\\\x\\1'," bytes "${hex}")
  string(APPEND arrays "const char file${index}[] = {${bytes}0};\n")
  string(APPEND rows "  {\"${name}\", {file${index}, sizeof file${index} - 1}},\n")
  math(EXPR index "${index} + 1")
endforeach()
file(WRITE ${OUTPUT} "#include \"base/assets.hpp\"
namespace gpuvigil {
namespace {
${arrays}const Asset table[] = {\n${rows}};
}
std::span<const Asset> assets() { return table; }
}
")
