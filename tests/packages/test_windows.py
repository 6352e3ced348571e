"""The Windows packages under Wine, whose drive Z: then holds the tests' fixtures and not the build."""

import shutil
import zipfile

import pytest
from support.dist import VERSION, blames_numpy, copy_package, see_the_regression
from support.lab import ROOT, wait_for
from support.wine import RUN_KEY, USER_VARIABLES, free_port
from windows.conftest import lab as wine_lab  # noqa: F401
from windows.test_real import install_from_linux, offer, pip, prefix, wheels  # noqa: F401

# Wine says that it made a symbolic link, and makes none. Windows refuses a plain user, and pipx then copies.
PIPX = """
import pathlib, runpy
def refuse(*_): raise PermissionError
pathlib.Path.symlink_to = refuse
runpy.run_module("pipx", run_name="__main__")
"""


@pytest.fixture
def lab(wine_lab):  # noqa: F811
    offer(wine_lab)
    wine_lab.variables["PIP_FIND_LINKS"] = r"C:\wheels"
    for requirement in ("numpy==2.1.3", "pip"):
        shutil.copytree(wheels(requirement), wine_lab.drive / "wheels", dirs_exist_ok=True)
    shutil.copytree(ROOT / "tests/fixtures", wine_lab.folder / "z" / ROOT.relative_to("/") / "tests/fixtures")
    drive = wine_lab.drive.parent / "dosdevices/z:"
    drive.unlink()
    drive.symlink_to(wine_lab.folder / "z")
    # Under Wine, importing TensorFlow takes half of the usual limit even on an idle machine.
    wine_lab.settings(f"port = {free_port()}\nrun_timeout_seconds = 170")
    return wine_lab


@pytest.fixture
def use(lab, prefix, page):  # noqa: F811
    def use(program):
        lab.program = ["wine", lab.spelled(program)]
        assert lab.cli("--version").stdout.strip() == f"gpuvigil {VERSION}"
        agent = lab.watch(prefix)
        see_the_regression(agent, page, lambda: pip(lab, prefix, "install", "numpy==2.1.3"))
        agent.stop()

    return use


def traces(lab):
    """Files, and lines of the registry, with the name in them."""
    lab.close()  # Wine then saves its registry.
    lines = [line for each in lab.drive.parent.glob("*.reg") for line in each.read_text().splitlines()]
    named = [path for path in lab.drive.rglob("*") if "gpuvigil" in str(path.relative_to(lab.drive)).lower()]
    return sorted(path.name for path in named if path.is_file()) + [
        each for each in lines if "gpuvigil" in each
    ]


def test_the_installer(lab, use):
    folder = lab.home / "AppData/Local/Programs/gpuvigil"
    lab.register(USER_VARIABLES, "Path", r"%USERPROFILE%\mine", "REG_EXPAND_SZ")
    setup = copy_package("setup.exe", lab.drive)
    lab.launch(setup, "/S")
    assert lab.registered(RUN_KEY, "gpuvigil") is None and list(lab.home.rglob("Programs/gpuvigil.lnk"))
    assert lab.spelled(folder) in lab.registered(USER_VARIABLES, "Path").split(";")
    use(folder / "gpuvigil.exe")

    for options in (["/AUTOSTART"], []):  # The second upgrades an agent that is running.
        lab.launch(setup, "/S", *options)
        assert lab.registered(RUN_KEY, "gpuvigil") == f'"{lab.spelled(folder)}\\gpuvigilw.exe" run --at-login'
        wait_for(lambda: lab.json("service", "status")["running"], "the agent")
    assert "numpy 1.26.4 → 2.1.3 broke TensorFlow" in lab.cli("history").stdout

    setup.unlink()
    lab.end_helpers()  # The relay has loaded files of which links are kept.
    lab.launch(folder / "uninstall.exe", "/S")
    wait_for(lambda: not folder.exists(), "the folder to go")
    assert lab.registered(USER_VARIABLES, "Path") == r"%USERPROFILE%\mine"
    assert traces(lab) == ["history.sqlite", "settings.toml"]


def test_the_wheel_by_pipx(lab, use):
    install_from_linux(lab.base_python.parent, "pipx")
    pipx = [lab.base_python, "-X", "utf8", "-c", PIPX]
    wheel = copy_package("win_amd64.whl", lab.drive)
    lab.wine(*pipx, "install", wheel)
    wheel.unlink()
    use(lab.home / ".local/bin/gpuvigil.exe")
    assert "It is running" in lab.launch(lab.program[1], "service", "install")
    # The relay has loaded files of which links are kept.
    assert "Some kept files could not be deleted" in lab.cli("service", "uninstall").stdout
    lab.end_helpers()
    assert "could not be deleted" not in lab.cli("service", "uninstall").stdout
    lab.wine(*pipx, "uninstall", "gpuvigil")
    assert traces(lab) == ["history.sqlite", "settings.toml"]


def test_the_zip(lab, prefix):  # noqa: F811
    zipfile.ZipFile(copy_package(".zip", lab.folder)).extractall(lab.home)
    (program,) = lab.home.glob("gpuvigil-*/gpuvigil.exe")
    lab.program = ["wine", lab.spelled(program)]
    lab.settings("run_probes = false")
    agent = lab.watch(prefix)
    pip(lab, prefix, "install", "numpy==2.1.3")
    assert blames_numpy(agent.becomes("broken"))
