"""For a machine with a real GPU. It needs no network, and nothing but Python's own library.

It takes the environments with a CUDA build of a framework that gpuvigil finds there, or those whose paths are
in GPUVIGIL_TEST_ENVS, separated by colons.
"""

import functools
import json
import os
import subprocess
import tempfile
import unittest
from pathlib import Path

PROGRAM = Path(__file__).resolve().parents[2] / "build/portable/gpuvigil"
SUBSCRIBE = """
import ctypes, sys
assert ctypes.CDLL("libcuda.so.1").cuInit(0) == 0
callback = ctypes.CFUNCTYPE(None)(lambda: None)
sys.exit(ctypes.CDLL(sys.argv[1]).cuptiSubscribe(ctypes.byref(ctypes.c_void_p()), callback, None))
"""


def check(paths, depth, **variables):
    with tempfile.TemporaryDirectory() as state:
        command = [
            PROGRAM,
            "check",
            "--json",
            "--depth",
            depth,
            *[word for path in paths for word in ("--env", path)],
        ]
        done = subprocess.run(
            command, env={**os.environ, "GPUVIGIL_HOME": state, **variables}, stdout=subprocess.PIPE
        )
    return json.loads(done.stdout)


def problems(holder):
    return {each["code"]: each for each in holder["findings"] if each["severity"] != "note"}


@functools.cache
def environments():
    report = check(filter(None, os.environ.get("GPUVIGIL_TEST_ENVS", "").split(":")), "load")
    assert report["machine"]["driver"]["gpus"], "the driver lists no GPU"
    found = [
        each
        for each in report["environments"]
        if each["trusted"] and any(f["cuda"] for f in each["frameworks"])
    ]
    assert found, "no environment has a CUDA build of a framework"
    return found


def libraries(environment):
    return [
        each for framework in environment["frameworks"] for each in framework["libraries"] if each["usable"]
    ]


class OnARealGpu(unittest.TestCase):
    def test_healthy_frameworks_compute_and_profile(self):
        for environment in environments():
            (result,) = check([environment["path"]], "run")["environments"]
            self.assertEqual(problems(result), {})
            self.assertNotIn("unexpected-library", [each["code"] for each in result["findings"]])
            passed = {
                step["name"] for run in result["runs"] for step in run["steps"] if step["ending"] == "ok"
            }
            self.assertLessEqual({"import", "devices", "compute"}, passed)

    def test_the_predicted_cupti_subscribes(self):
        pairs = [
            (each["python"], library["path"])
            for each in environments()
            for library in libraries(each)
            if "cupti" in library["name"]
        ]
        self.assertTrue(pairs, "no framework has a CUPTI")
        for python, path in pairs:
            self.assertEqual(subprocess.run([python, "-c", SUBSCRIBE, path]).returncode, 0, path)

    def test_a_hidden_library_is_caught(self):
        """In a copy of the environment that is made of links."""
        wheels = [
            (each, Path(library["path"]))
            for each in environments()
            for library in libraries(each)
            if library["name"].startswith("libcublas.") and "/nvidia/" in library["path"]
        ]
        if not wheels:
            self.skipTest("no environment takes cuBLAS from a wheel")
        environment, library = wheels[0]
        site = library.parents[3]
        with tempfile.TemporaryDirectory() as copy:
            subprocess.run([environment["python"], "-m", "venv", "--without-pip", copy], check=True)
            (new_site,) = Path(copy).glob("lib/python*/site-packages")
            subprocess.run(["cp", "-as", f"{site}/.", new_site], check=True)
            (new_site / library.relative_to(site)).unlink()
            (result,) = check([copy], "run", LD_LIBRARY_PATH=self.driver_folder())["environments"]
        others = [each["path"] for each in libraries(result) if each["name"] == library.name]
        if others:
            self.skipTest(f"the system has another copy: {others[0]}")
        self.assertIn("Seen when it was run", " ".join(problems(result)["cuda-library-missing"]["evidence"]))

    def test_a_shadowed_driver_is_caught(self):
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "libcuda.so.1").write_text("no library" * 100)
            path = f"{folder}:{os.environ.get('LD_LIBRARY_PATH', '')}"
            (result,) = check([environments()[0]["path"]], "load", LD_LIBRARY_PATH=path)["environments"]
        self.assertIn(folder, problems(result)["driver-failed"]["fixes"][0]["summary"])

    def driver_folder(self):
        return check([environments()[0]["path"]], "read")["machine"]["driver"]["found_in"]


if __name__ == "__main__":
    unittest.main(verbosity=2)
