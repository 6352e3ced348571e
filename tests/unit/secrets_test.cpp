#include <doctest/doctest.h>

#include "base/redact.hpp"
#include "installers/tool_settings.hpp"
#include "model/target.hpp"

namespace gpuvigil {
namespace {

TEST_CASE("an address loses its password, its query and a token in its path, and nothing else") {
  const StringMap shown = {
      {"-i https://me:hunter2@host/simple x", "-i https://me:****@host/simple x"},
      {"https://me:a/b@host/simple", "https://me:****@host/simple"},
      {"https://ghp_abc@host/a.git", "https://****@host/a.git"},
      {"'https://host/a.whl?sig=12ab'", "'https://host/a.whl?****'"},
      {"https://host/t/ab-12/channel", "https://host/t/****/channel"},
      {"https://host/Xy12ab34Cd56/simple", "https://host/****/simple"},
  };
  for (const auto& [text, expected] : shown) CHECK(without_credentials(text) == expected);
  for (const char* text : {"git+https://host/a/b.git@0123456789abcdef0123", "git+ssh://git@host/a.git",
                           "file:///tmp/gpuvigil-test-a1b2c3d4e5f6/x", "https://host/whl/cu121", "://"})
    CHECK(without_credentials(text) == text);
}

TEST_CASE("the secrets of a test command are its values and what an option announces") {
  const std::map<std::string, Strings> secrets = {
      {"HF_TOKEN=hunter2 pytest -x tests/test_model.py", {"hunter2"}},
      {"set KEY=hunter2&& pytest", {"hunter2"}},
      {"export KEY='hunter2'; make test", {"hunter2"}},
      {"python check.py --api-key hunter2 --model=small", {"hunter2"}},
      {"python check.py hf_a1B2c3D4e5F6g7", {"hf_a1B2c3D4e5F6g7"}},
      {"uv run --with numpy==1.26.4 pytest", {}},
  };
  for (const auto& [command, expected] : secrets) CHECK(secrets_in(command) == expected);
}

TEST_CASE("a secret is starred also where pytest has cut its middle out") {
  const Strings secrets = {"hf_a1B2c3D4e5F6g7H8i9J0k1L2"};
  CHECK(without_secrets("assert 'hf_a1B2c3D4e...7H8i9J0k1L2' == ''", secrets) ==
        "assert '****...****' == ''");
  CHECK(without_secrets("torchvision, torch", {"torch"}) == "torchvision, *****");
}

TEST_CASE("a test command's label differs with its text, and is told from any import") {
  CHECK(test_label("pytest") != test_label("pytest -x"));
  CHECK(is_test_label(test_label("pytest")));
  CHECK_FALSE(is_test_label("import testcommand1"));
}

TEST_CASE("pip's variables outrank its files, and uv is given the same places") {
  const StringMap settings = pip_settings_in(
      ":env:.index-url='http://own/simple'\r\nglobal.index-url='http://other/simple'\r\n"
      "download.target='/away'\r\ninstall.find-links='\\nC:\\\\new\\n/wheels'\r\n");
  CHECK_FALSE(settings.contains("target"));
  CHECK(pips_indexes_for_uv(settings) ==
        StringMap{{"UV_INDEX_URL", "http://own/simple"}, {"UV_FIND_LINKS", "C:\\new,/wheels"}});
}

}  // namespace
}  // namespace gpuvigil
