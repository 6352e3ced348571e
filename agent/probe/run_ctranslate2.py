"""The steps of the run probe for CTranslate2."""

from run_steps import BaseSteps

MYPY = False
if MYPY:
    from typing import Any  # noqa: F401


class Steps(BaseSteps):
    def devices(self):
        # type: () -> Any
        self.gpus = ["cuda:%d" % index for index in range(self.module.get_cuda_device_count())]

    def compute(self):
        # type: () -> Any
        return NotImplemented  # It computes only with a model.

    def pass_through(self, sent):
        # type: (Any) -> Any
        import numpy

        if not hasattr(self.module, "StorageView"):
            return NotImplemented
        return numpy.array(self.module.StorageView.from_array(sent))
