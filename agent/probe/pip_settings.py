"""Has pip list its settings: the environment's own pip, or else the one that `ensurepip` would install."""

import glob
import os
import runpy
import sys
import sysconfig

HAS_NO_PIP = 3

sys.path[:] = filter(None, sys.path)
for folder in (
    os.path.join(os.path.dirname(os.__file__), "ensurepip", "_bundled"),
    sysconfig.get_config_var("WHEEL_PKG_DIR") or "/usr/share/python-wheels",
):
    sys.path += glob.glob(os.path.join(folder, "pip-*.whl"))
try:
    __import__("pip")
except ImportError:
    sys.exit(HAS_NO_PIP)
sys.argv[1:] = ["config", "list"]
runpy.run_module("pip", None, "__main__", True)
