"""Real Windows wheels of TensorFlow and of NVIDIA's libraries under Wine, changed by a real pip."""

import json
import re
import sys
import zipfile

import pytest
from support import packages
from support.lab import changes_of, findings, only, problems, run, text_of
from support.packages import link_tree
from support.stand_ins import move
from support.wine import windows_python

pytestmark = pytest.mark.real
NVIDIA = [
    f"nvidia-{name}-cu11"
    for name in ("cuda-runtime", "cublas", "cufft", "curand", "cusolver", "cusparse", "cuda-cupti")
]
ORACLE = """
import ctypes, json, sys, tempfile, tensorflow as tf
gpus = tf.config.list_physical_devices("GPU")
kernel, name, paths = ctypes.WinDLL("kernel32"), ctypes.create_unicode_buffer(999), {}
kernel.LoadLibraryW.restype = ctypes.c_void_p
for each in sys.argv[1:]:
    module = ctypes.c_void_p(kernel.LoadLibraryW(each))
    paths[each] = name.value.lower() if module and kernel.GetModuleFileNameW(module, name, 999) else ""
print(json.dumps({"gpus": len(gpus), "paths": paths}))
"""


def wheels(*requirements):
    def download(folder):
        options = [
            "--quiet",
            "--no-deps",
            "--platform",
            "win_amd64",
            "--python-version",
            "3.10",
            "--only-binary",
            ":all:",
        ]
        run(sys.executable, "-m", "pip", "download", *options, "--dest", folder, *requirements)

    return packages.cached("windows-wheels-" + re.sub(r"\W+", "-", "-".join(requirements))[:120], download)


def offer(lab, *requirements):
    """Lets the pip under Wine install those, with no index."""
    lab.variables |= {
        "PIP_NO_INDEX": "1",
        "PIP_NO_COMPILE": "0",
        "PYTHONUTF8": "1",
        "PIP_DISABLE_PIP_VERSION_CHECK": "1",
    }
    lab.variables["PIP_FIND_LINKS"] = " ".join(lab.spelled(wheels(each)) for each in requirements)


def install_from_linux(prefix, *requirements):
    options = ["--quiet", "--python-platform", "windows", "--python-version", "3.10"]
    run(packages.UV, "pip", "install", *options, "--target", prefix / "Lib/site-packages", *requirements)


@pytest.fixture
def prefix(lab):
    prefix = link_tree(windows_python(), lab.home / "My Envs/tf (old)")
    # TensorBoard imports cryptography, whose later wheels need a bcryptprimitives.dll that Wine 8 lacks.
    install_from_linux(prefix, "tensorflow==2.10.0", "numpy==1.26.4", "setuptools<82", "cryptography<42")
    return prefix


def pip(lab, prefix, *arguments):
    lab.wine(prefix / "python.exe", "-m", "pip", *arguments)


def test_a1_numpy_2_by_pip(lab, screen, prefix):
    offer(lab, "numpy==2.1.3", "numpy==1.26.4")
    agent = lab.watch(prefix)
    assert agent.get("status")["environments"][0]["runs"][0]["steps"][0]["ending"] == "ok"
    screen.icon_on_screen("green")
    pip(lab, prefix, "install", "numpy==2.1.3")
    assert "numpy 1.26.4 → 2.1.3 broke TensorFlow 2.10.0" in screen.balloon("numpy")
    screen.icon_on_screen("red")
    screen.screenshot("windows-toast")
    (finding,) = [each for each in findings(agent.settled()) if each["subject"] == "tensorflow"]
    assert changes_of(finding) == [
        ("package", "numpy", "1.26.4", "2.1.3")
    ] and "Seen when it was run" in text_of(finding)
    lab.apply(finding["fixes"][0])
    agent.until(lambda report: report["status"] != "broken", "the fix to be noticed", patience=900)
    assert agent.settled()["status"] == "ok" and len(agent.events("opened")) == 1
    screen.icon_on_screen("green")


def agreed_missing(lab, prefix):
    """Checks each prediction against LoadLibrary in the real TensorFlow's process."""
    report = lab.check(prefix)
    predicted = {
        each["name"]: each["path"].lower() for each in report["environments"][0]["frameworks"][0]["libraries"]
    }
    real = json.loads(lab.wine(prefix / "python.exe", "-B", "-c", ORACLE, *predicted).splitlines()[-1])
    assert real["paths"] == predicted and real["gpus"] == (report["status"] != "broken")
    return [name for name, path in predicted.items() if not path]


def test_a2_a3_a7_nvidias_dlls_as_a_toolkit(lab, driver, prefix):
    def unpack(folder):
        folder.mkdir()
        for wheel in map(zipfile.ZipFile, wheels(*NVIDIA, "nvidia-cudnn-cu11<9").iterdir()):
            for name in filter(lambda name: name.endswith(".dll"), wheel.namelist()):
                inner = folder / ("extras/CUPTI/lib64" if "cuda_cupti" in name else "bin")
                inner.mkdir(parents=True, exist_ok=True)
                (inner / name.split("/")[-1]).write_bytes(wheel.read(name))

    toolkit = lab.drive / "Program Files/NVIDIA GPU Computing Toolkit/CUDA/v11.8"
    link_tree(packages.cached("windows-cuda-11.8", unpack), toolkit)
    lab.settings("run_probes = false")
    agent = lab.watch(prefix)
    missing = agreed_missing(lab, prefix)
    said = "".join(map(text_of, findings(agent.settled())))
    assert len(missing) == 9 and "cupti64_112.dll" in missing and all(name in said for name in missing)

    lab.library_path(toolkit / "bin")
    report = agent.becomes("warning")
    assert f"PATH gained {lab.spelled(toolkit / 'bin')} (in your variables)" in lab.cli("history").stdout
    assert "cupti64_2022.3.0.dll" in only(report, "cupti-missing")["summary"]
    lab.apply(only(report, "cupti-missing")["fixes"][0])
    libraries = agent.becomes("ok")["environments"][0]["frameworks"][0]["libraries"]
    assert {each["name"]: each["version"] for each in libraries}["cudnn64_8.dll"] == "8.9.5"
    assert agreed_missing(lab, prefix) == []

    move([toolkit / "bin/cudnn64_8.dll"], lab.home / "unzipped/cudnn/bin")
    assert (
        r"lies in C:\users\张三\unzipped\cudnn\bin"
        in only(agent.becomes("broken"), "cuda-library-missing")["summary"]
    )
    assert agreed_missing(lab, prefix) == ["cudnn64_8.dll"]


def test_a11_a12_the_profile_plugin(lab, prefix):
    def converter_imports():
        code = "try: import tensorboard_plugin_profile.convert.raw_to_tool_data\n"
        code += "except ImportError as error: print(error)"
        return lab.wine(prefix / "python.exe", "-B", "-X", "utf8", "-c", code)

    assert "2.8.0 suits" in only(lab.check(prefix), "profile-plugin-missing")["summary"]
    install_from_linux(prefix, "tensorboard-plugin-profile==2.19.0", "protobuf==3.20.3")
    assert "cannot import name '_pywrap_profiler_plugin'" in converter_imports()
    offer(lab, "tensorboard-plugin-profile==2.8.0")
    lab.apply(only(lab.check(prefix), "profile-plugin-mismatch")["fixes"][0])
    assert converter_imports() == "" and problems(lab.check(prefix)) == []


def test_a13_a16_a_later_release_over_2_10(lab, driver, prefix):
    install_from_linux(prefix, "--no-deps", "tensorflow-intel==2.12.0")
    finding = only(lab.check(prefix, "--depth", "run"), "package-clash")
    assert "Seen when it was run, on import" in text_of(finding)
    assert finding["fixes"][0]["commands"][-1][-1] == "tensorflow==2.10.0"
    install_from_linux(prefix, "--reinstall-package", "tensorflow-intel", "tensorflow==2.12.0")
    assert problems(lab.check(prefix)) == [("no-windows-gpu", "tensorflow", "error")]


OTHERS = {
    "onnxruntime-gpu==1.18.0 numpy<2": """
import onnxruntime, os
for name in "shared", "cuda":
    file = os.path.join(onnxruntime.__path__[0], "capi", f"onnxruntime_providers_{name}.dll")
    loaded = kernel.LoadLibraryExW(file, None, 8)
print(bool(loaded) or ctypes.get_last_error() != 126)  # It may fail to start here, once all is found.
""",
    "ctranslate2==3.24.0 setuptools<80": """
import ctranslate2
print(bool(kernel.LoadLibraryW("cublas64_11.dll")))
""",
    "cupy-cuda11x==13.6.0": """
import contextlib, cupy, sys
with contextlib.suppress(ImportError):
    from cupy_backends.cuda.libs import cublas
print("cupy_backends.cuda.libs.cublas" in sys.modules)
""",
}


@pytest.mark.parametrize("requirements", OTHERS)
def test_other_frameworks_get_their_dlls_from_the_fix(lab, driver, requirements):
    prefix = link_tree(windows_python(), lab.home / "My Envs/other")
    install_from_linux(
        prefix, *requirements.split(), *NVIDIA, "nvidia-cudnn-cu11<9", "nvidia-cuda-nvrtc-cu11"
    )

    def loads():
        code = "import ctypes; kernel = ctypes.WinDLL('kernel32', use_last_error=True)" + OTHERS[requirements]
        return lab.wine(prefix / "python.exe", "-B", "-c", code).split()[-1] == "True"

    finding = only(lab.check(prefix), "cuda-library-missing")
    assert "installed, but not where it looks" in finding["summary"] and not loads()
    lab.apply(finding["fixes"][0])
    assert problems(lab.check(prefix)) == [] and loads()


def test_pytorch_for_the_cpu_and_a_torchvision_for_another_release(lab):
    prefix = link_tree(windows_python(), lab.home / "My Envs/other")
    install_from_linux(prefix, "torch==2.5.1", "torchvision==0.20.1", "numpy<2")
    assert problems(lab.check(prefix)) == []
    install_from_linux(prefix, "--no-deps", "torchvision==0.21.0")
    assert problems(lab.check(prefix)) == [("extension-mismatch", "torchvision", "error")]
