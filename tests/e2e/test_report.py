"""`report` says what is wrong, and not whose machine it is."""

import json
import socket

import pytest
from support.stand_ins import Environment


@pytest.mark.parametrize("form", [[], ["--json"]])
def test_names_and_credentials_are_removed(lab, cuda, form):
    environment = Environment(lab.home / "envs/vision").add_tensorflow()
    environment.add_numpy("2.1.3")
    failure = f"https://wang:s3cr3t@mirror.lab.example/simple?token=t0k3n on {socket.gethostname()}"
    (environment.site / "helper/__init__.py").write_text(f"raise ImportError({failure!r})")
    second = Environment(lab.home / "envs/nlp").add_tensorflow()
    (second.site / "helper/__init__.py").write_text(f"raise ImportError({failure!r})")
    lab.variables["LD_LIBRARY_PATH"] += ":/home/张三/lib:/mnt/c/Users/Li Lei/lib"
    lab.variables["HF_TOKEN"] = "hf_abc"

    text = lab.cli("report", "--env", environment, "--env", second, "--depth", "run", *form).stdout
    for private in str(lab.home), "wang", "s3cr3t", "t0k3n", "mirror.lab", "张三", "Lei", "hf_abc":
        assert private not in text
    assert f"on {socket.gethostname()}" not in text
    for useful in "~/envs/vision", "numpy-abi", "https://<host>/simple on <host>", "libcudnn.so.8", "2.1.3":
        assert useful in text
    assert json.loads(text)["status"] == "broken" if form else text.startswith("## gpuvigil")
