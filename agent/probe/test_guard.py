"""Runs as `sitecustomize` in every Python that a test command starts. test_probe.cpp says what for."""

import errno
import io
import json
import os
import sys

MYPY = False
if MYPY:
    from typing import Any, List, Tuple  # noqa: F401

FOLDER = os.path.dirname(os.path.abspath(__file__))
WRITING = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC | os.O_APPEND
# For each audit event, the places of the paths that it changes.
CHANGES = {
    "open": [0],
    "os.chmod": [0],
    "os.link": [1],
    "os.mkdir": [0],
    "os.remove": [0],
    "os.rename": [0, 1],
    "os.rmdir": [0],
    "os.symlink": [1],
    "os.truncate": [0],
    "os.utime": [0],
    "shutil.copyfile": [1],
    "shutil.rmtree": [0],
}


def note(text):
    # type: (str) -> None
    with open(os.path.join(FOLDER, "notes"), "ab") as file:
        file.write((text + "\n").encode("utf-8", "replace"))


def part_below(path, folder):
    # type: (str, str) -> str
    """Empty if the path lies elsewhere. A link at its end is not followed, since a venv's Python is one."""
    head, tail = os.path.split(os.path.abspath(path))
    path = os.path.join(os.path.realpath(head), tail)
    is_within = os.path.normcase(path + os.sep).startswith(os.path.normcase(folder + os.sep))
    return (path[len(folder) + 1 :] or ".") if is_within else ""


def own_command():
    # type: () -> List[str]
    if hasattr(sys, "orig_argv") or os.name == "nt":
        return getattr(sys, "orig_argv", [])
    with open("/proc/self/cmdline", "rb") as file:
        return [getattr(os, "fsdecode", str)(each) for each in file.read().split(b"\0")[:-1]]


def hand_over(real, stage):
    # type: (str, str) -> None
    """Has the stage's Python do what this one was asked to. The real environment's scripts become its own."""
    python = part_below(sys.executable, real)
    words = own_command()[1:]
    if not python or not words:
        return
    command = [os.path.join(stage, python)]
    for word in words:
        part = part_below(word, real)
        is_script = part.startswith(("bin" + os.sep, "Scripts" + os.sep)) and os.path.isfile(word)
        command.append(os.path.join(stage, part) if is_script else word)
    note("handover")
    os.environ.pop("__PYVENV_LAUNCHER__", None)
    if os.name == "nt":
        os._exit(__import__("subprocess").call(command))
    os.execv(command[0], command)


def refuse_changes(guarded):
    # type: (List[str]) -> None
    def audit(event, arguments):
        # type: (str, Tuple[Any, ...]) -> None
        if event not in CHANGES or (event == "open" and not arguments[2] & WRITING):
            return
        for path in [
            os.fsdecode(arguments[at]) for at in CHANGES[event] if not isinstance(arguments[at], int)
        ]:
            if any(part_below(path, each) for each in guarded):
                if "__pycache__" not in path:
                    note("refused " + path)
                raise OSError(errno.EROFS, "Read-only file system", path)

    sys.addaudithook(audit)


def main():
    # type: () -> None
    with io.open(os.path.join(FOLDER, "job.json"), encoding="utf-8") as file:
        job = json.load(file)
    prefix = os.path.realpath(sys.prefix)
    note("python " + prefix)
    if os.path.normcase(prefix) == os.path.normcase(job["real_prefix"]):
        note("real")
        hand_over(job["real_prefix"], job["prefix"])
    if job["guarded"] and hasattr(sys, "addaudithook"):
        refuse_changes(job["guarded"])
    # The module that this one hides still gets its turn.
    sys.path[:] = [each for each in sys.path if os.path.abspath(each) != FOLDER]
    own = sys.modules.pop(__name__)
    try:
        __import__(__name__)
    except ImportError:
        sys.modules[__name__] = own


if __name__ == "sitecustomize":
    main()
