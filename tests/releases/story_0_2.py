"""What a user did under 0.2.0: a test command with a secret, a change with kept files, a mute and a host."""

from support.mirror import Venv
from support.remote import Remote, host_in
from support.stand_ins import Environment
from support.wheels import wheel

SECRET = "hf_a1B2c3D4e5F6g7"
TEST = f"HF_TOKEN={SECRET} python -B check.py"


class Story:
    def __init__(self, lab):
        self.lab = lab
        self.venv = Venv(lab, prefix="project/.venv", packages=())
        self.changed_folders = [self.venv.site]
        for name in "scores", "plots":
            for version in "1.0", "2.0":
                wheel(self.venv.mirror, name, version, {f"{name}/__init__.py": f"VERSION = {version}\n"})
        (lab.folder / "project/check.py").write_text(
            "import os, scores\nassert scores.VERSION < 2, 'refused: ' + os.environ['HF_TOKEN']\n"
        )
        self.muted = Environment(lab.folder / "envs/muted").add_tensorflow()

    def look(self):
        return self.lab.watch(self.venv, self.muted)

    def live(self):
        """Gives the agent, as it runs at the end."""
        lab, venv = self.lab, self.venv
        venv.install("scores==1.0", "plots==1.0")
        lab.cli("envs", "test", venv, TEST)
        self.look().stop()
        for version in "2.0", "1.0":
            venv.install(f"scores=={version}")
            self.look().stop()
        venv.cli("try", "--apply", "--yes", "--", "plots==2.0")
        self.look().stop()
        venv.install("scores==2.0")
        self.muted.add_numpy("2.1.3")
        self.look().stop()
        venv.cli("fix")
        lab.cli("mute", "numpy-abi", "--env", self.muted)

        path = lab.variables["PATH"]
        remote = Remote(lab)
        there = Environment(remote.folder / "envs/train").add_tensorflow()
        remote.watch(there)
        lab.cli("hosts", "add", "ssh:gpu-box")
        agent = self.look()
        there.add_numpy("2.1.3")
        agent.until(lambda report: host_in(report)["status"] == "broken", "the host's incident")
        agent.stop()
        remote.close()
        lab.variables["PATH"] = f"{lab.folder}/ssh:{path}"
        return self.look()
