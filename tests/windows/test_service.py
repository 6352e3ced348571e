"""The Run key, a second copy, and what the agent hands to other programs."""

import json

from support.lab import wait_for
from support.wine import RUN_KEY, free_port


def test_the_run_key_starts_the_agent_and_is_taken_back(lab, vision):
    lab.settings("run_probes = false")
    lab.register(RUN_KEY, "other", "other.exe")
    opened, port = lab.fake_browser(), free_port()
    assert "It is running" in lab.launch(
        lab.program[1], "service", "install", "--port", port, "--env", vision
    )
    status = lab.json("service", "status")
    assert (status["method"], status["running"]) == ("run-key", True)
    assert "already running" in lab.cli("run").stdout and opened().startswith(f"http://localhost:{port}")

    lab.cli("stop")
    line = lab.registered(RUN_KEY, "gpuvigil")
    assert 'gpuvigilw.exe" run --at-login' in line
    lab.start_helper(lab.base_python, "-c", "import subprocess, sys; subprocess.Popen(sys.argv[1])", line)
    wait_for(lambda: lab.json("service", "status")["running"], "the agent")
    assert [each["path"] for each in lab.json("status")["environments"]] == [lab.spelled(vision)]

    approvals = RUN_KEY.replace("Run", r"Explorer\StartupApproved\Run")
    for mark, installed in (("02", True), ("03", False)):  # As Task Manager switches it on and off.
        lab.register(approvals, "gpuvigil", mark + "00" * 11, "REG_BINARY")
        assert lab.json("service", "status")["installed"] is installed

    lab.cli("service", "uninstall")
    assert lab.registered(RUN_KEY, "gpuvigil") is None and lab.registered(RUN_KEY, "other") == "other.exe"
    left = [path.name for path in lab.home.glob("AppData/*/gpuvigil/**/*") if path.is_file()]
    assert sorted(left) == ["history.sqlite", "settings.toml"]


def test_a_regression_reaches_the_command_the_metrics_and_the_prompt(lab, cuda, vision):
    (lab.home / "tell me.py").write_text("import sys; open(sys.argv[1], 'wb').write(sys.stdin.buffer.read())")
    command = r'"C:\Python310\python.exe" "tell me.py" "%USERPROFILE%\told" && exit 7'
    lab.settings(f"run_probes = false\non_regression = '{command}'\nmetrics_file = 'C:\\ada.prom'")
    agent = lab.watch(vision)
    vision.add_numpy("2.1.3")
    assert "exit status 7" in agent.notice("on_regression")
    told = json.loads((lab.home / "told").read_bytes())
    assert told["summary"] == "numpy 1.26.4 → 2.1.3 broke TensorFlow 2.10.0 in tf (old)"
    assert told["user"] == "张三"
    metric = r'environment="C:\\users\\张三\\My Envs\\tf (old)",code="numpy-abi"'
    assert metric in (lab.drive / "ada.prom").read_text()
    assert told["summary"] in lab.cli("prompt").stdout and lab.cli("prompt").stdout == ""
    agent.stop()
    assert 'gpuvigil_up{agent="ada",user="张三"} 0\n' in (lab.drive / "ada.prom").read_bytes().decode()


def test_a_command_that_hangs_ends_with_the_agent_and_its_children_too(lab, cuda, vision):
    (lab.home / "hang.py").write_text("import time; held = open('held', 'w'); time.sleep(600)")
    lab.settings("run_probes = false\non_regression = 'C:\\Python310\\python.exe hang.py'")
    agent = lab.watch(vision)
    vision.add_numpy("2.1.3")
    wait_for((lab.home / "held").exists, "the command")
    remove = "import os, sys\ntry: os.remove(sys.argv[1]); print('free')\nexcept PermissionError: pass"
    assert "free" not in lab.python(remove, lab.home / "held")
    agent.stop()
    wait_for(lambda: "free" in lab.python(remove, lab.home / "held"), "its Python to end")
