"""The rules about CUDA, cuDNN, CUPTI and the driver, on stand-ins. Fixes are applied where they are local."""

import os

import pytest
from support import stand_ins
from support.lab import apply, findings, only, problems, run, text_of
from support.stand_ins import Environment, library, move

MISSING = [("cuda-library-missing", "tensorflow", "error")]


def remove(folder, pattern):
    for path in folder.glob(pattern):
        path.unlink()


def test_a_healthy_environment_has_no_finding_at_any_depth(lab, vision, cuda):
    for depth in ("read", "load", "run"):
        report = lab.check(vision, "--depth", depth, "--assume-gpu")
        assert findings(report, ("error", "warning", "note")) == []
    (observed,) = report["environments"][0]["runs"]
    assert [step["ending"] for step in observed["steps"]] == ["ok"] * 7
    assert str(cuda / "libcudnn.so.8.9.7") in observed["mapped"]
    assert "computed on the GPU" in lab.cli("check", "--env", vision, "--depth", "run").stdout
    assert not list(vision.prefix.rglob("*.pyc"))


def test_another_cuda_generation_is_one_finding_that_names_both(lab, vision, driver):
    lab.library_path(driver, stand_ins.toolkit(lab.folder / "cuda", "12.4", stand_ins.CUDA_12, "9.1.0"))
    finding = only(lab.check(vision), "cuda-library-missing")
    assert finding["severity"] == "error"
    assert "needs CUDA 11" in finding["summary"] and "12.4" in finding["summary"]
    for name in (
        "cudart.so.11.0",
        "cublas.so.11",
        "cublasLt.so.11",
        "cufft.so.10",
        "cusparse.so.11",
        "cudnn.so.8",
    ):
        assert name in text_of(finding)
    assert "nvidia-cuda-runtime-cu11" in finding["fixes"][0]["shell"]


def test_an_unused_toolkit_of_another_generation_is_no_fault(lab, vision, driver, cuda):
    lab.library_path(driver, stand_ins.toolkit(lab.folder / "new", "12.4", stand_ins.CUDA_12, "9.1.0"), cuda)
    report = lab.check(vision)
    assert problems(report) == []
    assert {"11.2", "12.4"} <= {toolkit["version"] for toolkit in report["machine"]["toolkits"]}


def test_without_a_gpu_missing_libraries_are_notes(lab, vision):
    if lab.check(vision)["machine"]["gpu_expected"]:
        pytest.skip("this machine has a GPU")
    assert only(lab.check(vision), "cuda-library-missing")["severity"] == "note"
    assert only(lab.check(vision, "--assume-gpu"), "cuda-library-missing")["severity"] == "error"


def test_cudnn_absent_or_of_another_major(lab, vision, cuda):
    remove(cuda, "libcudnn*")
    assert "cuDNN 8, which is not installed" in only(lab.check(vision), "cuda-library-missing")["summary"]
    stand_ins.cudnn(cuda, "9.1.0")
    assert "only cuDNN 9 is installed" in only(lab.check(vision), "cuda-library-missing")["summary"]


@pytest.mark.parametrize("which_fix", [0, 1])
def test_cudnn_unpacked_off_the_path_is_pointed_to(lab, vision, cuda, which_fix):
    unpacked = lab.home / "下载/it's $cudnn (8)/lib"
    move(cuda.glob("libcudnn*"), unpacked)
    finding = only(lab.check(vision), "cuda-library-missing")
    assert str(unpacked) in finding["summary"]
    assert not vision.sees_gpu(lab.variables)

    apply(finding["fixes"][which_fix])
    assert vision.sees_gpu(lab.variables)
    assert problems(lab.check(vision)) == []


def test_what_lies_in_the_frameworks_folder_is_not_linked_onto_itself(lab, driver):
    """As the real cuBLAS of CUDA 10.1, this one needs cuBLASLt and has no run path."""
    names = ["cudart.so.10.1", *[f"cu{each}.so.10" for each in ("blas", "fft", "rand", "solver", "sparse")]]
    old = Environment(lab.folder / "envs/old").add_tensorflow("2.3.0", "10.1", "7", names)
    folder = old.site / "tensorflow"
    for name in names:
        library(folder / f"lib{name}")
    stand_ins.cudnn(folder, "7.6.5")
    stand_ins.cupti(folder, "10.1")
    library(folder / "libcublas.so.10", "", "-Wl,--no-as-needed", library(folder / "libcublasLt.so.10"))
    assert not old.sees_gpu(lab.variables)
    fix = only(lab.check(old), "cuda-library-missing")["fixes"][0]
    assert "LD_LIBRARY_PATH" in fix["summary"]
    lab.apply(fix)
    assert problems(lab.check(old)) == [] and old.sees_gpu(lab.variables)


def test_no_fix_leans_on_another_environment_or_another_cuda(lab, vision, cuda):
    other = Environment(lab.folder / "envs/other")
    move(cuda.glob("libcudnn*"), other.site / "nvidia/cudnn/lib")
    finding = only(lab.check(vision), "cuda-library-missing")
    assert "belongs to another environment" in text_of(finding)
    assert not any(str(other) in fix["shell"] for fix in finding["fixes"])

    move(other.site.glob("nvidia/cudnn/lib/*"), lab.home / "cudnn-linux-x86_64-8.9.7.29_cuda12-archive/lib")
    finding = only(lab.check(vision), "cuda-library-missing")
    assert "that is for CUDA 12" in text_of(finding)
    assert not any("archive" in fix["shell"] for fix in finding["fixes"])


def test_a_missing_part_of_cudnn(lab, vision, cuda):
    (cuda / "libcudnn_cnn_infer.so.8").unlink()
    report = lab.check(vision, "--depth", "run")  # The GPU is listed, which must not clear the finding.
    assert problems(report) == MISSING
    assert "lacks libcudnn_cnn_infer.so.8" in only(report, "cuda-library-missing")["summary"]


def test_cudnn_6_under_the_name_of_5(lab, driver):
    folder = stand_ins.toolkit(lab.folder / "cuda", "8.0", ["cudart.so.8.0"], with_cudnn=None)
    stand_ins.cupti(folder, "8.0")
    linked = [library(folder / f"lib{name}.so.8.0") for name in ("cudart", "cublas", "cufft", "curand")]
    linked.append(library(folder / "libcudnn.so.5"))
    old = Environment(lab.folder / "envs/old").add_tensorflow("1.1.0", linked=linked)
    lab.library_path(driver, folder)
    assert problems(lab.check(old)) == []

    (folder / "libcudnn.so.5").unlink()
    assert "importing it fails" in text_of(only(lab.check(old), "cuda-library-missing"))
    stand_ins.cudnn(folder, "6.0.21", name="libcudnn.so.5")
    for depth in ("read", "load"):
        finding = only(lab.check(old, "--depth", depth, "--assume-gpu"), "cudnn-version")
        assert finding["severity"] == "error"
        assert "needs cuDNN 5.1, but loads cuDNN 6.0.21" in finding["summary"]
        assert "6021 means 6.0.21" in text_of(finding)


def test_a_cudnn_older_than_the_build_is_outdone_by_the_fix(lab, vision, cuda):
    move(cuda.glob("libcudnn*"), lab.home / "newer")
    stand_ins.cudnn(cuda, "8.0.5")
    finding = only(lab.check(vision), "cudnn-version")
    assert "needs cuDNN 8.1 or a later 8.x, but loads cuDNN 8.0.5" in finding["summary"]
    assert "'nvidia-cudnn-cu11>=8.1,<9'" in finding["fixes"][0]["shell"]


def test_cupti_only_in_extras(lab, vision, cuda):
    extras = cuda.parent / "extras/CUPTI/lib64"
    move(cuda.glob("libcupti*"), extras)
    report = lab.check(vision, "--depth", "run")
    assert problems(report) == [("cupti-missing", "tensorflow", "warning")]
    finding = only(report, "cupti-missing")
    assert str(extras) in finding["summary"] and "Seen when it was run" in text_of(finding)
    apply(finding["fixes"][0])
    assert problems(lab.check(vision, "--depth", "run")) == []


def test_cupti_under_its_fallback_name(lab, vision, cuda):
    remove(cuda, "libcupti*")
    (cuda / "libcupti.so").symlink_to(stand_ins.cupti(cuda, "11.8"))
    assert problems(lab.check(vision)) == []

    remove(cuda, "libcupti*")
    (cuda / "libcupti.so").symlink_to(stand_ins.cupti(cuda, "13"))
    assert "the CUPTI of CUDA 13" in text_of(only(lab.check(vision), "cupti-unusable"))


def test_cupti_without_an_entry_point(lab, vision, cuda):
    stand_ins.cupti(cuda, calls=stand_ins.CUPTI_CALLS.replace(" Subscribe", ""))
    assert "lacks cuptiSubscribe" in text_of(only(lab.check(vision), "cupti-unusable"))


def test_a_mistyped_entry_is_named_and_corrected(lab, vision, driver, cuda):
    script = lab.home / ".bashrc"
    script.write_text(f"export LD_LIBRARY_PATH={driver}:${cuda}\n")
    lab.library_path(driver, f"${cuda}")
    report = lab.check(vision)
    assert f"probably meant to be {cuda}" in text_of(only(report, "cuda-library-missing"))
    mistake = only(report, "bad-path-entry")
    assert mistake["severity"] == "warning"
    apply(mistake["fixes"][0])
    assert script.read_text() == f"export LD_LIBRARY_PATH={driver}:{cuda}\n"


def test_cusolver_of_cuda_11_1_for_a_build_of_11_0(lab, driver):
    names = [name.replace("cusolver.so.11", "cusolver.so.10") for name in stand_ins.CUDA_11]
    environment = Environment(lab.folder / "envs/tf24").add_tensorflow("2.4.1", "11.0", names=names)
    folder = stand_ins.toolkit(lab.folder / "cuda", "11.1")
    (folder / "libcupti.so").symlink_to("libcupti.so.11.1")
    lab.library_path(driver, folder)
    toolkit, upgrade, workaround = only(lab.check(environment), "cuda-library-missing")["fixes"]
    assert "cudatoolkit=11.0" in toolkit["shell"]
    assert "tensorflow==2." in upgrade["shell"]
    assert workaround["summary"].startswith("Workaround")
    apply(workaround)
    assert environment.sees_gpu(lab.variables)
    assert problems(lab.check(environment)) == []


@pytest.mark.parametrize(
    ("damage", "depth", "words"),
    [
        (lambda path: path.write_text("<html>404</html>"), "read", "not an ELF library"),
        (lambda path: os.truncate(path, 2000), "read", "cut short at 2000 bytes"),
        (
            lambda path: library(path, "void gone(void); void f(void) { gone(); }"),
            "read",
            "needs the symbol gone",
        ),
        (
            lambda path: library(
                path, "__attribute__((constructor)) void f(void) { *(volatile int*)0 = 1; }"
            ),
            "load",
            "crashed (Segmentation fault)",
        ),
    ],
)
def test_a_library_that_is_found_but_does_not_load(lab, vision, cuda, damage, depth, words):
    damage(cuda / "libcufft.so.10")
    report = lab.check(vision)
    assert problems(report) == [("library-unloadable", "tensorflow", "error")]
    finding = only(report, "library-unloadable")
    assert words in text_of(finding) and "libcufft.so.10" in finding["summary"]
    assert finding["depth"] == depth
    versions = {
        each["name"]: each["version"] for each in report["environments"][0]["frameworks"][0]["libraries"]
    }
    assert versions["libcudnn.so.8"] == "8.9.7"


def test_a_damaged_library_is_outdone_by_a_sound_copy(lab, vision, cuda):
    library(lab.home / "spare/libcufft.so.10")
    (cuda / "libcufft.so.10").write_text("junk")
    apply(only(lab.check(vision), "library-unloadable")["fixes"][0])
    assert vision.sees_gpu(lab.variables)
    assert problems(lab.check(vision)) == []
    assert (cuda / "libcufft.so.10").read_text() == "junk"


def test_a_library_that_hangs_is_a_finding_and_not_a_pass(lab, vision, cuda):
    lab.settings("load_timeout_seconds = 3")
    library(
        cuda / "libcufft.so.10", "#include <unistd.h>\n__attribute__((constructor)) void f(void) { pause(); }"
    )
    assert "libcufft.so.10" in only(lab.check(vision), "probe-hung")["summary"]


def test_a_failing_driver(lab, vision, driver, cuda):
    stand_ins.driver(driver, init_result=803)
    report = lab.check(vision, "--assume-gpu")
    assert problems(report) == [
        ("driver-failed", "driver", "error"),
        ("driver-failed", "tensorflow", "error"),
    ]
    assert "803" in text_of(report["machine"]["findings"][0])


def test_the_run_probe_overrules_a_wrong_prediction(lab, vision, cuda):
    hidden = lab.folder / "hidden"
    move(cuda.glob("libcufft*"), hidden)
    vision.add("helper", "2.0", f"import ctypes\ndef needed(): ctypes.CDLL('{hidden}/libcufft.so.10')")
    assert problems(lab.check(vision)) == MISSING
    report = lab.check(vision, "--depth", "run")
    assert problems(report) == []
    assert str(hidden) in text_of(only(report, "unexpected-library"))


def test_why_lists_every_place_in_order(lab, vision, driver, cuda):
    older = lab.folder / "older"
    stand_ins.cudnn(older, "8.2.0")
    lab.library_path(driver, "/no/such/folder", cuda, older)
    (search,) = lab.json("why", "cudnn", "--env", vision)["searches"]
    assert [(step["outcome"], step["path"]) for step in search["trace"]] == [
        ("absent", f"{driver}/libcudnn.so.8"),
        ("skipped", "/no/such/folder/libcudnn.so.8"),
        ("found", f"{cuda}/libcudnn.so.8"),
        ("shadowed", f"{older}/libcudnn.so.8"),
    ]
    assert f"Wins: {cuda}/libcudnn.so.8" in lab.cli("why", "libcudnn.so.8", "--env", vision).stdout

    unasked = lab.cli("why", "libm.so.6", "--env", vision).stdout
    assert "No framework here is known to ask" in unasked and "asked for by" not in unasked
    (other,) = lab.json("why", "libm.so.6", "--env", vision)["searches"]
    assert os.path.realpath(run("cc", "-print-file-name=libm.so.6").strip()) == other["real_path"]


def test_a21_a_terminal_that_is_older_than_the_edit(lab, driver, cuda, vision):
    (lab.home / ".bashrc").write_text(f"export LD_LIBRARY_PATH={driver}:{cuda}\n")
    lab.library_path(driver)
    finding = only(lab.check(vision), "cuda-library-missing")
    assert finding["summary"].endswith("or before the change to LD_LIBRARY_PATH")
    line = finding["fixes"][0]["shell"] + '; printf %s "$LD_LIBRARY_PATH"'
    lab.variables["LD_LIBRARY_PATH"] = run("bash", "-c", line, env=lab.variables)
    assert problems(lab.check(vision)) == []
