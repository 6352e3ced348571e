"""A real D-Bus session with a stand-in panel and notification server, which record what they get."""

import contextlib
import socket
import subprocess
import threading
import time
from types import SimpleNamespace

from jeepney import DBusAddress, HeaderFields, MessageType, Properties, message_bus
from jeepney import new_method_call as call
from jeepney import new_method_return as reply
from jeepney import new_signal as signal
from jeepney.io.blocking import open_dbus_connection

from .lab import wait_for

NOTIFICATIONS = "org.freedesktop.Notifications"
BUS_CONFIG = """<busconfig><type>session</type><listen>unix:path={}</listen>
<policy context="default"><allow send_destination="*"/><allow receive_sender="*"/><allow own="*"/></policy>
</busconfig>"""


def colour_of(size, argb):
    """Names the colour of an icon's lower edge, which no glyph covers."""
    start = 4 * (size * (size * 7 // 8) + size // 3)
    red, green, blue = argb[start + 1 : start + 4]
    if max(red, green, blue) - min(red, green, blue) < 40:
        return "grey"
    return "green" if green > red else "amber" if green > 120 else "red"


class Tray:
    """Reads a StatusNotifierItem as a panel does."""

    def __init__(self, address, find_item):
        self.connection = open_dbus_connection(address)
        self.find_item = find_item

    def ask(self, message):
        return self.connection.send_and_get_reply(message, timeout=20).body

    def property(self, name):
        item = DBusAddress("/StatusNotifierItem", self.find_item(self), "org.kde.StatusNotifierItem")
        return self.ask(Properties(item).get(name))[0][1]

    def colour(self):
        size, _, argb = self.property("IconPixmap")[-1]
        return colour_of(size, argb)

    def turns(self, colour):
        wait_for(lambda: self.colour() == colour, f"a {colour} icon")

    def menu_address(self):
        return DBusAddress(self.property("Menu"), self.find_item(self), "com.canonical.dbusmenu")

    def menu(self):
        _, (_, _, children) = self.ask(call(self.menu_address(), "GetLayout", "iias", (0, -1, [])))
        return {about["label"][1]: number for _, (number, about, _) in children if "label" in about}

    def click(self, label):
        self.ask(call(self.menu_address(), "Event", "isvu", (self.menu()[label], "clicked", ("i", 0), 0)))


class Bus:
    def __init__(self, folder):
        config = folder / "bus.conf"
        config.write_text(BUS_CONFIG.format(folder / "bus"))
        command = ["dbus-daemon", f"--config-file={config}", "--print-address", "--nofork"]
        self.daemon = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True)
        self.address = self.daemon.stdout.readline().split(",")[0]

    def close(self):
        self.daemon.terminate()
        self.daemon.wait()
        self.daemon.stdout.close()


class Desktop:
    def __init__(self, bus):
        self.toasts = []
        self.items = []
        self.connection = open_dbus_connection(bus.address)
        for name in (NOTIFICATIONS, "org.kde.StatusNotifierWatcher"):
            self.connection.send(message_bus.RequestName(name))  # Queued, if the last owner is still there.
        threading.Thread(target=self.serve, daemon=True).start()
        self.tray = Tray(bus.address, lambda _: wait_for(lambda: self.items, "the icon")[-1])

    def leave(self):
        self.connection.sock.shutdown(socket.SHUT_RDWR)

    def serve(self):
        with contextlib.suppress(OSError):
            while True:
                message = self.connection.receive()
                if message.header.message_type == MessageType.method_call:
                    self.answer(message)

    def answer(self, message):
        member = message.header.fields[HeaderFields.member]
        if member == "GetCapabilities":
            self.connection.send(reply(message, "as", (["actions", "body", "body-markup"],)))
        elif member == "Notify":
            toast = as_toast(message.body)
            # The agent has to know a toast's number before a test can see that toast and click it.
            self.connection.send(reply(message, "u", (len(self.toasts) + 1,)))
            self.toasts.append(toast)
        else:
            self.items.append(message.body[0])
            self.connection.send(reply(message))

    def toast(self, number):
        """Waits for the toast of that number, counted from one."""
        wait_for(lambda: len(self.toasts) >= number, f"toast {number}")
        return self.toasts[number - 1]

    def click_toast(self, number, action="default"):
        server = DBusAddress("/org/freedesktop/Notifications", interface=NOTIFICATIONS)
        self.connection.send(signal(server, "ActionInvoked", "us", (number, action)))


def as_toast(arguments):
    _, replaces, _, title, body, actions, hints, _ = arguments
    return SimpleNamespace(
        title=title,
        body=body,
        urgency=hints["urgency"][1],
        replaces=replaces,
        actions=actions[1::2],
        at=time.monotonic(),
    )


def fake_browser(lab):
    """Puts an xdg-open on the lab's PATH. Gives a function that waits for the address it is asked for."""
    opener = lab.folder / "browser/xdg-open"
    opener.parent.mkdir()
    opener.write_text('#!/bin/sh\nprintf %s "$1" > "$0.part" && mv "$0.part" "$0.address"\n')
    opener.chmod(0o755)
    lab.variables["PATH"] = f"{opener.parent}:{lab.variables['PATH']}"
    asked = opener.with_suffix(".address")

    def opened():
        wait_for(asked.exists, "the browser")
        address = asked.read_text()
        asked.unlink()
        return address

    return opened
