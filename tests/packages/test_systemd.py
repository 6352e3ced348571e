"""The .deb on a Debian that systemd has booted."""

import json

import pytest
from support.dist import copy_package
from support.lab import wait_for
from support.server import Server

BROWSER = "#!/bin/sh\n{ echo $1; nice; cat /proc/self/cgroup; } > ~/opened.part; mv ~/opened.part ~/opened\n"


@pytest.fixture
def server(root_of):
    lab = root_of("bookworm")
    lab.apt_install(f"systemd libpam-systemd dbus procps {copy_package('.deb', lab.folder)}")
    server = Server(lab.root)
    server.boot()
    yield server
    server.shut_down()


def test_from_install_to_uninstall(server):
    assert server.as_ada("systemd-analyze --user verify /usr/lib/systemd/user/gpuvigil.service") == ""
    assert server.agents() == []
    said = server.as_ada("gpuvigil service install --port 16006")
    assert "loginctl enable-linger ada" in said and "ssh -L 16006:localhost:16006 ada@" in said
    wait_for(lambda: server.agents() == [], "the agent to end with the last session")

    server.as_root("loginctl", "enable-linger", "ada")
    server.shut_down()
    server.boot()
    wait_for(server.agents, "an agent with nobody logged in")
    first = server.unit()["MainPID"]
    assert server.as_root("ps", "-o", "ni=,cls=", first).split() == ["10", "B"]
    server.as_root("kill", "-KILL", first)
    wait_for(lambda: server.unit()["MainPID"] not in (first, "0"), "a restart")
    wait_for(lambda: json.loads(server.as_ada("gpuvigil service status --json"))["running"], "its dashboard")
    assert "Lingering" not in server.as_ada("gpuvigil service status")

    for stop in ("systemctl --user stop gpuvigil", "gpuvigil stop"):
        server.as_ada("gpuvigil service install")
        server.as_ada(stop)
        wait_for(lambda: server.unit()["ActiveState"] == "inactive", "the unit to stop")
        assert (server.unit()["Result"], server.unit()["ExecMainStatus"]) == ("success", "0")

    server.as_ada("gpuvigil service install")
    server.as_ada("gpuvigil service uninstall")
    assert server.agents() == [] and server.unit()["UnitFileState"] == "disabled"
    left = [path.name for path in (server.root / "home/ada").glob(".*/**/*") if not path.is_dir()]
    assert sorted(left) == ["history.sqlite", "settings.toml"]


def test_a_browser_that_the_unit_opens_is_no_part_of_it(server):
    (server.root / "usr/bin/xdg-open").write_text(BROWSER)
    (server.root / "usr/bin/xdg-open").chmod(0o755)
    drop_in = server.root / "etc/systemd/user/gpuvigil.service.d/open.conf"
    drop_in.parent.mkdir()
    drop_in.write_text("[Service]\nExecStart=\nExecStart=/usr/bin/gpuvigil run --open\n")
    server.as_ada("gpuvigil service install")
    opened = server.root / "home/ada/opened"
    wait_for(opened.exists, "a browser")
    address, niceness, groups = opened.read_text().split("\n", 2)
    assert address.startswith("http://localhost:6006/?token=")
    assert niceness == "0" and "gpuvigil" not in groups
