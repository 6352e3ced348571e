"""The packages in dist/, what the docs say of them, and the regression that each must report."""

import re
import shutil

from playwright.sync_api import expect

from .lab import ROOT, changes_of, findings, run, text_of
from .packages import UV, cached, clone, conda_environment

VERSION = re.search(r"project\(gpuvigil VERSION ([\d.]+)", (ROOT / "CMakeLists.txt").read_text())[1]


def copy_package(ending, folder):
    (package,) = (ROOT / "dist").glob(f"gpuvigil[-_]{VERSION}[-_]*{ending}")
    shutil.copy(package, folder)
    return folder / package.name


def first_release():
    """The .deb of release 0.1.0, made by that release's own script with today's toolchain."""

    def make(folder):
        run("git", "clone", "--quiet", ROOT, folder)
        run("git", "checkout", "--quiet", "962b18a", cwd=folder)
        (folder / "build").mkdir()
        (folder / "build/toolchain").symlink_to(ROOT / "build/toolchain")
        run("./dev", "package", "linux", cwd=folder)

    return next(cached("release-0.1.0", make).glob("dist/*.deb"))


def documented_commands(package):
    """Those that install and remove it."""
    return re.search(
        f"\\| {package} \\| `(.*)` \\| `(.*)` \\|", (ROOT / "docs/install.md").read_text()
    ).groups()


def portable_tensorflow(prefix):
    """TensorFlow 2.10 with a Python that needs nothing of this machine."""
    clone(conda_environment("python-3.10-pip", "python=3.10", "pip"), prefix)
    # The oldest root has an older glibc than this machine.
    options = ["--quiet", "--python-platform", "x86_64-manylinux_2_28", "--python", prefix]
    run(UV, "pip", "install", *options, "tensorflow==2.10.0", "numpy==1.26.4", "setuptools<82")
    return prefix


def blames_numpy(report):
    (finding,) = [each for each in findings(report) if each["subject"] == "tensorflow"]
    return changes_of(finding) == [("package", "numpy", "1.26.4", "2.1.3")]


def see_the_regression(agent, page, install_numpy_2):
    report = agent.settled()
    assert report["status"] == "ok", (report["notices"], [text_of(each) for each in findings(report)])
    page.goto(agent.address)
    expect(page.locator("h1")).to_have_text("The environment is healthy")
    install_numpy_2()
    expect(page.locator("h1")).to_have_text("The environment is broken")
    expect(page.locator("main")).to_contain_text("-m pip install numpy==1.26.4")
    assert blames_numpy(agent.settled())
    page.goto("about:blank")
