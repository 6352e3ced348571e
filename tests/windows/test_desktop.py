"""gpuvigilw.exe on Wine's taskbar."""

from xml.etree import ElementTree

from support import windows_stand_ins as stand_ins
from support.lab import ROOT, wait_for


def test_the_icon_its_menu_and_its_balloons(lab, screen, cuda, vision):
    console, lab.program = lab.program, ["wine", ROOT / "build/windows/gpuvigilw.exe"]
    agent = lab.watch(vision)
    lab.program = console
    screen.icon_on_screen("green")
    vision.add_numpy("2.1.3")
    cause, undo = screen.balloon("numpy").splitlines()
    assert cause.startswith("numpy 1.26.4 → 2.1.3 broke TensorFlow 2.10.0 in tf (old)")
    assert undo == rf"Undo: & '{lab.spelled(vision.python)}' -m pip install numpy==1.26.4"
    screen.icon_on_screen("red")

    screen.taskbar("forget")
    wait_for(lambda: not screen.icon("red"), "the icon to go")
    agent.settled()
    screen.taskbar("restart")
    screen.click(screen.icon_on_screen("red"), button=3)
    wait_for(lambda: screen.taskbar("menu").strip(), "the menu")
    screen.screenshot("windows-menu")
    screen.click((590, 322))  # Quit, the last item.
    assert agent.process.wait(60) == 0


def test_a_toast_that_windows_keeps_opens_its_incident(lab, screen, cuda):
    code = (ROOT / "tests/fixtures/stand_in_toasts.c").read_text()
    runtime = stand_ins.dll(lab.drive / "toasts.dll", code, "-lruntimeobject")
    for name in (
        "UI.Notifications.ToastNotificationManager",
        "UI.Notifications.ToastNotification",
        "Data.Xml.Dom.XmlDocument",
    ):
        lab.register(
            rf"HKLM\Software\Microsoft\WindowsRuntime\ActivatableClassId\Windows.{name}", "DllPath", runtime
        )
    vision = stand_ins.Environment(lab.home / "R&D 视觉").add_tensorflow()
    agent = lab.watch(vision)

    def shown(count):
        file = lab.drive / "toasts"
        lines = file.read_text("utf-16-le").splitlines() if file.exists() else []
        return lines[-3:] if len(lines) == 3 * count else None

    vision.add_numpy("2.1.3")
    document, tag, sender = wait_for(lambda: shown(1), "a toast")
    toast = ElementTree.fromstring(document)
    assert toast.attrib == {
        "activationType": "protocol",
        "launch": f"http://localhost:{agent.port}/?token={agent.token}#/incidents/1",
    }
    title, body = (each.text for each in toast.iter("text"))
    assert "R&D 视觉" in title and body.splitlines()[1].startswith("Undo: & ")
    assert lab.registered(rf"HKCU\Software\Classes\AppUserModelId\{sender}", "DisplayName") == "gpuvigil"
    vision.add_numpy("1.26.4")
    assert wait_for(lambda: shown(2), "the recovery's toast")[1] == tag
