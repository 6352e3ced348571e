"""Memory and handles over 1,000 breaks and repairs of stand-in environments."""

import time
from pathlib import Path

from support import stand_ins

from .gauges import children, resident_mib, show

ENVIRONMENTS = 10
CYCLES = 1000


def handles(agent):
    """Descriptors, inotify's watches, threads and children."""
    folder = Path(f"/proc/{agent.process.pid}")
    watches = sum(each.read_text().count("inotify wd") for each in folder.glob("fdinfo/*"))
    return len([*folder.glob("fd/*"), *folder.glob("task/*")]) + watches + children(agent)


def measure(lab, _):
    lab.settings("run_probes = false")
    lab.library_path(stand_ins.driver(lab.folder / "driver"), stand_ins.toolkit(lab.folder / "cuda"))
    environments = [
        stand_ins.Environment(lab.folder / f"envs/{n}").add_tensorflow() for n in range(ENVIRONMENTS)
    ]
    agent = lab.watch(*environments)
    samples = []
    for done in range(ENVIRONMENTS, CYCLES + 1, ENVIRONMENTS):
        for version, status in [("2.1.3", "broken"), ("1.26.4", "ok")]:
            for environment in environments:
                environment.add_numpy(version)
            agent.until(
                lambda report, status=status: {each["status"] for each in report["environments"]} == {status},
                status,
            )
            agent.get("timeline")
        if done in (CYCLES // 4, CYCLES):
            agent.settled()
            time.sleep(2)
            samples.append((resident_mib(agent), handles(agent)))
    (memory, count), (last_memory, last_count) = samples
    span = f"from cycle {CYCLES // 4} to {CYCLES}"
    show(f"growth of memory {span}", last_memory - memory, 0.5, " MiB", f"{memory:.1f} to {last_memory:.1f}")
    show(f"growth of handles {span}", last_count - count, 0, detail=f"{count} to {last_count}")
