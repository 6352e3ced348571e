"""A Windows user called 张三, in a Wine prefix of their own."""

import contextlib
import ctypes
import os
import shutil
import socket
import subprocess
import threading
import time
from http.client import HTTPException
from pathlib import Path

import pytest

from .lab import HTTP, ROOT, Agent, Lab, run, wait_for
from .packages import MICROMAMBA, cached, link_tree

USER = "张三"
USER_VARIABLES = r"HKCU\Environment"
RUN_KEY = r"HKCU\Software\Microsoft\Windows\CurrentVersion\Run"
MACHINE_VARIABLES = r"HKLM\System\CurrentControlSet\Control\Session Manager\Environment"


def wine_variables(prefix):
    return {
        "WINEPREFIX": str(prefix),
        "WINEDEBUG": "-all",
        # No prompts to install .NET or a browser. Wine's own C runtime lacks functions that h5py calls.
        "WINEDLLOVERRIDES": "mscoree,mshtml,winemenubuilder.exe=;ucrtbase=n,b",
        "HOME": str(prefix),
        "USER": USER,
        "PATH": "/usr/bin:/bin",
        "LANG": "C.UTF-8",
    }


def keep_addresses_fixed():
    """Debian's Wine has no preloader, and fails to start if a random heap lands on an address it needs."""
    addr_no_randomize = 0x0040000
    ctypes.CDLL(None).personality(addr_no_randomize)  # The children of this process inherit it.


def fresh_prefix():
    keep_addresses_fixed()

    def make(folder):
        folder.mkdir()
        for command in (["wineboot", "--init"], ["wine", "winecfg", "-v", "win10"], ["wineserver", "--wait"]):
            subprocess.run(command, env=wine_variables(folder), stderr=subprocess.DEVNULL, check=True)
        # These lead back into the cache, where one test's files would meet the next.
        for link in filter(Path.is_symlink, (folder / "drive_c/users" / USER).iterdir()):
            link.unlink()
            link.mkdir()

    return cached("wine-" + run("wine", "--version").split()[0], make)


def windows_python(version="3.10"):
    """conda-forge's Python for Windows, with pip."""
    if not MICROMAMBA:
        pytest.fail("the Python for Windows comes from conda-forge, which needs micromamba on PATH")

    def make(folder):
        options = ["--yes", "--quiet", "--channel", "conda-forge", "--platform", "win-64", "--prefix", folder]
        run(
            MICROMAMBA,
            "create",
            *options,
            f"python={version}",
            "pip",
            env={**os.environ, "CONDA_REGISTER_ENVS": "false"},
        )
        # Pure packages are laid out for the system that installs them.
        shutil.copytree(
            folder / f"lib/python{version}/site-packages", folder / "Lib/site-packages", dirs_exist_ok=True
        )
        for of_linux in ("lib", "bin"):
            shutil.rmtree(folder / of_linux, ignore_errors=True)

    return cached(f"windows-python-{version}", make)


class WineLab(Lab):
    program = ["wine", ROOT / "build/windows/gpuvigil.exe"]
    windows = True

    def __init__(self, folder):
        self.folder = folder
        prefix = link_tree(fresh_prefix(), folder / "prefix")
        for registry in prefix.glob("*.reg"):
            text = registry.read_bytes()
            registry.unlink()
            registry.write_bytes(text)
        self.drive = prefix / "drive_c"
        self.home = self.drive / "users" / USER
        self.state = self.home / "AppData/Roaming/gpuvigil"
        self.system = self.drive / "windows/system32"
        self.variables = wine_variables(prefix)
        self.agents = []
        self.helpers = []
        self.base_python = link_tree(windows_python(), self.drive / "Python310") / "python.exe"
        shutil.rmtree(self.base_python.with_name("conda-meta"))
        self.path_folders = {"library": [], "program": []}
        self.booted = False

    def boot(self):
        """Wine's services would otherwise inherit the first command's pipes, and keep them open."""
        if not self.booted:
            self.booted = True
            for command in (["wineserver", "--persistent"], ["wine", "cmd", "/c", "exit"]):
                subprocess.run(
                    command,
                    env=self.variables,
                    stdout=subprocess.DEVNULL,
                    stderr=subprocess.DEVNULL,
                    check=True,
                )

    def spelled(self, path):
        path = getattr(path, "prefix", path)
        if isinstance(path, Path):
            inside = path.is_relative_to(self.drive)
            return (f"C:/{path.relative_to(self.drive)}" if inside else f"Z:{path}").replace("/", "\\")
        return str(path)

    def cli(self, *arguments, **options):
        self.boot()
        return super().cli(*arguments, **options)

    def wine(self, *command, **variables):
        self.boot()
        return run(
            "wine", *map(self.spelled, command), env={**self.variables, **variables}, input="", cwd=self.drive
        )

    def python(self, code, *arguments):
        return self.wine(self.base_python, "-B", "-X", "utf8", "-c", code, *arguments)

    def in_cmd(self, line):
        """Runs a line as if it were typed. In a variable, it is out of reach of Wine's own quoting."""
        return self.wine("cmd", "/d", "/c", "call", "%LINE%", LINE=line)

    def apply(self, fix):
        assert "setx" not in fix["shell"]
        self.in_cmd(fix["shells"]["cmd"])

    def register(self, key, name, value, kind="REG_SZ"):
        which = ["/v", name] if name else ["/ve"]
        self.wine("reg", "add", key, *which, "/t", kind, "/d", value, "/f")

    def registered(self, key, name):
        """The value, or None."""
        code = "import sys, winreg\ntry: print(winreg.QueryValueEx(winreg.OpenKey(winreg.HKEY_CURRENT_USER, "
        code += "sys.argv[1]), sys.argv[2])[0])\nexcept FileNotFoundError: pass"
        return self.python(code, key.removeprefix("HKCU\\"), name).strip() or None

    def fake_browser(self):
        """Gives a function that waits for an address to be opened, and gives it."""
        file = self.drive / "opened"
        self.wine("reg", "delete", r"HKCR\http\shell\open", "/f")
        script = self.drive / "browser.py"
        script.write_text("import sys; open('C:/opened', 'w').write(sys.argv[1])")
        command = f'{self.spelled(self.base_python)} {self.spelled(script)} "%1"'
        self.register(r"HKCR\http\shell\open\command", "", command)

        def opened():
            address = wait_for(lambda: file.exists() and file.read_text(), "a browser")
            file.unlink()
            return address

        return opened

    def launch(self, *command, status=0):
        """For a command that leaves an agent or Wine's desktop behind, which would keep pipes open."""
        self.boot()
        with (self.folder / "launched").open("w+") as output:
            options = {"stdin": subprocess.DEVNULL, "stdout": output, "stderr": output, "cwd": self.drive}
            done = subprocess.run(["wine", *map(self.spelled, command)], env=self.variables, **options)
        said = (self.folder / "launched").read_text()
        assert done.returncode == status, said
        return said

    def library_path(self, *folders, kind="library"):
        self.path_folders[kind] = [self.spelled(folder) for folder in folders]
        path = ";".join(self.path_folders["library"] + self.path_folders["program"])
        self.register(USER_VARIABLES, "Path", path or r"C:\none", "REG_EXPAND_SZ")

    def put_on_path(self, *folders):
        self.library_path(*folders, kind="program")

    def watch(self, *environments, options=()):
        return super().watch(*environments, options=options)

    def new_agent(self, options):
        self.boot()
        return WineAgent(self, options)

    def start_helper(self, *command, **options):
        pipes = {
            "stdin": subprocess.PIPE,
            "stdout": subprocess.PIPE,
            "stderr": subprocess.STDOUT,
            "text": True,
        }
        self.helpers.append(
            subprocess.Popen(["wine", *map(self.spelled, command)], env=self.variables, **pipes, **options)
        )
        return self.helpers[-1]

    def close(self):
        try:
            super().close()
        finally:
            subprocess.run(["wineserver", "--kill"], env=self.variables)
            subprocess.run(["wineserver", "--wait"], env=self.variables)
            self.end_helpers()

    def end_helpers(self):
        while self.helpers:
            self.helpers[-1].kill()
            self.helpers.pop().communicate()


class WineAgent(Agent):
    """Wine cannot tell who owns a socket of Linux, so requests go through a relay inside it."""

    def __init__(self, lab, options):
        super().__init__(lab, options if "--port" in options else (*options, "--port", free_port()))
        self.lab = lab
        relay = lab.start_helper(lab.base_python, "-B", ROOT / "tests/fixtures/relay.py", self.port)
        self.address = f"http://localhost:{int(relay.stdout.readline())}"
        own_home = lab.variables.get("GPUVIGIL_HOME", "").removeprefix("C:\\")
        state = lab.drive / own_home if own_home else lab.home / "AppData"
        self.token = next(state.rglob("token")).read_text()
        self.opened = f"{self.address}/?token={self.token}"
        self.answers, self.revision = {}, 0
        threading.Thread(target=self.follow_events, daemon=True).start()

    def get(self, route, **query):
        """Under Wine each request costs a search of every socket on the machine, so few are made."""
        if query:
            return super().get(route, **query)
        time.sleep(0.1)
        stamp = self.revision
        if self.answers.get(route, (None,))[0] != stamp:
            self.answers[route] = (stamp, super().get(route))
        return self.answers[route][1]

    def settled(self):
        """A real TensorFlow is imported several times, and each can take minutes here."""
        return self.until(lambda report: not report["scanning"], "the scans to end", patience=900)

    def follow_events(self):
        with (
            contextlib.suppress(OSError, HTTPException),
            HTTP.open(f"{self.address}/api/v1/events") as events,
        ):
            for line in events:
                self.revision += line.startswith(b"data:")

    def stop(self):
        if self.process.poll() is None:
            self.lab.cli("stop")
            wait_for(lambda: self.process.poll() is not None, "the agent to end")
            assert self.process.returncode == 0, f"{self.process.returncode}: {self.output.read_text()}"


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]
