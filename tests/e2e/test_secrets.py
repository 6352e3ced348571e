"""What must never be stored or run."""

import json

from support import stand_ins
from support.lab import files_holding, only, wait_for
from support.mirror import Venv, index_of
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
    # The kept files are the environment's own, and only their user can reach them.
    holders = files_holding(SECRET, lab.state)
    (kept,) = lab.state.glob("state/*/kept")
    assert (
        all(path.name.isdigit() and kept in path.parents for path in holders)
        and kept.stat().st_mode & 0o77 == 0
    )


def test_a_secret_stays_where_the_user_put_it(lab, desktop):
    venv = Venv(lab, prefix="project/.venv")
    (venv.prefix.parent / "check.py").write_text(
        "import base, os, sys\n"
        "assert 'base 1.0' in base.main.__code__.co_consts, (os.environ['HF_TOKEN'], sys.argv)\n"
    )
    lab.settings(f"on_regression = 'cat > {lab.folder}/payload'\nmetrics_file = '{lab.folder}/own.prom'")
    line = f"HF_TOKEN={SECRET} python check.py --api-key {SECRET}x https://me:{SECRET}y@host/"
    told = [lab.cli("envs", "test", venv, line).stdout]
    with index_of(venv.mirror) as plain:
        address = plain.replace("//", f"//me:{SECRET}@")
        (lab.home / ".config/uv/uv.toml").unlink()
        lab.variables |= {"PIP_INDEX_URL": address, "PIP_NO_INDEX": "0", "WANDB_API_KEY": SECRET}
        agent = lab.watch(venv)
        for options in [], ["--json"], ["--apply", "--yes"]:
            told += [venv.cli("try", *options, "--", "--index-url", address, "extra==1.0")]
            told += [venv.cli("try", *options, "--", f"--index-url={address}", "-U", "base", status=1)]
        venv.install("--index-url", address, "base==1.5")
        assert "AssertionError" in only(agent.becomes("broken"), "test-failed")["summary"]
        wait_for((lab.folder / "payload").exists, "the payload")
        told += [desktop.toast(1).body, lab.cli("prompt").stdout]
        for command in "report", "status", "history", "envs", "check", "fix":
            told += [lab.cli(command, *form, status=None).stdout for form in ([], ["--json"])]
        told += [venv.cli("check", "--depth", "run", "--json", status=1)]
        for route in "status", "timeline", "incidents/1", "environment", "mending", "settings":
            told += [json.dumps(agent.get(route, path=venv))]
        told += [venv.cli("rollback", "--apply", "--yes"), venv.cli("export")]
    agent.settled()
    assert [text for text in told if not text or SECRET in text] == []
    assert [path.name for path in files_holding(SECRET, lab.folder)] == ["environments.json"]
    assert lab.cli("envs", "test", venv).stdout == line + "\n"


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
