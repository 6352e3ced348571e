// Tracebacks as logs show them, and what is made of them.
#include "model/traceback_text.hpp"
#include "probe/refusals.hpp"
#include "rules/parties.hpp"
#include "workshop.hpp"

namespace gpuvigil {
namespace {

const std::string wrapped_import = R"(Traceback (most recent call last):
  File "/env/site-packages/lazy/utils.py", line 9, in load
    return importlib.import_module(name)
  File "<frozen importlib._bootstrap>", line 1, in _gcd_import
  File "/env/site-packages/painter/files.py", line 2, in <module>
    from hub import download
ImportError: cannot import name 'download' from 'hub' (/env/site-packages/hub/__init__.py)

The above exception was the direct cause of the following exception:

Traceback (most recent call last):
  File "/work/train.py", line 1, in <module>
    from lazy import Model
  File "/env/site-packages/lazy/utils.py", line 11, in load
    raise RuntimeError(
RuntimeError: Failed to import lazy.model because of the following error:
)";

Failure only_failure(const std::string& text) {
  const std::vector<PrintedChain> chains = read_tracebacks(text);
  REQUIRE(chains.size() == 1);
  return failure_of(chains[0].chain);
}

std::string story_of(const Failure& failure) {
  return describe(failure, parties_of(failure, "", {}), {}).str();
}

TEST_CASE("a traceback reads the same behind any prefix") {
  const Failure plain = only_failure(wrapped_import);
  CHECK(story_of(plain) == "painter uses hub.download, which is not in hub");
  CHECK(plain.wrapper.starts_with("RuntimeError: Failed"));
  for (const std::string prefix :
       {"[rank0]: ", "trainer-1  | ", "[pod/job-x7k2p/main] ", "12: ", "(Worker pid=4242) ",
        "2026-03-01T10:00:0#.123456789Z ", "2026-03-01T10:00:0#.1Z stderr F ", "[2026-03-01 10:00:0#,123] ",
        "Mar 01 10:00:0# gpu3 python[77]: ", "web_1 | [rank3]: ", "[6.#s] ", "6.#s\t#\t"}) {
    std::string log;
    int second = 0;
    for (const std::string& line : split(wrapped_import, '\n'))
      log += replace_all(prefix, "#", std::to_string(++second % 10)) + line + "\n";
    CAPTURE(prefix);
    const Failure failure = only_failure(log);
    CHECK(failure.text() == plain.text());
    CHECK(failure.frames.size() == plain.frames.size());
  }
}

TEST_CASE("the lines of two ranks may be interleaved") {
  std::string log;
  for (const std::string& line : split(wrapped_import, '\n'))
    log += join({"[rank0]: ", line, "\n[rank1]: ", line, "\n"}, "");
  const std::vector<PrintedChain> chains = read_tracebacks(log);
  REQUIRE(chains.size() == 2);
  for (const PrintedChain& each : chains)
    CHECK(story_of(failure_of(each.chain)) == story_of(only_failure(wrapped_import)));
}

TEST_CASE("an error that was handled is not the real one") {
  const Failure failure = only_failure(R"(Traceback (most recent call last):
  File "/env/site-packages/board/compat.py", line 42, in tf
    from board.compat import notf
ImportError: cannot import name 'notf' from 'board.compat'

During handling of the above exception, another exception occurred:

Traceback (most recent call last):
  File "/env/site-packages/board/compat.py", line 45, in tf
    import flow
  File "/env/site-packages/flow/__init__.py", line 3, in <module>
    describe()
  File "/env/site-packages/proto/descriptor.py", line 7, in check
    raise TypeError(
TypeError: Descriptors cannot be made
)");
  CHECK(story_of(failure) == "flow does not work with proto (TypeError: Descriptors cannot be made)");
}

TEST_CASE("the tracebacks of IPython and pytest") {
  for (const char* text : {R"(ImportError                               Traceback (most recent call last)
Cell In[1], line 1
----> 1 import painter

File ~/env/site-packages/painter/files.py:2
      1 try: pass
      2 except ValueError:
----> 3 from hub import download

ImportError: cannot import name 'download' from 'hub' (/env/site-packages/hub/__init__.py))",
                           R"(ImportError                               Traceback (most recent call last)
<ipython-input-1-abc> in <cell line: 1>()
/usr/local/lib/python3.10/dist-packages/painter/files.py in <module>
----> 3 from hub import download
ImportError: cannot import name 'download' from 'hub')",
                           R"(tests/test_a.py:1: in <module>
    import painter
.venv/lib/site-packages/painter/files.py:2: in <module>
    from hub import download
E   ImportError: cannot import name 'download' from 'hub')"})
    CHECK(story_of(only_failure(text)) == "painter uses hub.download, which is not in hub");
}

TEST_CASE("warnings, prose and code are no errors") {
  CHECK(read_tracebacks("/env/x.py:12: UserWarning: old\n  except ImportError:\nWe got a ValueError: "
                        "yesterday\nKilled 3 birds\nNo process was Killed\n[INFO] MeanSquaredError: 0.03\n")
            .empty());
}

TEST_CASE("however a crash is told, it is one") {
  for (const char* line :
       {"zsh: killed     python t.py", "50%|#####  | [00:01<00:09]Killed",
        "run.sh: line 3:  4242 Killed                  python t.py", "trainer exited with code 137"})
    CHECK(only_failure(line).type == "Killed");
  CHECK(only_failure("Traceback (most recent call last):\n  File \"a.py\", line 1, in f\n    "
                     "g()\nsocket.timeout: timed out")
            .type == "socket.timeout");
}

TEST_CASE("containment is blamed for a failure only where it can have caused it") {
  const Frame module{"/env/site-packages/painter/__init__.py", "<module>"};
  const auto raised = [&](const char* type, const char* message) {
    return failure_of({{type, message, {module}}});
  };
  const Refusal network{"socket.connect", module.file, true};
  const Refusal of_another{"socket.connect", "/env/site-packages/other/__init__.py", true};
  CHECK(containment_behind(raised("RuntimeError", "no model"), {network}) == msg("contained.network"));
  CHECK(containment_behind(raised("RuntimeError", "no model"), {of_another}).empty());
  CHECK(containment_behind(raised("ImportError", "cannot import name 'a' from 'hub'"), {network}).empty());
  CHECK(containment_behind(raised("TypeError", "bad call"), {{"subprocess.Popen", module.file}}).empty());
  CHECK(containment_behind(raised("RuntimeError", "bad"),
                           {{"/cache", "/env/site-packages/painter/done.py", true}})
            .empty());
  CHECK(containment_behind(raised("RuntimeError", "No CUDA GPUs are available"), {}) == msg("contained.gpu"));
  CHECK(containment_behind(raised("RuntimeError", "compiled with different CUDA versions"), {}).empty());
  CHECK(containment_behind(raised("_tkinter.TclError", "no display name and no $DISPLAY"), {}) ==
        msg("contained.window"));
}

}  // namespace
}  // namespace gpuvigil
