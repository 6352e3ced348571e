"""One small project under each real tool. Its check.py passes only with the first of the versions."""

import contextlib
from pathlib import Path

from . import packages
from .mirror import Venv, fill_mirror, index_of
from .packages import MICROMAMBA, UV


class Pip(Venv, contextlib.ExitStack):
    PACKAGE, VERSIONS, BAD = "base", ["1.0", "1.5", "2.0"], "1.5"
    tool, runner, syncing = "pip", "", "python -m pip install base==1.0"

    def __init__(self, lab):
        contextlib.ExitStack.__init__(self)
        self.lab, self.folder, self.runs = lab, lab.folder / "project", lab.folder / "runs"
        self.folder.mkdir()
        (self.folder / "check.py").write_text(
            f"import importlib.metadata\nopen({str(self.runs)!r}, 'a').write('.')\n"
            f"assert importlib.metadata.version({self.PACKAGE!r}) == {self.VERSIONS[0]!r}\n"
        )
        self.create()
        self.python = self.prefix / "bin/python"
        lab.cli("envs", "project", self.prefix, self.folder)

    def create(self):
        Venv.__init__(self, self.lab, self.tool, "project/.venv", packages=())
        self.install("1.0")

    def words(self, version):
        """The command that installs that version."""
        return [*{"pip": ["pip"], "uv": ["uv", "pip"]}[self.tool], "install", f"base=={version}"]

    def install(self, version):
        self.run(*self.installer("install", f"base=={version}"))

    def install_wheel(self, requirement):
        options = ["--no-config", "--no-cache", "--no-index", "--find-links", self.mirror]
        self.run(UV, "pip", "install", *options, "--python", self.python, requirement)

    def install_behind_the_tools_back(self):
        self.install_wheel(f"{self.PACKAGE}=={self.BAD}")


class UvPip(Pip):
    tool, syncing = "uv", "uv pip install base==1.0"


class UvProject(UvPip):
    runner, syncing = "uv run", "uv sync"

    def create(self):
        (self.folder / "pyproject.toml").write_text(
            '[project]\nname = "mine"\nversion = "1"\nrequires-python = ">=3.9"\n'
        )
        super().create()

    def words(self, version):
        return ["uv", "add", f"base=={version}"]

    def install(self, version):
        self.run(*self.words(version), cwd=self.folder)

    def use_program(self, program):
        (self.lab.folder / "bin").mkdir()
        (self.lab.folder / "bin" / program.name).symlink_to(program)
        self.lab.put_on_path(self.lab.folder / "bin")


class Poetry(UvProject):
    runner, syncing = "poetry run", "poetry install"

    def create(self):
        folder = packages.cached("poetry", lambda to: packages.wheel_environment(to, "3.11 3.12", "poetry"))
        Venv.__init__(self, self.lab, prefix="project/.venv", packages=())
        self.use_program(folder / "bin/poetry")
        self.lab.variables["POETRY_KEYRING_ENABLED"] = "false"
        (self.folder / "pyproject.toml").write_text(
            '[tool.poetry]\npackage-mode = false\n[tool.poetry.dependencies]\npython = "^3.9"\n'
            f'[[tool.poetry.source]]\nname = "own"\nurl = "{self.enter_context(index_of(self.mirror))}"\n'
        )
        self.install("1.0")

    def words(self, version):
        return ["poetry", "add", f"base=={version}"]


class Conda(UvProject):
    PACKAGE, VERSIONS, BAD = "packaging", ["21.3", "23.2", "24.0"], "24.0"

    def create(self):
        self.prefix = self.lab.folder / "envs/work"
        self.use_program(Path(MICROMAMBA))
        self.mirror = fill_mirror(self.lab.folder / "mirror")
        self.runner = f"micromamba run --prefix {self.prefix}"
        self.syncing = f"micromamba install --yes --prefix {self.prefix} packaging=21.3"
        self.run(
            "micromamba", "create", "--yes", "--prefix", self.prefix, "python=3.11", "pip", "packaging=21.3"
        )

    def words(self, version):
        return ["micromamba", "install", f"packaging={version}"]

    def install(self, version):
        self.run(*self.words(version), "--yes", "--prefix", self.prefix)

    def install_behind_the_tools_back(self):
        self.run(UV, "pip", "install", "--no-cache", "--python", self.python, "packaging==24.0")


class Pixi(Conda):
    runner, syncing = "pixi run", "pixi reinstall"

    def create(self):
        self.prefix = self.folder / ".pixi/envs/default"
        self.use_program(packages.conda_environment("pixi", "pixi") / "bin/pixi")
        self.mirror = fill_mirror(self.lab.folder / "mirror")
        # Otherwise pixi asks a service of its makers for the names that conda's packages have on PyPI.
        (self.folder / "names.json").write_text("{}")
        (self.folder / "pixi.toml").write_text(
            '[workspace]\nchannels = ["conda-forge"]\nplatforms = ["linux-64"]\n'
            'conda-pypi-map = { conda-forge = "names.json" }\n[dependencies]\npython = "3.11.*"\n'
        )
        self.install("21.3")

    def words(self, version):
        return ["pixi", "add", f"packaging={version}"]

    install = UvProject.install
