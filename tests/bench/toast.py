"""How long after pip's exit the toast arrives."""

import re
import statistics
import zipfile

from corpus.recipe import TORCH_NEW
from corpus.world import World
from support import packages, stand_ins
from support.lab import run, wait_for

from .gauges import seconds, show, tensorflow_from_pip

ROUNDS = 5


def crashing_wheel(folder, library, site):
    """Its library has the symbols of the real one, so that only loading it shows the fault."""
    symbols = re.findall(r" T (\w+)", run("nm", "--dynamic", library))
    code = "".join(f"void {name}(void) {{}}" for name in symbols)
    code += "__attribute__((constructor)) void crash(void) { __builtin_trap(); }"
    path = folder / "nvidia_cuda_runtime-99-py3-none-any.whl"
    with zipfile.ZipFile(path, "w") as wheel:
        wheel.write(
            stand_ins.library(folder / library.name, code, "-Wl,--default-symver"), library.relative_to(site)
        )
        wheel.writestr(
            "nvidia_cuda_runtime-99.dist-info/METADATA", "Name: nvidia-cuda-runtime\nVersion: 99\n"
        )
        wheel.writestr("nvidia_cuda_runtime-99.dist-info/WHEEL", "Wheel-Version: 1.0\n")
        wheel.writestr("nvidia_cuda_runtime-99.dist-info/RECORD", "")
    return path


def time_toasts(what, agent, desktop, break_it, mend_it):
    def one_more(change):
        count = len(desktop.toasts)
        change()
        taken = seconds(lambda: wait_for(lambda: len(desktop.toasts) > count, "the toast"))
        agent.settled()
        return taken

    times = [(one_more(break_it), one_more(mend_it))[0] for _ in range(ROUNDS)]
    show(f"exit to toast, {what}, median", statistics.median(times), 1, " s")
    show(f"exit to toast, {what}, worst of {ROUNDS}", max(times), 2, " s")
    findings = agent.get(f"incidents/{agent.events('opened')[-1]['incident']}")["incident"]["findings"]
    print(
        "       its findings:",
        *[f"{each['finding']['code']} ({each['finding']['depth']})" for each in findings],
    )
    agent.stop()


def measure(lab, desktop):
    lab.settings("notify_healthy = false")
    prefix = tensorflow_from_pip(lab.home / "vision")
    time_toasts(
        "NumPy 2 under TensorFlow 2.10",
        lab.watch(prefix, options=()),
        desktop,
        lambda: packages.pip(prefix, "install", "numpy==2.1.3"),
        lambda: packages.pip(prefix, "install", "numpy==1.26.4"),
    )

    world = World(lab, TORCH_NEW)
    (wheel,) = world.site.glob("nvidia_cuda_runtime-*")
    pin = wheel.stem.replace("-", "==")
    (library,) = world.site.glob("nvidia/*/lib/libcudart.so*")
    faulty = crashing_wheel(lab.folder, library, world.site)
    time_toasts(
        "a CUDA runtime that crashes as it loads, under PyTorch",
        lab.watch(world.prefix, options=["--assume-gpu"]),
        desktop,
        lambda: packages.pip(world.prefix, "install", "--no-deps", faulty),
        lambda: packages.pip(world.prefix, "install", "--no-deps", pin),
    )
