"""Environments that are half installed, vanish, flood, loop or hang."""

import os
import shutil
import subprocess

import pytest
from support import mounts, stand_ins
from support.lab import changes_of, only, problems, text_of, wait_for
from support.stand_ins import Environment

HALF_AN_INSTALL = """
import os, sys
os.chdir(sys.argv[2])
os.rename("numpy", "~umpy")
os.rename("numpy-1.26.4.dist-info", "~umpy-1.26.4.dist-info")
input()
"""


@pytest.fixture(autouse=True)
def no_run_probes(lab):
    lab.settings("run_probes = false")


def report_of(report, environment):
    (found,) = [each for each in report["environments"] if each["path"] == str(environment)]
    return found


def breaks_and_is_blamed(agent, environment):
    environment.add_numpy("2.1.3")
    report = agent.until(lambda report: report_of(report, environment)["status"] == "broken", "the break")
    assert changes_of(only(report, "numpy-abi")) == [("package", "numpy", "1.26.4", "2.1.3")]


def test_an_installer_that_is_killed_half_way(lab, vision, cuda):
    lab.settings("")
    agent = lab.watch(vision)
    (lab.folder / "pip").write_text(HALF_AN_INSTALL)
    pip = subprocess.Popen([vision.python, lab.folder / "pip", "install", vision.site], stdin=subprocess.PIPE)
    agent.until(lambda report: report["scanning"], "the change to be noticed")
    wait_for((vision.site / "~umpy-1.26.4.dist-info").exists, "the renames")
    pip.kill()
    pip.communicate()
    report = agent.becomes("broken")
    (finding,) = [each for each in report_of(report, vision)["findings"] if each["severity"] == "error"]
    assert changes_of(finding) == [("package", "numpy", "1.26.4", None)]
    assert finding["fixes"][0]["commands"][-1][-1] == "numpy==1.26.4"
    assert "~umpy" in text_of(only(report, "pip-leftovers"))


def test_an_environment_that_is_deleted_during_its_scan(lab, vision, cuda):
    other = Environment(lab.folder / "envs/other").add_tensorflow()
    agent = lab.watch(vision, other)
    earlier = agent.events()
    gate = lab.folder / "gate"
    code = "#include <stdio.h>\n#include <unistd.h>\n__attribute__((constructor)) void wait_here(void) {"
    code += f'fopen("{gate}", "w"); while (access("{gate}", F_OK) == 0) usleep(9999); }}'
    stand_ins.library(vision.site / "tensorflow/libcufft.so.10", code)
    lab.library_path()
    (cuda / "libcufft.so.10").rename(other.site / "tensorflow/libcufft.so.10")
    wait_for(gate.exists, "the scan to reach the library")
    shutil.rmtree(vision.prefix)
    gate.unlink()
    assert str(vision) in text_of(only(agent.becomes("unknown"), "environment-missing"))
    assert agent.events()[: len(earlier)] == earlier and agent.events("opened") == []
    breaks_and_is_blamed(agent, other)


def test_100_000_file_events(lab, vision, cuda):
    agent = lab.watch(vision)
    for number in range(25_000):  # Each is created, renamed, which counts twice, and deleted.
        path = f"{vision.site}/flood-{number}"
        os.mknod(path)
        os.rename(path, path + "-old")
        os.unlink(path + "-old")
    breaks_and_is_blamed(agent, vision)
    assert len(agent.events("changed")) == 2


def test_past_the_limit_of_watches_files_are_compared(lab, vision, cuda):
    limited = [
        "unshare",
        "--map-root-user",
        "sh",
        "-c",
        'echo 3 >/proc/sys/user/max_inotify_watches && exec "$@"',
        "-",
    ]
    if subprocess.run([*limited, "true"], capture_output=True).returncode:
        pytest.skip("no user namespace can be made here")
    lab.program = [*limited, *lab.program]
    agent = lab.watch(vision)
    agent.notice("fs.inotify.max_user_watches")
    breaks_and_is_blamed(agent, vision)


def test_loops_of_links(lab, vision, driver, cuda):
    for loop in (lab.folder / "loop", lab.home / "loop", vision.site / "loop-1.0.dist-info"):
        loop.symlink_to(loop)
    (lab.home / "again").symlink_to(lab.home)
    (vision.site / "up").symlink_to(vision.site)
    (vision.site / "loop.pth").write_text(f"{lab.folder}/loop\nup/up\n")
    lab.library_path(lab.folder / "loop", driver, cuda)
    lab.put_on_path(lab.folder / "loop")
    lab.cli("envs", "add", vision)
    agent = lab.start("--inherit-variables")
    assert report_of(agent.settled(), vision)["status"] == "ok"
    (cuda / "libcufft.so.10").unlink()
    (cuda / "libcufft.so.10").symlink_to("libcufft.so.10")
    assert "libcufft.so.10" in only(agent.becomes("broken"), "cuda-library-missing")["summary"]


def test_pipes_in_the_place_of_files(lab, vision, cuda):
    lab.watch(vision).stop()
    (lab.home / ".conda").mkdir()
    pipes = [lab.home / ".condarc", lab.home / ".conda/environments.txt", vision.site / "pipe.pth"]
    pipes += [
        *vision.site.glob("helper-*/*"),
        lab.history_file().with_name("agent.log"),
        cuda / "libcufft.so.10",
    ]
    for path in pipes:
        path.unlink(missing_ok=True)
        os.mkfifo(path)
    lab.cli("envs", "add", vision)
    agent = lab.start("--inherit-variables")
    assert "not a regular file" in text_of(only(agent.settled(), "library-unloadable"))
    assert "agent.log is not a file" in agent.output.read_text()
    assert "is not a file that can be read" in lab.cli("explain", pipes[0], status=2).stderr
    (lab.state / "settings.toml").unlink()
    os.mkfifo(lab.state / "settings.toml")
    agent.notice("settings.toml is not a file that can be read")


@pytest.fixture
def share(lab):
    lab.variables["LSAN_OPTIONS"] = "detect_leaks=0"  # That check waits for every thread, stuck ones too.
    share = mounts.Share(lab.home / "mounts/share")
    yield share
    share.thaw()
    try:
        lab.close()
    finally:
        share.close()


def test_a_folder_that_hangs_holds_up_no_other_environment(lab, vision, cuda, share):
    lab.settings("run_probes = false\nload_timeout_seconds = 3")
    remote = Environment(share.folder / "remote").add_tensorflow()
    for each in (vision, remote):
        lab.cli("envs", "add", each)
    agent = lab.start("--inherit-variables")
    share.freeze()
    agent.post("check")
    breaks_and_is_blamed(agent, vision)
    assert str(share.folder) in agent.notice("do not return")
    report = agent.until(lambda report: report_of(report, remote)["status"] == "unknown", "the scan to end")
    assert f"reads in {share.folder} do not return" in text_of(only(report, "not-checked"))
    assert "do not return" in lab.cli("check", "--env", remote, status=2).stderr
    agent.stop()

    vision.add_numpy("1.26.4")
    agent = lab.start("--inherit-variables")
    breaks_and_is_blamed(agent, vision)
    share.thaw()
    agent.post("check")
    report = agent.until(lambda report: not report["notices"] and not report["scanning"], "recovery")
    assert report_of(report, remote)["status"] == "ok"
    assert problems(report) == [("numpy-abi", "tensorflow", "error")]
    assert len([each for each in agent.events() if each["environment"] == str(remote)]) == 1


def test_metrics_on_a_share_that_hangs_hold_nothing_up(lab, vision, cuda, share):
    file = share.folder / "ada.prom"
    lab.settings(f"metrics_file = '{file}'")
    agent = lab.watch(vision)
    share.freeze()
    vision.add_numpy("2.1.3")
    agent.becomes("broken")
    assert f"reads in {share.folder} do not return" in agent.notice("No metrics are written")
    share.thaw()
    vision.add_numpy("1.26.4")
    agent.until(lambda report: report["notices"] == [], "the notice to go")
    assert "gpuvigil_up" in file.read_text()
