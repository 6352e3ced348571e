"""The NumPy rule and its undo, with small real wheels and the real pip and uv."""

import pytest
from support import packages, stand_ins
from support.lab import apply, changes_of, only, problems, run
from support.packages import UV, imports, pip

BROKEN = [("numpy-abi", "h5py", "error")]


def small_environment(lab, *requirements):
    return packages.wheel_environment(lab.home / "我的 envs/it's small", "3.12 3.11 3.10", *requirements)


@pytest.mark.parametrize("installer", ["pip", "uv"])
def test_numpy_2_is_blamed_and_undone(lab, desktop, installer):
    prefix = small_environment(lab, "h5py==3.10.0", "numpy==1.26.4")
    lab.variables["PATH"] += f":{UV.parent}"
    agent = lab.watch(prefix)
    desktop.tray.turns("green")

    def install(*words):
        if installer == "pip":
            return pip(prefix, "install", *words)
        return run(UV, "pip", "install", "--python", prefix, *words)

    install("six")
    agent.has_recorded("six")
    install("--force-reinstall", "numpy==1.26.4")
    agent.has_recorded("numpy 1.26.4 was reinstalled")
    assert desktop.toasts == [] and agent.events("opened") == []

    install("numpy==2.1.3")
    toast = desktop.toast(1)
    assert desktop.tray.colour() == "red"
    assert not imports(prefix, "h5py")
    report = agent.settled()
    finding = only(report, "numpy-abi")
    assert problems(report) == problems(lab.check(prefix)) == BROKEN
    assert finding["regression"] and changes_of(finding) == [("package", "numpy", "1.26.4", "2.1.3")]
    assert "numpy 1.26.4 → 2.1.3 broke h5py 3.10.0" in toast.body
    undo = finding["fixes"][0]
    assert f"Undo: {undo['shell']}" in toast.body
    assert undo["commands"][0][0] == str(UV if installer == "uv" else prefix / "bin/python")

    apply(undo)
    assert desktop.toast(2).title.startswith("h5py works again")
    assert desktop.tray.colour() == "green"
    assert imports(prefix, "h5py")
    agent.settled()
    assert len(desktop.toasts) == 2


def test_with_no_history_the_fix_still_works(lab):
    prefix = small_environment(lab, "h5py==3.10.0", "numpy==1.26.4")
    pip(prefix, "install", "numpy==2.1.3")
    finding = only(lab.check(prefix, "--depth", "read"), "numpy-abi")
    assert not finding["regression"] and finding["cause"]["likely"]
    assert changes_of(finding) == [("package", "numpy", None, "2.1.3")]
    apply(finding["fixes"][0])
    assert imports(prefix, "h5py")
    assert not (lab.state / "state").exists()


@pytest.mark.parametrize("numpy", ["1.26.4", "2.1.3"])
def test_a_package_built_for_both_is_fine_with_both(lab, numpy):
    # This h5py has one module that needs NumPy 2, and loads it only there.
    prefix = small_environment(lab, "h5py==3.16.0", f"numpy=={numpy}")
    assert imports(prefix, "h5py")
    assert problems(lab.check(prefix)) == []


def test_a_numpy_below_what_the_binaries_accept(lab):
    environment = stand_ins.Environment(lab.folder / "env")
    environment.add_extension("fast", "1.0", *stand_ins.numpy_2("1.25"))
    environment.add_numpy("1.24.4")
    finding = only(lab.check(environment), "numpy-abi")
    assert finding["summary"] == "fast 1.0 needs NumPy 1.25 or later, but NumPy 1.24.4 is installed"
    environment.add_numpy("1.25.0")
    assert problems(lab.check(environment)) == []


def test_only_what_numpy_2_refuses_is_an_error(lab):
    environment = stand_ins.Environment(lab.folder / "env")
    environment.add_numpy("2.1.3")
    environment.add_extension(
        "ancient", "1", "_ARRAY_API", "numpy.core.multiarray", "module compiled against ABI"
    )
    environment.add_extension("binding", "1", "_ARRAY_API", "numpy.core.multiarray", "pybind11_builtins")
    environment.add_extension("talker", "1", "_ARRAY_API", "numpy.core.multiarray failed to import")
    found = lab.check(environment)["environments"][0]["findings"]
    assert [(f["subject"], f["severity"]) for f in found] == [("ancient", "error"), ("binding", "note")]


def test_a_framework_without_numpy(lab, vision, cuda):
    vision.remove("numpy")
    assert problems(lab.check(vision, "--depth", "run")) == [("numpy-missing", "tensorflow", "error")]
