"""A bare root that systemd has booted, in a container without a network."""

import subprocess
from pathlib import Path

from .lab import run, wait_for


class Server:
    def __init__(self, root):
        self.root = root

    def boot(self):
        options = ["--boot", "--register=no", "--keep-unit", "--private-network", "--console=passive"]
        self.container = subprocess.Popen(["systemd-nspawn", "--quiet", *options, "-D", self.root])
        children = Path(f"/proc/{self.container.pid}/task/{self.container.pid}/children")

        def has_booted():
            assert self.container.poll() is None
            self.enter = ["nsenter", "--all", "--target", (children.read_text().split() or ["0"])[-1]]
            asked = subprocess.run([*self.enter, "systemctl", "is-system-running"], capture_output=True)
            return asked.stdout.strip() in (b"running", b"degraded")

        wait_for(has_booted, "the boot")

    def shut_down(self):
        self.container.terminate()
        self.container.wait(120)

    def as_root(self, *command):
        return run(*self.enter, *command, env={"PATH": "/usr/sbin:/usr/bin"})

    def as_ada(self, line):
        """In a login session of its own, as with ssh."""
        session = ["systemd-run", "--quiet", "--pipe", "--wait", "--uid=ada", "--property=PAMName=login"]
        return self.as_root(*session, "sh", "-ec", f"{line} 2>&1")

    def unit(self):
        return dict(line.split("=", 1) for line in self.as_ada("systemctl --user show gpuvigil").splitlines())

    def agents(self):
        """Looks without logging in, which would start one."""
        return self.as_root("sh", "-c", "pgrep --exact --uid ada gpuvigil || true").split()
