"""Today's release of every framework: is it read rightly, and do the probe's steps run on it?"""

import json

import pytest
from support import packages, stand_ins
from support.lab import ROOT, findings, only, problems, run, text_of

GPU_STEPS = ["compute", "convolve", "profile", "compile"]
# TensorFlow 2.22.1 accepts NumPy 2.6, and then fails on import: it sets an attribute on `numpy.issubdtype`.
TENSORFLOW = "tensorflow[and-cuda] numpy<2.6"
# What is installed, its module, its CPU, the steps that it offers, and libraries that it must load.
NEWEST = {
    "torch numpy": ("torch", "cpu", GPU_STEPS, "cudart cublas cudnn cupti"),
    TENSORFLOW: ("tensorflow", "/cpu:0", GPU_STEPS, "cudart cublas cudnn cupti"),
    "jax[cuda13]": ("jax", "cpu", GPU_STEPS, "cudart cublas cudnn cupti"),
    "onnxruntime-gpu[cuda,cudnn]": ("onnxruntime", "CPUExecutionProvider", GPU_STEPS[:2], "cublas"),
    "ctranslate2 nvidia-cublas-cu12": ("ctranslate2", "cpu", GPU_STEPS[:1], ""),
    "cupy-cuda12x[ctk]": ("cupy", "", [], "cublas nvrtc"),
    "paddlepaddle setuptools": ("paddle", "cpu", GPU_STEPS[:3], None),
}


def steps_on(lab, prefix, module, device):
    """How each step ended, for each time that it was taken."""
    folder = lab.folder / "scratch"
    folder.mkdir()
    command = [prefix / "bin/python", "-B", ROOT / "tests/fixtures/steps_on_cpu.py", module, device]
    printed = run(*command, cwd=folder, env={**lab.variables, "TMPDIR": str(folder)})
    records = [
        json.loads(line.split(" ", 1)[1]) for line in printed.splitlines() if line.startswith("@@gpuvigil")
    ]
    names = [each["name"] for each in records if each["event"] == "step"]
    endings = [
        each.get("message", each["event"]) for each in records if each["event"] in ("ok", "skipped", "failed")
    ]
    return list(zip(names, endings, strict=True))


@pytest.mark.parametrize("requirements", NEWEST)
def test_it_is_read_rightly_and_every_step_runs_on_its_cpu(lab, requirements):
    module, cpu, offered, components = NEWEST[requirements]
    prefix = packages.newest(lab, requirements)
    report = lab.check(prefix, "--assume-gpu")
    (framework,) = report["environments"][0]["frameworks"]
    print(framework["name"], framework["version"], framework["cuda"], framework["cudnn"])
    assert framework["backend"] == ("cpu" if components is None else "cuda")
    assert not [each for each in findings(report, ["note"]) if each["inconclusive"]]
    # CTranslate2 does not look for NVIDIA's wheels.
    assert problems(report) == [("cuda-library-missing", module, "error")] * (module == "ctranslate2")
    for component in (components or "").split():
        assert any(
            each["name"].startswith(f"lib{component}.") and each["usable"] for each in framework["libraries"]
        )

    steps = steps_on(lab, prefix, module, cpu or "cuda:0")
    if not cpu:  # CuPy has no CPU back end, so its steps can only be seen to get as far as the driver.
        assert all("cudaErrorInsufficientDriver" in dict(steps)[name] for name in ("compute", "compile"))
        return
    expected = {name: "ok" if name in offered else "skipped" for name in GPU_STEPS}
    assert {(name, ending) for name, ending in steps if name in GPU_STEPS} == set(expected.items())
    assert dict(steps)["array"] == "ok"
    for task in ("train", "profile", "compile") if module in ("torch", "tensorflow", "jax") else ():
        run(
            prefix / "bin/python",
            "-B",
            ROOT / "tests/gpu/work.py",
            module,
            task,
            "cpu",
            cwd=lab.folder,
            env=lab.variables,
        )


def test_cupy_without_cublas(lab):
    prefix = packages.newest(lab, "cupy-cuda12x[ctk]")
    run(packages.UV, "pip", "uninstall", "--python", prefix, "nvidia-cublas-cu12")
    assert "libcublas.so.12" in text_of(only(lab.check(prefix, "--assume-gpu"), "cuda-library-missing"))
    assert not packages.imports(prefix, "cupy; from cupy_backends.cuda.libs import cublas")


def test_cudnn_on_volta_with_the_real_library(lab):
    prefix = packages.newest(lab, TENSORFLOW)
    lab.library_path(stand_ins.driver(lab.folder / "driver", capability=70))
    finding = only(lab.check(prefix), "cudnn-version")
    assert "no longer supports" in finding["summary"]
    lab.apply(finding["fixes"][0])
    assert problems(lab.check(prefix)) == []


def test_jax_without_its_plugin(lab):
    prefix = packages.newest(lab, "jax[cuda13]")
    run(packages.UV, "pip", "uninstall", "--python", prefix, "jax-cuda13-plugin")
    finding = only(lab.check(prefix, "--assume-gpu"), "version-mismatch")
    assert "jax-cuda13-plugin is not installed" in finding["summary"]
    lab.apply(finding["fixes"][0])
    assert problems(lab.check(prefix, "--assume-gpu")) == []


@pytest.mark.parametrize("package", ["cupy-rocm-7-0", "onnxruntime-rocm"])
def test_a_build_for_rocm_is_left_alone(lab, package):
    report = lab.check(packages.newest(lab, package), "--assume-gpu", "--depth", "read")
    assert report["environments"][0]["frameworks"][0]["backend"] == "rocm"
    assert not any(fix["automatic"] for fix in only(report, "cpu-build")["fixes"])


def test_paddle_for_cuda_finds_cudnn_exactly_when_it_is_predicted_to(lab):
    prefix = packages.newest(lab, "paddlepaddle-gpu setuptools")

    def cudnn_loads():
        code = "import paddle; print(paddle.base.core.cudnn_version())"
        return run(prefix / "bin/python", "-B", "-c", code, env=lab.variables).split()[-1] != "-1"

    finding = only(lab.check(prefix, "--assume-gpu"), "cuda-library-missing")
    assert "libcudnn.so" in text_of(finding) and not cudnn_loads()
    lab.apply(finding["fixes"][0])
    assert [
        each for each in problems(lab.check(prefix, "--assume-gpu")) if each[2] == "error"
    ] == [] and cudnn_loads()
    run(packages.UV, "pip", "install", "--python", prefix, "paddlepaddle==2.6.2")
    assert ("package-clash", "paddlepaddle", "error") in problems(lab.check(prefix, "--assume-gpu"))
