"""Environments made of real packages. Downloads are kept in ~/.cache/gpuvigil-tests."""

import fcntl
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from .lab import cache_folder, run

UV = Path(sys.executable).with_name("uv")
MICROMAMBA = shutil.which("micromamba")


def cached(name, make):
    """The folder of that name in the cache, which `make` fills if it is not complete."""
    folder, done = cache_folder() / name, cache_folder() / f"{name}.done"
    with (cache_folder() / f"{name}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not done.exists():
            shutil.rmtree(folder, ignore_errors=True)
            make(folder)
            done.touch()
    return folder


def conda_environment(name, *specifications):
    if not MICROMAMBA:
        pytest.skip("micromamba is not installed")
    command = [MICROMAMBA, "create", "--yes", "--quiet", "--channel", "conda-forge", *specifications]
    variables = {**os.environ, "CONDA_OVERRIDE_CUDA": "12.9", "CONDA_REGISTER_ENVS": "false"}
    return cached(name, lambda folder: run(*command, "--prefix", folder, env=variables))


def debian_program(package, name, folder="usr/bin"):
    """Unpacked and not installed, since installing it would start a server."""

    def make(folder):
        folder.mkdir()
        run("apt-get", "download", package, cwd=folder)
        run("dpkg-deb", "--extract", *folder.glob("*.deb"), folder)

    return shutil.which(name) or cached(f"debian-{package}", make) / folder / name


def find_python(*versions):
    """An interpreter of one of the versions: an installed one, else conda-forge's, else one from uv."""
    pyenv = Path(os.environ.get("PYENV_ROOT", Path.home() / ".pyenv"))
    for version in versions:
        found = [shutil.which(f"python{version}"), *pyenv.glob(f"versions/{version}.*/bin/python")]
        for python in filter(None, found):
            if subprocess.run([python, "-c", "import ctypes"], capture_output=True).returncode == 0:
                return Path(python)
    if MICROMAMBA:
        return conda_environment(f"python-{versions[0]}", f"python={versions[0]}") / "bin/python"
    folder = cached(
        f"uv-python-{versions[0]}", lambda to: run(UV, "python", "install", "--no-bin", "-i", to, versions[0])
    )
    return next(folder.glob(f"cpython-{versions[0]}.*/bin/python"))


def wheel_environment(prefix, python_versions, *requirements):
    """A new venv with pip in it. uv links the files from its cache, so this is quick after the first time."""
    python = find_python(*python_versions.split())
    if python_versions in ("3.6", "3.7"):  # Too old for uv.
        run(python, "-m", "venv", prefix)
        run(prefix / "bin/python", "-m", "pip", "install", "--upgrade", "pip")
        run(prefix / "bin/python", "-m", "pip", "install", "--no-compile", "--prefer-binary", *requirements)
    else:
        run(UV, "venv", "--quiet", "--python", python, prefix)
        run(UV, "pip", "install", "--quiet", "--python", prefix, "pip", *requirements)
    return prefix


def newest(lab, requirements):
    """A new venv in the lab, with today's releases of those packages."""
    return wheel_environment(lab.folder / "envs/newest", "3.12", "--upgrade", *requirements.split())


def link_tree(source, target):
    """A copy made of hard links. Files in it may be replaced, but not written to."""
    target.parent.mkdir(parents=True, exist_ok=True)
    if subprocess.run(["cp", "-alT", source, target], capture_output=True).returncode != 0:
        run("cp", "-aT", source, target)  # Links do not cross mounts, even on one disk.
    return target


def clone(source, prefix):
    """The same for a conda environment, whose history is appended to."""
    link_tree(source, prefix)
    history = prefix / "conda-meta/history"
    history.unlink()
    shutil.copy(source / "conda-meta/history", history)
    return prefix


def pip(prefix, *arguments):
    run(prefix / "bin/python", "-m", "pip", *arguments)


def imports(prefix, module):
    return (
        subprocess.run(
            [prefix / "bin/python", "-B", "-c", f"import {module}"], capture_output=True
        ).returncode
        == 0
    )
