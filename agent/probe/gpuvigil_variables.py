"""Gives this environment's Python the variables that `gpuvigil envs variable` has set for it.

An activation script would not do, since editors and notebook kernels start Python without it, and since its
variables outlast `deactivate`. A .pth file beside this one calls `apply` while Python starts. The system's
loader has read its variables by then, so Python is started once more if one of those has to change.
"""

import os
import sys

MYPY = False
if MYPY:
    from typing import Dict, List, Mapping, Tuple  # noqa: F401

    Edits = List[Tuple[str, str, List[str]]]

READ_AT_THE_START = ("LD_", "GLIBC_", "PYTHON")


def edited(variables, edits):
    # type: (Mapping[str, str], Edits) -> Dict[str, str]
    """Making the edits a second time changes nothing, so Python cannot start again without end."""
    result = dict(variables)
    for name, how, values in edits:
        others = [each for each in result.pop(name, "").split(":") if each and each not in values]
        entries = {"set": values, "prepend": values + others, "append": others + values, "drop": others}[how]
        if any(entries):
            result[name] = ":".join(entries)
    return result


def own_words(name):
    # type: (str) -> List[str]
    with open("/proc/self/" + name, "rb") as file:
        return [getattr(os, "fsdecode", str)(each) for each in file.read().split(b"\0")[:-1]]


def may_start_again():
    # type: () -> bool
    """Not within another program that embeds Python, and not once any code of the user's has run."""
    frame = sys._getframe()
    while frame.f_back:
        frame = frame.f_back
    is_starting = frame.f_globals.get("__name__") in ("site", "importlib._bootstrap", "_frozen_importlib")
    return is_starting and os.path.realpath("/proc/self/exe") == os.path.realpath(sys.executable)


def apply(edits):
    # type: (Edits) -> None
    if may_start_again():
        first = dict(each.partition("=")[::2] for each in own_words("environ"))
        wanted = edited(first, edits)
        names = [name for name, _, _ in edits if name.startswith(READ_AT_THE_START)]
        if any(first.get(name) != wanted.get(name) for name in names):
            os.execve(sys.executable, [sys.executable] + own_words("cmdline")[1:], wanted)
    wanted = edited(os.environ, edits)
    for name, _, _ in edits:
        if name in wanted:
            os.environ[name] = wanted[name]
        else:
            os.environ.pop(name, None)
