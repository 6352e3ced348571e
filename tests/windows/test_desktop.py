"""gpuvigilw.exe on Wine's taskbar."""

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
