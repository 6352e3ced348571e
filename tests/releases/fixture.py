"""The files that a release's own program wrote, kept as text with placeholders for this machine's paths.

For a new release, write its story and run `PYTHONPATH=tests python -m releases.fixture VERSION`.
`GPUVIGIL_BUILD` names the folder in build/ that holds that release's program.
"""

import contextlib
import importlib
import json
import os
import shutil
import socket
import sqlite3
import sys
import tempfile
from pathlib import Path

from support.lab import PROGRAM, ROOT, Lab

from .story_0_1 import mistyped_line


def digest(text):
    """FNV-1a, by which a receipt knows the file that a fix left."""
    value = 0xCBF29CE484222325
    for byte in text.encode():
        value = (value ^ byte) * 0x100000001B3 % 2**64
    return f"{value:016x}"


def placeholders(lab):
    return {
        "@MISTYPED@": digest(mistyped_line(lab)),
        "@CORRECTED@": digest(mistyped_line(lab).replace("$", "")),
        "@PROJECT_VENV@": digest(f"{lab.folder}/project/.venv"),
        "@STATE@": f"{lab.state}/state/{socket.gethostname()}",
        "@CACHE@": f"{lab.state}/cache/{socket.gethostname()}",
        "@LAB@": str(lab.folder),
        "@LAB_IN_POINTER@": str(lab.folder).replace("/", "~1"),
        "@PROGRAM@": str(PROGRAM.resolve()),
        "@PYTHON@": "python{}.{}".format(*sys.version_info),
    }


def told_by(agent):
    """What the history holds, as the API tells it."""
    events = agent.events()
    numbers = sorted({event["incident"] for event in events} - {0})
    return {"events": events, "incidents": [agent.get(f"incidents/{n}")["incident"] for n in numbers]}


class Fixture:
    def __init__(self, version, lab):
        self.folder = ROOT / "tests/releases" / version
        self.lab = lab
        self.state = Path(placeholders(lab)["@STATE@"])

    def write(self, name, text):
        for placeholder, value in placeholders(self.lab).items():
            text = text.replace(value, placeholder)
        (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        (self.folder / name).write_bytes(text.encode())

    def read(self, name):
        text = (self.folder / name).read_bytes().decode()
        for placeholder, value in placeholders(self.lab).items():
            text = text.replace(placeholder, value)
        return text

    def record(self, story):
        shutil.rmtree(self.folder, ignore_errors=True)
        agent = story.live()
        self.write("told.json", json.dumps(told_by(agent), ensure_ascii=False) + "\n")
        agent.stop()
        with contextlib.closing(sqlite3.connect(self.lab.history_file())) as database:
            (version,) = database.execute("PRAGMA user_version").fetchone()
            self.write(
                "history.sql", "\n".join([*database.iterdump(), f"PRAGMA user_version = {version};\n"])
            )
        rows = [
            f"{json.dumps(str(file))}: "
            + json.dumps({"text": file.read_bytes().decode(), "modified": file.stat().st_mtime_ns})
            for folder in (self.lab.state, *story.changed_folders)
            for file in sorted(folder.rglob("*"))
            if file.is_file() and file.suffix not in (".sqlite", ".pyc")
        ]
        self.write("files.json", "{\n" + ",\n".join(rows) + "\n}\n")

    def install(self):
        """Puts the files where the program of that release left them."""
        self.state.mkdir(parents=True)
        with contextlib.closing(sqlite3.connect(self.state / "history.sqlite")) as database:
            database.executescript(self.read("history.sql"))
        for name, file in json.loads(self.read("files.json")).items():
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            Path(name).write_bytes(file["text"].encode())
            os.utime(name, ns=(file["modified"],) * 2)


if __name__ == "__main__":
    stories = importlib.import_module("releases.story_{}_{}".format(*sys.argv[1].split(".")))
    with tempfile.TemporaryDirectory(prefix="gpuvigil-test-") as folder:
        lab = Lab(Path(folder).resolve())
        Fixture(sys.argv[1], lab).record(stories.Story(lab))
