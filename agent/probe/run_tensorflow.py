"""The steps of the run probe for TensorFlow, from 1.0 on."""

import os

from run_steps import BaseSteps

MYPY = False
if MYPY:
    from typing import Any, Callable  # noqa: F401


class Steps(BaseSteps):
    def __init__(self, module, job):
        # type: (Any, Any) -> None
        BaseSteps.__init__(self, module, job)
        self.tf = module
        self.eager = hasattr(module, "executing_eagerly") and module.executing_eagerly()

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

    def add_on_gpu(self):
        # type: () -> Any
        return self.evaluate("/gpu:0", lambda: self.tf.add(self.tf.constant(1.0), 2.0))

    def pass_through(self, sent):
        # type: (Any) -> Any
        return self.evaluate("/cpu:0", lambda: self.tf.identity(self.tf.constant(sent)))

    def trace(self):
        # type: () -> Any
        profiler = getattr(getattr(self.tf, "profiler", None), "experimental", None)
        if profiler is None or not hasattr(profiler, "start"):
            return NotImplemented
        profiler.start(os.path.abspath("profile"))
        profiler.stop()
        return None
