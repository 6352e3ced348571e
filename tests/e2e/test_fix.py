"""`fix`: its plan, applying it with a real pip, and taking it back."""

import shutil
import subprocess

import pytest
from support.lab import contents, files_holding, problems
from support.stand_ins import Environment, move
from support.wheels import Pip


@pytest.fixture
def pip(lab, vision, cuda):
    return Pip(lab, vision)


def numpy_of(environment):
    return (environment.site / "numpy/version.py").read_text().split('"')[1]


def remember(lab, environment):
    lab.watch(environment).stop()


def first_step(lab, environment):
    return lab.json("fix", "--env", environment)["plans"][0]["steps"][0]


def test_it_asks_goes_back_to_the_last_good_state_and_can_be_undone(lab, vision, pip):
    lab.keep_nothing()
    remember(lab, vision)
    pip("install", "numpy==2.1.3")
    plan = lab.cli("fix", "--env", vision).stdout
    assert (
        "-m pip install numpy==1.24.0" in plan
        and "seen to work" in plan
        and "Nothing has been changed" in plan
    )
    for answer in "", "n\n":
        assert "Apply this?" in lab.cli("fix", "--env", vision, "--apply", status=1, typed=answer).stdout
        assert numpy_of(vision) == "2.1.3"

    text = lab.cli("fix", "--env", vision, "--apply", "--verbose", typed="y\n").stdout
    assert "Successfully installed numpy-1.24.0" in text and "It worked in vision" in text
    assert "Nothing needs fixing" in lab.cli("fix", "--env", vision).stdout
    assert "Undone" in lab.cli("fix", "--undo", "--yes").stdout
    assert numpy_of(vision) == "2.1.3"
    assert "no applied fix" in lab.cli("fix", "--undo", "--yes", status=2).stderr


def test_a_fix_without_history_is_untried_and_one_that_fails_says_so(lab, vision, pip):
    pip("install", "numpy==2.1.3")
    step = first_step(lab, vision)
    assert step["automatic"] and not step["proven"]
    pip.empty_mirror()
    text = lab.cli("fix", "--env", vision, "--apply", "--yes", status=1).stdout
    assert "No fix passed" in text and "pip install 'numpy<2'" in text and "is not mended yet" in text
    assert numpy_of(vision) == "2.1.3"


def test_a_program_that_uses_the_environment_is_named(lab, vision, pip):
    pip("install", "numpy==2.1.3")
    with subprocess.Popen([vision.python, "-c", "input()"], stdin=subprocess.PIPE) as user:
        text = lab.cli("fix", "--env", vision, "--apply", status=1).stdout
        user.communicate(b"\n")
    assert "are using the environment" in text and f" {user.pid} " in text
    assert "are using" not in lab.cli("fix", "--env", vision, "--apply", status=1).stdout


def test_a_library_path_is_changed_for_one_environment_whatever_its_name(lab, cuda):
    environment = Environment(lab.folder / "envs/x").add_tensorflow()
    move(cuda.glob("libcudnn*"), lab.home / "cudnn $(touch owned) `touch owned` '\"/lib")
    before = contents(environment.prefix)
    assert "It worked" in lab.cli("fix", "--env", environment, "--apply", "--yes").stdout
    assert environment.sees_gpu(lab.variables)
    assert not list(lab.folder.rglob("owned")) and not (lab.home / ".bashrc").exists()
    lab.cli("fix", "--undo", "--yes")
    assert not environment.sees_gpu(lab.variables) and contents(environment.prefix) == before


def test_a_start_up_file_is_corrected_and_restored_with_all_else_of_that_fix(lab, vision, cuda, driver, pip):
    line = f'export LD_LIBRARY_PATH="{driver}:${cuda}"\n'
    line += "export TOKEN=hunter2\n"
    (lab.home / ".bashrc").write_text(line)
    lab.variables["LD_LIBRARY_PATH"] = f"{driver}:${cuda}"
    pip("install", "numpy==2.1.3")
    activation, before = (vision.prefix / "bin/activate").read_text(), problems(lab.check(vision))
    lab.cli("fix", "--env", vision, "--apply", "--yes")
    assert (lab.home / ".bashrc").read_text() == line.replace("$", "") and numpy_of(vision) == "1.26.4"
    assert (vision.prefix / "bin/activate").read_text() == activation
    assert files_holding("hunter2", lab.state) == []
    lab.cli("fix", "--undo", "--yes")
    assert (lab.home / ".bashrc").read_text() == line and problems(lab.check(vision)) == before


def test_leftovers_are_deleted_and_put_back(lab, vision, cuda):
    leftover = vision.site / "~ensorboard-2.10.0.dist-info"
    leftover.mkdir()
    (leftover / "entry_points.txt").write_text("[tensorboard_plugins]\n")
    vision.add("tensorboard", "2.10.0")
    (vision.site / "tensorboard/summary.py").touch()
    lab.cli("fix", "--env", vision, "--apply", "--yes")
    assert not leftover.exists()
    lab.cli("fix", "--undo", "--yes")
    assert (leftover / "entry_points.txt").read_text() == "[tensorboard_plugins]\n"


def test_the_driver_is_left_to_the_user(lab, vision, cuda, set_driver):
    set_driver(init_result=999)
    text = lab.cli("fix", "--env", vision, "--assume-gpu", "--apply", "--yes", status=1).stdout
    assert "For you to do" in text and "sudo" in text and "these steps are for you" in text
    assert not list(lab.state.glob("state/*/fixes/*"))


def test_nothing_is_run_in_an_environment_that_was_only_found(lab, cuda):
    Environment(lab.home / "project/.venv").add_tensorflow().add_numpy("2.1.3")
    assert "nothing is run in it" in lab.cli("fix", "--apply", "--yes", status=1).stdout


def test_without_uv_it_says_whether_uv_sync_will_undo_it(lab, cuda):
    environment = Environment(lab.folder / "project/.venv").add_tensorflow()
    (lab.folder / "project/pyproject.toml").touch()
    remember(lab, environment)
    environment.add_numpy("2.1.3")
    for locked, survives in ("1.26.4", True), ("2.1.3", False):
        (lab.folder / "project/uv.lock").write_text(f'[[package]]\nname = "numpy"\nversion = "{locked}"\n')
        assert ("uv sync" not in "".join(first_step(lab, environment)["caveats"])) == survives


def test_several_broken_environments_are_not_changed_at_once(lab, vision, cuda):
    other = lab.folder / "envs/other"
    vision.add_numpy("2.1.3")
    shutil.copytree(vision.prefix, other, symlinks=True)
    for each in vision, other:
        lab.cli("envs", "add", each)
    assert "choose with --env" in lab.cli("fix", "--apply", "--yes", status=2).stderr
