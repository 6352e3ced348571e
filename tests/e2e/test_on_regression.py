"""The on_regression setting."""

import json
import urllib.error

import pytest
from support.lab import is_alive, wait_for
from support.stand_ins import Environment


def lines_in(path, count):
    wait_for(lambda: path.exists() and path.read_text().count("\n") >= count, f"line {count} of {path.name}")
    return path.read_text().splitlines()


def test_each_regression_is_handed_over_once_as_json_and_never_as_code(lab, cuda):
    environment = Environment(lab.folder / '视觉 $(touch ran) `touch ran`"').add_tensorflow()
    lab.settings("notify = false\r\nOn_Regression = ' cat /dev/stdin >> told '\r\n")
    agent = lab.watch(environment)
    environment.add_numpy("2.1.3")
    told = json.loads(lines_in(lab.home / "told", 1)[0])
    assert told["summary"].startswith("numpy 1.26.4 → 2.1.3 broke TensorFlow 2.10.0 in 视觉 $(touch ran)")
    assert told["text"].startswith(f"{told['host']}: {told['summary']}")
    assert told["text"].endswith(f"Undo: '{environment.python}' -m pip install numpy==1.26.4")
    assert set(agent.get(f"incidents/{told['id']}")["incident"]) <= set(told)

    environment.add_numpy("1.26.4")
    agent.becomes("ok")
    agent.settled()
    environment.add_numpy("2.2.0")
    assert [json.loads(line)["id"] for line in lines_in(lab.home / "told", 2)] == [1, 2]
    assert agent.settled()["notices"] == [] and not (lab.home / "ran").exists()
    with pytest.raises(urllib.error.HTTPError, match="400"):
        agent.post("settings", key="on_regression", value="true")


def test_a_failure_is_shown_without_the_command_until_that_is_changed(lab, cuda, vision):
    lab.settings(
        "on_regression = 'yes flood | head -c 9999999 >&2; echo >&2; echo no route >&2; exit 7 # secret'"
    )
    agent = lab.watch(vision)
    vision.add_numpy("2.1.3")
    assert agent.notice("on_regression") == "The on_regression command failed: exit status 7, no route"
    lab.settings("on_regression = 'true'")
    agent.until(lambda report: report["notices"] == [], "the notice to go")


def test_work_left_in_the_background_goes_on(lab, cuda, vision):
    lab.settings("on_regression = '(until [ -e go ]; do sleep 0.1; done; echo sent > sent) & exit 1'")
    agent = lab.watch(vision)
    vision.add_numpy("2.1.3")
    agent.notice("exit status 1")
    (lab.home / "go").touch()
    assert lines_in(lab.home / "sent", 1) == ["sent"]


def test_one_that_hangs_holds_nothing_up_and_ends_with_the_agent(lab, cuda, vision):
    lab.settings("on_regression = 'sleep 600 & echo $! > child; wait'")
    agent = lab.watch(vision)
    vision.add_numpy("2.1.3")
    (child,) = lines_in(lab.home / "child", 1)
    vision.add_numpy("1.26.4")
    agent.becomes("ok")
    assert is_alive(child)
    agent.stop()
    wait_for(lambda: not is_alive(child), "its child to end")
    assert "1 incident(s) untold" in agent.output.read_text()
