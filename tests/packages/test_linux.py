"""Each Linux package in a bare root, by the commands in docs/install.md."""

import shutil

from support.dist import (
    VERSION,
    blames_numpy,
    copy_package,
    documented_commands,
    portable_tensorflow,
    see_the_regression,
)
from support.lab import ROOT, run
from support.packages import UV, pip
from support.roots import mirror

SETTINGS = "# mine\nnotify_healthy = false\n"


def files_of_gpuvigil(lab):
    found = lab.as_root("find /usr /etc -path '*gpuvigil*' ! -type d")
    own = [path for path in lab.home.rglob("*") if "gpuvigil" in str(path.relative_to(lab.home))]
    kept = [path.name for path in own if not path.is_dir() and ".cache" not in path.parts]
    return sorted(found.split() + kept)


def use(lab, page, package, upgrade=None, url=""):
    """Installs, upgrades under the running agent, breaks TensorFlow, restarts, and removes."""
    install, remove = documented_commands(package)

    def enter(command):
        as_root = command.startswith("sudo ")
        lab.as_root(f"yes | {command[5:]}") if as_root else lab.shell(command.replace("URL", url))

    enter(install)
    assert lab.cli("--version").stdout == f"gpuvigil {VERSION}\n"
    lab.shell(f"mkdir -p ~/.config/gpuvigil; printf '{SETTINGS}' > ~/.config/gpuvigil/settings.toml")
    prefix = portable_tensorflow(lab.folder / "envs/vision")
    agent = lab.watch(prefix, options=())
    if upgrade is not None:
        enter(f"{install} {upgrade}")
    see_the_regression(agent, page, lambda: pip(prefix, "install", "numpy==2.1.3"))
    assert "numpy-abi" in lab.cli("check", "--json", "--env", prefix, status=1).stdout

    agent.stop()
    agent = lab.watch(prefix, options=())
    assert blames_numpy(agent.settled()) and len(agent.events("opened")) == 1
    assert (lab.home / ".config/gpuvigil/settings.toml").read_text() == SETTINGS
    lab.cli("service", "uninstall")
    lab.shell("mkdir -p ~/.local/bin; touch ~/.local/bin/gpuvigil-mine.sh")
    enter(remove)
    assert files_of_gpuvigil(lab) == ["gpuvigil-mine.sh", "history.sqlite", "settings.toml"]


def test_the_tarball(root_of, page):
    lab = root_of("bullseye")
    copy_package(".tar.gz", lab.folder)
    use(lab, page, "Tarball, without root", upgrade="")


def test_the_deb(root_of, page):
    lab = root_of("bookworm")
    copy_package(".deb", lab.folder)
    use(lab, page, "Debian, Ubuntu", upgrade="--reinstall --no-install-recommends")


def test_the_wheel_by_pipx(root_of, page):
    lab = root_of("trixie")
    lab.apt_install("pipx")
    copy_package("x86_64.whl", lab.folder)
    use(lab, page, "Wheel, by pipx", upgrade="--force")


def test_the_wheel_by_uv(root_of, page):
    lab = root_of("bookworm")
    lab.apt_install("python3")
    shutil.copy(UV, lab.root / "usr/bin")
    copy_package("x86_64.whl", lab.folder)
    use(lab, page, "Wheel, by uv", upgrade="--force")


def test_a_git_url(root_of, page):
    """Builds the last commit."""
    lab = root_of("bookworm")
    lab.apt_install("pipx git build-essential tcl")
    lab.variables["GPUVIGIL_DEBIAN_MIRROR"] = mirror()
    lab.supply_httplib()
    run("git", "clone", "--bare", "--no-hardlinks", ROOT, lab.folder / "source.git")
    run("chown", "-R", "1000:1000", lab.folder / "source.git")
    use(lab, page, "Source", url=f"file://localhost{lab.folder}/source.git")


def test_the_oldest_glibc_that_is_promised(lab, vision):
    """CentOS 7's own, which the toolchain brings, takes the place of this machine's for the program alone."""
    assert "glibc 2.17" in (ROOT / "docs/install.md").read_text()
    run("tar", "-xf", copy_package(".tar.gz", lab.folder), "-C", lab.folder, "--strip-components=1")
    (loader,) = (ROOT / "build/toolchain").glob("*/sysroot/lib64/ld-2.17.so")
    program = lab.folder / "bin/gpuvigil"
    run("patchelf", "--set-interpreter", loader, program)
    run("patchelf", "--force-rpath", "--set-rpath", loader.parent, program)
    lab.program = [program]
    agent = lab.watch(vision)
    with open(f"/proc/{agent.process.pid}/maps") as maps:
        assert "/libc-2.17.so" in maps.read()
    vision.add_numpy("2.1.3")
    assert blames_numpy(agent.becomes("broken"))
