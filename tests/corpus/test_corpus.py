"""Runs each scenario: the agent looks before and after the change, and the framework judges."""

import re

import pytest
from support.lab import findings, problems

from . import broken_others, broken_torch, healthy, peers
from .recipe import ONNX_23
from .world import World

NVIDIA = re.compile(
    r"/lib(cudart|cublas|cublasLt|cufft|cufile|curand|cusolver|cusparse|cusparseLt|cudnn\w*|cupti|nccl|nvrtc|nvJitLink|nvshmem_host)[.-]"
)
SHOW_MAPS = "\nimport os; print(open('/proc/self/maps').read(), flush=True); os._exit(0)"


def cases(scenarios):
    return [pytest.param(each, id=each.name, marks=[pytest.mark.quick] * each.quick) for each in scenarios]


def prove(world, scenario):
    return world.shell(world.python, "-B", "-c", scenario.proof + SHOW_MAPS)


def alarms_in(report):
    everything = findings(report, ("error", "warning", "note"))
    return [
        each
        for each in everything
        if each["severity"] != "note" or each["regression"] or each["inconclusive"]
    ]


def look(world, scenario, depth):
    """Starts the agent, which compares with what it last saw, and stops it."""
    world.lab.settings(f"run_probes = {str(depth == 'run').lower()}")
    agent = world.lab.watch(world.prefix, options=["--assume-gpu"] * scenario.gpu)
    report = agent.settled()
    agent.stop()
    return report


def change(world, scenario):
    """Gives what `try` said before each install of the change."""
    world.predictions = [] if scenario.is_install else None
    world.options = ["--assume-gpu"] * scenario.gpu
    scenario.change(world)
    said, world.predictions = world.predictions, None
    return said


@pytest.mark.parametrize("scenario", cases(broken_torch.SCENARIOS + broken_others.SCENARIOS))
def test_broken(lab, scenario, result):
    world = World(lab, scenario.base)
    scenario.setup(world)
    assert problems(look(world, scenario, scenario.depth)) == []
    before = peers.ask(world) if result.with_peers else []
    said = change(world, scenario)
    proof = prove(world, scenario)
    assert proof.returncode != 0 and scenario.symptom in proof.stdout, proof.stdout[-1500:]

    report = look(world, scenario, scenario.depth)
    found = [each for each in alarms_in(report) if f"{each['code']} {each['subject']}" == scenario.finding]
    blamed = [change["name"] for each in found if each["cause"] for change in each["cause"]["changes"]]
    result.record(
        kind="broken",
        rests_on=scenario.rests_on,
        detected=bool(found),
        has_cause=bool(scenario.cause),
        blamed=scenario.cause in blamed,
    )
    if result.with_peers:
        result.record(peers=[now and not then for now, then in zip(peers.ask(world), before, strict=True)])
    if said:
        result.record(predicted=any(each.returncode == 1 for each in said))
        print(*[each.stdout[-1500:] for each in said])
    assert found, problems(report)
    assert scenario.cause in blamed or not scenario.cause, blamed

    if scenario.rests_on.startswith("stand-in") and not scenario.finding.startswith("cuda"):
        return  # Its fix is for another GPU or driver.
    broken_state = world.state()
    step = next((fix for fix in found[0]["fixes"] if fix["automatic"]), None)
    result.record(mended=False)
    assert step, found[0]["fixes"]
    applied = world.fix(step, "--apply", "--yes", *["--assume-gpu"] * scenario.gpu)
    proof = prove(world, scenario)
    result.record(
        mended=proof.returncode == 0, false_claim=proof.returncode != 0 and "It worked" in applied.stdout
    )
    assert proof.returncode == 0, f"{applied.stdout[-3000:]}\n{proof.stdout[-1500:]}"
    assert applied.returncode == 0, applied.stdout[-3000:]

    undone = world.fix(step, "--undo", "--yes")
    result.record(restored=undone.returncode == 0 and world.state() == broken_state)
    assert undone.returncode == 0, undone.stdout[-3000:]
    assert world.state() == broken_state, applied.stdout[-2000:] + undone.stdout[-2000:]
    assert not said or any(each.returncode == 1 for each in said)


@pytest.mark.parametrize("scenario", cases(healthy.SCENARIOS))
def test_healthy(lab, scenario, result):
    world = World(lab, scenario.base)
    scenario.setup(world)
    look(world, scenario, "load")
    said = change(world, scenario)
    proof = prove(world, scenario)
    assert proof.returncode == 0, proof.stdout[-1500:]

    report = look(world, scenario, "run")
    alarms = [each["summary"] for each in alarms_in(report)]
    result.record(
        kind="healthy", alarmed=bool(alarms), **({"peers": peers.ask(world)} if result.with_peers else {})
    )
    if said:
        result.record(predicted=said[-1].returncode == 0)
    assert alarms == []
    assert not said or said[-1].returncode == 0, said[-1].stdout[-3000:]

    mapped = {
        line.split(None, 5)[-1]
        for line in proof.stdout.splitlines()
        if NVIDIA.search(line) and line[:1].isalnum() and " r" in line[:40]
    }
    mapped = {
        path for path in mapped if "/torchvision.libs/" not in path
    }  # Its own copy, under a name of its own.
    lab.library_path(*world.folders)
    # With no history, failed imports are judged otherwise. This check also computes, which no stand-in can.
    if scenario.rests_on != "stand-in driver":
        lab.variables["GPUVIGIL_HOME"] = str(lab.folder / "no-history")
        assert problems(lab.check(world.prefix, "--depth", "run")) == []
    frameworks = lab.check(world.prefix, "--depth", "read")["environments"][0]["frameworks"]
    libraries = [each for framework in frameworks for each in framework["libraries"] if each["usable"]]
    assert mapped <= {each["real_path"] for each in libraries}
    assert {
        each["real_path"]
        for each in libraries
        if each["need"] in ("import", "gpu") and NVIDIA.search(each["path"])
    } <= mapped


def test_with_no_index_neither_onnxruntime_is_removed(lab):
    world = World(lab, ONNX_23)
    world.pip("install onnxruntime==1.23.2")
    before = world.state()
    command = [*lab.program, "fix", "--env", world.prefix, "--apply", "--yes", "--assume-gpu"]
    applied = world.shell(*command, UV_OFFLINE="1", PIP_NO_INDEX="1")
    assert applied.returncode == 1 and "No fix passed" in applied.stdout, applied.stdout[-3000:]
    assert world.state() == before and world.shell(world.python, "-c", "import onnxruntime").returncode == 0
