"""Real CUDA builds of TensorFlow and real CUDA libraries, on the stand-in driver.

TensorFlow is the judge: it says which names it asks for, which files it gets, and whether it lists a GPU.
"""

import json
import re
import subprocess
from pathlib import Path
from types import SimpleNamespace

import pytest
from support import packages, stand_ins
from support.lab import apply, changes_of, only, problems, run, text_of
from support.stand_ins import move

NVIDIA = r"lib(?:cuda|cudart|cublas|cublasLt|cufft|curand|cusolver|cusparse"
NVIDIA += r"|cudnn\w*|cupti|nccl|nvrtc|nvJitLink|nvinfer\w*)\.so"
ORACLE = """
import json, os, tempfile, tensorflow as tf
gpus = tf.config.experimental.list_physical_devices("GPU")
if hasattr(getattr(getattr(tf, "profiler", None), "experimental", None), "start"):
    tf.profiler.experimental.start(tempfile.mkdtemp(dir="."))
    tf.profiler.experimental.stop()
mapped = [line.split(None, 5)[-1].strip() for line in open("/proc/self/maps")]
print(json.dumps({"gpus": len(gpus), "mapped": mapped}), flush=True)
os._exit(0)  # With the stand-in driver, some releases crash on their way out.
"""


def ask_tensorflow(lab, prefix):
    script = '[ ! -f "$0/bin/activate" ] || . "$0/bin/activate"; LD_DEBUG=files "$0/bin/python" -B -c "$1"'
    done = subprocess.run(
        ["bash", "-c", script, prefix, ORACLE],
        env=lab.variables,
        cwd=lab.folder,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, re.sub(r"(?m)^ +\d+:\t.*\n", "", done.stderr)
    answer = json.loads(done.stdout.splitlines()[-1])
    return SimpleNamespace(
        lists_gpu=answer["gpus"] > 0,
        mapped={path for path in answer["mapped"] if re.search(NVIDIA, path)},
        asked=set(re.findall(rf"file=({NVIDIA}\S*) .*dynamically loaded by .*/tensorflow", done.stderr)),
    )


def assert_agreement(lab, prefix):
    """Gives whether TensorFlow lists the GPU."""
    real = ask_tensorflow(lab, prefix)
    report = lab.check(prefix)
    libraries = report["environments"][0]["frameworks"][0]["libraries"]
    assert real.mapped <= {each["real_path"] for each in libraries}
    assert {
        each["real_path"] for each in libraries if each["need"] in ("gpu", "import") and each["usable"]
    } <= real.mapped
    for name in real.asked - {each["name"] for each in libraries}:
        assert name.startswith(("libcupti", "libcudnn_")), f"{name} was not predicted"
    assert real.lists_gpu == (report["status"] != "broken"), problems(report)
    return real.lists_gpu


@pytest.fixture
def driver(driver):
    """A GPU that every release from 1.15 on supports. 2.22 also wants NVML, which comes with the driver."""
    stand_ins.driver(driver, capability=75)
    stand_ins.nvml(driver)
    return driver


@pytest.fixture
def conda_build(lab, driver):
    source = packages.conda_environment("tensorflow-2.6-cuda", "tensorflow-base=2.6.2=cuda112py39*", "pip")
    return packages.clone(source, lab.home / "tf26")


def test_condas_cuda_build_is_predicted_exactly(lab, conda_build):
    assert assert_agreement(lab, conda_build)
    assert problems(lab.watch(conda_build).settled()) == []


def test_cupti_moved_to_extras(lab, conda_build, desktop):
    agent = lab.watch(conda_build)
    extras = conda_build / "extras/CUPTI/lib64"
    move(conda_build.glob("lib/libcupti*"), extras)
    assert str(extras) in desktop.toast(1).body
    report = agent.settled()
    assert (
        problems(report) == problems(lab.check(conda_build)) == [("cupti-missing", "tensorflow", "warning")]
    )
    finding = only(report, "cupti-missing")
    assert changes_of(finding) == [("library", "libcupti.so", f"{conda_build}/lib/libcupti.so", None)]
    assert not any("cupti" in path for path in ask_tensorflow(lab, conda_build).mapped)

    apply(finding["fixes"][1])
    agent.becomes("ok")
    assert str(extras / "libcupti.so.2022.3.0") in ask_tensorflow(lab, conda_build).mapped


def test_cudnn_removed(lab, conda_build, desktop):
    agent = lab.watch(conda_build)
    run(packages.MICROMAMBA, "remove", "--yes", "--force", "--prefix", conda_build, "cudnn")
    assert "cudnn 8.9.7.29 was removed" in desktop.toast(1).body
    finding = only(agent.settled(), "cuda-library-missing")
    assert "needs cuDNN 8, which is not installed" in finding["summary"]
    assert "it lists no GPU" in text_of(finding)
    apply(finding["fixes"][0])
    agent.becomes("ok")
    assert assert_agreement(lab, conda_build)


def test_an_export_line_that_was_needed(lab, driver, conda_build, desktop):
    toolkit = lab.folder / "cuda/lib64"
    move([path for path in conda_build.glob("lib/lib*") if re.match(NVIDIA, path.name)], toolkit)
    (lab.home / ".profile").write_text(f"export LD_LIBRARY_PATH={driver}\n. ~/.bashrc\n")
    (lab.home / ".bashrc").write_text(f"export LD_LIBRARY_PATH={toolkit}:$LD_LIBRARY_PATH\n")
    agent = lab.watch(conda_build, options=())
    assert agent.get("status")["status"] == "ok"
    (lab.home / ".bashrc").write_text("")
    assert f"LD_LIBRARY_PATH lost {toolkit} (edited in {lab.home}/.bashrc)" in desktop.toast(1).body
    apply(only(agent.settled(), "cuda-library-missing")["fixes"][0])
    assert "works again" in desktop.toast(2).title


def test_the_newest_release_with_its_wheels_is_healthy(lab, driver):
    prefix = packages.wheel_environment(lab.folder / "envs/new", "3.12", "tensorflow[and-cuda]", "numpy<2.6")
    assert assert_agreement(lab, prefix)
    assert problems(lab.watch(prefix).settled()) == []


@pytest.mark.parametrize(
    ("python", "requirements"),
    [
        ("3.7", "tensorflow-gpu==1.15.5 protobuf<3.20"),
        ("3.7", "tensorflow==2.1.4 protobuf<3.20"),
        ("3.8", "tensorflow==2.4.4 protobuf<3.20"),
        ("3.10", "tensorflow==2.10.0 numpy<2"),
        ("3.11", "tensorflow==2.14.1"),
        ("3.11", "tensorflow[and-cuda]==2.16.1"),
        ("3.12", "tensorflow[and-cuda]==2.21.0 numpy<2.6"),
    ],
)
def test_a_release_that_falls_back_to_the_cpu_gets_its_gpu_from_the_fixes(lab, driver, python, requirements):
    if python in ("3.7", "3.8") and not packages.MICROMAMBA:
        pytest.skip("CUDA before 11.1 comes from conda-forge")
    prefix = packages.wheel_environment(lab.folder / "envs/tf", python, *requirements.split())
    lab.variables["PATH"] += f":{packages.UV.parent}:{Path(packages.MICROMAMBA or '').parent}"
    assert not assert_agreement(lab, prefix)
    while found := problems(lab.check(prefix)):
        apply(only(lab.check(prefix), found[0][0])["fixes"][0])
        assert found[0] not in problems(lab.check(prefix))
    assert assert_agreement(lab, prefix)


def test_a_release_that_links_its_libraries(lab, driver):
    prefix = packages.wheel_environment(
        lab.folder / "envs/tf", "3.6", "tensorflow-gpu==1.1.0", "protobuf<3.20"
    )
    finding = only(lab.check(prefix, "--depth", "run"), "cuda-library-missing")
    assert "needs CUDA 8.0" in finding["summary"] and "cuDNN 5.1" in text_of(finding)
    assert "on import: ImportError: libcublas.so.8.0: cannot open shared object file" in text_of(finding)
