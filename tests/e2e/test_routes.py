"""What the dashboard's routes give and do."""

import json
import os
import socket
import subprocess
import sys
import urllib.error
from pathlib import Path

import pytest
from support.lab import wait_for
from support.stand_ins import Environment, library


def refusal(call, *arguments, **query):
    with pytest.raises(urllib.error.HTTPError) as caught:
        call(*arguments, **query)
    return f"{caught.value.code} {json.load(caught.value)['error']}"


def listening_ports(process):
    own = {os.path.basename(os.path.realpath(each)) for each in Path(f"/proc/{process}/fd").iterdir()}
    rows = [line.split() for line in Path("/proc/net/tcp").read_text().splitlines()[1:]]
    return [int(row[1].split(":")[1], 16) for row in rows if row[3] == "0A" and f"socket:[{row[9]}]" in own]


def test_health_scans_and_a_diff_of_two_environments(lab, vision, cuda):
    other = Environment(lab.folder / "envs/other").add_tensorflow()
    agent = lab.watch(vision, other)
    vision.add_numpy("2.1.3")
    agent.becomes("broken")
    assert [each["status"] for each in agent.get("health")["health"][str(vision)]] == ["ok", "broken"]
    assert [event["kind"] for event in agent.get("timeline", kind="incidents")["events"]] == ["opened"]
    works, fails = (agent.get("scans", environment=each)["scans"][0]["scan"] for each in (other, vision))
    changes = agent.get("diff", **{"from": works, "to": fails})["diff"]["changes"]
    assert [change["summary"] for change in changes] == ["numpy 1.26.4 → 2.1.3"]
    assert lab.json("diff", "--compare", "--env", other, "--env", vision)["diffs"][0]["changes"] == changes
    assert refusal(agent.get, "diff", to=99) == "404 There is no such scan."


def test_an_environments_libraries_and_paths(lab, vision, cuda, driver):
    second = library(lab.folder / "second/libcudart.so.11.0")
    lab.library_path(driver, cuda, second.parent, lab.folder / "gone", f"{cuda}/")
    details = lab.watch(vision).get("environment", path=vision)
    (cudart,) = [each for each in details["frameworks"][0]["libraries"] if each["component"] == "cudart"]
    assert [copy["path"] for copy in cudart["shadowed"]] == [str(second)] and cudart["loaded"]
    assert [step["path"] for step in cudart["searches"][0]["trace"] if step["outcome"] == "found"] == [
        cudart["path"]
    ]
    assert [entry["state"] for entry in details["search_paths"]["LD_LIBRARY_PATH"]] == ["ok"] * 3 + [
        "dead",
        "duplicate",
    ]


def test_a_setting_is_changed_and_the_rest_of_the_file_is_kept(lab, vision):
    mine = lab.folder / "dotfiles.toml"
    mine.write_bytes("\ufeff# 我的\r\nNotify  = true # loud\r\nrun_probes = false".encode())
    lab.state.mkdir()
    (lab.state / "settings.toml").symlink_to(mine)
    agent = lab.watch(vision)
    agent.post("settings", key="notify", value="false")
    agent.post("settings", key="language", value="en")
    assert agent.get("settings")["notify"] is False
    assert (
        mine.read_bytes().decode().startswith("\ufeff# 我的\r\nNotify  = false # loud\r\nrun_probes = false")
    )
    for key, value in ("run_probes", "true"), ("notify", "true\nport = 1"), ("language", "fr"):
        assert refusal(agent.post, "settings", key=key, value=value).startswith("400 key must be")


def test_the_dashboard_moves_to_another_port_for_good(lab, vision):
    agent = lab.watch(vision)
    with socket.create_server(("127.0.0.1", 0)) as holder:
        port = holder.getsockname()[1]
        assert "is in use" in refusal(agent.post, "move", port=port)
    agent.post("move", port=port)
    agent.address = f"http://localhost:{port}"
    assert agent.get("settings")["port"] == port and f":{port}" in lab.cli("run").stdout
    assert listening_ports(agent.process.pid) == [port]
    agent.stop()
    assert lab.watch(vision).port == port


def test_ignoring_and_what_is_watched(lab):
    found = Environment(lab.home / "project/.venv")
    agent = lab.start("--inherit-variables")
    assert str(found.site) in agent.get("watching")["folders"][str(found)]
    agent.post("environments/ignore", path=found)
    wait_for(lambda: str(found) not in agent.get("watching")["folders"], "it to be dropped")
    assert agent.get("settings")["ignored"] == [str(found)]
    agent.post("environments/unignore", path=found)
    wait_for(lambda: str(found) in agent.get("watching")["folders"], "it to be back")
    assert refusal(agent.post, "environments/ignore", path="/usr/no").startswith("400")


def test_only_a_tensorboard_that_is_alive_is_linked(lab, vision):
    lab.variables["TMPDIR"] = str(lab.folder)
    agent = lab.watch(vision)
    folder = lab.folder / ".tensorboard-info"
    folder.mkdir()
    (folder / "pid-1.info").write_text('{"pid": "x", "port": []}')
    with subprocess.Popen([sys.executable, "-c", "input()", "tensorboard"], stdin=subprocess.PIPE) as board:
        info = {"pid": board.pid, "port": 6007, "path_prefix": "@evil.example", "logdir": "runs"}
        (folder / f"pid-{board.pid}.info").write_text(json.dumps(info))
        links = agent.get("tensorboards")["tensorboards"]
        board.communicate(b"\n")
    assert links == [{"address": "http://localhost:6007/@evil.example/", "logdir": "runs"}]
    assert agent.get("tensorboards")["tensorboards"] == []
