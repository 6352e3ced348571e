"""An undo is never lost, and a change that has not been checked does not stay."""

import fcntl
import os
import signal
import struct
import subprocess

import pytest
from support.lab import ROOT, contents, run, wait_for
from support.mirror import Venv
from support.stand_ins import library
from support.wheels import wheel


def applied(venv, *words):
    venv.cli("try", "--apply", "--yes", "--", *words)
    return venv


def test_the_undo_of_a_moved_project_waits_for_it(lab):
    venv = applied(Venv(lab, prefix="project/.venv"), "base==1.5")
    (lab.folder / "project").rename(lab.folder / "moved")
    assert "move it back" in lab.cli("fix", "--undo", "--yes", status=1).stdout
    (lab.folder / "moved").rename(lab.folder / "project")
    venv.cli("fix", "--undo", "--yes")
    assert venv.versions()["base"] == "1.0"


def test_without_a_terminal_it_needs_an_answer(lab):
    venv = applied(Venv(lab), "base==1.5")
    assert "--yes" in venv.cli("fix", "--undo", status=1) and venv.versions()["base"] == "1.5"
    venv.cli("fix", "--undo", typed="y\n")
    assert venv.versions()["base"] == "1.0"


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_a_change_whose_check_is_cut_short_is_taken_back(lab, ending):
    venv = Venv(lab)
    in_the_real_one = f"import sys, time\nwhile sys.prefix == {str(venv)!r}: time.sleep(1)\n"
    wheel(venv.mirror, "slow", "1.0", {"slow/__init__.py": in_the_real_one})
    before = venv.everything()
    command = [*lab.program, "try", "--env", str(venv), "--apply", "--yes", "--", "slow"]
    with subprocess.Popen(command, env=lab.variables, stdout=subprocess.PIPE, text=True) as process:
        probe = ["pgrep", "-f", f"^{venv}/bin/python -B import_probe"]
        wait_for(lambda: "slow" in venv.versions() and subprocess.run(probe).returncode == 0, "the check")
        process.send_signal(ending)
        said = process.stdout.read()
    if ending == signal.SIGKILL:
        assert "no applied fix" in lab.cli("fix", "--undo", "--yes", "--env", lab.home, status=2).stderr
        said = wait_for(lambda: lab.cli("envs").stderr, "the news of it")
    assert "before it had been checked, and has been taken back" in said
    lab.cli("envs")
    assert venv.everything() == before


@pytest.fixture
def disk(lab):
    """A real ext4, and a way to cut its power: all that it has not written out is lost."""
    image, folder = lab.folder / "image", lab.folder / "disk"
    folder.mkdir()
    run("truncate", "--size", "64M", image)
    mount = f"mount -o loop,noauto_da_alloc {image} {folder}"
    if subprocess.run(f"mkfs.ext4 -q {image} && {mount}", shell=True, capture_output=True).returncode:
        pytest.skip("no image can be mounted here")

    def cut_power():
        shutdown, with_metadata_only = 0x8004587D, 1
        descriptor = os.open(folder, os.O_RDONLY)
        fcntl.ioctl(descriptor, shutdown, struct.pack("I", with_metadata_only))
        os.close(descriptor)
        wait_for(lambda: subprocess.run(["umount", folder], capture_output=True).returncode == 0, "umount")
        run("sh", "-c", mount)

    yield cut_power
    run("umount", "--lazy", folder)


def test_after_a_power_cut_the_environment_is_the_old_one_or_the_new(lab, disk):
    lab.variables["GPUVIGIL_HOME"] = str(lab.folder / "disk/state")
    venv = Venv(lab, prefix="disk/envs/work")
    killer = library(lab.folder / "killer.so", (ROOT / "tests/fixtures/kill_at_step.c").read_text())

    def texts():
        return {path: each[0] for path, each in contents(venv.prefix).items() if isinstance(each, tuple)}

    old = texts()
    new = applied(venv, "base==1.5", "extra==1.0") and texts()
    venv.cli("fix", "--undo", "--yes")
    run("sync", "--file-system", venv.prefix)
    command = [*lab.program, "try", "--env", str(venv), "--apply", "--yes", "--", "base==1.5", "extra==1.0"]
    was_torn = False
    for step in range(1, 200, 4):
        variables = {**lab.variables, "LD_PRELOAD": str(killer), "KILL_AT_STEP": str(step)}
        status = subprocess.run(command, env=variables, capture_output=True).returncode
        was_torn = was_torn or texts() not in (old, new)
        disk()
        lab.cli("envs")
        assert texts() == (new if status == 0 else old), step
        if status == 0:
            break
    assert was_torn and status == 0
    venv.cli("fix", "--undo", "--yes")
    disk()
    assert texts() == old
