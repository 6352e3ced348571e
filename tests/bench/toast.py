"""How long after pip's exit the toast arrives, beside the time that importing TensorFlow takes."""

import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))
from support import packages  # noqa: E402
from support.desktop import Bus, Desktop  # noqa: E402
from support.lab import Lab  # noqa: E402

ROUNDS = 5


def seconds(action):
    start = time.monotonic()
    action()
    return time.monotonic() - start


def resident_mib(process):
    return int(Path(f"/proc/{process.pid}/status").read_text().split("VmRSS:")[1].split()[0]) / 1024


def measure(lab, desktop):
    prefix = packages.wheel_environment(lab.home / "vision", "3.10", "tensorflow==2.10.0", "numpy==1.26.4")
    agent = lab.watch(prefix, options=())
    command = [prefix / "bin/python", "-c", "import tensorflow"]
    toasts, imports = [], []
    for number in range(1, 2 * ROUNDS, 2):
        packages.pip(prefix, "install", "numpy==2.1.3")
        toasts.append(seconds(lambda number=number: desktop.toast(number)))
        packages.pip(prefix, "install", "numpy==1.26.4")
        desktop.toast(number + 1)
        agent.settled()
        imports.append(seconds(lambda: subprocess.run(command, capture_output=True, check=True)))
    toast, peer = statistics.median(toasts), statistics.median(imports)
    print(f"pip's exit to the toast: median {toast:.2f} s, worst {max(toasts):.2f} s, of {ROUNDS}")
    print(f"import tensorflow: median {peer:.2f} s; the toast takes {toast / peer:.2f} of that")
    print(f"the agent, idle: {resident_mib(agent.process):.1f} MiB resident")


def main():
    with tempfile.TemporaryDirectory(prefix="gpuvigil-bench-") as folder:
        lab, bus = Lab(Path(folder).resolve()), Bus(Path(folder))
        lab.variables["DBUS_SESSION_BUS_ADDRESS"] = bus.address
        try:
            measure(lab, Desktop(bus))
        finally:
            lab.close()
            bus.close()


if __name__ == "__main__":
    main()
