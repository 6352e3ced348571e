"""xfce4-panel and dunst under Xvfb, and Chromium. Screenshots go to build/screenshots."""

import contextlib
import os
import shutil
import signal
import subprocess
import threading
from pathlib import Path

from jeepney import DBusAddress, HeaderFields, MatchRule, Properties
from jeepney.bus_messages import Monitoring
from jeepney.io.blocking import open_dbus_connection

from .desktop import Tray, as_toast
from .lab import ROOT, run, wait_for

SCREENSHOTS = ROOT / "build/screenshots"
WATCHER = DBusAddress(
    "/StatusNotifierWatcher", "org.kde.StatusNotifierWatcher", "org.kde.StatusNotifierWatcher"
)
DUNST = "[global]\nwidth = 520\norigin = top-right\noffset = 10x40\nfont = DejaVu Sans 10\nmarkup = full\n"
DUNST += "mouse_left_click = do_action\n"
for urgency in ("low", "normal", "critical"):
    DUNST += f'[urgency_{urgency}]\nbackground = "#222831"\nforeground = "#ffffff"\nframe_color = "#888888"\n'


class RealDesktop:
    def __init__(self, lab):
        SCREENSHOTS.mkdir(parents=True, exist_ok=True)
        self.processes = []
        self.toasts = []
        home = lab.folder / "desktop"
        settings = home / ".config/xfce4/xfconf/xfce-perchannel-xml"
        settings.mkdir(parents=True)
        shutil.copy("/etc/xdg/xfce4/panel/default.xml", settings / "xfce4-panel.xml")
        (home / "dunstrc").write_text(DUNST)
        self.variables = {"HOME": str(home), "PATH": "/usr/bin:/bin", "LANG": "C.UTF-8", "NO_AT_BRIDGE": "1"}

        screen = self.start("Xvfb", "-displayfd", "1", "-nolisten", "tcp", "-screen", "0", "1000x360x24")
        self.variables["DISPLAY"] = ":" + screen.stdout.readline().strip()
        bus = self.start("dbus-daemon", "--session", "--print-address", "--nofork")
        self.address = bus.stdout.readline().split(",")[0]
        self.variables["DBUS_SESSION_BUS_ADDRESS"] = lab.variables["DBUS_SESSION_BUS_ADDRESS"] = self.address

        self.monitor = open_dbus_connection(self.address)
        rule = MatchRule(type="method_call", member="Notify").serialise()
        self.monitor.send_and_get_reply(Monitoring().BecomeMonitor([rule]))
        threading.Thread(target=self.record_toasts, daemon=True).start()
        self.start("dunst", "-config", home / "dunstrc")
        self.tray = Tray(self.address, lambda tray: wait_for(lambda: self.icon_owner(tray), "the icon"))

    def start(self, *command):
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL, "start_new_session": True}
        self.processes.append(subprocess.Popen(command, env=self.variables, text=True, **options))
        return self.processes[-1]

    def start_panel(self):
        self.start("xfce4-panel", "--disable-wm-check")

    def icon_owner(self, tray):
        (answer,) = tray.ask(Properties(WATCHER).get("RegisteredStatusNotifierItems"))
        return isinstance(answer, tuple) and answer[1] and answer[1][0].split("/")[0]

    def record_toasts(self):
        with contextlib.suppress(OSError):
            while True:
                message = self.monitor.receive()
                if message.header.fields.get(HeaderFields.member) == "Notify":
                    self.toasts.append(as_toast(message.body))

    def toast(self, number):
        wait_for(lambda: len(self.toasts) >= number, f"toast {number}")
        return self.toasts[number - 1]

    def find_on_screen(self, colour, rows):
        """Where the icon's exact colour is drawn, within those rows of the screen."""
        area = f"1000x{rows.stop - rows.start}+0+{rows.start}"
        command = ["import", "-window", "root", "-crop", area, "-depth", "8", "rgb:-"]
        pixels = subprocess.run(command, env=self.variables, capture_output=True, check=True).stdout
        at = pixels.find(bytes({"red": (217, 45, 45), "green": (31, 157, 85)}[colour]) * 3) // 3
        return at >= 0 and (at % 1000, rows.start + at // 1000)

    def icon_on_screen(self, colour):
        return wait_for(lambda: self.find_on_screen(colour, range(0, 30)), f"a {colour} icon in the panel")

    def toast_on_screen(self, colour):
        return wait_for(lambda: self.find_on_screen(colour, range(40, 200)), f"a {colour} toast")

    def click(self, point, button=1):
        run("xdotool", "mousemove", point[0] + 2, point[1] + 6, "click", button, env=self.variables)

    def screenshot(self, name):
        run("import", "-window", "root", SCREENSHOTS / f"{name}.png", env=self.variables)

    def close(self):
        for process in reversed(self.processes):
            os.killpg(process.pid, signal.SIGTERM)
            process.wait()
            process.stdout.close()


def chromium_path():
    return Path(shutil.which("chromium") or shutil.which("chromium-browser"))
