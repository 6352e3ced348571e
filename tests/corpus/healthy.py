"""Environments that work, some of them awkwardly, and must give no error and no warning."""

from .broken_torch import BITSANDBYTES, XFORMERS
from .recipe import (
    CONDA_TORCH,
    CT2_NEW,
    CUPY,
    CUPY_13,
    CUPY_NEW,
    EMPTY,
    JAX,
    JAX_04,
    JAX_12,
    JAX_13,
    ONNX_14,
    ONNX_23,
    ONNX_CPU,
    ONNX_CUDA,
    ONNX_NEW,
    TENSORFLOW,
    TF_210,
    TF_NEW,
    TORCH,
    TORCH_20,
    TORCH_25,
    TORCH_27,
    TORCH_NEW,
    VISION,
    Base,
    Scenario,
    driver,
    expose_wheels,
    install,
    opens,
)


def editable_project(world):
    project = world.lab.home / "project"
    (project / "mine").mkdir(parents=True)
    (project / "mine/__init__.py").write_text("import torch")
    (project / "pyproject.toml").write_text(
        '[project]\nname = "mine"\nversion = "1"\ndependencies = ["torch"]\n'
    )
    world.pip(f"install --editable {project}")


def unused_toolkit(world):
    world.on_library_path(*sorted(TORCH_20.folder().glob("lib/*/site-packages/nvidia/*/lib")))


def driver_that_onnx_links(world):
    world.driver(stubs_for=next(world.site.glob("onnxruntime/capi/*providers_cuda.so")))


SCENARIOS = [
    Scenario("the newest TensorFlow", TF_NEW, TENSORFLOW, setup=driver(), rests_on="stand-in driver"),
    Scenario("the newest PyTorch", TORCH_NEW, VISION),
    Scenario("the newest JAX on CUDA 12", JAX_12, JAX),
    # This CUPTI crashes when it is asked its version without a real driver.
    Scenario("the newest JAX on CUDA 13", JAX_13, JAX.replace(" cupti", "")),
    Scenario(
        "the newest ONNX Runtime",
        ONNX_NEW,
        ONNX_CUDA,
        setup=driver_that_onnx_links,
        rests_on="stand-in driver",
    ),
    Scenario("the newest CuPy", CUPY_NEW, CUPY),
    Scenario(
        "the newest CTranslate2",
        CT2_NEW,
        opens("ctranslate2", "libcublas.so.12"),
        setup=expose_wheels,
        rests_on="loader",
    ),
    Scenario("PyTorch 2.0 on CUDA 11", TORCH_20, VISION),
    Scenario("PyTorch 2.5 and an editable project", TORCH_25, "import mine", editable_project),
    Scenario("PyTorch and an unused CUDA 11 on the path", TORCH_NEW, TORCH, unused_toolkit),
    Scenario(
        "PyTorch on later wheels than it declares, with extensions",
        TORCH_27,
        XFORMERS + BITSANDBYTES,
        install("--no-deps xformers==0.0.31 bitsandbytes packaging"),
    ),
    Scenario(
        "PyTorch and ONNX Runtime together",
        TORCH_25,
        "import torch\n" + ONNX_CUDA,
        install("onnxruntime-gpu==1.23.2"),
    ),
    Scenario("PyTorch from conda", CONDA_TORCH, TORCH),
    Scenario("JAX 0.4", JAX_04, JAX),
    Scenario(
        "JAX from conda, for the CPU",
        Base("3.12", "jax jaxlib=*=cpu*", conda=True),
        "import jax; jax.numpy.ones(1)",
        gpu=False,
    ),
    Scenario("ONNX Runtime on CUDA 11", ONNX_14, ONNX_CUDA, setup=expose_wheels),
    Scenario(
        "onnxruntime-gpu over onnxruntime",
        ONNX_23,
        ONNX_CUDA,
        lambda world: [
            world.install("onnxruntime==1.23.2"),
            world.install("--reinstall-package onnxruntime-gpu onnxruntime-gpu==1.23.2"),
        ],
    ),
    Scenario("CuPy 13", CUPY_13, CUPY, setup=expose_wheels),
    Scenario("TensorFlow 2.10 on a machine with no GPU", TF_210, "import tensorflow", gpu=False),
    Scenario(
        "faster-whisper by pip, on a machine with no GPU",
        EMPTY,
        "import faster_whisper",
        lambda world: world.pip("install --no-compile faster-whisper"),
        gpu=False,
        quick=True,
    ),
    Scenario(
        "ONNX Runtime for the CPU, and an unrelated install",
        ONNX_CPU,
        "import onnxruntime",
        install("requests"),
        quick=True,
    ),
]
