"""What other tools say of the same environment."""

import json

from support import packages
from support.lab import run
from support.packages import UV

NAMES = ["pip check", "uv pip check", "env-doctor"]


def doctor_issues(world):
    """Its complaints about the driver, toolkit and cuDNN are left out: with no GPU it always makes them."""
    version = world.site.parent.name.removeprefix("python")
    options = ["--quiet", "--python", world.python, "env-doctor==0.3.5", "--target"]
    folder = packages.cached(f"env-doctor-{version}", lambda to: run(UV, "pip", "install", *options, to))
    # Last on the import path, so that its dependencies mend nothing; and in a namespace with no network.
    code = f"import sys; sys.path.append('{folder}'); from env_doctor.cli import main; main()"
    output = world.shell(
        "unshare", "--map-root-user", "--net", world.python, "-B", "-c", code, "check", "--json"
    ).stdout
    if '"checks"' not in output:
        return None
    checks = json.JSONDecoder().raw_decode(output[output.index("{\n") :])[0]["checks"]
    parts = [*checks["libraries"].values(), checks["python_compat"]]
    return [part["issues"] for part in parts if part["status"] in ("warning", "error")]


def ask(world):
    """Whether each reports a problem. A crash is no report."""
    by_pip = run(UV, "pip", "list", "--python", world.python, "--format", "freeze")
    return [
        "\npip==" in "\n" + by_pip and world.shell(world.python, "-B", "-m", "pip", "check").returncode != 0,
        world.shell(UV, "pip", "check", "--python", world.python).returncode != 0,
        bool(doctor_issues(world)),
    ]
