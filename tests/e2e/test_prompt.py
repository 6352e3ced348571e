"""The prompt hooks, in real shells."""

import subprocess

import pytest
from support.lab import run, wait_for
from support.shells import documented_line, open_shell
from support.stand_ins import Environment

BLAME = "gpuvigil: numpy 1.26.4 → 2.1.3 broke TensorFlow 2.10.0 in "


def break_it(agent, environment):
    environment.add_numpy("2.1.3")
    agent.becomes("broken")
    agent.settled()


@pytest.mark.parametrize("shell", ["bash", "zsh", "powershell"])
def test_a_regression_and_its_undo_are_printed_once(lab, cuda, shell):
    lab.variables["GPUVIGIL_HOME"] = str(lab.folder / '状态 it\'s "$(here)" @NEWS@')
    environment = Environment(lab.folder / "视觉 $(touch ran)").add_tensorflow()
    agent = lab.watch(environment)
    with open_shell(lab, shell) as terminal:
        assert "gpuvigil" not in terminal.type()
        break_it(agent, environment)
        shown = terminal.type("sh -c 'exit 3'")
        assert shown.count(BLAME + "视觉 $(touch ran)") == 1
        assert f"  Undo: '{environment.python}' -m pip install numpy==1.26.4\n" in shown
        assert "[3] ready>" in shown
        assert "gpuvigil" not in terminal.type()
    with open_shell(lab, shell) as terminal:
        assert "gpuvigil" not in terminal.type()


def test_what_was_mended_or_muted_first_is_not_printed(lab, cuda, vision):
    agent = lab.watch(vision)
    break_it(agent, vision)
    vision.add_numpy("1.26.4")
    agent.becomes("ok")
    agent.settled()
    assert lab.cli("prompt").stdout == ""
    break_it(agent, vision)
    assert list(lab.state.glob("state/*/unseen"))
    agent.post("mute", path=vision, code="numpy-abi", subject="tensorflow")
    wait_for(lambda: not list(lab.state.glob("state/*/unseen")), "the news to go")


def test_of_two_that_one_change_broke_only_the_one_still_broken_is_printed(lab, cuda, vision):
    other = Environment(lab.folder / "envs/other").add_tensorflow()
    agent = lab.watch(vision, other)
    (cuda / "libcudnn.so.8").rename(lab.folder / "aside")
    agent.until(lambda report: all(each["status"] == "broken" for each in report["environments"]), "both")
    agent.settled()
    (news,) = lab.state.glob("state/*/unseen/*.txt")
    assert "other: " in news.read_text()
    agent.post("mute", path=other, code="cuda-library-missing", subject="tensorflow")
    wait_for(lambda: "other: " not in news.read_text(), "the news to shrink")
    assert "vision: " in lab.cli("prompt").stdout


def test_the_line_for_bash_works_before_the_profile_has_set_the_path(lab):
    (lab.home / ".local/bin").mkdir(parents=True)
    (lab.home / ".local/bin/gpuvigil").symlink_to(lab.program[0])
    script = f"{documented_line('bash')}; echo $PROMPT_COMMAND"
    assert run("bash", "-c", script, env=lab.variables) == "_gpuvigil_prompt\n"


def test_the_news_outlives_a_restart_and_the_agents_own_shell_and_goes_to_one_of_many(lab, cuda, vision):
    lab.settings("notify = false")
    lab.put_on_path(lab.program[0].parent)
    start_up = f"export LD_LIBRARY_PATH={lab.variables['LD_LIBRARY_PATH']}\n{documented_line('bash')}\n"
    (lab.home / ".bash_profile").write_text(f"PATH={lab.variables['PATH']}\n{start_up}gpuvigil prompt\n")
    break_it(lab.watch(vision, options=()), vision)
    lab.agents[0].stop()
    lab.watch(vision, options=())
    prompts = [
        subprocess.Popen([*lab.program, "prompt"], env=lab.variables, stdout=subprocess.PIPE, text=True)
        for _ in range(8)
    ]
    assert "".join(each.communicate()[0] for each in prompts).count(BLAME) == 1


def test_another_shell_is_refused_by_name(lab):
    assert "{bash,zsh,powershell}" in lab.cli("prompt", "--hook", "tcsh", status=2).stderr
    assert lab.cli("prompt", "--hook", "PowerShell").stdout.isascii()
