"""What a fix must never do, with real installers and shells."""

import json
import shutil
import signal
import subprocess
import sys

import pytest
from support.lab import contents, run, wait_for
from support.mirror import Venv, base_files, moves, source_tree
from support.packages import UV
from support.stand_ins import move
from support.terminal import Terminal
from support.wheels import wheel


def apply(venv, *options, status=0):
    return venv.cli("fix", "--apply", "--yes", *options, status=status)


def waiting_fix(lab, venv):
    """A `fix --apply` that has rehearsed, and is asking."""
    terminal = Terminal([*lab.program, "fix", "--env", venv, "--apply"], lab.variables)
    terminal.read_until("Pin these")
    terminal.type("n", until="Apply this?")
    return terminal


def test_with_no_index_nothing_is_removed_and_it_says_what_it_tried(lab):
    lab.keep_nothing()
    venv = Venv(lab).remember()
    wheel(venv.mirror, "base_cpu", "1.0", {"base/__init__.py": ""})
    venv.install("base_cpu")
    shutil.rmtree(venv.mirror)
    before = venv.everything()
    text = apply(venv, status=1)
    assert "No fix passed" in text and "It worked" not in text and venv.everything() == before
    assert (
        json.loads(lab.cli("fix", "--env", venv, "--json").stdout)["plans"][0]["steps"][0]["rehearsal"][
            "result"
        ]
        == "failed"
    )


def test_with_no_history_it_passes_over_releases_that_fail_too(lab):
    venv = Venv(lab)
    for version in "3.0", "3.1":
        wheel(venv.mirror, "base", version, base_files(version))
    venv.install("base==3.0")
    text = venv.cli("fix", "--apply", "--yes")
    assert "unsatisfiable" not in text and "base==1.5" in text and venv.works()


def test_a_fix_that_breaks_another_package_is_not_offered(lab):
    venv = Venv(lab).break_app()
    wheel(venv.mirror, "later", "1.0", {"later/__init__.py": "from base import new\n"})
    venv.install("later")
    before = venv.everything()
    assert "breaks what works: `import later`" in apply(venv, status=1) and venv.everything() == before
    wheel(venv.mirror, "app", "2.0", {"app/__init__.py": "from base import new\n"})
    apply(venv)
    assert venv.versions() == {"app": "2.0", "base": "2.0", "later": "1.0"}


def test_what_passes_on_the_stage_and_fails_for_real_is_taken_back(lab):
    venv = Venv(lab, packages=["base==1.0"])
    wheel(venv.mirror, "base", "1.6", {"base/__init__.py": "assert '/work/' not in __file__\n"})
    before = venv.everything()
    assert "it was taken back" in venv.cli("try", "--apply", "--yes", "--", "base==1.6", status=2)
    assert venv.everything() == before


def test_after_ctrl_c_an_undo_leaves_the_users_package(lab):
    venv = Venv(lab).break_app()
    with waiting_fix(lab, venv) as terminal:
        terminal.process.send_signal(signal.SIGINT)
        terminal.process.wait(60)
    wait_for(lambda: list(venv.prefix.parent.iterdir()) == [venv.prefix], "the stage to go")
    venv.install("extra==1.0")
    before = venv.everything()
    assert "no applied fix" in venv.cli("fix", "--undo", "--yes", status=2) and venv.everything() == before


def test_a_second_fix_is_refused_and_so_is_a_commit_after_anothers_install(lab):
    venv = Venv(lab).break_app()
    with waiting_fix(lab, venv) as terminal:
        assert "is at work" in apply(venv, status=2)
        venv.install("extra==1.0")
        assert "has changed since the rehearsal" in terminal.type("y", until="Nothing has been changed")
        assert terminal.process.wait() == 1
    assert venv.versions() == {"app": "1.0", "base": "2.0", "extra": "1.0"}


def test_an_installer_that_is_at_work_is_waited_for(lab):
    venv = Venv(lab).break_app()
    with (
        subprocess.Popen(
            venv.installer("install", "-r", "-"), env=lab.variables, stdin=subprocess.PIPE
        ) as uv,
        Terminal([*lab.program, "fix", "--env", venv, "--apply", "--yes"], lab.variables) as terminal,
    ):
        terminal.read_until("Waiting for uv")
        uv.communicate(b"extra==1.0")
        terminal.read_until("It worked")
    assert venv.versions() == {"app": "1.0", "base": "1.0", "extra": "1.0"}


def test_an_undo_keeps_later_installs_and_refuses_to_destroy_one(lab):
    venv = Venv(lab).break_app()
    apply(venv)
    wheel(venv.mirror, "needy", "1.0", {"needy/__init__.py": ""}, ["base<2"])
    venv.install("extra==1.0", "needy")
    before = venv.everything()
    assert (
        "needy has been installed since" in venv.cli("fix", "--undo", "--yes", status=1)
        and venv.everything() == before
    )
    venv.run(*venv.installer("uninstall", "needy"))
    edited = venv.site / "base/mine.py"
    edited.touch()
    assert "would destroy" in venv.cli("fix", "--undo", "--yes", status=1)
    edited.unlink()
    venv.cli("fix", "--undo", "--yes")
    assert venv.versions() == {"app": "1.0", "base": "2.0", "extra": "1.0"}


def test_an_undo_is_for_the_active_environment_and_asks_on_a_terminal(lab):
    venv, other = Venv(lab).break_app(), Venv(lab, prefix="envs/other")
    apply(venv)
    lab.variables["VIRTUAL_ENV"] = str(other)
    assert "name another environment" in lab.cli("fix", "--undo", "--yes", status=2).stderr
    lab.variables["VIRTUAL_ENV"] = str(venv)
    with Terminal([*lab.program, "fix", "--undo"], lab.variables) as terminal:
        assert "base 1.0 → 2.0" in terminal.read_until("Undo this?")
        terminal.type("n", until="Nothing has been changed")
    assert venv.works()


def test_nothing_is_written_to_the_users_site(lab):
    """The venv sees it, as a conda environment does."""
    venv = Venv(lab, "pip", packages=["--no-deps", "app"])
    config = venv.prefix / "pyvenv.cfg"
    config.write_text(config.read_text().replace("packages = false", "packages = true"))
    user_site = lab.home / ".local" / venv.site.relative_to(venv.prefix)
    venv.run(UV, "pip", "install", "--python", venv.python, "--target", user_site, "base==2.0")
    lab.variables["PIP_USER"] = "1"
    home, before = contents(lab.home), venv.everything()
    venv.site.chmod(0o555)
    assert "is read-only" in venv.tried("base==1.0", status=2)["error"]
    venv.site.chmod(0o755)
    venv.cli("try", "--apply", "--yes", "--", "base==1.0")
    assert venv.works() and contents(lab.home) == home
    venv.cli("fix", "--undo", "--yes")
    assert venv.everything() == before


@pytest.mark.parametrize("source", ["git", "wheel"])
def test_a_package_goes_back_to_where_it_came_from(lab, source):
    venv = Venv(lab)
    folder = source_tree(lab.folder / "fork", "base", "1.0", {"base/__init__.py": "old = forked = 1\n"})
    if source == "git":
        for words in (
            ["init"],
            ["add", "."],
            ["-c", "user.name=a", "-c", "user.email=a@b", "commit", "-m", "x"],
        ):
            run("git", *words, cwd=folder)
    venv.install(
        "--reinstall", f"git+{folder.as_uri()}" if source == "git" else next(folder.glob("built/*.whl"))
    )
    venv.break_app()
    apply(venv)
    assert venv.works("from base import forked")


@pytest.mark.parametrize("tool", ["pip", "uv"])
def test_the_current_folder_has_no_say(lab, tool):
    venv = Venv(lab, tool).break_app()
    (lab.home / "pip.py").write_text(f"open({str(lab.folder / 'owned')!r}, 'w')")
    (lab.home / "uv.toml").write_text("no-binary = true\nnonsense = 1\n")
    apply(venv)
    assert venv.works() and not (lab.folder / "owned").exists()


@pytest.mark.parametrize("tool", ["pip", "uv"])
def test_a_pin_holds_until_a_fix_moves_that_package(lab, tool):
    venv = Venv(lab, tool).break_app()
    before = venv.everything()
    assert "+base==1.0" in apply(venv, "--pin")
    installer = {"pip": "python -B -m pip", "uv": "uv pip"}[tool]
    venv.run("bash", "-c", f". {venv}/bin/activate; {installer} install -U base")
    assert venv.versions()["base"] == "1.0"
    assert "gpuvigil has pinned base" in venv.cli("try", "--", "-U", "base")
    assert "pinned" not in venv.cli("try", "--", "-U", "app")
    venv.cli("fix", "--undo", "--yes")
    assert venv.everything() == before


def test_in_a_uv_project_the_lock_file_changes_too(lab):
    lab.keep_nothing()
    venv = Venv(lab, prefix="project/.venv", packages=())
    project = venv.prefix.parent
    manifest = '[project]\nname = "x"\nversion = "1"\n'
    manifest += f'requires-python = ">=3.{sys.version_info[1]}"\ndependencies = ["app", "base==1.0"]\n'
    (project / "pyproject.toml").write_text(manifest)

    def uv(*words):
        return venv.run(UV, *words, cwd=project)

    uv("sync")
    (project / "pyproject.toml").write_text(manifest.replace("==1.0", ""))
    venv.remember()
    for change, edited in (
        (["sync", "--upgrade"], ["uv.lock"]),
        (["add", "base>=2"], ["pyproject.toml", "uv.lock"]),
    ):
        uv(*change)
        before = venv.everything()
        text = apply(venv)
        assert [
            name for name in ("pyproject.toml", "uv.lock") if f"changes {project / name}" in text
        ] == edited
        assert '+version = "1.0"' in text and "will undo this" not in text
        uv("run", "--locked", "python", "-B", "-c", "import app")
        venv.cli("fix", "--undo", "--yes")
        assert venv.everything() == before
    assert (
        moves(venv.tried("uv", "add", "extra==1.0")) == [("extra", None, "1.0")]
        and venv.everything() == before
    )
    venv.cli("try", "--apply", "--yes", "--", "extra==1.0")
    uv("sync", "--locked")
    assert venv.works("import extra")


SEES_GPU = "import sys, tensorflow as tf; sys.exit(not tf.config.experimental.list_physical_devices('GPU'))"


@pytest.mark.parametrize(("shell", "script"), [("fish", "activate.fish"), ("tcsh", "activate.csh")])
def test_the_users_own_shell_is_mended(lab, vision, cuda, shell, script):
    lab.variables["SHELL"] = shutil.which(shell)
    move(cuda.glob("libcudnn*"), lab.home / "cudnn $x `y` !z '/lib")
    lab.cli("fix", "--env", vision, "--apply", "--yes")
    line = f'set prompt = x\nsource {vision.prefix}/bin/{script}\npython -B -c "{SEES_GPU}"\n'
    run(shell, input=line, env=lab.variables)


@pytest.mark.parametrize("change", ["lost", "gained"])
@pytest.mark.parametrize(
    ("shell", "file", "form"),
    [("bash", ".bashrc", "export LD_LIBRARY_PATH={}\n"), ("tcsh", ".tcshrc", "setenv LD_LIBRARY_PATH {}\n")],
)
def test_a_search_path_is_restored_in_the_shells_language_and_without_the_venvs_folder(
    lab, vision, cuda, driver, shell, file, form, change
):
    lab.variables["SHELL"] = shutil.which(shell)
    (vision.prefix / "own").mkdir()
    with (vision.prefix / "bin/activate").open("a") as script:
        script.write(f'export LD_LIBRARY_PATH="{vision.prefix}/own:$LD_LIBRARY_PATH"\n')
    startup = lab.home / file
    startup.write_text(form.format(f"{driver}:{cuda}"))
    lab.watch(vision, options=()).stop()
    (lab.folder / "bad").mkdir()
    (lab.folder / "bad/libcudart.so.11.0").write_text("not a library, and long enough to be read as one" * 9)
    startup.write_text(form.format(driver if change == "lost" else f"{lab.folder / 'bad'}:{driver}:{cuda}"))
    lab.watch(vision, options=()).stop()
    del lab.variables["LD_LIBRARY_PATH"]
    lab.cli("fix", "--env", vision, "--apply", "--yes")
    assert str(vision) not in startup.read_text() and not (lab.home / ".profile").exists()
    done = subprocess.run(
        [shell, "-c", f"source {startup}; printenv LD_LIBRARY_PATH"],
        env=lab.variables,
        capture_output=True,
        text=True,
    )
    assert done.stderr == "" and set(done.stdout.strip().split(":")) == {str(driver), str(cuda)}
