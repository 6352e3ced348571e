"""Finding environments and their packages, and trusting them."""

import json
import shutil
import sys
from pathlib import Path

import pytest
from support import stand_ins
from support.lab import only, problems, run
from support.stand_ins import Environment

VERSION = "{}.{}".format(*sys.version_info)


def fake_prefix(prefix, version="3.9", conda=False):
    """The files by which an installation is recognised. Nothing in it can run."""
    (prefix / f"lib/python{version}/site-packages").mkdir(parents=True)
    (prefix / f"lib/python{version}/os.py").touch()
    (prefix / "bin").mkdir()
    (prefix / f"bin/python{version}").touch()
    (prefix / "bin/python").symlink_to(f"python{version}")
    if conda:
        (prefix / "conda-meta").mkdir()
    return prefix


def listed(lab):
    rows = [row for row in lab.json("envs")["environments"] if row["path"].startswith(str(lab.folder))]
    return {row["path"]: "ignored" if row["ignored"] else row["trusted"] for row in rows}


def entry(report, path):
    return next((each for each in report["environments"] if each["path"] == str(path)), None)


def test_every_tools_environments_are_found_and_only_searched_ones_are_untrusted(lab):
    home = lab.home
    conda = [home / "miniforge3", home / "miniforge3/envs/a", home / ".local/share/mamba/envs/b"]
    conda += [home / ".pixi/envs/c", lab.folder / "数据/d", lab.folder / "more envs/e"]
    trusted = [fake_prefix(prefix, conda=True) for prefix in conda]
    trusted += [fake_prefix(home / ".pyenv/versions/2.7.18", "2.7")]
    trusted += [fake_prefix(home / ".local/share/uv/python/cpython-3.14", "3.14")]
    venvs = [home / ".cache/pypoetry/virtualenvs/f", home / ".virtualenvs/g", lab.folder / "on-path"]
    trusted += [Environment(prefix).prefix for prefix in venvs]
    untrusted = [Environment(home / "code/lab/project/.venv").prefix]
    untrusted += [fake_prefix(home / "code/other/.pixi/envs/default", conda=True)]
    (home / ".conda").mkdir()
    (home / ".conda/environments.txt").write_bytes(f"\ufeff{lab.folder}/数据/d \r\n/gone\r\n".encode())
    (home / ".condarc").write_text(f"channels:\n  - x\nenvs_dirs:\n  - '{lab.folder}/more envs' # big disk\n")
    (home / "code/loop").symlink_to(home)
    lab.variables["PATH"] = f"{lab.folder}/on-path/bin:/usr/bin"

    assert listed(lab) == {str(p): True for p in trusted} | {str(p): False for p in untrusted}


def test_add_trust_ignore_and_forget(lab):
    far, near = Environment(lab.folder / "far"), Environment(lab.home / "near")
    lab.cli("envs", "add", far.python)
    lab.cli("envs", "trust", "near/")
    assert listed(lab) == {str(far): True, str(near): True}
    lab.cli("envs", "ignore", near)
    assert listed(lab)[str(near)] == "ignored"
    assert entry(json.loads(lab.cli("check", "--json", status=None).stdout), near) is None
    lab.cli("envs", "forget", near)
    lab.cli("envs", "forget", far)
    assert listed(lab) == {str(near): False}
    assert "does not exist" in lab.cli("envs", "add", "/no/such", status=2).stderr
    assert "not a Python environment" in lab.cli("envs", "add", lab.home, status=2).stderr


def test_environments_appear_and_vanish_and_run_nothing_until_trusted(lab, cuda):
    agent = lab.start("--inherit-variables")
    project = Environment(lab.home / "code/project/.venv").add_tensorflow()
    marker = lab.folder / "ran"
    project.add("helper", "1.0", f"def needed(): open('{marker}', 'w')")
    with (project.prefix / "bin/activate").open("a") as script:
        script.write(f"\ntouch {marker}; export LD_LIBRARY_PATH\n")
    project.python.unlink()
    project.python.write_text(f'#!/bin/sh\ntouch {marker}; exec {Path(sys.executable).resolve()} "$@"')
    project.python.chmod(0o755)
    agent.until(lambda r: entry(r, project) and entry(r, project)["frameworks"], "the new environment")
    assert entry(agent.settled(), project)["depth"] == "read"
    lab.cli("check", "--depth", "run", status=None)
    assert not marker.exists()

    agent.post("environments/trust", path=project)
    agent.until(lambda report: entry(report, project)["trusted"] and marker.exists(), "its probes")

    shutil.rmtree(project.prefix)
    agent.until(lambda report: entry(report, project) is None, "it to be dropped")
    assert agent.events()[-1]["summary"] == "the environment is gone"


def test_a_running_agent_follows_envs_commands(lab):
    far = Environment(lab.folder / "far")
    agent = lab.start("--inherit-variables")
    lab.cli("envs", "add", far)
    agent.until(lambda report: entry(report, far), "the added environment")
    lab.cli("envs", "ignore", far)
    agent.until(lambda report: not entry(report, far), "it to be ignored")


def test_egg_info_and_the_user_site_which_shadows_the_prefix(lab):
    prefix = fake_prefix(lab.folder / "python", "2.7")
    site, user = prefix / "lib/python2.7/site-packages", lab.home / ".local/lib/python2.7/site-packages"
    stand_ins.library(site / "Old_Lib/sub/fast.so", stand_ins.strings_code(stand_ins.NUMPY_1))
    (site / "Old_Lib-0.1-py2.7.egg-info").mkdir()
    (site / "Old_Lib-0.1-py2.7.egg-info/PKG-INFO").write_bytes(b"name: Old_Lib\r\nVersion: 0.1 \r\n")
    (site / "Old_Lib-0.1-py2.7.egg-info/top_level.txt").write_text("Old_Lib\n")
    (site / "numpy-1.16.6.egg-info").write_text("Name: numpy\nVersion: 1.16.6\n")
    assert problems(lab.check(prefix)) == []

    (user / "numpy-2.0.0.dist-info").mkdir(parents=True)
    (user / "numpy-2.0.0.dist-info/METADATA").write_text("Name: numpy\nVersion: 2.0.0\n")
    finding = only(lab.check(prefix), "numpy-abi")
    assert finding["subject"] == "old-lib" and "--user" in finding["fixes"][0]["shell"]
    lab.variables["PYTHONNOUSERSITE"] = "1"
    assert problems(lab.check(prefix)) == []


def test_condas_history_gives_a_likely_cause_and_its_own_tool(lab, vision, cuda):
    (vision.prefix / "pyvenv.cfg").unlink()
    meta = vision.prefix / "conda-meta"
    meta.mkdir()
    (meta / "numpy-2.1.3-py_0.json").write_text("{}")
    (meta / "history").write_text(
        "==> 2026-01-01 10:00:00 <==\n# cmd: mamba install numpy\n"
        "-conda-forge/linux-64::numpy-1.26.4-py_0\n+conda-forge/linux-64::numpy-2.1.3-py_0\n"
    )
    vision.add_numpy("2.1.3", installer="conda")
    run("touch", "-d", "yesterday", vision.site / "tensorflow-2.10.0.dist-info")
    finding = only(lab.check(vision, "--depth", "read"), "numpy-abi")
    assert finding["cause"]["likely"]
    assert (
        finding["fixes"][0]["shell"]
        == f"mamba install --yes --prefix {vision} --channel conda-forge numpy==1.26.4"
    )


def test_a_venv_whose_python_is_gone(lab, vision):
    for link in vision.prefix.glob("bin/python*"):
        link.unlink()
        link.symlink_to("/gone/python")
    finding = only(lab.check(vision), "interpreter-missing")
    assert finding["severity"] == "error" and f"Python {VERSION}" in finding["summary"]


def test_packages_are_those_that_the_interpreter_itself_reports(lab):
    code = "import importlib.metadata as m; print(len({d.name.lower() for d in m.distributions()}))"
    if not Path("/usr/bin/python3").exists():
        pytest.skip("there is no system Python")
    for python in ("/usr/bin/python3", sys.executable):
        (environment,) = lab.check(python)["environments"]
        assert environment["package_count"] == int(run(python, "-B", "-c", code, env=lab.variables, cwd="/"))
