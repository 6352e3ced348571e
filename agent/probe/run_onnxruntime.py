"""The steps of the run probe for ONNX Runtime."""

from run_steps import BaseSteps

MYPY = False
if MYPY:
    from typing import Any  # noqa: F401


CUDA = "CUDAExecutionProvider"


def field(number, *parts):
    # type: (int, *bytes) -> bytes
    """A protobuf field of fewer than 128 bytes."""
    content = b"".join(parts)
    return bytes(bytearray([number << 3 | 2, len(content)])) + content


def adding_model():
    # type: () -> bytes
    """c = a + b on floats of any shape, written out because the onnx package may not be installed."""
    floats = field(2, field(1, b"\x08\x01"))
    node = field(1, field(1, b"a"), field(1, b"b"), field(2, b"c"), field(4, b"Add"))
    inputs = [field(11, field(1, name), floats) for name in (b"a", b"b")]
    graph = field(7, node, field(2, b"add"), inputs[0], inputs[1], field(12, field(1, b"c"), floats))
    return b"\x08\x04" + graph + field(8, b"\x10\x09")  # Format 4, operator set 9.


class Steps(BaseSteps):
    def session(self, provider):
        # type: (str) -> Any
        return self.module.InferenceSession(adding_model(), providers=[provider])

    def devices(self):
        # type: () -> Any
        if not (self.has_gpu and self.may_use_gpu):  # Only a session tells, and that creates a context.
            return NotImplemented
        # The provider is listed as available even where it cannot load.
        if CUDA in self.module.get_available_providers() and CUDA in self.session(CUDA).get_providers():
            self.gpus = [CUDA]
        return None

    def add_on_gpu(self):
        # type: () -> Any
        import numpy

        one = numpy.ones(1, dtype="float32")
        return float(self.session(CUDA).run(None, {"a": one, "b": one * 2})[0][0])

    def pass_through(self, sent):
        # type: (Any) -> Any
        return self.session("CPUExecutionProvider").run(None, {"a": sent, "b": sent * 0})[0]
