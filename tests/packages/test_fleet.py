"""Debian's Prometheus scrapes three agents, each through its own node_exporter, with the shipped rules."""

import getpass
import json
import subprocess
import time
from urllib.parse import urlencode

import pytest
from support.dist import copy_package
from support.lab import HTTP, ROOT, Lab, run, wait_for
from support.packages import debian_program, pip, wheel_environment
from support.wine import free_port


@pytest.fixture
def serve(lab):
    """Starts a program of Prometheus' on loopback, and gives its address."""
    servers = []

    def start(name, *options):
        address = f"127.0.0.1:{free_port()}"
        with (lab.folder / f"{name}.log").open("a") as log:
            command = [debian_program(name, name), f"--web.listen-address={address}", *options]
            servers.append(subprocess.Popen(command, stderr=log))
        return address

    yield start
    for server in servers:
        server.terminate()
        server.wait()


@pytest.fixture
def machines(lab):
    run("tar", "-xf", copy_package(".tar.gz", lab.folder), "-C", lab.folder, "--strip-components=1")
    machines = {}
    for name in ("well", "broken", "stopped"):
        (lab.folder / name).mkdir()
        machines[name] = Lab(lab.folder / name)
        machines[name].program = [lab.folder / "bin/gpuvigil"]
    yield machines
    for machine in machines.values():
        machine.close()


def test_alerts_fire_for_the_one_that_broke_and_the_one_that_stopped(lab, machines, serve):
    exporters = {}
    for name, machine in machines.items():
        machine.settings("metrics_file = '~/ada.prom'")
        machine.watch(
            wheel_environment(
                machine.home / "vision", "3.10", "tensorflow==2.10.0", "numpy==1.26.4", "setuptools<82"
            )
        )
        only_files = ["--collector.disable-defaults", "--collector.textfile"]
        exporters[name] = serve(
            "prometheus-node-exporter", *only_files, f"--collector.textfile.directory={machine.home}"
        )
    settings = {
        "global": {"scrape_interval": "2s", "evaluation_interval": "2s"},
        "rule_files": [str(ROOT / "service/alerts.yml")],
        "scrape_configs": [{"job_name": "node", "static_configs": [{"targets": list(exporters.values())}]}],
    }
    (lab.folder / "prometheus.yml").write_text(json.dumps(settings))
    prometheus = serve(
        "prometheus", f"--config.file={lab.folder}/prometheus.yml", f"--storage.tsdb.path={lab.folder}/data"
    )

    def ask(route, **query):
        time.sleep(0.5)
        try:
            return json.load(HTTP.open(f"http://{prometheus}/api/v1/{route}?{urlencode(query)}"))["data"]
        except OSError:
            return {"result": []}

    def summaries(state):
        alerts = [each for each in ask("alerts")["alerts"] if each["state"] == state]
        return sorted(each["annotations"]["summary"] for each in alerts)

    healthy = 'gpuvigil_environment_status{status="ok"} == 1'
    wait_for(lambda: len(ask("query", query=healthy)["result"]) == 3, "three healthy machines")
    assert ask("alerts")["alerts"] == []

    prefix = machines["broken"].home / "vision"
    pip(prefix, "install", "numpy==2.1.3")
    machines["stopped"].cli("stop")
    wait_for(lambda: len(summaries("firing")) == 3, "three alerts", patience=240)
    broke = f"{prefix} on {exporters['broken']} broke after numpy 1.26.4 → 2.1.3"
    assert summaries("firing") == [
        f"{broke} (import-broken: numpy)",  # TensorBoard uses numpy.bool8.
        f"{broke} (numpy-abi: tensorflow)",
        f"The agent of {getpass.getuser()} on {exporters['stopped']} has stopped",
    ]
    assert summaries("pending") == []
    assert ask("query", query="node_textfile_scrape_error > 0")["result"] == []

    pip(prefix, "install", "numpy==1.26.4")
    machines["stopped"].watch(machines["stopped"].home / "vision")
    wait_for(lambda: ask("alerts")["alerts"] == [], "the alerts to end")
