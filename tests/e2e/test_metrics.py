"""The file for node_exporter, read by Prometheus' own promtool."""

import os
import socket
import stat

from support.lab import ROOT, run, wait_for
from support.packages import debian_program
from support.stand_ins import Environment


def promtool():
    return debian_program("prometheus", "promtool")


def shows(file, *parts):
    def line():
        lines = file.read_text().splitlines() if file.exists() else []
        return [each for each in lines if all(part in each + "$" for part in parts)]

    wait_for(line, f"a metric with {parts}")
    run(promtool(), "check", "metrics", input=file.read_text())


def test_the_file_follows_a_regression_and_the_end_of_the_agent(lab, cuda):
    environment = Environment(lab.folder / '视觉 "a\\b').add_tensorflow()
    file = lab.home / "ada.prom"
    lab.settings("metrics_file = '~/ada.prom'")
    agent = lab.watch(environment)
    shows(file, 'gpuvigil_environment_status{agent="ada"', r'/视觉 \"a\\b",status="ok"} 1$')
    assert stat.S_IMODE(file.stat().st_mode) == 0o644
    environment.add_numpy("2.1.3")
    regression = 'code="numpy-abi",subject="tensorflow",severity="error",regression="true"'
    shows(file, "gpuvigil_finding", regression, 'cause="numpy 1.26.4 → 2.1.3"} 1$')
    shows(file, "gpuvigil_up", "} 1$")
    agent.stop()
    shows(file, "gpuvigil_up", "} 0$")
    assert regression in file.read_text() and os.listdir(lab.home) == ["ada.prom"]


def test_a_start_that_fails_ends_no_alert(lab, cuda, vision):
    lab.settings("metrics_file = '~/ada.prom'")
    agent = lab.watch(vision)
    vision.add_numpy("2.1.3")
    shows(lab.home / "ada.prom", "gpuvigil_finding", "numpy-abi")
    agent.stop()
    with socket.create_server(("127.0.0.1", 0)) as taken:
        lab.cli("run", "--port", taken.getsockname()[1], status=2)
    shows(lab.home / "ada.prom", "gpuvigil_finding", "numpy-abi")


def test_a_file_that_cannot_be_written_is_reported_and_one_that_is_given_up_is_removed(lab, cuda, vision):
    lab.settings("metrics_file = '~/absent/a.prom'")
    agent = lab.watch(vision)
    assert f"{lab.home}/absent/a.prom: No such file" in agent.notice("No metrics are written")
    lab.settings("metrics_file = '~/b.prom'")
    shows(lab.home / "b.prom", "gpuvigil_notices", "} 0$")
    lab.settings("")
    wait_for(lambda: not (lab.home / "b.prom").exists(), "the file to go")


def test_the_alerts_fire_when_they_should_and_not_before():
    assert "SUCCESS" in run(promtool(), "test", "rules", ROOT / "tests/fixtures/alerts_test.yml")
