"""The README's `./dev run` and `./dev test`, on the last commit, by a user who has only git and sudo."""

import re
import subprocess

from support.lab import HTTP, ROOT, run, wait_for
from support.roots import network_variables


def test_in_a_bare_root(root_of):
    lab = root_of("bookworm")
    lab.apt_install("git sudo")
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
