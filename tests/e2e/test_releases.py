"""What release 0.1.0 stored opens whole."""

import contextlib
import json
import re
import sqlite3
import subprocess

import pytest
from releases.fixture import Fixture, told_by
from releases.story_0_1 import SETTINGS, Story
from support.lab import ROOT, changes_of, only
from support.stand_ins import library


@pytest.fixture
def story(lab):
    story = Story(lab)
    story.as_it_was_left()
    return story


@pytest.fixture
def release(lab):
    fixture = Fixture("0.1.0", lab)
    fixture.install()
    return fixture


def within(new, old):
    """The part of a document that an older one has keys for. An open finding may have gained evidence."""
    if isinstance(old, dict) and "evidence" in old:
        new = {**new, "evidence": [line for line in new["evidence"] if line in old["evidence"]]}
    if isinstance(old, dict) and old.get("proven"):
        new = {**new, "proven": True}  # That release said so also of a state that it had never run.
    if isinstance(new, dict) and isinstance(old, dict):
        return {key: within(new.get(key, "lost"), old[key]) for key in old}
    if isinstance(new, list) and isinstance(old, list) and len(new) == len(old):
        return [within(*pair) for pair in zip(new, old, strict=True)]
    return new


def test_the_history_tells_what_it_told(lab, story, release):
    then = json.loads(release.read("told.json"))
    before_any_agent = lab.json("history", "--limit", 1000)["events"][::-1]
    assert within(before_any_agent, then["events"]) == then["events"]

    now = told_by(story.look())
    assert within(now["events"][: len(then["events"])], then["events"]) == then["events"]
    assert within(now["incidents"], then["incidents"]) == then["incidents"]
    assert sorted(each["resolved_at"] is None for each in then["incidents"]) == [False, False, True, True]


def test_an_open_incident_goes_on_and_ends(lab, story, release, desktop):
    agent = story.look()
    by_name = {each["name"]: each for each in agent.settled()["environments"]}
    statuses = {name: each["status"] for name, each in by_name.items()}
    assert statuses == {"mended": "ok", "broken": "broken", "muted": "ok", "refuted": "ok"}
    (finding,) = by_name["broken"]["findings"]
    assert changes_of(finding) == [("package", "numpy", "1.26.4", "2.2.0")] and finding["fixes"][0]["undo"]
    story.broken.add_numpy("1.26.4")
    assert desktop.toast(1).title == "TensorFlow works again in broken"
    assert agent.get(f"incidents/{finding['incident']}")["incident"]["resolved_at"]


def test_settings_and_choices_stay_in_force(lab, story, release):
    listed = {each["path"]: each for each in lab.json("envs")["environments"]}
    assert listed[str(story.trusted)]["trusted"] and listed[str(story.ignored)]["ignored"]
    assert listed[str(story.broken)]["captured"]
    assert only(lab.check(story.muted, "--depth", "run"), "import-failed")["muted"]
    assert story.look().get("settings")["notify_healthy"] is False
    assert (lab.state / "settings.toml").read_bytes().decode() == SETTINGS


def test_a_fix_can_be_undone(lab, story, release):
    assert "Undone" in lab.cli("fix", "--undo", "--yes").stdout
    assert story.bashrc.read_text() == story.mistyped and "numpy==2.1.3" in story.pip("freeze")


def test_a_resolved_incident_reads_in_todays_language(lab, story, release):
    lab.settings('language = "zh"')
    agent = story.look()
    resolved = [each for each in told_by(agent)["incidents"] if each["resolved_at"]]
    findings = [each["finding"] for incident in resolved for each in incident["findings"]]
    texts = [event["summary"] for event in agent.events("resolved")]
    for finding in findings:
        texts += [finding["summary"], *finding["evidence"], *[fix["summary"] for fix in finding["fixes"]]]
    assert len(findings) == 5 and [text for text in texts if not re.search("[一-鿿]", text)] == []


def content_of(file):
    with contextlib.closing(sqlite3.connect(file)) as database:
        return database.execute("PRAGMA user_version").fetchone()[0], list(database.iterdump())


def test_the_migration_keeps_a_copy_and_survives_a_kill_at_any_point(lab, story, release):
    history, then = lab.history_file(), json.loads(release.read("told.json"))["events"]
    original = content_of(history)
    killer = library(lab.folder / "killer.so", (ROOT / "tests/fixtures/kill_at_write.c").read_text())
    kills = 0
    while content_of(history)[0] == 1:
        assert content_of(history) == original
        kills += 1
        variables = lab.variables | {"LD_PRELOAD": str(killer), "KILL_AT_WRITE": str(1 + kills * 9)}
        agent = subprocess.run([*lab.program, "run", "--env", story.broken.prefix], env=variables, timeout=60)
        assert agent.returncode == -9
    assert within(lab.json("history", "--limit", 1000)["events"][::-1][: len(then)], then) == then
    assert kills > 5 and content_of(history.with_name("history.sqlite.format-1")) == original
