"""The status and the history tell what was seen: unreadable is not absent, and gone is not mended."""

import os
import shutil

import pytest
from support import stand_ins
from support.lab import only, problems, wait_for
from support.stand_in_frameworks import add_torch
from support.stand_ins import Environment


@pytest.fixture
def ordinary_user(lab):
    """Takes from root its right to read everything."""
    if os.geteuid() == 0:
        lab.program = ["setpriv", "--bounding-set", "-dac_override,-dac_read_search", *lab.program]


def incident(agent, number):
    return agent.get(f"incidents/{number}")["incident"]


def kinds(agent):
    return [event["kind"] for event in agent.events() if event["kind"] != "changed"]


def is_gone(agent, environment):
    return agent.get("health")["health"][str(environment)][-1].get("gone")


@pytest.mark.parametrize("part", ["site", "lib", "prefix"])
def test_an_unreadable_environment_is_never_ok_and_changes_nothing(lab, vision, cuda, ordinary_user, part):
    folder = {"site": vision.site, "lib": vision.prefix / "lib", "prefix": vision.prefix}[part]
    agent = lab.watch(vision)
    events = agent.events()
    folder.chmod(0)
    try:
        done = lab.cli("check", "--env", vision, status=2)
        assert "cannot be read" in done.stdout and str(folder) in done.stdout
        for command in (["fix"], ["why", "cudnn"]):
            assert "cannot be read" in lab.cli(*command, "--env", vision, status=2).stderr
        assert only(agent.becomes("unknown"), "unreadable")
    finally:
        folder.chmod(0o755)
    agent.becomes("ok")
    assert agent.settled()["status"] == "ok" and agent.events() == events


@pytest.mark.parametrize("part", ["tensorflow", "tensorflow-2.10.0.dist-info"])
def test_an_unreadable_package_is_neither_removed_nor_damaged(lab, vision, cuda, ordinary_user, part):
    (vision.site / part).chmod(0)
    report = lab.check(vision)
    (vision.site / part).chmod(0o755)
    assert report["status"] == "unknown" and only(report, "unreadable")["subject"] == "tensorflow"
    assert report["environments"][0]["package_count"] == 4 and problems(report) == []


@pytest.mark.parametrize("in_stages", [False, True])
def test_gone_is_its_own_ending_and_the_cause_survives_it(lab, vision, cuda, in_stages):
    lab.settings("run_probes = false")
    agent = lab.watch(vision)
    vision.add_numpy("2.1.3")
    cause = only(agent.becomes("broken"), "numpy-abi")["cause"]
    shutil.rmtree(vision.prefix)
    wait_for(lambda: len(kinds(agent)) == 2, "the incident to end")
    assert kinds(agent) == ["opened", "gone"] and incident(agent, 1)["gone"]
    agent.stop()

    rebuilt = Environment(vision.prefix)
    if in_stages:
        lab.watch(vision).stop()
    rebuilt.add_tensorflow().add_numpy("2.1.3")
    finding = only(lab.watch(vision).settled(), "numpy-abi")
    assert finding["incident"] == 2 and finding["cause"] == cause
    assert finding["fixes"][0]["undo"] and "numpy==1.26.4" in finding["fixes"][0]["shell"]


def test_a_deleted_environment_shows_as_gone_also_after_a_restart(lab, vision, cuda):
    agent = lab.watch(vision)
    vision.prefix.rename(lab.folder / "trash")
    assert agent.becomes("unknown")["environments"][0].get("gone") and is_gone(agent, vision)
    agent.stop()
    assert "vision (gone)" in lab.cli("status").stdout


def test_it_starts_again_with_an_environment_that_was_deleted(lab, vision, cuda):
    lab.watch(vision).stop()
    shutil.rmtree(vision.prefix)
    assert "does not exist" in lab.cli("run", "--env", lab.folder / "misspelt", status=2).stderr
    for named in (vision, vision.python):
        agent = lab.watch(named)
        (environment,) = agent.settled()["environments"]
        assert environment["path"] == str(vision) and environment["gone"]
        agent.stop()


@pytest.mark.parametrize("fate", ["deleted", "deleted while unwatched", "unwatched"])
def test_an_incident_of_two_environments_closes_with_the_one_that_is_left(lab, vision, cuda, fate):
    lab.settings("run_probes = false")
    other = Environment(lab.folder / "envs/other").add_tensorflow()
    lab.watch(vision, other).stop()
    stand_ins.move(cuda.glob("libcudnn*"), lab.folder / "away")
    agent = lab.watch(vision, other)
    assert len(incident(agent, 1)["findings"]) == 2
    if fate != "deleted":
        agent.stop()
        agent = lab.watch(vision)
    if fate != "unwatched":
        other.prefix.rename(lab.folder / "trash")
    if fate == "deleted":
        agent.has_recorded("the environment is gone")
    stand_ins.move((lab.folder / "away").iterdir(), cuda)
    wait_for(lambda: incident(agent, 1)["resolved_at"], "the incident to close", patience=20)
    assert agent.events("resolved")[0]["summary"] == "The fault of TensorFlow 2.10.0 in vision is gone"


def test_a_mute_ends_when_the_import_fails_in_another_way(lab, vision, cuda, desktop):
    agent = lab.watch(vision)
    vision.add("helper", "2.0", "")
    agent.becomes("broken")
    agent.post("mute", path=vision, code="import-failed", subject="tensorflow")
    vision.add("tqdm", "4.0")
    assert agent.has_recorded("tqdm")["status"] == "ok"
    vision.add("helper", "3.0", "raise OSError('quite another fault')")
    report = agent.has_recorded("helper 2.0 → 3.0")
    assert report["status"] == "broken" and lab.json("mute")["muted"] == []
    assert "helper 1.0 → 3.0" in desktop.toast(2).body


def test_a_library_that_hangs_is_blamed_only_on_those_that_load_it(lab, vision, cuda):
    lab.settings("load_timeout_seconds = 1")
    add_torch(vision)
    hang = "#include <unistd.h>\n__attribute__((constructor)) static void hang(void) { sleep(600); }"
    stand_ins.library(next(cuda.glob("libcufft.so*")).resolve(), hang)
    assert only(lab.check(vision), "probe-hung")["subject"] == "tensorflow"
