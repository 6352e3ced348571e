"""A user of gpuvigil with a home folder of their own: runs the real program, and its agent."""

import contextlib
import hashlib
import json
import os
import re
import stat
import subprocess
import time
import urllib.request
from pathlib import Path
from urllib.parse import urlencode

import jsonschema

ROOT = Path(__file__).resolve().parents[2]
BUILD = os.environ.get("GPUVIGIL_BUILD", "native")  # The preset whose program is tested.
PROGRAM = ROOT / f"build/{BUILD}/gpuvigil"
SCHEMA = jsonschema.Draft202012Validator(json.loads((ROOT / "schema/report.schema.json").read_text()))
HTTP = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def wait_for(condition, what, patience=60):
    """Gives the condition's first true value. The patience only ends a test that would hang."""
    deadline = time.monotonic() + patience
    while not (value := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.02)
    return value


def run(*command, **options):
    done = subprocess.run([str(word) for word in command], capture_output=True, text=True, **options)
    assert done.returncode == 0, f"{command} failed:\n{done.stdout}{done.stderr}"
    return done.stdout


def findings(report, severities=("error", "warning")):
    """The findings of the machine and of every environment."""
    holders = [report["machine"], *report["environments"]]
    return [f for holder in holders for f in holder["findings"] if f["severity"] in severities]


def problems(report):
    return sorted((f["code"], f["subject"], f["severity"]) for f in findings(report))


def found_nothing(report):
    """All that a `check` which tries no imports can say in an environment's favour."""
    return not any(
        not f["muted"] and (f["severity"] != "note" or f["inconclusive"])
        for f in findings(report, ("error", "warning", "note"))
    )


def only(report, code):
    (finding,) = [f for f in findings(report, ("error", "warning", "note")) if f["code"] == code]
    return finding


def text_of(finding):
    return "\n".join([finding["summary"], *finding["evidence"]])


def changes_of(finding):
    return [(c["kind"], c["name"], c["before"], c["after"]) for c in finding["cause"]["changes"]]


def apply(fix):
    """Pastes the fix into a shell, with the variables that let installers reach their index."""
    run("bash", "-c", fix["shell"])


class Lab:
    program = [PROGRAM]
    windows = False

    def __init__(self, folder):
        self.folder = folder
        self.home = folder / "home"
        self.home.mkdir()
        self.state = folder / "gpuvigil"
        self.variables = {
            "HOME": str(self.home),
            "GPUVIGIL_HOME": str(self.state),
            "PATH": "/usr/bin:/bin",
            "SHELL": "/bin/bash",
            "LANG": "C.UTF-8",
            "DBUS_SESSION_BUS_ADDRESS": f"unix:path={folder}/no-bus",
        }
        if BUILD in ("asan", "tsan"):
            options = f"log_path={folder}/sanitizer:verify_asan_link_order=0"
            self.variables |= {f"{name}_OPTIONS": options for name in ("ASAN", "UBSAN", "TSAN")}
            self.variables["TSAN_OPTIONS"] += f":suppressions={ROOT}/tests/fixtures/tsan.supp:exitcode=0"
        self.agents = []

    def spelled(self, path):
        """A path, or any other argument, as the program knows it."""
        return str(path)

    def apply(self, fix):
        apply(fix)

    def put_on_path(self, *folders):
        self.variables["PATH"] = ":".join([*map(str, folders), "/usr/bin:/bin"])

    def library_path(self, *folders):
        self.variables["LD_LIBRARY_PATH"] = ":".join(str(folder) for folder in folders)

    def history_file(self):
        (path,) = self.state.glob("state/*/history.sqlite")
        return path

    def settings(self, text):
        self.state.mkdir(parents=True, exist_ok=True)
        (self.state / "settings.toml").write_text(text)

    def keep_nothing(self):
        """So that whatever goes back has to come through an installer."""
        self.settings("kept_bytes = 0")

    def cli(self, *arguments, status=0, typed="", folder=None):
        command = [*self.program, *map(self.spelled, arguments)]
        done = subprocess.run(
            command, env=self.variables, cwd=folder or self.home, input=typed, capture_output=True, text=True
        )
        assert status is None or done.returncode == status, done.stdout + done.stderr
        return done

    def json(self, *arguments):
        return json.loads(self.cli(*arguments, "--json").stdout)

    def check(self, environment, *options):
        done = self.cli("check", "--json", "--env", environment, *options, status=None)
        assert done.stdout, done.stderr
        report = json.loads(done.stdout)
        SCHEMA.validate(report)
        inconclusive = any(f["inconclusive"] for f in findings(report, ("warning", "note")))
        assert done.returncode == (1 if report["status"] == "broken" else 2 if inconclusive else 0)
        return report

    def new_agent(self, options):
        return Agent(self, options)

    def start(self, *options):
        self.agents.append(self.new_agent(options))
        self.agents[-1].settled()
        return self.agents[-1]

    def watch(self, *environments, options=("--inherit-variables",)):
        return self.start(*options, *[word for each in environments for word in ("--env", each)])

    def close(self):
        for agent in self.agents:
            agent.stop()
        complaints = "\n".join(path.read_text() for path in self.folder.glob("sanitizer.*"))
        assert not re.search("SUMMARY|runtime error", complaints), complaints


class Agent:
    def __init__(self, lab, options):
        self.output = lab.folder / f"agent-{len(lab.agents)}.out"
        with self.output.open("w") as output:
            self.process = subprocess.Popen(
                [*lab.program, "run", *map(lab.spelled, options)],
                env=lab.variables,
                stdout=output,
                stderr=output,
            )

        def address():
            assert self.process.poll() is None, self.output.read_text()
            return re.search(r"http://localhost:(\d+)", self.output.read_text())

        self.port = int(wait_for(address, "the dashboard's address")[1])
        self.address = f"http://localhost:{self.port}"
        tokens = [*lab.state.glob("state/*/token"), *lab.home.glob(".local/state/gpuvigil/*/token")]
        self.token = "".join(path.read_text() for path in tokens)
        self.opened = f"{self.address}/?token={self.token}"  # As by `gpuvigil open`.

    def fetch(self, route, **query):
        with HTTP.open(f"{self.address}/api/v1/{route}?{urlencode(query)}") as response:
            return response.read()

    def get(self, route, **query):
        return json.loads(self.fetch(route, **query))

    def post(self, route, body=b"", **query):
        query = {"token": self.token, **query}
        with HTTP.open(f"{self.address}/api/v1/{route}?{urlencode(query)}", body) as response:
            return json.load(response)

    def until(self, condition, what, patience=60):
        def met():
            report = self.get("status")
            return report if condition(report) else None

        try:
            report = wait_for(met, what, patience)
        except AssertionError as error:
            raise AssertionError(f"{error}\n{json.dumps(self.get('status'), indent=1)[:6000]}") from None
        SCHEMA.validate(report)
        return report

    def becomes(self, status):
        return self.until(lambda report: report["status"] == status, f"the status {status}")

    def settled(self):
        return self.until(lambda report: not report["scanning"], "the scans to end", patience=180)

    def notice(self, words):
        """Waits for a notice with those words, and gives it."""
        report = self.until(lambda report: words in " ".join(report["notices"]), f"a notice with {words!r}")
        return next(each for each in report["notices"] if words in each)

    def events(self, kind=None):
        """Oldest first."""
        return [e for e in reversed(self.get("timeline")["events"]) if kind in (None, e["kind"])]

    def has_recorded(self, text):
        """Waits until a change that mentions the text is in the history and has been dealt with."""
        wait_for(
            lambda: any(text in c["summary"] for e in self.events("changed") for c in e["changes"]),
            f"a change with {text!r}",
        )
        return self.settled()

    def stop(self):
        if self.process.poll() is None:
            self.process.terminate()
            assert self.process.wait(20) == 0, self.output.read_text()


def is_alive(process_id):
    try:
        return ") Z " not in Path(f"/proc/{process_id}/stat").read_text()
    except OSError:
        return False


def cache_folder():
    folder = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "gpuvigil-tests"
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def targets_in(report):
    """The state of each, from `check --depth run`."""
    return {each["statement"]: each["state"] for each in report["environments"][0]["targets"]}


def digest_of(path):
    with path.open("rb") as file:
        return hashlib.file_digest(file, "md5").digest()


def files_in(*folders, digest=digest_of):
    """As `contents`, without the folders and what Python compiles, which any import may add."""
    found = contents(*folders, digest=lambda path: "__pycache__" in path.parts or digest(path))
    return {
        path: os.readlink(path) if path.is_symlink() else each
        for path, each in found.items()
        if "__pycache__" not in path.parts and (path.is_symlink() or not path.is_dir())
    }


def files_holding(text, folder):
    """The files below a folder that contain the text. A running agent may delete others meanwhile."""
    holders = []
    for path in (Path(parent, name) for parent, _, names in os.walk(folder) for name in names):
        with contextlib.suppress(FileNotFoundError):
            if path.is_file() and text.encode() in path.read_bytes():
                holders.append(path)
    return holders


def contents(*folders, digest=digest_of):
    """Every name below the folders, with its bytes' digest, its mode and its time."""

    def describe(path):
        status = path.lstat()
        if not stat.S_ISREG(status.st_mode):
            return status.st_mode
        return digest(path), status.st_mode, status.st_mtime_ns

    return {path: describe(path) for folder in folders for path in folder.rglob("*")}
