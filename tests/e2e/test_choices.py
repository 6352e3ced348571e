"""environments.json as users keep it, and what trust is tied to."""

import json
import shutil

import pytest
from support.lab import wait_for
from support.stand_ins import Environment


def is_trusted(lab, environment):
    (row,) = [each for each in lab.json("envs")["environments"] if each["path"] == str(environment)]
    return row["trusted"]


def replace(environment):
    shutil.rmtree(environment.prefix)
    return Environment(environment.prefix)


@pytest.mark.parametrize("content, key", [({"Added": []}, "Added"), ({"muted": [{"cod": "x"}]}, "cod")])
def test_a_misspelt_key_is_named_and_nothing_is_lost(lab, vision, content, key):
    lab.settings("")
    file = lab.state / "environments.json"
    file.write_text(json.dumps(content))
    for command in (["envs"], ["envs", "add", vision]):
        assert f'there is no key "{key}"' in lab.cli(*command, status=2).stderr
    assert json.loads(file.read_text()) == content


@pytest.mark.parametrize("exists", [True, False])
def test_a_link_stays_and_its_target_is_watched(lab, vision, exists):
    lab.settings("run_probes = false\nsearch_home = false")
    target = lab.home / "dotfiles/environments.json"
    target.parent.mkdir()
    if exists:
        target.write_text("{}")
    (lab.state / "environments.json").symlink_to(target)
    lab.cli("envs", "add", vision)
    assert (lab.state / "environments.json").is_symlink() and str(vision) in target.read_text()
    agent = lab.start("--inherit-variables")
    target.write_text('{"Ignored": []}')
    agent.notice("Ignored")


@pytest.mark.parametrize("verb", ["trust", "add"])
def test_trust_does_not_pass_to_another_environment_at_that_path(lab, verb):
    project = Environment(lab.home / "project/.venv")
    lab.cli("envs", verb, project)
    project.add("tqdm", "4.0")
    assert is_trusted(lab, project)
    assert not is_trusted(lab, replace(project))
    lab.cli("envs", "trust", project)
    assert is_trusted(lab, project)


def test_the_agent_runs_nothing_of_one_that_took_a_trusted_ones_place(lab, cuda):
    project = Environment(lab.home / "project/.venv").add_tensorflow()
    lab.settings("")
    (lab.state / "environments.json").write_text(json.dumps({"trusted": [str(project)]}))
    agent = lab.start("--inherit-variables")
    marker = lab.folder / "ran"
    replace(project).add_tensorflow().add("helper", "2.0", f"open('{marker}', 'w')\ndef needed(): pass")

    def entry(report):
        return next((each for each in report["environments"] if each["path"] == str(project)), {})

    agent.until(lambda report: entry(report).get("trusted") is False, "the loss of trust", patience=30)
    agent.settled()
    assert not marker.exists()
    agent.post("environments/trust", path=project)
    wait_for(marker.exists, "its probes")


@pytest.mark.parametrize("options", [[], ["--folder"]])
def test_a_trusted_folder_covers_whatever_appears_in_it(lab, options):
    project = Environment(lab.folder / "project/.venv")
    lab.cli("envs", "trust", *options, project.prefix.parent)
    assert is_trusted(lab, replace(project))
    assert "is not a Python environment" in lab.cli("envs", "trust", lab.home, status=2).stderr
    lab.cli("envs", "forget", project.prefix.parent)
    assert json.loads((lab.state / "environments.json").read_text())["trusted_folders"] == []
