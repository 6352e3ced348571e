"""A real pip breaks a real TensorFlow behind sshd, and a real JupyterLab keeps an old NumPy."""

import json
import re
import subprocess
import time
import urllib.request

import pytest
from playwright.sync_api import expect
from support import packages
from support.desktop import fake_browser
from support.lab import HTTP, apply, wait_for
from support.remote import host_in
from support.screen import SCREENSHOTS
from support.wine import free_port


@pytest.mark.story
def test_pip_behind_sshd(lab, vision, desktop, remote, page):
    opened = fake_browser(lab)
    prefix = packages.wheel_environment(
        remote.home / "envs/train", "3.10", "tensorflow==2.10.0", "numpy==1.26.4", "setuptools<82"
    )
    remote.settings("run_probes = false")
    remote.watch(prefix)
    lab.cli("hosts", "add", "ssh:gpu-box")
    agent = lab.watch(vision)
    agent.until(lambda report: host_in(report)["status"] == "ok", "the host")
    desktop.tray.turns("green")

    packages.pip(prefix, "install", "numpy==2.1.3")
    assert desktop.toast(1).title == "TensorFlow 2.10.0 is broken in train on gpu-box"
    desktop.tray.turns("red")
    page.goto(agent.address)
    expect(page.locator("h1")).to_have_text("1 of 2 environments is broken")
    expect(page.locator(".environment.broken .strip .broken").first).to_be_visible()
    page.screenshot(path=SCREENSHOTS / "host-overview.png", full_page=True)
    for view, words in ("train", "Its history"), ("Its history", "now watched"), ("Compare", "2.1.3"):
        page.locator("main").get_by_role("link", name=view, exact=True).first.click()
        expect(page.locator("main")).to_contain_text(re.compile(f"ssh:gpu-box.*{words}"))
    desktop.click_toast(1)
    page.goto(opened())
    expect(page.locator("h1")).to_have_text("numpy 1.26.4 → 2.1.3 broke TensorFlow 2.10.0 in train")
    expect(page.locator("main")).to_contain_text("Type this on gpu-box")
    page.screenshot(path=SCREENSHOTS / "host-incident.png", full_page=True)

    apply({"shell": page.locator(".command code").first.inner_text()})
    assert desktop.toast(2).title == "TensorFlow works again in train on gpu-box"
    desktop.tray.turns("green")
    remote.stop_server()
    expect(page.locator("main")).to_contain_text("Unknown since")
    page.screenshot(path=SCREENSHOTS / "host-lost.png")
    assert len(desktop.toasts) == 2


def test_numpy_is_upgraded_under_a_live_kernel(lab, desktop):
    prefix = packages.wheel_environment(
        lab.home / "envs/lab", "3.11", "jupyterlab", "numpy==2.1.3", "pillow==11.0.0"
    )
    lab.settings("run_probes = false")
    agent, port = lab.watch(prefix), free_port()
    options = [
        "--no-browser",
        "--allow-root",
        "--ip=127.0.0.1",
        f"--port={port}",
        "--IdentityProvider.token=secret",
    ]

    def jupyter(route, body):
        address = f"http://127.0.0.1:{port}/api/{route}?token=secret"
        with HTTP.open(urllib.request.Request(address, json.dumps(body).encode())) as answer:
            return json.load(answer)

    def import_numpy(kernel):
        code = "import sys, jupyter_client as j; c = j.BlockingKernelClient(); "
        code += "c.load_connection_file(j.find_connection_file(sys.argv[1])); "
        code += "c.start_channels(); c.wait_for_ready(60); "
        code += "c.execute_interactive('import numpy; print(numpy.__version__)')"
        return subprocess.check_output(
            [prefix / "bin/python", "-c", code, kernel], env=lab.variables, text=True
        ).strip()

    log = lab.folder / "jupyter.log"
    with log.open("w") as output:
        server = subprocess.Popen(
            [prefix / "bin/jupyter-lab", *options], cwd=lab.home, env=lab.variables, stderr=output
        )
    try:
        wait_for(lambda: "is running at" in log.read_text(), "JupyterLab", patience=120)
        session = {
            "path": "训练.ipynb",
            "name": "训练.ipynb",
            "type": "notebook",
            "kernel": {"name": "python3"},
        }
        kernel = jupyter("sessions", session)["kernel"]["id"]
        assert import_numpy(kernel) == "2.1.3"
        packages.pip(prefix, "install", "pillow==11.1.0", "cowsay")
        agent.has_recorded("cowsay")
        time.sleep(3)  # The agent looks a second after its scan.
        assert agent.get("status")["processes"] == lab.check(prefix)["processes"] == []

        packages.pip(prefix, "install", "numpy==2.2.6")
        (stale,) = agent.until(lambda report: report["processes"], "a notice")["processes"]
        assert re.match(
            f"The notebook {lab.home}/训练.ipynb .* numpy 2.1.3 .* restart this kernel", stale["notice"]
        )
        assert desktop.toast(1).body == stale["notice"] and import_numpy(kernel) == "2.1.3"
        jupyter(f"kernels/{kernel}/restart", {})
        assert import_numpy(kernel) == "2.2.6"
        agent.until(lambda report: not report["processes"], "the notice to go")
        assert len(desktop.toasts) == 1
    finally:
        server.terminate()
        server.wait()
