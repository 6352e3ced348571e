"""What the running agent notices, when it judges, and what it remembers."""

import shutil
import subprocess

from support import stand_ins
from support.lab import apply, changes_of, files_holding, is_alive, only, problems, wait_for
from support.stand_ins import Environment, move


def test_a_removed_library_is_blamed_and_its_return_resolves_it(lab, vision, cuda, desktop):
    agent = lab.watch(vision)
    move(cuda.glob("libcudnn*"), lab.folder / "away/deep")
    finding = only(agent.becomes("broken"), "cuda-library-missing")
    assert changes_of(finding)[-1] == ("library", "libcudnn.so.8", f"{cuda}/libcudnn.so.8", None)
    move((lab.folder / "away/deep").iterdir(), cuda)
    agent.becomes("ok")
    assert desktop.toast(2).replaces == 1
    assert [event["kind"] for event in agent.events() if event["incident"]] == ["opened", "resolved"]


def test_a_link_that_is_pointed_at_another_toolkit(lab, vision, driver, cuda):
    stand_ins.toolkit(lab.folder / "cuda-12.4", "12.4", stand_ins.CUDA_12, "9.1.0")
    (lab.folder / "alternatives").mkdir()
    (lab.folder / "alternatives/cuda").symlink_to(cuda.parent)
    (lab.folder / "cuda").symlink_to("alternatives/cuda")
    lab.library_path(driver, lab.folder / "cuda/lib64")
    agent = lab.watch(vision)
    (lab.folder / "alternatives/new").symlink_to(lab.folder / "cuda-12.4")
    (lab.folder / "alternatives/new").rename(lab.folder / "alternatives/cuda")
    assert only(agent.becomes("broken"), "cuda-library-missing")["regression"]


def test_a_deleted_export_line_is_blamed_and_put_back(lab, vision, driver, cuda, desktop):
    second = Environment(lab.folder / "envs/second").add_tensorflow()
    history = "".join(f"command {number}\n" for number in range(3000))
    (lab.home / ".bash_history").write_text(history)
    (lab.home / ".profile").write_text(f"export LD_LIBRARY_PATH={driver}\n")
    start = "HISTSIZE=10\nHISTFILESIZE=20\nexport API_TOKEN=hunter2\n. ~/.cuda.sh\n"
    (lab.home / ".bashrc").write_text(start)
    (lab.home / ".cuda.sh").write_text(f"export LD_LIBRARY_PATH=$LD_LIBRARY_PATH:{cuda}\n")
    del lab.variables["LD_LIBRARY_PATH"]
    agent = lab.watch(vision, second, options=())
    assert agent.get("status")["status"] == "ok"

    (lab.home / ".cuda.sh").write_text("# tidied up")
    toast = desktop.toast(1)
    report = agent.settled()
    assert toast.title == "TensorFlow 2.10.0 is broken in second and vision"
    assert len(desktop.toasts) == len(agent.events("opened")) == 1
    finding = report["environments"][0]["findings"][0]
    assert changes_of(finding)[0] == ("variable", "LD_LIBRARY_PATH", f"{driver}:{cuda}", str(driver))
    assert finding["cause"]["changes"][0]["where"] == str(lab.home / ".cuda.sh")

    apply(finding["fixes"][0])
    agent.becomes("ok")
    assert (lab.home / ".bash_history").read_text() == history
    assert files_holding("hunter2", lab.state) == []


def test_a_shell_that_cannot_be_sampled_gives_unknown_and_no_alarm(lab, vision, driver):
    (lab.home / ".bashrc").write_text("exec true\n")
    report = lab.watch(vision, options=()).settled()
    assert report["status"] == "unknown" and problems(report) == []
    assert "--capture" in only(report, "not-checked")["fixes"][0]["shell"]


def test_what_a_start_up_file_launches_ends_with_the_sample(lab, vision):
    (lab.home / ".bashrc").write_text(  # The shell is started more than once.
        "setsid sh -c 'echo $$ > ~/pid-$0; exec sleep 600' $$ &\nuntil [ -s ~/pid-$$ ]; do :; done\n"
    )
    lab.watch(vision, options=())
    launched = [int(word) for file in lab.home.glob("pid-*") for word in file.read_text().split()]
    assert launched
    wait_for(lambda: not any(map(is_alive, launched)), "what the start-up file launched to end")


def test_captured_variables_replace_the_terminals(lab, vision, cuda):
    lab.cli("envs", "add", "--capture", vision)
    del lab.variables["LD_LIBRARY_PATH"]
    report = lab.watch(vision, options=["--assume-gpu"]).settled()
    assert report["environments"][0]["status"] == "ok"


def test_a_stalled_installer_holds_up_only_its_own_environment(lab, vision, cuda, desktop):
    project = stand_ins.Environment(lab.folder / "project/.venv").add_tensorflow()
    agent = lab.watch(vision, project)
    (lab.folder / "uv").write_text("input()")
    command = [vision.python, lab.folder / "uv", "sync"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, cwd=project.prefix.parent) as installer:
        try:
            project.add_numpy("1.26.3")
            vision.add_numpy("2.1.3")
            assert desktop.toast(1).title == "TensorFlow 2.10.0 is broken in vision"
            assert f"Waiting for uv (process {installer.pid})" in lab.cli("status").stdout
        finally:
            installer.communicate(b"\n")
    agent.has_recorded("1.26.4 → 1.26.3")
    toast = desktop.toast(2)
    assert (toast.title, toast.urgency) == ("Checked, still healthy: project/.venv", 0)


def test_the_healthy_toast_can_be_turned_off(lab, vision, cuda, desktop):
    lab.settings("notify_healthy = false")
    agent = lab.watch(vision)
    vision.add_numpy("1.26.3")
    agent.has_recorded("1.26.3")
    vision.add_numpy("2.1.3")
    assert "broken" in desktop.toast(1).title


def test_a_fault_that_no_rule_knows_is_found_by_running(lab, vision, cuda, desktop):
    agent = lab.watch(vision)
    vision.add("bystander", "1.0")
    vision.add("helper", "2.0", "")
    finding = only(agent.becomes("broken"), "import-failed")
    assert "cannot import name 'needed'" in finding["summary"]
    assert changes_of(finding) == [("package", "helper", "1.0", "2.0")]
    assert finding["fixes"][0]["commands"][0][-1] == "helper==1.0"
    assert "helper 1.0 → 2.0 broke TensorFlow" in desktop.toast(1).body

    vision.add("helper", "1.0", "def needed(): pass")
    assert "works again" in desktop.toast(2).title
    assert agent.settled()["status"] == "ok" and len(desktop.toasts) == 2


def test_an_event_ends_the_environments_probe(lab, vision, cuda):
    agent = lab.watch(vision)
    marker = lab.folder / "pid"
    vision.add(
        "helper", "2.0", f"import os, time; open('{marker}', 'w').write(str(os.getpid())); time.sleep(600)"
    )
    probe = int(wait_for(lambda: marker.exists() and marker.read_text(), "the probe"))
    vision.add("helper", "3.0", "def needed(): pass")
    wait_for(lambda: not is_alive(probe), "the probe's end")
    assert agent.settled()["status"] == "ok"


def test_an_automatic_probe_stays_off_a_gpu_that_may_be_in_use(lab, vision, cuda):
    (observed,) = lab.watch(vision).settled()["environments"][0]["runs"]
    skipped = {step["name"]: step["left_out"] for step in observed["steps"] if step["ending"] == "skipped"}
    assert skipped == dict.fromkeys(["compute", "convolve", "profile", "compile"], "gpu-in-use")


def test_changes_and_incidents_outlive_the_agent(lab, vision, cuda, desktop):
    lab.watch(vision).stop()
    vision.add_numpy("2.1.3")
    agent = lab.watch(vision)
    desktop.toast(1)
    first = only(agent.settled(), "numpy-abi")
    agent.process.kill()
    agent.process.wait()

    assert "not running" in lab.cli("status").stdout
    assert only(lab.json("status"), "numpy-abi")["cause"] == first["cause"]
    assert "numpy 1.26.4 → 2.1.3 broke TensorFlow 2.10.0 in vision" in lab.cli("history").stdout
    assert [c["summary"] for c in lab.json("diff", "--env", vision)["diffs"][0]["changes"]] == [
        "numpy 1.26.4 → 2.1.3"
    ]
    assert only(lab.check(vision), "numpy-abi")["fixes"][0]["summary"] == "Go back to NumPy 1.26.4"

    again = only(lab.watch(vision).settled(), "numpy-abi")
    assert (again["incident"], again["cause"]) == (first["incident"], first["cause"])
    desktop.tray.turns("red")
    assert len(desktop.toasts) == 1


def test_a_fault_that_was_there_from_the_start_is_no_regression(lab, vision, cuda, desktop):
    vision.add_numpy("2.1.3")
    agent = lab.watch(vision)
    vision.add("six", "1.0")
    assert not only(agent.has_recorded("six"), "numpy-abi")["regression"]
    assert desktop.tray.colour() == "amber" and desktop.toasts == []


def test_a_driver_that_starts_failing(lab, vision, driver, cuda, desktop):
    agent = lab.watch(vision, options=["--inherit-variables", "--assume-gpu"])
    stand_ins.driver(driver, init_result=803)
    assert "the old one is still running" in desktop.toast(1).body
    agent.settled()
    assert desktop.tray.colour() == "red" and len(desktop.toasts) == 1


def test_a_recreated_environment_is_compared_with_the_old_one(lab, vision, cuda):
    agent = lab.watch(vision)
    vision.prefix.rename(lab.folder / "aside")
    only(agent.becomes("unknown"), "environment-missing")
    shutil.rmtree(lab.folder / "aside")
    Environment(vision.prefix).add_tensorflow().add_numpy("2.1.3")
    finding = only(agent.becomes("broken"), "numpy-abi")
    assert changes_of(finding) == [("package", "numpy", "1.26.4", "2.1.3")]
    vision.add_numpy("1.26.4")
    agent.becomes("ok")
