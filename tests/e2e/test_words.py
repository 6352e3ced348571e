"""What the terminal says, and how environments are named in it."""

import re
import shlex
import shutil

import pytest
from support.lab import only, run
from support.stand_in_frameworks import add_torch
from support.stand_ins import Environment


def test_an_environment_goes_by_its_short_name_unless_that_is_not_enough(lab, vision, cuda):
    lab.cli("envs", "add", vision)
    (lab.home / "vision").mkdir()  # As a project of the same name.
    assert re.search(r"\] +vision \(Python", lab.cli("check", "--env", "vision").stdout)
    assert f"{vision} (Python" in lab.cli("check", "--verbose", "--env", "vision").stdout
    twin = Environment(lab.folder / "elsewhere/vision")
    lab.cli("envs", "add", twin)
    assert f"{twin} (Python" in lab.cli("check").stdout
    refusal = lab.cli("check", "--env", "vision", status=2).stderr
    assert "several environments are called vision" in refusal and str(twin) in refusal


def test_a_short_name_never_leads_to_another_environment_than_the_one_meant(lab):
    elsewhere = Environment(lab.folder / "code/detector/.venv")
    lab.cli("envs", "add", elsewhere)
    (lab.home / "detector/.venv").mkdir(parents=True)  # Half made, in a second checkout.
    assert "is not a Python environment" in lab.cli("fix", "--env", "detector/.venv", status=2).stderr

    lab.cli("envs", "add", Environment(lab.folder / "envs/python3"))
    lab.put_on_path(elsewhere.python.parent)
    for command in ["fix"], ["fix", "--undo", "--yes"], ["history"]:
        assert "several environments" in lab.cli(*command, "--env", "python3", status=2).stderr


def test_a_deleted_environment_keeps_its_short_name(lab, vision, cuda):
    agent = lab.watch(vision)
    shutil.rmtree(vision.prefix)
    agent.has_recorded("the environment is gone")
    assert "tensorflow==2.10.0" in lab.cli("export", "--env", "vision").stdout


def test_evidence_leaves_out_the_marks_under_a_line_of_source(lab, vision, cuda):
    vision.add("helper", "2.0", "size = 1 + len(5)")
    evidence = only(lab.check(vision, "--depth", "run"), "import-failed")["evidence"]
    assert "size = 1 + len(5)" in evidence and [line for line in evidence if "^" in line] == []


def test_a_paused_agent_follows_the_trust_of_a_folder(lab):
    path = str(Environment(lab.home / "code/detector/.venv"))
    lab.cli("envs", "trust", lab.home / "code")
    agent = lab.start("--inherit-variables")
    agent.post("pause")
    for command, trusted in [("untrust", False), ("trust", True)]:
        lab.cli("envs", command, lab.home / "code")
        agent.until(
            lambda report, trusted=trusted: (
                [e["trusted"] for e in report["environments"] if e["path"] == path] == [trusted]
            ),
            f"`envs {command}` to take effect",
        )


def test_trust_can_be_taken_back_however_it_came(lab):
    environment = Environment(lab.home / "code/detector/.venv")

    def is_trusted():
        return [
            each["trusted"] for each in lab.json("envs")["environments"] if each["path"] == str(environment)
        ]

    for command, operand, trusted in [
        ("add", environment, True),
        ("untrust", "detector/.venv", False),
        ("trust", lab.home / "code", False),
        ("ignore", environment, False),
        ("forget", environment, False),
        ("forget", environment, True),
        ("untrust", lab.home / "code", False),
        ("trust", "detector/.venv", True),
    ]:
        lab.cli("envs", command, operand)
        assert is_trusted() == [trusted], command


def test_one_cause_and_its_undo_are_printed_once(lab, vision, cuda):
    vision.add("base", "1.0", "gone = lost = 1")
    vision.add("first", "1.0", "from base import gone")
    vision.add("second", "1.0", "from base import lost")
    agent = lab.watch(vision)
    vision.add("base", "2.0")
    agent.becomes("broken")
    agent.settled()
    text = lab.cli("status", status=None).stdout
    assert text.count("Cause (") == 1 and text.count("base==1.0") == 1


def test_a_summary_starts_with_the_change_that_is_blamed(lab, vision, cuda):
    agent = lab.watch(vision)
    agent.post("pause")
    for name in "aaa", "bbb", "ccc", "ddd":
        vision.add(name, "1.0")
    vision.add_numpy("2.1.3")
    agent.post("resume")
    agent.becomes("broken")
    assert agent.get("timeline", kind="changes")["events"][0]["summary"].startswith(
        "numpy 1.26.4 → 2.1.3, aaa"
    )


@pytest.mark.parametrize("runs", [True, False])
def test_seen_to_work_is_said_only_of_a_state_that_was_run(lab, vision, cuda, runs):
    lab.settings(f"run_probes = {str(runs).lower()}")
    agent = lab.watch(vision)
    vision.add_numpy("2.1.3")
    assert only(agent.becomes("broken"), "numpy-abi")["fixes"][0]["proven"] == runs


def test_a_warning_is_headed_by_what_was_lost(lab, vision, cuda):
    agent = lab.watch(vision)
    for file in cuda.glob("libcupti*"):
        file.unlink()
    agent.becomes("warning")
    for summary in (
        agent.get("incidents/1")["incident"]["summary"],
        agent.get("timeline")["events"][0]["summary"],
    ):
        assert summary.startswith("In vision, TensorFlow 2.10.0 cannot profile the GPU")


def test_a_build_that_was_asked_for_the_cpu_gets_no_note(lab, driver):
    environment = Environment(lab.folder / "envs/plain")
    add_torch(environment, "2.5.1+cpu", cuda=None)
    assert lab.check(environment)["environments"][0]["findings"] == []


def test_every_command_has_an_example(lab):
    def visit(command):
        usage, examples = lab.cli(*command, "--help").stdout.split("Examples:")
        assert " ".join(["gpuvigil", *command]) in examples
        assert [
            option for option in re.findall(r"--[\w-]+", examples) if command and option not in usage
        ] == []
        names = re.findall(r"^  (\w+)", usage.partition("Subcommands:")[2], re.M)
        return 1 + sum(visit([*command, name]) for name in names)

    assert visit([]) > 30


SHELLS = {
    "bash": 'eval "$(gpuvigil completion bash)"; COMP_WORDS=({words}); '
    "COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1)); "
    '_gpuvigil gpuvigil "${{COMP_WORDS[-1]}}"; printf "%s\\n" "${{COMPREPLY[@]}}"',
    "zsh": 'compdef() {{ :; }}; compadd() {{ print -l -- "${{@:2}}"; }}; eval "$(gpuvigil completion zsh)"; '
    "words=({words}); CURRENT=$#words; PREFIX=$words[-1]; _gpuvigil",
    "fish": "gpuvigil completion fish | source; complete -C '{words}'",
}


@pytest.mark.parametrize("shell", SHELLS)
def test_a_shell_completes_commands_options_and_environments(lab, vision, shell):
    lab.watch(vision)
    (lab.folder / "tools").mkdir()
    (lab.folder / "tools/gpuvigil").symlink_to(lab.program[0])
    variables = {**lab.variables, "PATH": f"{lab.folder}/tools:/usr/bin:/bin"}
    for typed, offered in {
        "rol": "rollback",
        "envs unt": "untrust",
        "fix --ap": "--apply",
        "check --env vi": "vision",
    }.items():
        script = SHELLS[shell].format(words=f"gpuvigil {typed}")
        assert shlex.split(run(shell, "-c", script, env=variables, cwd=lab.home)) == [offered]
