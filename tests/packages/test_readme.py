"""The README's commands, followed in a bare system. `./dev` is run on the last commit."""

import re
import subprocess

from support.dist import copy_package
from support.lab import HTTP, ROOT, run, wait_for
from support.roots import network_variables


def test_dev_with_only_git_and_sudo(root_of):
    lab = root_of("bookworm")
    lab.apt_install("git sudo")
    lab.supply_httplib()
    (lab.root / "etc/sudoers.d/ada").write_text("ada ALL=(ALL) NOPASSWD: ALL\n")
    run("git", "clone", "--no-hardlinks", ROOT, lab.home / "gpuvigil")
    run("chown", "-R", "1000:1000", lab.home)
    start, test = re.findall(r"^\./dev (?:run|test)\b[^#]*", (ROOT / "README.md").read_text(), re.MULTILINE)

    output = lab.folder / "output"
    with output.open("w") as stream:
        command = [*lab.entry("1000:1000"), "bash", "-c", f"cd ~/gpuvigil; exec {start}"]
        variables = lab.variables | network_variables()
        agent = subprocess.Popen(
            command, env=variables, stdin=subprocess.DEVNULL, stdout=stream, stderr=stream
        )

    def address():
        assert agent.poll() is None, output.read_text()[-4000:]
        return re.search(r"Dashboard: (http://localhost:\d+)", output.read_text())

    try:
        assert b"<title>gpuvigil" in HTTP.open(wait_for(address, "the dashboard", patience=3600)[1]).read()
    finally:
        agent.terminate()
    assert agent.wait(20) == 0
    print(lab.shell(f"cd ~/gpuvigil; {test}")[-2000:])


def test_from_the_wheel_to_broken_and_back_by_fix_and_by_rollback(root_of):
    lab = root_of("bookworm")
    lab.apt_install("pipx")
    copy_package("x86_64.whl", lab.folder)

    def follow(command, answer=""):
        assert re.search(f"^{re.escape(command)} +#", (ROOT / "README.md").read_text(), re.M)
        said = lab.shell(f". .venv/bin/activate; {command} {answer} 2>&1")
        print(f"$ {command}\n{said}")
        return said

    def becomes(status):
        def is_there():
            report = lab.json("status")
            ours = [each for each in report["environments"] if each["path"].endswith(".venv")]
            return not report["scanning"] and [each["status"] for each in ours] == [status]

        wait_for(is_there, status, patience=180)

    def imports():
        return "works" in lab.shell(".venv/bin/python -c 'import pandas' && echo works || true")

    lab.shell("python3 -m venv .venv; .venv/bin/pip install pandas==2.0.3 numpy==1.26.4")
    follow("pipx install ./gpuvigil-*linux*.whl")
    follow("gpuvigil service install")
    try:
        follow("gpuvigil envs add .venv")
        becomes("ok")
        for way_back in "gpuvigil fix --apply", "gpuvigil rollback --apply":
            lab.shell(".venv/bin/pip install numpy==2.1.3")
            becomes("broken")
            assert not imports() and "numpy 1.26.4 → 2.1.3" in follow("gpuvigil status")
            assert "It worked" in follow(way_back, "--yes") and imports()
            becomes("ok")
        assert "numpy 1.26.4 → 2.1.3 broke" in follow("gpuvigil history")
    finally:
        lab.cli("service", "uninstall")
