"""The tray and the toasts, over a real D-Bus."""

import signal
import time

from support.desktop import Bus, Desktop, fake_browser
from support.lab import wait_for
from support.stand_ins import Environment


def test_the_menu_and_a_click_on_the_toast(lab, vision, cuda, desktop):
    opened = fake_browser(lab)
    agent = lab.watch(vision)
    tray = desktop.tray
    assert list(tray.menu()) == ["All is well", "Open dashboard", "Check now", "Pause", "Quit"]
    green = tray.property("IconPixmap")
    tray.click("Open dashboard")
    assert opened() == agent.opened

    tray.click("Pause")
    tray.turns("grey")
    vision.add_numpy("2.1.3")
    assert agent.get("status")["paused"] and desktop.toasts == []
    tray.click("Resume")
    desktop.toast(1)
    assert tray.colour() == "red"
    assert [image[2][::4] for image in tray.property("IconPixmap")] != [image[2][::4] for image in green]
    problem = "vision: TensorFlow 2.10.0 was built for NumPy 1.x, but NumPy 2.1.3 is installed"
    assert problem in tray.property("ToolTip")[3]
    tray.click(problem)
    assert opened() == f"{agent.opened}#/incidents/1"
    desktop.click_toast(1)
    assert opened() == f"{agent.opened}#/incidents/1"

    tray.click("Quit")
    assert agent.process.wait(20) == 0


def test_a_desktop_that_starts_later_gets_the_icon_and_the_toast(lab, vision, cuda):
    lab.variables["DBUS_SESSION_BUS_ADDRESS"] = f"unix:path={lab.folder}/bus"
    agent = lab.watch(vision)
    vision.add_numpy("2.1.3")
    agent.becomes("broken")
    bus = Bus(lab.folder)
    try:
        desktop = Desktop(bus)
        desktop.tray.turns("red")
        assert "broken" in desktop.toast(1).title
    finally:
        bus.close()


def test_no_tray_still_toasts(lab, vision, cuda, desktop):
    lab.watch(vision, options=["--inherit-variables", "--no-tray"])
    vision.add_numpy("2.1.3")
    desktop.toast(1)
    assert desktop.items == []


def test_names_stay_text(lab, cuda, desktop):
    environment = Environment(lab.folder / "<b>a_b&c").add_tensorflow()
    lab.watch(environment)
    environment.add_numpy("2.1.3")
    body = desktop.toast(1).body
    assert "&lt;b&gt;a_b&amp;c" in body and "<b>" not in body
    assert "<b>" not in desktop.tray.property("ToolTip")[3]
    assert wait_for(
        lambda: [label for label in desktop.tray.menu() if label.startswith("<b>a__b&c: ")], "the item"
    )


def test_the_icon_appears_though_a_child_ends_while_the_bus_is_slow(lab, vision, cuda, bus, desktop):
    bus.daemon.send_signal(signal.SIGSTOP)
    try:
        lab.agents.append(lab.new_agent(["--inherit-variables", "--env", vision]))
        for _ in range(20):
            time.sleep(0.05)
            lab.agents[-1].process.send_signal(signal.SIGCHLD)
    finally:
        bus.daemon.send_signal(signal.SIGCONT)
    desktop.tray.turns("green")
