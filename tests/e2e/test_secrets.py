"""What must never be stored or run."""

import json

from support import stand_ins
from support.lab import only
from support.stand_ins import Environment

SECRET = "hunter2"


def test_no_secret_reaches_the_history_the_log_or_a_report(lab, vision, driver, cuda):
    index = f"https://me:{SECRET}@mirror.example/simple"
    lab.variables |= {"HF_TOKEN": SECRET, "PIP_INDEX_URL": index, "CUDA_LICENCE_KEY": SECRET}
    (lab.home / ".bashrc").write_text(
        f"set -x; export WANDB_API_KEY={SECRET} LD_LIBRARY_PATH={driver}:{cuda}\n"
    )
    with (vision.prefix / "bin/activate").open("a") as script:
        script.write(f"export AWS_SECRET_ACCESS_KEY={SECRET}; echo {SECRET}; export CUDA_HOME=/x\n")
    (vision.prefix / "pip.conf").write_text(f"[global]\nindex-url = {index}\n")
    (vision.site / "pip-24.0.dist-info/direct_url.json").write_text(json.dumps({"url": index}))
    agent = lab.watch(vision, options=())
    lab.cli("envs", "add", "--capture", vision)
    vision.add("helper", "2.0", "import os; raise OSError([v for k, v in os.environ.items() if k != 'PATH'])")
    assert "C.UTF-8" in json.dumps(only(agent.becomes("broken"), "import-failed"))

    told = [lab.cli("report", "--env", vision, "--depth", "run", *form).stdout for form in ([], ["--json"])]
    told += [lab.cli("check", "--env", vision, "--depth", "read", "--json", status=None).stdout]
    told += [json.dumps(agent.get(route)) for route in ("status", "timeline")] + [agent.output.read_text()]
    assert all(text and SECRET not in text for text in told)
    assert [
        path for path in lab.state.rglob("*") if path.is_file() and SECRET.encode() in path.read_bytes()
    ] == []


def test_nothing_of_an_untrusted_environment_runs(lab, cuda):
    found = Environment(lab.home / "downloads/project/.venv").add_tensorflow()
    marks = lab.folder / "marks"
    marks.mkdir()
    python = found.python.resolve()
    found.python.unlink()
    found.python.write_text(f'#!/bin/sh\ntouch {marks}/python\nexec {python} "$@"\n')
    found.python.chmod(0o755)
    with (found.prefix / "bin/activate").open("a") as script:
        script.write(f"touch {marks}/activate; export CUDA_HOME=/x\n")
    code = f'#include <stdio.h>\n__attribute__((constructor)) void m() {{ fopen("{marks}/driver", "w"); }}'
    stand_ins.library(found.site / "tensorflow/libcuda.so.1", code)
    lab.library_path(cuda)

    agent = lab.start("--inherit-variables")
    agent.post("check")
    assert str(found) in [each["path"] for each in agent.settled()["environments"]]
    for command in (
        ["check", "--depth", "run"],
        ["report", "--depth", "run"],
        ["why", "cudnn"],
        ["fix"],
        ["explain"],
    ):
        assert lab.cli(*command, status=None, typed="ImportError: x").stdout
    assert list(marks.iterdir()) == []

    lab.check(found)  # Naming it is trusting it.
    assert {path.name for path in marks.iterdir()} == {"python", "activate", "driver"}
