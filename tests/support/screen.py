"""A screen under Xvfb, to look at and click on. Screenshots go to build/screenshots."""

import os
import signal
import subprocess

from .lab import ROOT, run

SCREENSHOTS = ROOT / "build/screenshots"


class Screen:
    def __init__(self, variables):
        SCREENSHOTS.mkdir(parents=True, exist_ok=True)
        self.processes = []
        self.variables = variables
        server = self.start("Xvfb", "-displayfd", "1", "-nolisten", "tcp", "-screen", "0", "1000x360x24")
        self.variables["DISPLAY"] = ":" + server.stdout.readline().strip()

    def start(self, *command):
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL, "start_new_session": True}
        self.processes.append(subprocess.Popen(command, env=self.variables, text=True, **options))
        return self.processes[-1]

    def find_on_screen(self, colour, rows):
        """Where the icon's exact colour is drawn, within those rows of the screen."""
        area = f"1000x{rows.stop - rows.start}+0+{rows.start}"
        command = ["import", "-window", "root", "-crop", area, "-depth", "8", "rgb:-"]
        pixels = subprocess.run(command, env=self.variables, capture_output=True, check=True).stdout
        at = pixels.find(bytes({"red": (217, 45, 45), "green": (31, 157, 85)}[colour]) * 3) // 3
        return at >= 0 and (at % 1000, rows.start + at // 1000)

    def click(self, point, button=1):
        run("xdotool", "mousemove", point[0] + 2, point[1] + 6, "click", button, env=self.variables)

    def screenshot(self, name):
        run("import", "-window", "root", SCREENSHOTS / f"{name}.png", env=self.variables)

    def close(self):
        for process in reversed(self.processes):
            os.killpg(process.pid, signal.SIGTERM)
            process.wait()
            process.stdout.close()


def click(page, name, role="button"):
    page.get_by_role(role, name=name, exact=True).first.click()


def type_into(page, label, text):
    """Key by key, over what the field holds. Playwright's `fill` would send no keys."""
    page.get_by_label(label).click()
    page.keyboard.press("Control+A")
    page.keyboard.type(text)
