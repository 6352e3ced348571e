"""Wine's own desktop and taskbar, under Xvfb."""

import subprocess

from .lab import ROOT, wait_for
from .screen import Screen


class WineDesktop(Screen):
    def __init__(self, lab):
        super().__init__({"PATH": "/usr/bin:/bin"})
        self.lab = lab
        lab.register(r"HKCU\Software\Wine\Explorer", "Desktop", "shell")
        lab.register(r"HKCU\Software\Wine\Explorer\Desktops", "shell", "1000x360")
        lab.register(r"HKCU\Software\Wine\Fonts\Replacements", "Tahoma", "WenQuanYi Micro Hei")
        lab.variables["DISPLAY"] = self.variables["DISPLAY"]
        for option in ("--kill", "--wait"):  # So that it starts again, with the screen.
            subprocess.run(["wineserver", option], env=lab.variables, check=True)
        lab.booted = False
        lab.boot()

    def taskbar(self, action):
        return self.lab.wine(
            self.lab.base_python, "-B", "-X", "utf8", ROOT / "tests/fixtures/taskbar.py", action
        )

    def icon(self, colour):
        return self.find_on_screen(colour, range(330, 360))

    def icon_on_screen(self, colour):
        return wait_for(lambda: self.icon(colour), f"a {colour} icon in the taskbar")

    def balloon(self, part):
        return wait_for(
            lambda: part in (text := self.taskbar("balloon")) and text.strip(), f"a balloon with {part!r}"
        )
