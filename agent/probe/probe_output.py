"""How a probe reports. Like every probe script, this must run on Python 2.7 and later."""

import json
import os
import sys

MYPY = False
if MYPY:
    from typing import Any  # noqa: F401

MARK = "@@gpuvigil "


def report(**fields):
    # type: (**Any) -> None
    """Writes one record at once, so that it survives a crash in whatever comes next."""
    sys.stdout.flush()
    sys.stderr.flush()
    os.write(1, ("\n" + MARK + json.dumps(fields) + "\n").encode("ascii"))


def read_job():
    # type: () -> Any
    with open("job.json", "rb") as job:
        return json.loads(job.read().decode("utf-8"))


def leave():
    # type: () -> None
    """Ends the process without the exit handlers of what was loaded, which may hang or crash."""
    report(event="end")
    os._exit(0)
