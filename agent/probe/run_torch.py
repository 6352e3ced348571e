"""The steps of the run probe for PyTorch."""

from run_steps import BaseSteps

MYPY = False
if MYPY:
    from typing import Any  # noqa: F401


class Steps(BaseSteps):
    def devices(self):
        # type: () -> Any
        cuda = self.module.cuda
        self.gpus = ["cuda:%d" % index for index in range(cuda.device_count() if cuda.is_available() else 0)]

    def add_on_gpu(self):
        # type: () -> Any
        """As a convolution and a product, which takes cuDNN and cuBLAS through their first use."""
        torch = self.module
        image, ones = torch.tensor([[[[1.0, 2.0]]]]).cuda(), torch.ones(1, 1, 1, 2).cuda()
        total = torch.nn.functional.conv2d(image, ones).view(1, 1)
        return torch.mm(total, torch.ones(1, 1).cuda()).item()

    def pass_through(self, sent):
        # type: (Any) -> Any
        import numpy

        # Large enough for each side to start its own OpenMP, if there are two.
        square = numpy.ones((256, 256), dtype="float32")
        self.module.from_numpy(square.dot(square)).mm(self.module.ones(256, 256))
        return self.module.from_numpy(sent).clone().numpy()

    def trace(self):
        # type: () -> Any
        profiler = getattr(self.module, "profiler", None)
        if profiler is None:
            return NotImplemented
        with profiler.profile(activities=[profiler.ProfilerActivity.CUDA]):
            self.add_on_gpu()
        return None
