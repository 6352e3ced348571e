"""The user's test changes no environment, runs against the stage in a rehearsal, and says what failed."""

import json
import subprocess
import urllib.error

import pytest
from support.lab import contents, only, targets_in
from support.mirror import uv_project
from support.wheels import add_pip


def set_test(venv, line, recipe=""):
    (venv.project / "Makefile").write_text(f"test:\n\t{recipe}\n")
    venv.lab.cli("envs", "test", venv, line)


def state_of_test(venv):
    report = venv.lab.check(venv, "--depth", "run")
    (target,) = [each for each in report["environments"][0]["targets"] if each["kind"] == "test"]
    return target


@pytest.mark.parametrize(
    "recipe",
    [
        "uv run python -m pytest",
        "uv sync --inexact && uv run python -m pytest",
        "uv pip install base==1.0 && python -m pytest",
        ".venv/bin/python -m pip install base==1.0 && python -m pytest",
    ],
)
def test_the_agents_test_does_not_take_the_users_install_away(lab, any_system, recipe):
    venv = uv_project(lab)
    add_pip(venv.site)
    set_test(venv, "make test", recipe)
    agent = lab.watch(venv)
    agent.post("pause")
    venv.install("base==1.5")
    mine = contents(venv.prefix), (venv.project / "uv.lock").read_bytes()
    agent.post("resume")
    agent.has_recorded("base 1.0 → 1.5")
    assert (contents(venv.prefix), (venv.project / "uv.lock").read_bytes()) == mine
    (target,) = [each for each in agent.get("environment", path=venv)["targets"] if each["kind"] == "test"]
    is_refused = "-m pip" in recipe or (any_system == "guarded" and not recipe.startswith("uv run"))
    assert target["state"] == ("unchecked" if is_refused else "failing"), target
    assert ("tries to change the environment" if is_refused else "assert") in target["detail"]


def test_native_code_cannot_change_it_either_and_the_project_stays_writable(lab):
    venv = uv_project(lab)
    before = contents(venv.prefix)
    harms = ["rm -rf .venv", "chmod 0 .venv/pyvenv.cfg", "touch .venv/new", "mv .venv/bin .venv/other"]
    harms += ["ln -s .venv/pyvenv.cfg link; echo x >> link", "cd .venv/lib && mkdir ../made"]
    set_test(venv, "; ".join([*(f"({each})" for each in harms), "mkdir -p .venv/bin out && date > out/log"]))
    assert state_of_test(venv)["state"] == "working" and (venv.project / "out/log").exists()
    assert contents(venv.prefix) == before


@pytest.mark.parametrize(
    ("line", "recipe"),
    [
        (".venv/bin/python -m pytest", ""),
        ("PYTHONPATH=. ./.venv/bin/python -I -B -m pytest", ""),
        ("uv run python -m pytest", ""),
        (". .venv/bin/activate && python -m pytest", ""),
        ("make test", ".venv/bin/python -m pytest"),
        ("make test", "test \"$$($(CURDIR)/.venv/bin/base)\" = 'base 1.0'"),
    ],
)
def test_a_rehearsals_test_runs_against_the_stage(lab, any_system, line, recipe):
    venv = uv_project(lab)
    set_test(venv, line, recipe)
    before = contents(venv.prefix)
    seen = venv.cli("try", "--json", "--no-proposal", "--", "base==1.5", status=1)
    assert '"test-failed"' in seen and contents(venv.prefix) == before
    venv.tried("extra==1.0")


def test_a_right_rollback_is_not_refused(lab):
    venv = uv_project(lab)
    set_test(venv, "make test", ".venv/bin/python -m pytest")
    venv.remember().install("base==1.5")
    venv.cli("rollback", "--apply", "--yes")
    assert venv.versions()["base"] == "1.0"


@pytest.mark.parametrize(
    ("recipe", "why"),
    [
        ("python -c pass && env -i .venv/bin/python -B -m pytest", "project/.venv, and not only"),
        ("python -m venv --without-pip .tox && env -i .tox/bin/python -c pass", "project/.tox, and not only"),
        ("true", "never started"),
    ],
)
def test_one_that_ran_elsewhere_means_cannot_tell(lab, recipe, why):
    venv = uv_project(lab)
    set_test(venv, "make test", recipe)
    text = venv.cli("try", "--no-proposal", "--", "base==1.5", status=2)
    assert "It cannot be told" in text and why in text


@pytest.mark.parametrize("options", ["", "-q --tb=short", "--tb=line", "--tb=no", "--tb=native"])
def test_a_failed_assertion_is_named_by_the_finding_and_by_explain(lab, options):
    venv = uv_project(lab)
    venv.install("base==1.5")
    line = f"COLUMNS=200 python -B -m pytest {options}"
    set_test(venv, line)
    log = subprocess.run(
        f". .venv/bin/activate; {line}", shell=True, cwd=venv.project, capture_output=True, text=True
    ).stdout
    explained = json.dumps(json.loads(venv.lab.cli("explain", "--json", typed=log, status=None).stdout))
    for text in only(lab.check(venv, "--depth", "run"), "test-failed")["summary"], explained:
        assert "test_base.py::test_greeting" in text and "AssertionError: assert" in text, log


@pytest.mark.parametrize("change", ["--remove", "true"])
def test_a_test_that_is_taken_away_has_not_been_mended(lab, desktop, change):
    venv = uv_project(lab)
    set_test(venv, "python -m pytest")
    agent = lab.watch(venv)
    venv.install("base==1.5")
    agent.becomes("broken")
    lab.cli("envs", "test", venv, change)
    agent.becomes("ok")
    assert agent.events()[-1]["kind"] == "dropped" and "is gone" not in lab.cli("history").stdout
    incident = agent.get("incidents/1")["incident"]
    assert incident["dropped"] and not incident["gone"]
    assert "is broken" in desktop.toast(1).title and len(desktop.toasts) == 1


def test_what_runs_a_program_needs_the_token(lab):
    venv = uv_project(lab)
    agent = lab.watch(venv)
    for route in "environments/test", "environments/trust", "environments/unignore":
        for token in "", "0" * 32, agent.token[:-1]:
            with pytest.raises(urllib.error.HTTPError, match="403"):
                agent.post(route, path=venv, command="true", token=token)
    assert "test" not in " ".join(targets_in(lab.check(venv, "--depth", "run")))
    agent.post("environments/test", path=venv, command="true")
    with pytest.raises(urllib.error.HTTPError, match="403"):
        agent.get("environments/test", path=venv)
    assert agent.get("environments/test", path=venv, token=agent.token)["command"] == "true"
    assert agent.opened in lab.cli("open").stdout
    assert agent.token not in lab.cli("status", "--json").stdout + agent.output.read_text()
    agent.stop()
    assert lab.watch(venv).token == agent.token
