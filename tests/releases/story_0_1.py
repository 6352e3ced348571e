"""What a user did under 0.1.0: the same steps make its fixture, and the disk that the fixture expects."""

from support import stand_ins
from support.lab import wait_for
from support.stand_ins import Environment, move
from support.wheels import Pip

SETTINGS = "# mine\r\nnotify_healthy = false\r\nrun_timeout_seconds = 120\r\n"


def mistyped_line(lab):
    return f'export LD_LIBRARY_PATH="{lab.folder}/driver:${lab.folder}/cuda-11.2/lib64"\n'


class Story:
    changed_folders = ()

    def __init__(self, lab):
        self.lab = lab
        self.driver = stand_ins.driver(lab.folder / "driver")
        self.cuda = stand_ins.toolkit(lab.folder / "cuda-11.2")
        lab.library_path(self.driver, self.cuda)
        self.mended, self.broken, self.muted, self.refuted = self.environments = [
            Environment(lab.folder / "envs" / name).add_tensorflow()
            for name in ("mended", "broken", "muted", "refuted")
        ]
        self.trusted, self.ignored = (Environment(lab.home / name / ".venv") for name in ("own", "old"))
        self.pip = Pip(lab, self.mended)
        self.pip("install", "numpy==1.26.4")
        self.refute_a_prediction()
        self.bashrc = lab.home / ".bashrc"
        self.mistyped = mistyped_line(lab)

    def refute_a_prediction(self):
        """Its binaries are for NumPy 1.x, and yet it works with 2.0."""
        code = self.refuted.site / "tensorflow/__init__.py"
        code.write_text(code.read_text().replace('startswith("1.")', 'startswith(("1.", "2.0"))'))
        self.refuted.add_numpy("2.0.0")

    def break_things(self):
        self.pip("install", "numpy==2.1.3")
        self.broken.add_numpy("2.2.0")
        self.muted.add("helper", "2.0", "")

    def as_it_was_left(self):
        self.break_things()
        self.pip("install", "numpy==1.26.4")
        self.bashrc.write_text(self.mistyped.replace("$", ""))
        self.bashrc.with_name(".bashrc.before-fix").write_text(self.mistyped)

    def look(self):
        agent = self.lab.watch(*self.environments)
        wait_for(lambda: all(each["checked_at"] for each in agent.settled()["environments"]), "the scans")
        return agent

    def live(self):
        """Gives the agent, as it runs at the end."""
        lab = self.lab
        lab.settings(SETTINGS)
        lab.cli("envs", "trust", self.trusted)
        lab.cli("envs", "ignore", self.ignored)
        lab.cli("envs", "add", "--capture", self.broken)
        self.look().stop()

        move(self.cuda.glob("libcudnn*"), lab.folder / "away/deep")
        self.look().stop()
        move((lab.folder / "away/deep").iterdir(), self.cuda)
        self.look().stop()

        self.break_things()
        self.look().stop()
        lab.cli("mute", "import-failed", "--env", self.muted)
        self.bashrc.write_text(self.mistyped)
        lab.variables["LD_LIBRARY_PATH"] = f"{self.driver}:${self.cuda}"
        lab.cli("fix", "--env", self.mended, "--apply", "--yes")
        lab.library_path(self.driver, self.cuda)
        return self.look()
