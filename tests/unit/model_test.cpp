#include "base/version.hpp"
#include "messages/messages.hpp"
#include "messages/range_words.hpp"
#include "model/json.hpp"
#include "model/names.hpp"
#include "workshop.hpp"

namespace gpuvigil {
namespace {

TEST_CASE("a range of versions is put into words") {
  CHECK(in_words("numpy", "").str() == "numpy");
  CHECK(in_words("numpy", "==1.26.*").str() == "numpy 1.26.x");
  CHECK(in_words("numpy", ">= 1.22").str() == "numpy 1.22 or later");
  CHECK(in_words("protobuf", "<3.20,>=3.9.2").str() ==
        "a version of protobuf that is at least 3.9.2 and below 3.20");
  CHECK(in_words("six", "~=1.15.2").str() == "a version of six that is 1.15.x and at least 1.15.2");
  CHECK(in_words("own", " @ file:///own.whl").str() == "own @ file:///own.whl");
}

TEST_CASE("versions compare by their numbers") {
  CHECK(Version("2.10.0") > Version("2.9.3"));
  CHECK(Version("2.0.0rc1") == Version("2"));
  CHECK(Version("12.5.1+cu121").text(2) == "12.5");
  CHECK(Version("unknown").empty());
  CHECK(Version("99999999999999999999").empty());
}

TEST_CASE("patterns") {
  CHECK(matches("lib*.so*", "libcuda.so.1"));
  CHECK(matches("*", ""));
  CHECK_FALSE(matches("a*a", "a"));
  CHECK_FALSE(matches("lib*.so", "libcuda.so.1"));
}

TEST_CASE("paths") {
  CHECK(paths::tidy("/a//b/./../c/") == "/a/c");
  CHECK(paths::parent("/a") == "/");
  CHECK_FALSE(paths::is_within("/envs/ab", "/envs/a"));
  CHECK(paths::expand_home("${HOME}/x", "/h") == "/h/x");
  CHECK(paths::expand_home("~other/x", "/h") == "~other/x");
  CHECK(display_name("/home/u/project/.venv") == "project/.venv");
}

TEST_CASE("a field is read from a file as people save it") {
  CHECK(field_of("\xEF\xBB\xBF Home = /张三/bin \r\nx = 1", "home", '=') == "/张三/bin");
}

TEST_CASE("times go to text and back") {
  const Time time = from_iso("2026-12-25T14:05:09Z");
  CHECK(time.time_since_epoch().count() == 1798207509000);
  CHECK(to_iso(time) == "2026-12-25T14:05:09Z");
}

TEST_CASE("an argument of a message is never read as part of it") {
  CHECK(say("list.and", {"{1}", "b"}) == "{1} and b");
  CHECK(listed(Strings{"a", "b", "c", "d"}, 2).str() == "a, b and 2 more");
}

TEST_CASE("a message is stored by its id, and told in the language of whoever reads it") {
  const Message message = msg("change.removed", {listed(Strings{"a", "b"}), "1"});
  const auto stored = Json::parse(dump_stored(message)).get<Message>();
  CHECK(stored.str(Language::English) == "a and b 1 was removed");
  CHECK(contains(stored.str(language_of("zh")), "a 和 b"));
  CHECK(dump(message) == R"("a and b 1 was removed")");
}

TEST_CASE("NVIDIA's libraries are told from others") {
  CHECK(component_of("libcublasLt.so.11") == "cublasLt");
  CHECK(component_of("libcudnn_ops_infer.so.8.9.7") == "cudnn_ops_infer");
  CHECK(component_of("libcurl.so.4").empty());
  CHECK(provides("nvidia-cuda-runtime-cu12", "cudart"));
  CHECK_FALSE(provides("cudatoolkit", "cudnn_ops"));
}

TEST_CASE("what could not be checked is not ok") {
  CHECK(name_of(status_of({{.inconclusive = true}})) == "unknown");
  CHECK(name_of(status_of({{.inconclusive = true}, {.severity = Severity::Error}})) == "broken");
}

}  // namespace
}  // namespace gpuvigil
