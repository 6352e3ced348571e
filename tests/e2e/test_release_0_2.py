"""What release 0.2.0 stored opens whole, and loses only the secrets that it should not have held."""

import fcntl
import json
import shutil

import pytest
from releases.fixture import Fixture, told_by
from releases.story_0_2 import SECRET, TEST, Story
from support.lab import changes_of, files_holding, only
from support.remote import script


@pytest.fixture
def story(lab):
    story = Story(lab)
    story.muted.add_numpy("2.1.3")
    story.release = Fixture("0.2.0", lab)
    story.release.install()
    script(lab.folder / "ssh/ssh", "exit 255")
    lab.variables["PATH"] = f"{lab.folder}/ssh:{lab.variables['PATH']}"
    return story


def holders(lab):
    return {path.name for path in files_holding(SECRET, lab.folder)}


def test_the_secrets_of_a_test_command_are_scrubbed(lab, story):
    assert {"history.sqlite", "agent.log", "receipt.json"} <= holders(lab)
    for command in "prompt", "history", "status", "report":
        assert SECRET not in lab.cli(command).stdout
    agent = story.look()
    assert holders(lab) == {"environments.json"} and SECRET not in json.dumps(told_by(agent))
    assert lab.cli("envs", "test", story.venv).stdout == TEST + "\n"


def outline(told):
    events = [(e["kind"], e["at"], e["name"], [c["summary"] for c in e["changes"]]) for e in told["events"]]
    findings = [
        (incident["resolved_at"], each["closure"], each["finding"]["code"], changes_of(each["finding"]))
        for incident in told["incidents"]
        for each in incident["findings"]
    ]
    return events, findings


def test_the_history_tells_what_it_told_and_its_open_incident_goes_on(lab, story, desktop):
    events, findings = outline(json.loads(story.release.read("told.json")))
    agent = story.look()
    now = outline(told_by(agent))
    assert (now[0][: len(events)], now[1]) == (events, findings) and len(findings) >= 3
    finding = only(agent.settled(), "test-failed")
    assert changes_of(finding) == [("package", "scores", "1.0", "2.0")] and finding["fixes"][0]["proven"]
    story.venv.install("scores==1.0")
    assert "works again" in desktop.toast(1).title


def test_mutes_and_hosts_stay_in_force(lab, story):
    report = story.look().settled()
    assert only(report, "numpy-abi")["muted"]
    assert [each["host"] for each in report["hosts"]] == ["ssh:gpu-box"]


def test_kept_files_go_back_with_no_index(lab, story):
    shutil.rmtree(story.venv.mirror)
    story.venv.cli("fix", "--undo", "--yes")
    assert story.venv.works("import plots; assert plots.VERSION == 1")


def test_the_files_of_an_older_agent_that_still_runs_are_left_alone(lab, story):
    before = lab.history_file().read_bytes()
    with lab.history_file().with_name("agent.lock").open("w") as lock:
        fcntl.lockf(lock, fcntl.LOCK_EX)
        assert "gpuvigil stop" in lab.cli("diff", status=2).stderr
    assert lab.history_file().read_bytes() == before


def test_its_kept_files_are_a_state_that_a_rollback_uses(story):
    (state,) = story.venv.kept()
    assert (state["status"], state["own_packages"]) == ("replaced", ["plots 1.0"]) and state["bytes"] > 0
    story.look().stop()
    story.venv.install("scores==1.0")
    first = min(
        each["scan"] for each in story.lab.json("history", "--env", story.venv)["events"] if each.get("scan")
    )
    assert "no network: plots" in story.venv.cut_off().cli("rollback", first, "--force", "--apply", "--yes")
    assert story.venv.works("import plots; assert plots.VERSION == 1")
