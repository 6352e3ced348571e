"""What a new terminal gets, and which files decide that, are learned from the user's real shell."""

import shutil

import pytest
from support.lab import only, problems, wait_for
from support.stand_ins import Environment

EXPORTS = {"fish": "set -gx LD_LIBRARY_PATH {}\n", "tcsh": "setenv LD_LIBRARY_PATH {}\n"}
LOOP = 'for each in "$HOME"/点\\ dots/*.sh; do . "$each" 2>/dev/null; done\n'
START_UP = {
    "a variable": ("bash", ".bashrc", 'DOT="$HOME/点 dots"\nsource "$DOT/cuda.sh"\n', "cuda.sh"),
    "a loop": ("bash", ".bashrc", LOOP, "cuda.sh"),
    "a lock": ("bash", ".bashrc", "exec 9>~/lock\n" + LOOP, "cuda.sh"),
    "another PS4": ("bash", ".bashrc", "PS4='+(${BASH_SOURCE}:${LINENO}): '\n" + LOOP, "cuda.sh"),
    "no trace": ("bash", ".bashrc", "set +x\n. ~/dots/cuda.sh\n", "../dots/cuda.sh"),
    "a plain sh": ("dash", ".profile", 'DOT=$HOME/dots\n. "$DOT/cuda.sh"\n', "../dots/cuda.sh"),
    "ZDOTDIR": ("zsh", ".zshenv", 'ZDOTDIR="$HOME/点 dots"\n', ".zshrc"),
    "fish": ("fish", ".config/fish/config.fish", 'set dot "$HOME/点 dots"\nsource $dot/a.fish\n', "a.fish"),
    "tcsh": ("tcsh", ".tcshrc", "set dot = $HOME/dots\nsource $dot/a.csh\n", "../dots/a.csh"),
}


@pytest.fixture
def paths(lab, driver, cuda):
    """A library path that works and one that does not. No terminal has either yet."""
    lab.settings("run_probes = false")
    return lab.variables.pop("LD_LIBRARY_PATH"), str(driver)


def write(path, text):
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


def export(value, shell="bash"):
    return EXPORTS.get(shell, "export LD_LIBRARY_PATH={}\n").format(value)


@pytest.mark.parametrize("case", START_UP)
def test_an_edit_of_any_file_that_the_shell_reads_is_noticed(lab, vision, paths, case):
    shell, start_up, text, name = START_UP[case]
    lab.variables["SHELL"] = shutil.which(shell)
    write(lab.home / start_up, text)
    script = write(lab.home / "点 dots" / name, export(paths[0], shell))
    agent = lab.watch(vision, options=("--assume-gpu",))
    assert agent.settled()["status"] == "ok"
    script.write_text(export(paths[1], shell))
    report = agent.until(lambda report: report["status"] == "broken", "the edit", patience=20)
    assert only(report, "cuda-library-missing")["cause"]["changes"][0]["where"] == str(script)


@pytest.mark.parametrize("text", [LOOP, 'F="$HOME/点 dots/z.sh"; [ -f "$F" ] && . "$F"\n'])
def test_a_new_file_that_the_shell_would_read_is_noticed(lab, vision, paths, text):
    write(lab.home / "点 dots/a.sh", "")
    write(lab.home / ".bashrc", export(paths[0]) + text)
    agent = lab.watch(vision, options=("--assume-gpu",))
    write(lab.home / "点 dots/z.sh", export(paths[1]))
    agent.until(lambda report: report["status"] == "broken", "the new file", patience=20)


def test_an_edit_of_a_file_that_activation_reads_is_noticed(lab, vision, paths):
    script = write(lab.home / "cuda.sh", export(paths[0]))
    with (vision.prefix / "bin/activate").open("a") as activate:
        activate.write('. "$HOME/cuda.sh"\n')
        activate.write('echo "export A=1" > "$HOME/made.sh"; . "$HOME/made.sh"\n')
    agent = lab.watch(vision, options=("--assume-gpu",))
    assert agent.settled()["status"] == "ok"
    script.write_text(export(paths[1]))
    agent.until(lambda report: report["status"] == "broken", "the edit", patience=20)


@pytest.mark.parametrize("shell", ["bash", "zsh"])
@pytest.mark.parametrize("then", ["", "exec tmux new-session -A -s main"])
def test_what_is_set_only_outside_tmux_counts(lab, vision, paths, shell, then):
    lab.variables["SHELL"] = shutil.which(shell)
    write(lab.home / f".{shell}rc", f'if [ -z "$TMUX" ]; then\n{export(paths[0])}{then}\nfi\n')
    report = lab.watch(vision, options=("--assume-gpu",)).settled()
    assert (report["status"], problems(report), report["notices"]) == ("ok", [], [])


def test_one_edit_breaks_two_environments_and_one_of_them_is_deleted(lab, paths):
    kept, deleted = (Environment(lab.home / ".virtualenvs" / name).add_tensorflow() for name in "ab")
    bashrc = write(lab.home / ".bashrc", export(paths[0]))
    agent = lab.start()
    bashrc.write_text(export(paths[1]))
    agent.becomes("broken")
    agent.settled()
    shutil.rmtree(deleted.prefix)
    agent.has_recorded("the environment is gone")
    bashrc.write_text(export(paths[0]))
    wait_for(lambda: agent.events("resolved"), "the incident to close", patience=20)
    findings = agent.get("incidents/1")["incident"]["findings"]
    assert {each["environment"]: each["closure"] for each in findings} == {
        str(kept): "mended",
        str(deleted): "gone",
    }
