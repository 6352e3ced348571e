"""Imports one module and, if it is a framework, takes it through the steps in run_<module>.py."""

import importlib
import os
import sys
import traceback

# An embedded Python does not look beside the script.
sys.path.append(os.path.dirname(os.path.abspath(__file__)))
from probe_output import leave, read_job, report  # noqa: E402

MYPY = False
if MYPY:
    from typing import Any, Callable, List  # noqa: F401


def attempt(name, step):
    # type: (str, Callable[[], Any]) -> bool
    """A step returns NotImplemented if it has to be left out."""
    report(event="step", name=name)
    try:
        result = step()
    except BaseException:  # A broken module may just as well call sys.exit.
        traceback.print_exc()
        message = "".join(traceback.format_exception_only(*sys.exc_info()[:2]))
        report(event="failed", message=message)
        return False
    report(event="skipped" if result is NotImplemented else "ok")
    return True


def mapped_libraries():
    # type: () -> List[str]
    if sys.platform == "win32":
        import ctypes

        kernel = ctypes.WinDLL("kernel32")
        modules, size, name = (
            (ctypes.c_void_p * 4096)(),
            ctypes.c_ulong(),
            ctypes.create_unicode_buffer(32768),
        )
        kernel.K32EnumProcessModules(ctypes.c_void_p(-1), modules, ctypes.sizeof(modules), ctypes.byref(size))
        loaded = (each for each in modules if each)
        return sorted(
            os.path.realpath(name.value)
            for each in loaded
            if kernel.GetModuleFileNameW(ctypes.c_void_p(each), name, len(name))
        )
    with open("/proc/self/maps", "rb") as maps:
        rows = [line.decode("utf-8", "replace").rstrip("\n").split(None, 5) for line in maps]
    return sorted({row[5] for row in rows if len(row) == 6 and ".so" in row[5]})


def start(name, job):
    # type: (str, Any) -> None
    if job["first"]:
        importlib.import_module(str(job["first"]))
    module = importlib.import_module(name)
    if job["call"]:
        getattr(module, job["call"])()


def main():
    # type: () -> None
    job = read_job()
    name = str(job["module"])
    report(event="ready")
    imported = attempt("import", lambda: start(name, job))
    report(event="state", mapped=mapped_libraries())
    if imported and job["is_framework"]:
        steps = importlib.import_module("run_" + name).Steps(sys.modules[name], job)
        # "compute" comes early so that a GPU that cannot be set up fails there, and not in "array".
        for step in ("devices", "compute", "array", "profile"):
            attempt(step, getattr(steps, step))
            report(event="state", gpus=steps.gpus, mapped=mapped_libraries())
    leave()


if __name__ == "__main__":
    main()
