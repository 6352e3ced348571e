"""What the steps of the run probe have in common, for every framework."""

MYPY = False
if MYPY:
    from typing import Any, List  # noqa: F401


class BaseSteps(object):
    """A step returns NotImplemented if it has to be left out."""

    def __init__(self, module, job):
        # type: (Any, Any) -> None
        self.module = module
        self.has_gpu = bool(job["has_gpu"])  # Whether the driver lists one.
        self.may_use_gpu = bool(job["may_use_gpu"])  # Whether a CUDA context may be created.
        self.gpus = []  # type: List[str]

    def devices(self):
        # type: () -> Any
        raise NotImplementedError

    def add_on_gpu(self):
        # type: () -> Any
        """Gives 1 + 2."""
        raise NotImplementedError

    def pass_through(self, sent):
        # type: (Any) -> Any
        """Gives a NumPy array back after the framework has held it."""
        return NotImplemented

    def trace(self):
        # type: () -> Any
        """Opens and closes a profiler session."""
        return NotImplemented

    def compute(self):
        # type: () -> Any
        if not (self.gpus and self.may_use_gpu):
            return NotImplemented
        total = self.add_on_gpu()
        if total != 3.0:
            raise ValueError("1 + 2 gave %r" % total)
        return None

    def array(self):
        # type: () -> Any
        try:
            import numpy
        except ImportError as error:
            if getattr(error, "name", None) == "numpy":  # PyTorch does without it.
                return NotImplemented
            raise
        sent = numpy.arange(6, dtype="float32").reshape(2, 3)
        received = self.pass_through(sent)
        if received is NotImplemented:
            return NotImplemented
        if received.tolist() != sent.tolist():
            raise ValueError("an array came back as %r" % received.tolist())
        return None

    def profile(self):
        # type: () -> Any
        return self.trace() if self.gpus and self.may_use_gpu else NotImplemented
