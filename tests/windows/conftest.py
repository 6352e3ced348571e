import shutil
import tempfile
from pathlib import Path

import pytest
from support import windows_stand_ins as stand_ins
from support.wine import WineLab
from support.wine_desktop import WineDesktop


@pytest.fixture
def lab():
    lab = WineLab(Path(tempfile.mkdtemp(prefix="gpuvigil-test-")).resolve())
    yield lab
    lab.close()
    shutil.rmtree(lab.folder)


@pytest.fixture
def set_driver(lab):
    return lambda **claims: stand_ins.driver(lab.system, **claims)


@pytest.fixture
def driver(set_driver):
    return set_driver()


@pytest.fixture
def cuda(lab, driver):
    """The bin of a stand-in CUDA 11.2 with cuDNN and a CUPTI that TensorFlow finds, all on PATH."""
    folder = stand_ins.toolkit(lab)
    stand_ins.cudnn(folder)
    extras = stand_ins.cupti(
        folder.parent / "extras/CUPTI/lib64/cupti64_112.dll", "cupti64_2020.3.0.dll"
    ).parent
    lab.library_path(folder, extras)
    return folder


@pytest.fixture
def vision(lab):
    """An environment with a stand-in TensorFlow 2.10, in a folder whose name needs care."""
    return stand_ins.Environment(lab.home / "My Envs/tf (old)").add_tensorflow()


@pytest.fixture
def screen(lab):
    screen = WineDesktop(lab)
    yield screen
    lab.close()
    screen.close()
