"""The history under kills, full and read-only disks, damage, newer versions and a clock that jumps."""

import contextlib
import glob
import random
import shutil
import sqlite3
import subprocess
import time
from itertools import pairwise

import pytest
from support import mounts
from support.lab import BUILD, changes_of, only, run, wait_for
from support.stand_ins import Environment

KILLS = 50  # In each of four tests.


@pytest.fixture(autouse=True)
def no_run_probes(lab):
    lab.settings("run_probes = false")
    (lab.folder / "temporary").mkdir()
    lab.variables["TMPDIR"] = str(lab.folder / "temporary")


def stored_changes(lab):
    """From a copy, so that rolling back what a kill left is still the agent's job.

    Only the history and its journal are copied. Beside them, a killed agent's child may still be ending.
    """
    copy = lab.folder / "copy"
    shutil.rmtree(copy, ignore_errors=True)
    copy.mkdir()
    for file in lab.history_file().parent.glob("history.sqlite*"):
        shutil.copy(file, copy)
    with contextlib.closing(sqlite3.connect(copy / "history.sqlite")) as database:
        assert database.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        query = "SELECT environment, name, before, after FROM scans JOIN changes ON scan = id ORDER BY id"
        return database.execute(query).fetchall()


def launch(lab, environments):
    options = [word for each in environments for word in ("--env", str(each))]
    command = [*lab.program, "run", "--inherit-variables", *options]
    return subprocess.Popen(command, env=lab.variables, stdout=subprocess.DEVNULL)


def kill(process, delay):
    time.sleep(delay)
    process.kill()
    assert process.wait() == -9


@pytest.mark.parametrize("seed", range(3))
def test_kills_during_scans_lose_nothing(lab, cuda, seed):
    chance = random.Random(seed)
    environments = [Environment(lab.folder / f"envs/{name}").add_tensorflow() for name in "abc"]
    start = time.monotonic()
    lab.watch(*environments).stop()
    span = min(time.monotonic() - start, 0.5)  # It may have waited for another test's installer.
    known = stored_changes(lab)
    for number in range(KILLS):
        for environment in environments:
            environment.add_numpy(f"{1 + number % 2}.26.{number}")
        kill(launch(lab, environments), chance.uniform(0, span))
        earlier, known = known, stored_changes(lab)
        assert known[: len(earlier)] == earlier

    agent = lab.watch(*environments)
    status = agent.get("status")
    agent.stop()
    assert status["notices"] == []
    for environment, report in zip(environments, status["environments"], strict=True):
        steps = [row[2:] for row in stored_changes(lab) if row[:2] == (str(environment), "numpy")]
        assert (steps[0][0], steps[-1][1]) == ("1.26.4", f"2.26.{KILLS - 1}")
        assert all(first[1] == second[0] for first, second in pairwise(steps))
        assert report["findings"][0]["regression"]


def test_kills_during_migrations_leave_a_history_that_opens(lab, vision):
    chance = random.Random(0)
    for _ in range(KILLS):
        shutil.rmtree(lab.state / "state", ignore_errors=True)
        process = launch(lab, [vision])
        while not any(lab.state.glob("state/*/history.sqlite")):
            assert process.poll() is None
        kill(process, chance.uniform(0, 0.01))
        agent = lab.watch(vision)
        assert agent.get("status")["notices"] == [] and len(agent.events()) == 1
        agent.stop()


def test_a_full_disk(lab, vision, cuda):
    with mounts.small_disk(lab.state / "state") as disk:
        agent = lab.watch(vision)
        earlier = agent.events()
        filler = mounts.fill(disk)
        vision.add_numpy("2.1.3")
        assert "disk is full" in agent.notice("history cannot be written")
        only(agent.becomes("broken"), "numpy-abi")
        agent.stop()
        filler.unlink()
        mounts.fill(disk)

        agent = lab.watch(vision)
        assert agent.events() == earlier
        filler.unlink()
        agent.post("check")
        report = agent.until(lambda report: not report["notices"] and not report["scanning"], "recovery")
        assert changes_of(only(report, "numpy-abi")) == [("package", "numpy", "1.26.4", "2.1.3")]
        agent.stop()


def test_a_read_only_state_folder(lab, vision, cuda):
    with mounts.small_disk(lab.state / "state") as disk:
        lab.watch(vision).stop()
        run("mount", "-o", "remount,ro", disk)
        vision.add_numpy("2.1.3")
        agent = lab.watch(vision)
        assert "Read-only file system" in agent.notice("temporary history")
        assert only(lab.json("status"), "numpy-abi")["regression"]
        assert "already running" in lab.cli("run").stdout
        assert "has stopped" in lab.cli("stop").stdout
        assert agent.process.wait(20) == 0 and not any((lab.folder / "temporary").iterdir())

        run("mount", "-o", "remount,rw", disk)
        agent = lab.watch(vision)
        assert changes_of(only(agent.settled(), "numpy-abi")) == [("package", "numpy", "1.26.4", "2.1.3")]
        agent.stop()


@pytest.mark.parametrize("start", [0, 4096], ids=["header", "pages"])
@pytest.mark.parametrize("running", [False, True], ids=["stopped", "running"])
def test_a_damaged_history_is_kept_aside(lab, vision, cuda, start, running):
    agent = lab.watch(vision)
    if not running:
        agent.stop()
    path = lab.history_file()
    damaged = bytearray(path.read_bytes())
    damaged[27] ^= 0x40  # The count of changes, by which a connection knows to read again.
    damaged[start:] = random.Random(0).randbytes(len(damaged) - start)
    path.write_bytes(damaged)
    vision.add("six", "1.0")

    agent = agent if running else lab.watch(vision)
    notice = agent.notice("was damaged")
    (aside,) = path.parent.glob("*.damaged-*")
    assert str(aside) in notice and aside.read_bytes() == damaged
    agent.settled()
    vision.add_numpy("2.1.3")
    assert only(agent.becomes("broken"), "numpy-abi")["regression"]


def test_a_history_from_a_newer_version_is_refused_and_left_alone(lab, vision, cuda):
    lab.watch(vision).stop()
    path = lab.history_file()
    with contextlib.closing(sqlite3.connect(path)) as database:
        database.execute("PRAGMA user_version = 999")
    before = path.read_bytes()
    assert "from a newer gpuvigil" in lab.cli("history", status=2).stderr

    agent = lab.watch(vision)
    agent.notice("from a newer gpuvigil")
    vision.add_numpy("2.1.3")
    assert only(agent.becomes("broken"), "numpy-abi")["regression"]
    agent.stop()
    assert path.read_bytes() == before


@pytest.mark.skipif(BUILD != "native", reason="libfaketime and the sanitizers intercept the same calls")
def test_a_clock_that_jumps_keeps_the_order_of_events(lab, vision, cuda, desktop):
    clock = lab.folder / "clock"
    clock.write_text("+0")
    lab.variables |= {
        "LD_PRELOAD": glob.glob("/usr/lib/*/faketime/libfaketimeMT.so.1")[0],
        "FAKETIME_TIMESTAMP_FILE": str(clock),
        "FAKETIME_NO_CACHE": "1",
        "FAKETIME_DONT_FAKE_MONOTONIC": "1",
        "NO_FAKE_STAT": "1",
    }
    lab.cli("envs", "add", "--capture", vision)
    agent = lab.watch(vision)
    for number, (jump, version) in enumerate([("+400d", "2.1.3"), ("-400d", "1.26.4"), ("+0", "2.1.3")], 1):
        clock.write_text(jump)
        vision.add_numpy(version)
        desktop.toast(number)
    wait_for(lambda: len(agent.events("opened")) == 2, "a second incident")
    events = [each for each in agent.events() if each["incident"]]
    assert [each["kind"] for each in events] == ["opened", "resolved", "opened"]
    assert events[1]["at"] < events[2]["at"] < events[0]["at"]
    first = agent.get("incidents/1")["incident"]
    assert first["opened_at"] <= first["resolved_at"]
    health = agent.get("health")["health"][str(vision)]
    assert health == sorted(health, key=lambda each: each["at"]) and health[-1]["status"] == "broken"
