"""Bare Debian systems made by debootstrap. Nothing of this machine, the checkout included, is in them."""

import os
import re
import shutil
import ssl
import subprocess

from .lab import ROOT, Lab, run
from .packages import cached

# Mounts what a program needs in a namespace that ends with it, then becomes that program.
ENTER = """
root=$1 shared=$2 user=$3; shift 3
mount --bind "$root" "$root"
for folder in /proc /sys /dev "$shared"; do
  mkdir -p "$root$folder"
  mount --rbind "$folder" "$root$folder"
done
exec /usr/sbin/chroot --userspec="$user" "$root" env --chdir="$shared" "$@"
"""
CERTIFICATES = "/etc/certificates.pem"


def mirror():
    listing = ["apt-get", "indextargets", "--format", "$(REPO_URI)", "Label: Debian", "Identifier: Packages"]
    return run(*listing).split()[0]


def bare_root(release):
    def make(folder):
        run("debootstrap", "--variant=minbase", release, folder, mirror())
        run("chroot", folder, "useradd", "--create-home", "--shell", "/bin/bash", "--uid", 1000, "ada")

    return cached(f"root-{release}", make)


def network_variables():
    """What lets installers reach the same indexes as this machine's do."""
    kept = {
        name: value for name, value in os.environ.items() if re.search("(?i)_proxy$|_index(_url)?$", name)
    }
    return kept | {"PIP_CERT": CERTIFICATES, "SSL_CERT_FILE": CERTIFICATES}


class RootLab(Lab):
    """The user ada, who is not root, in a system of her own. It shares only the lab's folder."""

    def __init__(self, folder, system):
        (folder / "shared").mkdir()
        super().__init__(folder / "shared")
        self.root = folder / "root"
        run("cp", "-a", system, self.root)
        for name in ("hosts", "resolv.conf"):
            shutil.copy(f"/etc/{name}", self.root / "etc")
        shutil.copy(ssl.get_default_verify_paths().cafile, f"{self.root}{CERTIFICATES}")
        del self.variables["GPUVIGIL_HOME"]
        self.variables["PATH"] = f"{self.home}/.local/bin:/usr/bin:/bin"
        run("chown", "-R", "1000:1000", self.folder)
        self.program = [*self.entry("1000:1000"), "gpuvigil"]

    def entry(self, user):
        return ["/usr/bin/unshare", "--mount", "sh", "-ec", ENTER, "-", self.root, self.folder, user]

    def shell(self, script, user="1000:1000"):
        variables = self.variables | network_variables()
        if user == "0:0":
            variables |= {"HOME": "/root", "PATH": "/usr/sbin:/usr/bin", "DEBIAN_FRONTEND": "noninteractive"}
        return run(*self.entry(user), "bash", "-ec", script, env=variables, stdin=subprocess.DEVNULL)

    def supply_httplib(self):
        """For a build in here, where there is no micromamba and only the registries can be reached."""
        header = shutil.copy(next(ROOT.glob("build/native/httplib-*/include/httplib.h")), self.folder)
        self.variables["GPUVIGIL_HTTPLIB_URL"] = f"file://{header}"

    def as_root(self, script):
        return self.shell(script, "0:0")

    def apt_install(self, packages):
        self.as_root(f"apt-get update && apt-get install -y --no-install-recommends {packages}")
