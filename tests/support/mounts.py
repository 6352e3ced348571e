"""File systems that fail for real. Only root can mount them, so for others these tests are skipped."""

import contextlib
import os
import signal
import subprocess

import pytest

from .lab import run, wait_for


@contextlib.contextmanager
def small_disk(folder):
    folder.mkdir()
    if subprocess.run(
        ["mount", "-t", "tmpfs", "-o", "size=4m", "test", folder], capture_output=True
    ).returncode:
        pytest.skip("nothing can be mounted here")
    try:
        yield folder
    finally:
        run("umount", "--lazy", folder)


def fill(folder):
    with (folder / "filler").open("wb", buffering=0) as file, contextlib.suppress(OSError):
        while True:
            file.write(bytes(4096))
    return folder / "filler"


class Share:
    """A FUSE file system whose server can be stopped, as that of a network share may be."""

    def __init__(self, folder):
        self.folder, store = folder, folder.with_name(".store")
        folder.mkdir(parents=True)
        store.mkdir()
        self.server = subprocess.Popen(
            ["bindfs", "-f", "-o", "entry_timeout=0,attr_timeout=0", store, folder]
        )
        wait_for(lambda: self.server.poll() is not None or os.path.ismount(folder), "the mount")
        if self.server.poll() is not None:
            pytest.skip("FUSE cannot be mounted here")

    def freeze(self):
        self.server.send_signal(signal.SIGSTOP)

    def thaw(self):
        self.server.send_signal(signal.SIGCONT)

    def close(self):
        self.thaw()
        self.server.terminate()
        self.server.wait()
