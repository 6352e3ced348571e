"""The steps of the run probe for JAX."""

import os

from run_steps import BaseSteps

MYPY = False
if MYPY:
    from typing import Any  # noqa: F401


class Steps(BaseSteps):
    def devices(self):
        # type: () -> Any
        if not (self.has_gpu and self.may_use_gpu):  # Listing them creates a context on each.
            self.module.config.update("jax_platforms", "cpu")
            return NotImplemented
        self.gpus = [str(device) for device in self.module.devices() if device.platform != "cpu"]
        return None

    def add_on_gpu(self):
        # type: () -> Any
        return float(self.module.numpy.ones(()) + 2.0)

    def pass_through(self, sent):
        # type: (Any) -> Any
        return self.module.device_get(self.module.device_put(sent, self.module.devices("cpu")[0]))

    def trace(self):
        # type: () -> Any
        self.module.profiler.start_trace(os.path.abspath("profile"))
        self.module.profiler.stop_trace()
