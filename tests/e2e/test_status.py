"""The status says only what has been seen since the last change."""

import shutil

import pytest
from support.lab import only, problems
from support.mirror import Venv
from support.stand_ins import nvml
from support.wheels import wheel


def status_of(report, venv):
    return next(each["status"] for each in report["environments"] if each["path"] == str(venv))


def test_an_environment_that_is_made_anew_keeps_what_worked_in_the_old_one(lab):
    venv = Venv(lab)
    agent = lab.watch(venv)
    shutil.rmtree(venv.prefix)
    venv = Venv(lab, packages=["extra==1.0"])
    agent.has_recorded("extra")
    venv.install("app", "base==2.0")
    finding = only(agent.becomes("broken"), "import-broken")
    assert finding["regression"] and "base==1.0" in finding["fixes"][0]["shell"]
    venv.cli("fix", "--apply", "--yes")
    assert venv.works()


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("import pkg_resources", [("never-imported", "pkg-resources", "warning")]),
        ("import yaml.loader", []),
        ("try: import yaml\nexcept ImportError: raise SystemExit('Install board[cli]')", []),
    ],
)
def test_a_command_that_is_seen_to_be_dead_is_a_warning_unless_it_is_an_extra(lab, code, expected):
    venv = Venv(lab)
    files = {"board/__init__.py": "", "board/main.py": code}
    files["board-1.0.dist-info/entry_points.txt"] = "[console_scripts]\nboard = board.main:run\n"
    wheel(venv.mirror, "board", "1.0", files, ["PyYAML; extra == 'cli'"])
    venv.install("board")
    for report in lab.check(venv, "--depth", "run"), lab.watch(venv).settled(), lab.check(venv):
        assert problems(report) == expected


@pytest.mark.parametrize("delay", ["import", "test"])
def test_a_hang_in_one_environment_holds_up_no_other_and_is_not_ok(lab, delay):
    slow, other = Venv(lab), Venv(lab, prefix="envs/other")
    lab.settings("run_timeout_seconds = 3000\ntest_timeout_seconds = 3000")
    wheel(
        slow.mirror,
        "slow",
        "1.0",
        {"slow/__init__.py": "import time; time.sleep(3000)" * (delay == "import")},
    )
    lab.cli("envs", "test", slow, f"test ! -d {slow.site}/slow || sleep 3000")
    agent = lab.watch(slow, other)
    slow.install("slow")
    agent.until(lambda report: any(each["untried"] for each in report["environments"]), "the hang")
    other.install("base==2.0")
    report = agent.becomes("broken")
    assert (status_of(report, slow), status_of(report, other)) == ("unknown", "broken")


def test_a_test_that_a_busy_gpu_keeps_from_running_again_is_told_as_past(lab, vision, driver, cuda):
    nvml(driver, busy=0)
    lab.cli("envs", "test", vision, f"test ! -d {vision.site}/spoiler")
    agent = lab.watch(vision)
    vision.add("spoiler", "1.0", "")
    agent.becomes("broken")
    agent.settled()
    nvml(driver, busy=1)
    vision.remove("spoiler")
    report = agent.has_recorded("spoiler 1.0 was removed")
    assert status_of(report, vision) == "unknown"
    assert only(report, "test-failed")["summary"].startswith("Not checked since the last change")


def test_a_fault_that_cannot_be_checked_again_is_told_as_past(lab):
    venv = Venv(lab, prefix="home/work")
    lab.cli("envs", "add", venv)
    agent = lab.start("--inherit-variables")
    venv.install("base==2.0")
    agent.becomes("broken")
    agent.post("environments/untrust", path=venv)
    venv.install("extra==1.0")
    assert status_of(agent.has_recorded("extra"), venv) == "broken"  # That cannot have mended it.
    venv.install("base==1.0")
    report = agent.has_recorded("2.0 → 1.0")
    assert status_of(report, venv) == "unknown" and lab.cli("prompt").stdout == ""
    assert only(report, "import-broken")["summary"].startswith("Not checked since the last change")
    agent.post("environments/trust", path=venv)
    agent.until(lambda report: status_of(report, venv) == "ok", "the check")
    assert agent.events()[-1]["kind"] == "resolved"
