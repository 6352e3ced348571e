"""Clocks, a process's counters, and the environments that are measured."""

import os
import statistics
import time
from pathlib import Path

from corpus.recipe import TORCH_NEW
from support import packages


def seconds(action):
    start = time.monotonic()
    action()
    return time.monotonic() - start


def medians(rounds, *actions):
    """They take turns, after one round to fill the page cache, so that a busy moment slows them alike."""
    times = [[seconds(action) for action in actions] for _ in range(rounds + 1)][1:]
    return [statistics.median(each) for each in zip(*times, strict=True)]


def show(what, value, most, unit="", detail=""):
    verdict = "met   " if value <= most else "MISSED"
    print(
        f"{verdict} {what}: {value:.3g}{unit}, at most {most:.3g}{unit}" + f" ({detail})" * bool(detail),
        flush=True,
    )


def resident_mib(agent):
    return int(Path(f"/proc/{agent.process.pid}/status").read_text().split("VmRSS:")[1].split()[0]) / 1024


def cpu_seconds(agent):
    """Its own and its children's."""
    fields = Path(f"/proc/{agent.process.pid}/stat").read_text().rsplit(")", 1)[1].split()
    return sum(map(int, fields[11:15])) / os.sysconf("SC_CLK_TCK")


def children(agent):
    return len(Path(f"/proc/{agent.process.pid}/task/{agent.process.pid}/children").read_text().split())


def wakings(agent):
    threads = Path(f"/proc/{agent.process.pid}/task").iterdir()
    return sum(int((each / "schedstat").read_text().split()[2]) for each in threads)


def tensorflow_from_pip(prefix):
    return packages.wheel_environment(prefix, "3.10", "tensorflow==2.10.0", "numpy==1.26.4", "setuptools<82")


def tensorflow_from_conda():
    return packages.conda_environment(
        "tensorflow-2.10.0", "python=3.10", "tensorflow=2.10.0", "numpy=1.26.4", "pip", "setuptools<82"
    )


def cuda_tensorflow():
    return packages.conda_environment("tensorflow-2.6-cuda", "tensorflow-base=2.6.2=cuda112py39*", "pip")


def cuda_torch():
    return TORCH_NEW.folder()
