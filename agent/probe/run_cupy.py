"""The steps of the run probe for CuPy."""

from run_steps import BaseSteps

MYPY = False
if MYPY:
    from typing import Any  # noqa: F401


class Steps(BaseSteps):
    def devices(self):
        # type: () -> Any
        if not self.has_gpu:  # Without one, asking raises.
            return NotImplemented
        self.gpus = ["cuda:%d" % index for index in range(self.module.cuda.runtime.getDeviceCount())]
        return None

    def add_on_gpu(self):
        # type: () -> Any
        return float(self.module.ones(()) + 2.0)  # Compiled by NVRTC.
