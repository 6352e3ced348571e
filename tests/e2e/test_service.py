"""`service`, with real XDG autostart and a stand-in systemctl. tests/packages has a real systemd."""

import os
import shutil
import socket
import subprocess
import threading

import pytest
from support.desktop import fake_browser
from support.lab import ROOT, run, wait_for
from support.stand_ins import Environment
from support.terminal import Terminal


@pytest.fixture(autouse=True)
def in_the_usual_folders(lab):
    del lab.variables["GPUVIGIL_HOME"]
    yield
    for agent in lab.agents:  # A signal after `stop` would kill one that is still ending.
        agent.stop()
    lab.cli("stop")


@pytest.fixture
def systemd(lab):
    """Gives the file with the calls."""
    (lab.folder / "bin").mkdir()
    for name in ("systemctl", "loginctl"):
        (lab.folder / "bin" / name).symlink_to(ROOT / "tests/fixtures/stand_in_systemctl.sh")
    lab.put_on_path(lab.folder / "bin")
    lab.variables["LINGER"] = "no"
    requests = lab.folder / "requests"
    os.mkfifo(requests)
    started = []

    def manage():
        while requests.read_text():
            started.append(subprocess.Popen([*lab.program, "run", "--at-login"], env=lab.variables))

    manager = threading.Thread(target=manage)
    manager.start()
    yield lab.folder / "calls"
    requests.write_text("")
    manager.join()
    for agent in started:
        agent.terminate()
        agent.wait()


def move_program(lab, folder):
    (lab.folder / folder).mkdir()
    lab.program = [lab.folder / folder / "gpuvigil"]
    shutil.copy(type(lab).program[0], lab.program[0])


def files_in(folder):
    return sorted(path.name for path in folder.rglob("*") if not path.is_dir())


def test_autostart_starts_the_same_agent_whatever_the_names_and_leaves_only_the_history(lab):
    move_program(lab, "程序 100% $HOME 'a=b\" `x` \\")
    lab.variables["XDG_STATE_HOME"] = str(lab.home / "my %f state")
    environment = Environment(lab.folder / '%u $(a) "b" \\')
    assert lab.json("service", "status")["installed"] is False
    said = lab.cli("service", "install", "--env", environment).stdout
    assert "--port 16006" in said and "login to a desktop" in said and "It is running" in said
    entry = lab.home / ".config/autostart/gpuvigil.desktop"
    run("desktop-file-validate", entry, ROOT / "service/gpuvigil.desktop")
    status = lab.json("service", "status")
    assert (status["method"], status["place"], status["running"]) == ("autostart", str(entry), True)
    assert "is gone" not in lab.cli("service").stdout

    lab.cli("stop")
    at_login = {name: value for name, value in lab.variables.items() if name != "XDG_STATE_HOME"}
    subprocess.run(["gio", "launch", entry], env=at_login, stdout=subprocess.DEVNULL, check=True)
    wait_for(lambda: lab.json("service", "status")["running"], "the agent")
    assert [each["path"] for each in lab.json("status")["environments"]] == [str(environment)]

    lab.cli("try", "--env", environment, "--", "--target=/away", status=2)
    assert "lock" in files_in(lab.home)
    lab.cli("service", "uninstall")
    status = lab.json("service", "status")
    assert not status["installed"] and not status["running"]
    assert files_in(lab.home) == ["history.sqlite"] and list((lab.home / ".config").iterdir()) == []
    lab.cli("service", "uninstall")


def test_the_unit_is_valid_and_lingering_matters_only_without_a_desktop(lab, vision, systemd):
    move_program(lab, "程序 100% $HOME")
    lab.variables["XDG_CACHE_HOME"] = str(lab.home / "my %h cache")
    assert "loginctl enable-linger" in lab.cli("service", "install", "--env", vision).stdout
    unit = lab.home / ".config/systemd/user/gpuvigil.service"
    assert f"--user enable {unit}\n" in systemd.read_text()
    verify = ["systemd-analyze", "--user", "verify", unit]
    done = subprocess.run(
        verify, env={**lab.variables, "XDG_RUNTIME_DIR": str(lab.folder)}, capture_output=True
    )
    assert done.returncode == 0 and b"gpuvigil" not in done.stdout + done.stderr, done.stderr

    for change in ({"DISPLAY": ":9"}, {"DISPLAY": "", "LINGER": "yes"}):
        lab.variables |= change
        said = lab.cli("service", "install").stdout
        assert "enable-linger" not in said and "takes the place of" in said
    lab.cli("service", "uninstall")
    assert "--user disable --now gpuvigil.service\n" in systemd.read_text()
    assert files_in(lab.home) == ["history.sqlite"]


def test_what_cannot_be_installed_changes_nothing(lab, systemd):
    unit = lab.home / ".config/systemd/user/gpuvigil.service"
    unit.parent.mkdir(parents=True)
    unit.write_text("[Service]\nExecStart=/my/own\n")
    assert "not written by gpuvigil" in lab.cli("service", "install", "--port", 16006, status=2).stderr
    lab.cli("service", "uninstall")
    assert "/my/own" in unit.read_text()
    unit.unlink()
    assert "does not exist" in lab.cli("service", "install", "--env", "absent", status=2).stderr
    sly = Environment(lab.folder / "a\nExecStartPre=b")
    assert "control character" in lab.cli("service", "install", "--env", sly, status=2).stderr
    move_program(lab, "it's")
    assert "a quote" in lab.cli("service", "install", status=2).stderr
    assert files_in(lab.home) == []


def test_a_taken_port_leaves_the_running_agent_and_the_settings_alone(lab, vision):
    with socket.create_server(("127.0.0.1", 0)) as free:  # Not a usual one, which another test would take.
        port = free.getsockname()[1]
    agent = lab.start("--inherit-variables", "--env", vision, "--port", port)
    with socket.create_server(("127.0.0.1", 0)) as taken:
        refused = lab.cli("service", "install", "--port", taken.getsockname()[1], status=2)
    assert "is in use" in refused.stderr and agent.process.poll() is None
    assert not lab.json("service", "status")["installed"] and "settings.toml" not in files_in(lab.home)
    assert agent.address in lab.cli("service", "install", "--port", agent.port, "--env", vision).stdout
    assert f" run --at-login --env {vision}\n" in lab.cli("service", "status").stdout


def test_an_environment_that_is_missing_at_login_is_waited_for(lab, vision):
    late = lab.folder / "share/late"
    assert "does not exist" in lab.cli("run", "--env", late, status=2).stderr
    agent = lab.watch(vision, late, options=["--at-login", "--inherit-variables"])

    def codes(report):
        return [finding["code"] for each in report["environments"] for finding in each["findings"]]

    assert "environment-missing" in codes(agent.settled())
    Environment(late).add_tensorflow().add_numpy("2.1.3")
    agent.until(lambda report: "numpy-abi" in codes(report), "its fault")


def test_wrong_settings_do_not_stop_an_uninstall_but_are_named(lab):
    settings = lab.home / ".config/gpuvigil/settings.toml"
    settings.parent.mkdir(parents=True)
    settings.write_text("metrics_file = '~/a.prom'\nnotfy = false\n")
    said = lab.cli("service", "uninstall").stdout
    assert "metrics_file, delete it yourself" in said and "line 2" in said


def test_a_program_that_has_moved_is_noticed(lab, vision):
    move_program(lab, "old")
    lab.cli("service", "install", "--env", vision)
    lab.program[0].unlink()
    move_program(lab, "new")
    assert f"{lab.folder}/old/gpuvigil is gone" in lab.cli("service", "status").stdout


def test_the_offer_of_another_port_keeps_the_other_settings(lab, vision):
    settings = lab.home / ".config/gpuvigil/settings.toml"
    settings.parent.mkdir(parents=True)
    settings.write_bytes(b"# mine\r\nnotify = false")
    with Terminal([*lab.program, "service", "install", "--env", vision], lab.variables) as terminal:
        terminal.read_until("[y/N]")
        terminal.type("y", until="starts at login")
        terminal.process.wait(60)
    assert settings.read_bytes() == b"# mine\r\nnotify = false\nport = 16006\r\n"
    lab.cli("service", "uninstall")
    assert settings.exists()


def test_status_gives_the_tunnel_unless_the_desktop_is_here(lab, vision):
    port = lab.watch(vision).port
    line = f"ssh -L {port}:localhost:{port} {run('id', '-un').strip()}@{socket.gethostname()}\n"
    assert line in lab.cli("status").stdout and line in lab.cli("service", "status").stdout
    lab.variables["DISPLAY"] = ":9"
    assert "ssh" not in lab.cli("status").stdout
    lab.variables["SSH_CONNECTION"] = "192.0.2.1 50000 192.0.2.2 22"
    assert line in lab.cli("status").stdout


def test_a_second_copy_opens_the_first_ones_dashboard_unless_it_is_started_at_login(lab, vision):
    opened = fake_browser(lab)
    agent = lab.watch(vision, options=["--open"])
    assert opened() == agent.opened
    assert lab.cli("run", "--at-login", "--assume-gpu").stdout == ""
    assert agent.address in lab.cli("run").stdout and opened() == agent.opened
