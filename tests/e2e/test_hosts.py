"""Other machines, behind a real sshd. Their packages are stand-ins."""

import json
import os
import signal
import subprocess
import threading
from pathlib import Path
from urllib.error import HTTPError

import pytest
from support.desktop import fake_browser
from support.lab import wait_for
from support.remote import descendants, host_in, script
from support.stand_ins import Environment


@pytest.fixture
def there(remote):
    return Environment(remote.folder / "envs/train").add_tensorflow()


def connected(agent):
    return agent.until(lambda report: host_in(report)["status"] == "ok", "a healthy host")


def lost(agent, words=""):
    report = agent.until(
        lambda report: not (host := host_in(report))["connected"] and words in host["problem"], words
    )
    assert report["status"] != "ok" and {each["status"] for each in report["hosts"][0]["environments"]} <= {
        "unknown"
    }
    return report["hosts"][0]


def test_a_remote_break_is_in_the_icon_a_toast_status_and_history(lab, vision, desktop, remote, there):
    opened = fake_browser(lab)
    remote.watch(there)
    agent = lab.watch(vision)
    assert "[ok]      ssh:inner" in lab.cli("hosts", "add", "ssh:inner").stdout
    connected(agent)
    there.add_numpy("2.1.3")
    toast, undo = desktop.toast(1), f"{there.python} -m pip install numpy==1.26.4"
    assert toast.title == "TensorFlow 2.10.0 is broken in train on inner" and toast.body.endswith(
        f"On inner: Undo: {undo}"
    )
    desktop.tray.turns("red")
    desktop.click_toast(1)
    assert opened() == f"{agent.opened}#/incidents/1?host=ssh:inner"
    assert agent.get("incidents/1", host="ssh:inner")["incident"]["findings"][0]["environment"] == str(there)
    status = lab.cli("status").stdout
    assert "[broken]  inner: train" in status and undo in status
    assert (
        "[inner] numpy 1.26.4 → 2.1.3 broke" in lab.cli("history").stdout
        and undo in lab.cli("history").stdout
    )
    assert {each["host"] for each in lab.json("history", "--host", "ssh:inner")["events"]} == {"ssh:inner"}
    with pytest.raises(HTTPError, match="400"):
        agent.post("environments/test", host="ssh:inner", path=str(there), command="true")

    there.add_numpy("1.26.4")
    assert desktop.toast(2).title == "TensorFlow works again in train on inner"
    desktop.tray.turns("green")
    lab.cli("hosts", "remove", "ssh:inner")
    agent.until(lambda report: report["hosts"] == [], "the host to go")
    assert len(desktop.toasts) == 2


def test_no_incident_is_lost_or_told_twice(lab, vision, desktop, remote, there):
    def alarms():
        return [each.body.split(" broke")[0] for each in desktop.toasts if "is broken" in each.title]

    far = remote.watch(there)
    lab.cli("hosts", "add", "ssh:gpu-box")
    agent = lab.watch(vision)
    connected(agent)

    # Out of touch, one fault comes and goes, and another comes.
    remote.stop_server()
    since = lost(agent)["since"]
    desktop.tray.turns("amber")
    for version, status in ("2.0.0", "broken"), ("1.26.4", "ok"), ("2.1.3", "broken"):
        there.add_numpy(version)
        far.becomes(status)
        far.settled()
    assert lost(agent)["since"] == since and desktop.toasts == []

    # The link is cut in the middle of the first report.
    remote.on_login("", f"| {{ head -c 300; touch {remote.folder}/half; cat >/dev/null; }}")
    remote.start_server()
    agent.post("check")
    wait_for((remote.folder / "half").exists, "half a line")
    remote.on_login("")
    remote.cut()
    agent.post("check")
    desktop.toast(1)

    far.process.kill()
    assert "service install" in lost(agent, "its agent is not running")["command"]
    far = remote.watch(there)
    agent.until(lambda report: host_in(report)["status"] == "broken", "the host again")
    agent.process.kill()
    agent.process.wait()
    assert "[unknown] ssh:gpu-box is unknown since" in lab.cli("status").stdout
    agent = lab.watch(vision)
    agent.until(lambda report: host_in(report)["status"] == "broken", "the host again")
    there.add_numpy("1.26.4")
    wait_for(lambda: "works again" in desktop.toasts[-1].title, "the recovery")
    assert alarms() == ["numpy 1.26.4 → 2.1.3"]


def test_a_host_speaks_the_language_of_the_desktop(lab, vision, desktop, remote, there):
    lab.settings('language = "zh"')
    remote.watch(there)
    agent = lab.watch(vision)
    lab.cli("hosts", "add", "ssh:box")
    connected(agent)
    there.add_numpy("2.1.3")
    assert "撤销" in desktop.toast(1).body
    agent.until(lambda report: "是为 NumPy 1.x 构建的" in str(host_in(report)), "its finding in Chinese")
    incident = agent.get("incidents/1", host="ssh:box")["incident"]
    assert "构建" in incident["findings"][0]["finding"]["summary"]
    assert "was built for" in remote.cli("status").stdout
    lab.settings('language = "en"')
    agent.until(lambda report: "was built for" in str(host_in(report)), "its finding in English")


def test_a_host_whose_relay_stalls_is_not_healthy(lab, vision, remote, there):
    remote.watch(there)
    agent = lab.watch(vision)
    lab.cli("hosts", "add", "ssh:box")
    connected(agent)
    remote.on_login("exit 1")
    logins = descendants(remote.server.pid)
    (relay,) = [each for each in logins if b"\0relay" in Path(f"/proc/{each}/cmdline").read_bytes()]
    os.kill(relay, signal.SIGSTOP)
    try:
        lost(agent)
    finally:
        os.kill(relay, signal.SIGKILL)  # It outlives its login, so nothing else would end it.


def test_what_is_missing_there_is_named_with_its_command(lab, remote):
    def advice():
        host = lab.json("hosts")["hosts"][0]
        assert host["status"] == "unknown"
        return f"{host['problem']}: {host['command']}"

    lab.cli("hosts", "add", "SSH: gpu-box ")
    assert advice() == "its agent is not running: gpuvigil service install"
    remote.installed.unlink()
    assert "not installed" in advice() and "pipx install --force" in advice()
    (remote.folder / "key.pub").write_text("")
    assert "Permission denied" in advice() and advice().endswith("ssh gpu-box")
    (remote.folder / "known_hosts").write_text("")
    assert "Host key verification failed" in advice() and (remote.folder / "known_hosts").read_text() == ""


@pytest.mark.parametrize(
    "name", ["ssh:-oProxyCommand=touch owned", "ssh:a b", "ssh:me@-x", "ssh:$(id)", "gpu", "ssh:"]
)
def test_a_name_can_never_become_an_option(lab, vision, name):
    script(lab.folder / "ssh/ssh", f"touch {lab.folder}/ran")
    lab.put_on_path(lab.folder / "ssh")
    assert "host" in lab.cli("hosts", "add", name, status=2).stderr
    lab.settings("")
    (lab.state / "environments.json").write_text(json.dumps({"hosts": [name]}))
    assert lost(lab.watch(vision), "host")["host"] == name
    lab.cli("hosts", "remove", "--", name)
    assert not (lab.folder / "ran").exists()


def test_under_wsl_the_relay_leaves_once_the_user_has(lab):
    def first_words():
        command = [*lab.program, "relay", "--leave-with-user"]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        with subprocess.Popen(command, env=lab.variables | {"WSL_INTEROP": "own"}, **pipes) as relay:
            threading.Timer(2, relay.stdin.close).start()
            return relay.stdout.read()

    assert "leaving" in first_words()
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE, env={"WSL_INTEROP": "a terminal", "PATH": "/bin"}):
        assert "leaving" not in (said := first_words()) and "no-agent" in said
