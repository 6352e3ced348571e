"""The files that a release's own program wrote, kept as text with placeholders for this machine's paths.

To record those of a new release: `PYTHONPATH=tests python -m releases.fixture VERSION`.
"""

import contextlib
import json
import shutil
import socket
import sqlite3
import sys
import tempfile
from pathlib import Path

from support.lab import PROGRAM, ROOT, Lab

from .story import Story, mistyped_line
from .surface import surface_of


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
        "@STATE@": f"{lab.state}/state/{socket.gethostname()}",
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

    def places(self):
        return {"config": self.lab.state, "fixes": self.state / "fixes"}

    def record(self):
        shutil.rmtree(self.folder, ignore_errors=True)
        story = Story(self.lab)
        agent = story.live()
        self.write("told.json", json.dumps(told_by(agent), ensure_ascii=False) + "\n")
        agent.stop()
        with contextlib.closing(sqlite3.connect(self.lab.history_file())) as database:
            (version,) = database.execute("PRAGMA user_version").fetchone()
            self.write(
                "history.sql", "\n".join([*database.iterdump(), f"PRAGMA user_version = {version};\n"])
            )
        for name, place in self.places().items():
            for file in filter(Path.is_file, place.glob("*" if name == "config" else "*/*")):
                self.write(Path(name, file.relative_to(place)), file.read_bytes().decode())
        surface = surface_of(story, story.look())
        rows = [f" {json.dumps(key)}: {json.dumps(value)}" for key, value in surface.items()]
        self.write("surface.json", "{\n" + ",\n".join(rows) + "\n}\n")

    def install(self):
        """Puts the files where the program of that release left them."""
        self.state.mkdir(parents=True)
        with contextlib.closing(sqlite3.connect(self.state / "history.sqlite")) as database:
            database.executescript(self.read("history.sql"))
        for name, place in self.places().items():
            for file in filter(Path.is_file, (self.folder / name).rglob("*")):
                copy = place / file.relative_to(self.folder / name)
                copy.parent.mkdir(parents=True, exist_ok=True)
                copy.write_bytes(self.read(file).encode())


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(prefix="gpuvigil-test-") as folder:
        Fixture(sys.argv[1], Lab(Path(folder).resolve())).record()
