"""Loads libraries by full path, in the order given, then asks each for its version."""

import ctypes
import os
import sys

# An embedded Python does not look beside the script.
sys.path.append(os.path.dirname(os.path.abspath(__file__)))
from probe_output import leave, read_job, report  # noqa: E402

MYPY = False
if MYPY:
    from typing import Any  # noqa: F401

CUPTI_ENTRY_POINTS = [
    "cuptiActivityDisable",
    "cuptiActivityEnable",
    "cuptiActivityFlushAll",
    "cuptiActivityGetNextRecord",
    "cuptiActivityRegisterCallbacks",
    "cuptiEnableCallback",
    "cuptiEnableDomain",
    "cuptiGetTimestamp",
    "cuptiSubscribe",
    "cuptiUnsubscribe",
]


def ask_number(function, *arguments):
    # type: (Any, *int) -> int
    """Calls a function that returns a status and stores its answer through a last pointer."""
    number = ctypes.c_int(0)
    if function(*(list(arguments) + [ctypes.byref(number)])) != 0:
        raise ValueError("no answer")
    return number.value


def version_of(library, component):
    # type: (Any, str) -> str
    """Only calls that need no driver are made. CUPTI is not asked: that of CUDA 13.2 crashes without one."""
    if component == "cudnn":
        number = library.cudnnGetVersion()
        major, rest = divmod(number, 10000 if number >= 90000 else 1000)
        return "%d.%d.%d" % (major, rest // 100, rest % 100)
    if component == "cudart":
        number = ask_number(library.cudaRuntimeGetVersion)
        return "%d.%d" % (number // 1000, number % 1000 // 10)
    get_property = getattr(library, component + "GetProperty")
    return ".".join(str(ask_number(get_property, kind)) for kind in range(3))


def main():
    # type: () -> None
    report(event="ready")
    loaded = []
    for index, entry in enumerate(read_job()):
        path, component = entry["path"], str(entry["component"])
        report(event="loading", index=index)
        try:
            library = ctypes.CDLL(path.encode("utf-8") if sys.version_info[0] == 2 else path)
        except OSError as error:
            report(event="failed", index=index, message=str(error))
            continue
        wanted = CUPTI_ENTRY_POINTS if component == "cupti" else []
        report(event="loaded", index=index, missing=[s for s in wanted if not hasattr(library, s)])
        loaded.append((index, library, component))

    # cuDNN comes last: asking it may end the process if one of its parts is missing.
    for index, library, component in sorted(loaded, key=lambda each: each[2] == "cudnn"):
        try:
            report(event="version", index=index, version=version_of(library, component))
        except (AttributeError, ValueError):
            continue
    leave()


if __name__ == "__main__":
    main()
