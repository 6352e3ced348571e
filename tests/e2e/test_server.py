"""Who may use the dashboard, and on which port."""

import http.client
import os
import socket
import stat

import pytest


def request(agent, method="GET", path="/api/v1/status", **headers):
    connection = http.client.HTTPConnection("127.0.0.1", agent.port)
    connection.request(
        method, path, headers={name.replace("_", "-"): value for name, value in headers.items()}
    )
    return connection.getresponse()


@pytest.fixture
def agent(lab, vision):
    lab.settings("run_probes = false")
    return lab.watch(vision)


def test_the_host_is_checked_by_name_and_not_by_port(agent):
    assert request(agent, Host="localhost:9999").status == 200
    assert request(agent, Host=f"attacker.example:{agent.port}").status == 403


def test_a_write_from_another_site_is_refused(agent):
    assert request(agent, "POST", "/api/v1/pause", Origin="http://attacker.example").status == 403
    assert not agent.get("status")["paused"]
    own = f"127.0.0.1:{agent.port}"
    assert request(agent, "POST", "/api/v1/pause", Origin=f"http://{own}").status == 200
    assert agent.get("status")["paused"]


def test_the_body_of_a_refused_request_is_not_taken_for_another(agent):
    inner = b"POST /api/v1/pause HTTP/1.1\r\nHost: localhost\r\n\r\n"
    outer = "POST / HTTP/1.1\r\nHost: localhost\r\nOrigin: http://a.example\r\n"
    outer += f"Content-Length: {len(inner)}\r\n\r\n"
    with socket.create_connection(("127.0.0.1", agent.port)) as connection:
        connection.sendall(outer.encode())
        assert b" 403 " in connection.recv(4096)
        try:
            connection.sendall(inner)
            rest = connection.makefile("rb").read()
        except ConnectionError:
            rest = b""
    assert b"HTTP/1.1 200" not in rest
    assert not agent.get("status")["paused"]


def test_pages_have_a_strict_policy_and_no_cors(agent):
    page = request(agent, path="/")
    assert "default-src 'none'" in page.getheader("Content-Security-Policy")
    assert not any(name.lower().startswith("access-control") for name, _ in page.getheaders())
    for path in ("/../schema/migrations/001_history.sql", "/api/v1/incidents/1", "/api/v1/incidents/x"):
        assert request(agent, path=path).status == 404
    assert request(agent, path="/api/v1/timeline?limit=0").status == 400
    assert request(agent, "POST", f"/api/v1/environments/trust?path=/usr&token={agent.token}").status == 400


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can act as another user")
def test_another_user_is_refused_even_if_they_close_at_once(agent):
    def other_users_connection():
        os.seteuid(65534)
        try:
            connection = socket.socket()
        finally:
            os.seteuid(0)
        connection.connect(("127.0.0.1", agent.port))
        connection.sendall(b"POST /api/v1/pause HTTP/1.1\r\nHost: localhost\r\n\r\n")
        return connection

    for _ in range(20):
        other_users_connection().close()
    with other_users_connection() as connection:
        assert b" 403 " in connection.recv(4096)
    assert not agent.get("status")["paused"]


def test_open_dashboards_and_stalled_connections_starve_neither_the_api_nor_the_scans(agent, vision):
    streams = [request(agent, path="/api/v1/events") for _ in range(50)]
    stalled = [socket.create_connection(("127.0.0.1", agent.port)) for _ in range(50)]
    for connection in stalled[::2]:
        connection.sendall(b"GET /api/v1/status HTTP/1.1\r\nHo")

    def revisions():
        return [next(line for line in stream if line.startswith(b"data:")) for stream in streams]

    first = revisions()
    vision.add_numpy("2.1.3")
    agent.becomes("broken")
    assert all(old != new for old, new in zip(first, revisions(), strict=True))
    for connection in stalled:
        assert b" 200 " not in connection.makefile("rb").read()  # Which returns, since it is dropped.


@pytest.mark.parametrize("piece", [b"a" * 4096, b"Name: value\r\n" * 300], ids=["line", "headers"])
def test_a_request_without_end_is_cut_off(agent, piece):
    with socket.create_connection(("127.0.0.1", agent.port)) as connection, pytest.raises(ConnectionError):
        connection.sendall(b"GET / HTTP/1.1\r\n" + piece * 8192)
    assert agent.get("status")["status"] == "ok"


def test_a_taken_port_is_passed_over_unless_it_was_asked_for(lab, vision, agent):
    other_user = lab.folder / "other"
    assert "gpuvigil stop" in lab.cli("run", "--env", vision, status=2).stderr

    lab.variables["GPUVIGIL_HOME"] = str(other_user)
    assert f"port {agent.port} is in use" in lab.cli("run", "--port", agent.port, status=2).stderr
    second = lab.watch(vision)
    assert 6006 <= second.port != agent.port
    assert "has stopped" in lab.cli("stop").stdout
    assert second.process.wait(20) == 0 and agent.process.poll() is None


def test_state_is_private(lab, agent):
    state, cache = [*lab.state.glob("state/*"), *lab.state.glob("cache/*")]
    assert stat.S_IMODE(state.stat().st_mode) == stat.S_IMODE(cache.stat().st_mode) == 0o700


def test_a_log_past_the_limit_or_from_another_site_is_refused_unread(agent):
    path = "/api/v1/explain"
    assert request(agent, "POST", path, Content_Length=str(9 << 20)).status == 413
    assert request(agent, "POST", path, Content_Length="99", Origin="http://attacker.example").status == 403
    assert request(agent, "POST", path, Content_Type="multipart/form-data; boundary=x").status == 415
