"""The steps of the run probe for TensorFlow, from 1.0 on."""

import os

MYPY = False
if MYPY:
    from typing import Any, Callable, List  # noqa: F401


class Steps(object):
    def __init__(self, tf, may_use_gpu):
        # type: (Any, bool) -> None
        self.tf = tf
        self.may_use_gpu = may_use_gpu  # Whether a CUDA context may be created.
        self.eager = hasattr(tf, "executing_eagerly") and tf.executing_eagerly()
        self.gpus = []  # type: List[str]

    def evaluate(self, device, make):
        # type: (str, Callable[[], Any]) -> Any
        if self.eager:
            self.tf.config.set_soft_device_placement(False)
            with self.tf.device(device):
                return make().numpy()
        v1 = getattr(getattr(self.tf, "compat", None), "v1", self.tf)
        config = v1.ConfigProto(device_count={} if "gpu" in device else {"GPU": 0})
        config.gpu_options.allow_growth = True
        with v1.Graph().as_default(), v1.Session(config=config) as session, v1.device(device):
            return session.run(make())

    def devices(self):
        # type: () -> Any
        config = getattr(getattr(self.tf, "config", None), "experimental", None)
        if config is not None and hasattr(config, "list_physical_devices"):
            found = config.list_physical_devices("GPU")
            self.gpus = [device.name for device in found]
            config.set_visible_devices(found[:1] if self.may_use_gpu else [], "GPU")
            return None
        # Before 1.14, listing the devices creates a context on each.
        if not self.may_use_gpu:
            os.environ["CUDA_VISIBLE_DEVICES"] = ""
            return NotImplemented
        from tensorflow.python.client import device_lib

        config = self.tf.ConfigProto()
        config.gpu_options.allow_growth = True
        self.tf.Session(config=config).close()  # The first session decides how memory is taken.
        self.gpus = [d.name for d in device_lib.list_local_devices() if d.device_type == "GPU"]
        return None

    def array(self):
        # type: () -> None
        import numpy

        sent = numpy.arange(6, dtype="float32").reshape(2, 3)
        received = self.evaluate("/cpu:0", lambda: self.tf.identity(self.tf.constant(sent)))
        if received.tolist() != sent.tolist():
            raise ValueError("an array came back as %r" % received.tolist())

    def compute(self):
        # type: () -> Any
        if not (self.gpus and self.may_use_gpu):
            return NotImplemented
        total = self.evaluate("/gpu:0", lambda: self.tf.add(self.tf.constant(1.0), 2.0))
        if total != 3.0:
            raise ValueError("1 + 2 gave %r" % total)
        return None

    def profile(self):
        # type: () -> Any
        profiler = getattr(getattr(self.tf, "profiler", None), "experimental", None)
        if not (self.gpus and self.may_use_gpu and hasattr(profiler, "start")):
            return NotImplemented
        assert profiler is not None
        profiler.start(os.path.abspath("profile"))
        profiler.stop()
        return None
