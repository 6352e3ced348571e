"""What stand_ins.py makes, for Windows: tiny real DLLs from MinGW, and venvs of a real Windows Python."""

import hashlib
import shutil

from . import stand_ins
from .lab import ROOT, run
from .packages import cached
from .wine import windows_python

CUDA_11 = [
    "cudart64_110",
    "cublas64_11",
    "cublasLt64_11",
    "cufft64_10",
    "curand64_10",
    "cusolver64_11",
    "cusparse64_11",
]
CUDA_12 = [
    "cudart64_12",
    "cublas64_12",
    "cublasLt64_12",
    "cufft64_11",
    "curand64_10",
    "cusolver64_11",
    "cusparse64_12",
]
CUDA_8 = ["cudart64_80", "cublas64_80", "cufft64_80", "curand64_80"]
RESOURCE = """1 VERSIONINFO FILEVERSION {} BEGIN BLOCK "StringFileInfo" BEGIN BLOCK "040904B0" BEGIN
VALUE "FileDescription", "{}" END END END"""
OPENER = """
#include <windows.h>
int _ZN3tsl8internal18LoadDynamicLibraryEPKcPPv(const char* name) {
  return LoadLibraryExA(name, 0, LOAD_WITH_ALTERED_SEARCH_PATH) != 0;
}
extern void Py_GetVersion(void);
void* python = Py_GetVersion;
"""


def dll(path, code="", *flags, version=None, described=False, built_as=None):
    """Compiles a DLL that exports all it defines. Each distinct one is compiled once, and cached."""
    name = built_as or path.name
    inputs = [flag.read_bytes() if hasattr(flag, "read_bytes") else flag for flag in flags]

    def make(folder):
        folder.mkdir()
        more = []
        if version:
            numbers = "6,14,11,0" if described else version.replace(".", ",")
            (folder / "version.rc").write_text(
                RESOURCE.format(numbers, f"Stand-in, Version {version} " if described else "Stand-in")
            )
            run("x86_64-w64-mingw32-windres", folder / "version.rc", folder / "version.o")
            more = [folder / "version.o"]
        source = code + "\nvoid present(void) {}"
        run(
            "x86_64-w64-mingw32-gcc-posix",
            "-shared",
            "-s",
            "-o",
            folder / name,
            "-xc",
            "-",
            "-xnone",
            *flags,
            *more,
            input=source,
        )

    key = hashlib.sha256(repr((code, inputs, version, described, name)).encode()).hexdigest()[:16]
    path.parent.mkdir(parents=True, exist_ok=True)
    path.unlink(missing_ok=True)
    shutil.copy(cached(f"dll-{key}", make) / name, path)
    return path


def dll_for_32_bits(path):
    code, script = path.with_suffix(".o"), path.with_suffix(".ld")
    run("x86_64-w64-mingw32-as", "--32", "-o", code, input="ret\n")
    script.write_text("SECTIONS { .text 0x10001000 : { *(.text) } }")
    run("x86_64-w64-mingw32-ld", "-m", "i386pe", "--dll", "--entry", "0", "-T", script, "-o", path, code)


def needing(*dlls):
    """The code and flags of a DLL that imports from those."""
    names = [f"from_{each.stem.replace('.', '_')}" for each in dlls]
    return "".join(f"extern void {name}(void); void* keep_{name} = {name};" for name in names), *dlls


def needed(path, **options):
    """A DLL that `needing` can import from."""
    return dll(path, f"void from_{path.stem.replace('.', '_')}(void) {{}}", **options)


def driver(system, **claims):
    return dll(system / "nvcuda.dll", stand_ins.DRIVER_CODE, *stand_ins.macros(claims))


def cudnn(folder, version="8.9.7", name=None):
    major, minor, patch = map(int, version.split("."))
    number = major * (10000 if major >= 9 else 1000) + minor * 100 + patch
    parts = [f"cudnn_{part}64_8.dll" for part in stand_ins.CUDNN_8_PARTS] if major == 8 else []
    code = f"long cudnnGetVersion(void) {{ return {number}; }}"
    code += "".join(f'const char* part{i} = "{part}";' for i, part in enumerate(parts))
    for part in parts:
        dll(folder / part)
    return dll(
        folder / (name or f"cudnn64_{major}.dll"),
        code,
        version=f"{version}.0",
        built_as=f"cudnn64_{major}.dll",
    )


def cupti(path, built_as=None):
    return dll(
        path,
        "".join(f"void cupti{call}(void) {{}}" for call in stand_ins.CUPTI_CALLS.split()),
        built_as=built_as,
    )


def toolkit(lab, version="11.2", names=CUDA_11, inner="bin"):
    """Where NVIDIA's installer puts it. Gives its bin."""
    folder = lab.drive / f"Program Files/NVIDIA GPU Computing Toolkit/CUDA/v{version}" / inner
    for name in names:
        needed(folder / f"{name}.dll", version=f"{version}.0", described=True)
    return folder


class Environment(stand_ins.Environment):
    """A venv of C:\\Python310, as `python -m venv` leaves it."""

    def __init__(self, prefix):
        self.prefix = prefix
        self.python = prefix / "Scripts/python.exe"
        self.site = prefix / "Lib/site-packages"
        self.site.mkdir(parents=True)
        self.python.parent.mkdir()
        shutil.copy(windows_python() / "Lib/venv/scripts/nt/python.exe", self.python)
        self.set_home(r"C:\Python310")
        self.add("pip", "24.0")

    def set_home(self, home):
        (self.prefix / "pyvenv.cfg").write_text(
            f"home = {home}\r\ninclude-system-site-packages = false\r\nversion = 3.10.0\r\n"
        )

    def add_command(self, name):
        """A launcher, which names its interpreter after its code."""
        script = self.python.with_name(f"{name}.exe")
        python = "C:" + str(self.python).split("drive_c")[1].replace("/", "\\")
        script.write_bytes(b"MZ" + bytes(9000) + f'#!"{python}"\r\nPK'.encode())
        return script

    def add_tensorflow(self, version="2.10.0", cuda="11.2", cudnn_major="8", names=CUDA_11, linked=()):
        self.add("helper", "1.0", "def needed(): pass")
        self.add_numpy("1.26.4")
        folder = self.add("tensorflow", version, (ROOT / "tests/fixtures/stand_in_tensorflow.py").read_text())
        (folder / "names.txt").write_text(
            "\n".join(f"{name}.dll" for name in [*names, f"cudnn64_{cudnn_major}"])
        )
        code, *flags = needing(*linked)
        code += OPENER + "".join(
            f'const char* text{i} = "{text}";' for i, text in enumerate(stand_ins.NUMPY_1)
        )
        dll(
            folder / "python/_pywrap_tensorflow_internal.pyd",
            code,
            windows_python() / "python310.dll",
            *flags,
        )
        (folder / "python/__init__.py").touch()
        (folder / "python/platform").mkdir()
        info = {"is_cuda_build": cuda is not None, "msvcp_dll_names": "msvcp140.dll,msvcp140_1.dll"}
        if cuda:
            info |= {"cuda_version": f"64_{cuda.replace('.', '')}", "cudnn_version": f"64_{cudnn_major}"}
        stand_ins.write_build_info(folder, info, cuda)
        self.record_files("tensorflow")
        return self

    def sees_gpu(self, lab):
        """Asks the stand-in TensorFlow, in a new terminal."""
        code = "import tensorflow as tf; print(len(tf.config.experimental.list_physical_devices('GPU')))"
        return lab.wine(self.python, "-B", "-c", code).strip() == "1"
