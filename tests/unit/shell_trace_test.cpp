#include "inventory/shell_trace.hpp"
#include "workshop.hpp"

namespace gpuvigil {
namespace {

TEST_CASE("the files that a shell read are taken from its trace, however it quotes them") {
  const auto sourced = [](const char* line) { return join(read_trace(line, "/h").sourced, "|"); };
  CHECK(sourced(R"(++ . '/h/it'\''s here/a.sh' argument)") == "/h/it's here/a.sh");
  CHECK(sourced(R"(+ builtin source $'/h/\344\270\255.sh')") == "/h/中.sh");
  CHECK(sourced("+/h/my dots/.zshrc:1> <sourcetrace>\n+/h/my dots/.zshrc:3> source b.zsh") ==
        "/h/my dots/.zshrc|/h/b.zsh");
  CHECK(sourced("---> source /h/c.fish\nsource /h/d.csh") == "/h/c.fish|/h/d.csh");
  CHECK(sourced("+ echo source /h/no\n+ source /dev/fd/63\n+ source\n+").empty());
  CHECK(sourced("+(/h/.bashrc:3): main(): . /h/e.sh") == "/h/e.sh");
  CHECK(read_trace("+ '[' -r /h/x.sh ']'", "/h").tested == Strings{"/h/x.sh"});
  CHECK(read_trace("+ A=1\n+ export 'A=b c'\n+ A=2 program", "/h").assigned == StringMap{{"A", "b c"}});
}

}  // namespace

}  // namespace gpuvigil
