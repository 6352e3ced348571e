"""The agent with 1, 20 and 200 copies of a real TensorFlow environment."""

import shutil
import statistics
import time

from support import packages
from support.lab import BUILD, wait_for

from .gauges import children, cpu_seconds, resident_mib, seconds, show, tensorflow_from_pip, wakings

IDLE_SECONDS = 60
RECHECK_INTERVAL = 900  # See agent/app/scheduler.cpp.
ROUNDS = 10


def rest(agent):
    """Unlike `settled`, it asks only while no job runs, since answering takes time from the jobs."""
    while time.sleep(0.1) or children(agent) or agent.get("status")["scanning"]:
        pass


def first_scan(lab, prefixes):
    shutil.rmtree(lab.state / "state", ignore_errors=True)
    lab.agents.append(lab.new_agent([word for each in prefixes for word in ("--env", each)]))
    rest(lab.agents[-1])
    assert all(each["checked_at"] for each in lab.agents[-1].get("status")["environments"])


def measure_first_scans(lab, prefixes):
    times = {20: [], 200: []}
    for count in [200, 20] * 4:
        times[count].append(seconds(lambda count=count: first_scan(lab, prefixes[:count])))
        lab.agents[-1].stop()
    few, many = (statistics.median(each[1:]) for each in times.values())  # The first fills the page cache.
    show("first scan, 200 / 20", many / few, 10, detail=f"{many:.1f} s against {few:.1f} s")


def cost_of_a_change(agent, desktop, prefix):
    before = cpu_seconds(agent)
    for version in ["2.1.3", "1.26.4"] * (ROUNDS // 2):
        count = len(desktop.toasts)
        packages.run(packages.UV, "pip", "install", "--python", prefix, f"numpy=={version}")
        wait_for(lambda count=count: len(desktop.toasts) > count, "the toast")
    return (cpu_seconds(agent) - before) / ROUNDS


def measure_idling(agent):
    time.sleep(2)
    woken, used = wakings(agent), cpu_seconds(agent)
    time.sleep(IDLE_SECONDS)
    show("idle with 20, resident", resident_mib(agent), 12 if BUILD == "portable" else 15.3, " MiB")
    show(f"idle with 20, wakings in {IDLE_SECONDS} s", wakings(agent) - woken, 0)
    idle, used = (cpu_seconds(agent) - used) / IDLE_SECONDS, cpu_seconds(agent)
    for _ in range(ROUNDS):
        agent.post("resume")  # It rechecks every fingerprint, as the timer does.
        rest(agent)
    recheck = (cpu_seconds(agent) - used) / ROUNDS
    share = idle + recheck / RECHECK_INTERVAL
    show("idle with 20, share of a core", 100 * share, 0.01, "%", f"a recheck of all takes {recheck:.2f} s")


def measure(lab, desktop):
    lab.settings("run_probes = false\nkept_bytes = 0")  # The first keeping takes ten times as long as a scan.
    source = tensorflow_from_pip(lab.folder / "source")
    prefixes = [packages.link_tree(source, lab.folder / f"envs/{n}/venv") for n in range(200)]
    measure_first_scans(lab, prefixes)
    change = {}
    for count in (1, 20, 200):
        first_scan(lab, prefixes[:count])
        agent = lab.agents[-1]
        wait_for(lambda: desktop.items, "the icon")
        change[count] = cost_of_a_change(agent, desktop, prefixes[0])
        if count == 20:
            measure_idling(agent)
        if count == 200:
            time.sleep(2)
            show("idle with 200, resident", resident_mib(agent), 25, " MiB")
        agent.stop()
    detail = f"{change[200] * 1000:.0f} ms against {change[1] * 1000:.0f} ms of processor time"
    show("a change, among 200 / alone", change[200] / change[1], 1.1, detail=detail)
