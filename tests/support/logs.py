"""Error messages as the programs print them, each with the code that it must get and words of its answer."""

TF = "2023-01-05 10:11:12.131415: W tensorflow/stream_executor/platform/default/dso_loader.cc:64] "
SITE = "C:\\Users\\张三\\envs\\tf\\Lib\\site-packages"
NO_FILE = "cannot open shared object file: No such file or directory"


def dll(name):
    return f"{TF}Could not load dynamic library '{name}'; dlerror: {name} not found"


MESSAGES = {
    "a part of cuDNN 9": (
        "Unable to load any of {libcudnn_cnn.so.9.1.0, libcudnn_cnn.so.9.1, "
        "libcudnn_cnn.so.9, libcudnn_cnn.so}",
        "cuda-library-missing",
        "cuDNN 9",
    ),
    "A1": ("AttributeError: _ARRAY_API not found", "numpy-abi", "NumPy 1.x"),
    "A1-last-line": (
        "TypeError: Unable to convert function return value to a Python type! "
        "The signature was\n\t() -> handle",
        "numpy-abi",
        "NumPy",
    ),
    "A2": (dll("cudart64_110.dll"), "cuda-library-missing", "cudart64_110.dll is part of CUDA 11"),
    "A3": (dll("cudnn64_8.dll"), "cuda-library-missing", "cudnn64_8.dll is part of cuDNN 8"),
    "A4": (
        "E tensorflow/stream_executor/cuda/cuda_dnn.cc:352] Loaded runtime CuDNN "
        "library: 6021 (compatibility "
        "version 6000) but source was compiled with 5105 (compatibility version 5100).",
        "cudnn-version",
        "cuDNN 6.0.21 was loaded, and the framework was built with cuDNN 5.1.5",
    ),
    "A5": (
        "I dso_loader.cc:126] Couldn't open CUDA library libcupti.so.8.0. LD_LIBRARY_PATH: ",
        "cupti-missing",
        "CUPTI",
    ),
    "A6": (dll("cupti64_80.dll"), "cupti-missing", "extras/CUPTI"),
    "A7": ("Failed to load libcupti (is it installed and accessible?)", "cupti-missing", "named by year"),
    "A8": (dll("cusolver64_10.dll"), "cuda-library-missing", "could not find cusolver64_10.dll"),
    "A9": (
        "\n".join(map(dll, ["cublas64_11.dll", "cufft64_10.dll", "curand64_10.dll"])),
        "cuda-library-missing",
        "cublas64_11.dll, cufft64_10.dll and curand64_10.dll",
    ),
    "A11": ("The profile plugin has moved.", "profile-plugin-missing", "tensorboard-plugin-profile"),
    "A12": (
        "ImportError: cannot import name '_pywrap_profiler_plugin' from 'xprof.convert'",
        "profile-plugin-mismatch",
        "too new",
    ),
    "A13": ("ModuleNotFoundError: No module named 'tensorflow.tsl'", "package-clash", "tensorflow-gpu"),
    "A14": (
        f"WARNING: Failed to remove contents in a temporary directory '{SITE}\\~ensorflow'.",
        "pip-leftovers",
        "delete the folder",
    ),
    "A15": (
        "TensorFlow installation not found - running with reduced feature set.",
        "tensorboard-elsewhere",
        "without TensorFlow",
    ),
    "A16": (
        "WARNING:tensorflow:TensorFlow GPU support is not available on native "
        "Windows for TensorFlow >= 2.11.",
        "no-windows-gpu",
        "WSL 2",
    ),
    "A18": (dll("nvcuda.dll"), "driver-missing", "driver"),
    "A19": (
        "ImportError: DLL load failed while importing _pywrap_tensorflow_internal: 找不到指定的模块。",
        "dependency-missing",
        "one of its dependencies",
    ),
    "A20": (
        "ERROR: Could not find a version that satisfies the requirement "
        "tensorflow==2.10 (from versions: 2.16.1)",
        "requirement-unmet",
        "3.7 to 3.10",
    ),
    "A22-cpu": (
        "2023-01-05 10:11:12.1: I tensorflow/core/platform/cpu_feature_guard.cc:193] "
        "This TensorFlow binary is "
        "optimized with oneAPI Deep Neural Network Library (oneDNN) to use the "
        "following CPU instructions:  AVX2",
        "harmless-message",
        "harmless",
    ),
    "A22-sse": (
        "W cpu_feature_guard.cc:45] The TensorFlow library wasn't compiled to use SSE4.1 instructions",
        "harmless-message",
        "harmless",
    ),
    "A22-marker": (
        "No step marker observed and hence the step time is unknown.",
        "harmless-message",
        "no fault",
    ),
    "B1": (
        "RuntimeError: Library cublas64_12.dll is not found or cannot be loaded",
        "cuda-library-missing",
        "cublas64_12.dll is part of CUDA 12",
    ),
    "B2": (
        '[ONNXRuntimeError] : 1 : FAIL : LoadLibrary failed with error 126 "" when trying to load '
        f'"{SITE}\\onnxruntime\\capi\\onnxruntime_providers_cuda.dll"',
        "dependency-missing",
        "onnxruntime_providers_cuda.dll itself is probably there",
    ),
    "B2-linux": (
        "FAIL : Failed to load library libonnxruntime_providers_cuda.so with error: "
        f"libcudnn.so.9: {NO_FILE}",
        "cuda-library-missing",
        "libonnxruntime_providers_cuda.so is there. What is missing is libcudnn.so.9",
    ),
    "B3": (
        f"ImportError: libcudart.so.12: {NO_FILE}",
        "cuda-library-missing",
        "libcudart.so.12 is part of CUDA 12",
    ),
    "B4": (
        "Could not find the bitsandbytes CUDA binary at PosixPath('/e/libbitsandbytes_cuda126.so')",
        "extension-mismatch",
        "one binary for each CUDA",
    ),
    "B5": ("RuntimeError: operator torchvision::nms does not exist", "extension-mismatch", "another PyTorch"),
    "B6": (
        "ImportError: /e/flash_attn_2_cuda.cpython-310-x86_64-linux-gnu.so: undefined symbol: "
        "_ZN3c105ErrorC2ENS_14SourceLocationESs",
        "extension-mismatch",
        "C++ ABI",
    ),
    "B7": (
        "RuntimeWarning: JAX plugin jax_cuda12_plugin version 0.9.2 is installed, "
        "but it is not compatible with "
        "the installed jaxlib version 0.9.0.1, so it will not be used.",
        "version-mismatch",
        "must be equal",
    ),
    "B8": ("AssertionError: Torch not compiled with CUDA enabled", "cpu-build", "uv sync"),
    "B9": (
        f"{TF}Cannot dlopen some GPU libraries. Skipping registering GPU devices...",
        "gpu-not-listed",
        "no GPU",
    ),
    "B10": (f"OSError: libnvinfer.so.8: {NO_FILE}", "cuda-library-missing", "libnvinfer.so.8"),
    "B11": (
        "RuntimeError: cudart64_13.dll not found",
        "cuda-library-missing",
        "cudart64_13.dll is part of CUDA 13",
    ),
    "B12": (
        "ImportError: /e/libcusparse.so.12: undefined symbol: "
        "__nvJitLinkComplete_12_4, version libnvJitLink.so.12",
        "shadowed-library",
        "nvJitLink",
    ),
    "B12-jax": ("RuntimeError: Unable to load cuSPARSE. Is it installed?", "shadowed-library", "nvJitLink"),
    "B13": (
        "UserWarning: Specified provider 'CUDAExecutionProvider' is not in available provider names.",
        "package-clash",
        "share files",
    ),
    "B14": (f"ImportError: libnvshmem_host.so.3: {NO_FILE}", "cuda-library-missing", "libnvshmem_host.so.3"),
    "B15": (
        "RuntimeError: cuDNN error: CUDNN_STATUS_SUBLIBRARY_VERSION_MISMATCH",
        "cudnn-mixed",
        "two installations",
    ),
    "B16": (
        f"OSError: [WinError 127] 找不到指定的程序。 Error loading "
        f'"{SITE}\\torch\\lib\\cudnn_cnn64_9.dll" or one of',
        "library-unloadable",
        "their own cuDNN",
    ),
    "B17": ("TypeError: Descriptors cannot not be created directly.", "import-failed", "protobuf 3.20"),
    "B18": ("Failed to initialize NVML: Driver/library version mismatch", "driver-failed", "restart"),
    "B19": (
        "RuntimeError: The NVIDIA driver on your system is too old (found version 12080).",
        "driver-too-old",
        "12080 stands for CUDA 12.8",
    ),
    "B20": (
        "RuntimeError: CUDA error: no kernel image is available for execution on the device",
        "gpu-unsupported",
        "too new or too old",
    ),
    "B21-34": ("E cuda_driver.cc:265] failed call to cuInit: UNKNOWN ERROR (34)", "driver-failed", "stub"),
    "B21-100": (
        "failed call to cuInit: CUDA_ERROR_NO_DEVICE: no CUDA-capable device is detected",
        "driver-failed",
        "WSL 2",
    ),
    "B22": (
        f"Could not load library libcudnn_cnn_infer.so.8. Error: libcuda.so: {NO_FILE}",
        "library-unloadable",
        "only libcuda.so.1",
    ),
    "B23": (
        "OSError: [WinError 1114] A dynamic link library (DLL) initialization routine failed. "
        f'Error loading "{SITE}\\torch\\lib\\c10.dll" or one of its dependencies.',
        "import-order",
        "Import torch first",
    ),
    "B24": (
        "Could not locate zlibwapi.dll. Please make sure it is in your library path!",
        "library-unloadable",
        "never",
    ),
    "B25": (
        "InternalError: libdevice not found at ./libdevice.10.bc [Op:__inference_train]",
        "libdevice-missing",
        "XLA",
    ),
    "B26": ("W0000 00:00:1.1 ptxas version 12.6.77 is in use", "known-defect", "12.6.85"),
    "B27": (
        "ImportError: libctranslate2-bc15bf3f.so.4.5.0: cannot enable executable "
        "stack as shared object requires",
        "dependency-missing",
        "2.41",
    ),
    "B28": (
        "OMP: Error #15: Initializing libiomp5md.dll, but found libiomp5md.dll already initialized.",
        "duplicate-openmp",
        "Two copies",
    ),
    "B29": (
        "FileNotFoundError: [WinError 2] 系统找不到指定的文件。: 'C:\\\\CUDA\\\\v12.1\\\\bin\\\\bin'",
        "bad-variable",
        "CUDA_PATH",
    ),
    "B30": ("ValueError: Duplicate plugins for name projector", "pip-leftovers", "~ensorboard"),
    "B31": (
        "cuptiSubscribe failed with error CUPTI_ERROR_INSUFFICIENT_PRIVILEGES",
        "profiling-restricted",
        "administrators",
    ),
    "B32": (
        "E cuda_driver.cc:265] failed call to cuInit: UNKNOWN ERROR (999)",
        "driver-failed",
        "nvidia_uvm",
    ),
    "B34": (
        "ImportError: cannot import name 'builder' from 'google.protobuf.internal'",
        "import-failed",
        "protobuf",
    ),
}
