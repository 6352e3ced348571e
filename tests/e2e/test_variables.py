"""The variables that a fix gives an environment hold however its Python is started, and nowhere else."""

import sys

from support.lab import run
from support.mirror import Venv
from support.stand_ins import library

SHOW = "import os, sys; print(os.environ.get('LD_LIBRARY_PATH'), os.environ.get('MODE'), sys.argv[1:])"


def test_they_hold_however_python_is_started(lab):
    venv = Venv(lab)
    folder = library(lab.folder / "库 s/libonly.so.1", "int answer() { return 42; }").parent
    lab.cli("envs", "variable", venv, "--append", f"LD_LIBRARY_PATH={folder}")
    lab.cli("envs", "variable", venv, "--drop", "LD_LIBRARY_PATH=/wrong")
    assert "set      MODE=a'b" in lab.cli("envs", "variable", venv, "MODE=a'b").stdout
    lab.variables["LD_LIBRARY_PATH"] = "/wrong:/mine"
    code = f"import ctypes; assert ctypes.CDLL('libonly.so.1').answer() == 42; {SHOW}"
    (lab.folder / "main.py").write_text(code)
    for words in ["main.py"], ["-I", "-c", code], ["-m", "main"], ["-"]:
        assert venv.run(venv.python, *words, "", "x y", input=code) == f"/mine:{folder} a'b ['', 'x y']\n"
    line = f'. {venv}/bin/activate; python main.py; deactivate; {sys.executable} -c "{SHOW}"'
    assert venv.run("bash", "-c", line).splitlines()[1] == "/wrong:/mine None []"


def test_a_program_that_is_under_way_is_never_started_again(lab):
    venv = Venv(lab)
    lab.cli("envs", "variable", venv, "--prepend", "LD_LIBRARY_PATH=/mine")
    code = f"print('once', flush=True); import site; site.addsitedir({str(venv.site)!r})"
    assert run(sys.executable, "-B", "-c", code) == "once\n"


def test_the_last_one_takes_its_files_along(lab):
    venv = Venv(lab)
    before = venv.everything()
    lab.cli("envs", "variable", venv, "MODE=1")
    for wrong in ["MODE"], ["--remove", "MODE=1"], ["two words=1"], ["--append", "--drop", "MODE=1"]:
        lab.cli("envs", "variable", venv, *wrong, status=2)
    assert "no variables" in lab.cli("envs", "variable", venv, "--remove", "MODE").stdout
    assert venv.everything() == before
