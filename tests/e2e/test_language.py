"""Simplified Chinese, by locale or by the setting."""

import json
import re
from urllib.error import HTTPError

import pytest
from support.lab import changes_of, only, wait_for
from support.stand_ins import Environment

SUMMARY = "TensorFlow 2.10.0 是为 NumPy 1.x 构建的，而安装的是 NumPy 2.1.3"


@pytest.mark.parametrize(
    ("variables", "setting", "language"),
    [
        ({"LANG": "zh_CN.UTF-8"}, "", "zh"),
        ({"LANG": "zh_CN.UTF-8", "LC_ALL": "en_US.UTF-8"}, "", "en"),
        ({"LANG": "zh_CN.UTF-8"}, 'language = "en"', "en"),
        ({"LANG": "de_DE.UTF-8"}, "", "en"),
        ({}, 'language = "zh-CN"', "zh"),
    ],
)
def test_only_the_texts_change(lab, vision, cuda, variables, setting, language):
    vision.add_numpy("2.1.3")
    english = only(lab.check(vision), "numpy-abi")
    lab.variables.update(variables)
    lab.settings(setting)
    report = lab.check(vision)
    finding = only(report, "numpy-abi")
    assert report["language"] == language and (finding["summary"] == SUMMARY) == (language == "zh")
    assert list(finding) == list(english) and finding["signature"] == english["signature"]
    assert [fix["commands"] for fix in finding["fixes"]] == [fix["commands"] for fix in english["fixes"]]


def test_a_running_agent_changes_language_with_no_false_change(lab, vision, cuda, desktop):
    agent = lab.watch(vision)
    events = len(agent.events())
    agent.post("settings", key="language", value="zh")
    wait_for(lambda: "打开仪表板" in desktop.tray.menu(), "the Chinese menu")
    agent.settled()
    assert len(agent.events()) == events
    vision.add_numpy("2.1.3")
    toast = desktop.toast(1)
    assert toast.title == "vision 中的 TensorFlow 2.10.0 无法正常工作" and "撤销：" in toast.body
    finding = only(agent.settled(), "numpy-abi")
    assert finding["summary"] == SUMMARY and changes_of(finding) == [("package", "numpy", "1.26.4", "2.1.3")]


def test_json_is_ascii_so_that_no_console_garbles_it(lab):
    environment = Environment(lab.folder / "环境 🙂").add_tensorflow()
    environment.add_numpy("2.1.3")
    lab.settings('language = "zh"')
    printed = lab.cli("check", "--json", "--env", environment, status=1).stdout
    (shown,) = json.loads(printed.encode("utf-8").decode("gbk"))["environments"]
    assert (
        printed.isascii() and shown["path"] == str(environment) and "构建" in shown["findings"][0]["summary"]
    )


def test_an_error_of_the_settings_and_a_refusal_are_in_the_language_too(lab, vision):
    lab.settings('language = "zh"')
    agent = lab.watch(vision)
    for wrong, words in ("port = 0", "整数"), ("colour = 1", "没有名为"), ("notify = ", "TOML 格式"):
        lab.settings(f'language = "zh"\n{wrong}')
        assert "第 2 行" in (notice := agent.notice(words)) and not re.search(r"[a-z]+ [a-z]+ [a-z]+", notice)
    with pytest.raises(HTTPError) as refusal:
        agent.get("incidents/9")
    assert re.search("[一-鿿]", json.load(refusal.value)["error"])
    assert agent.get("words")["words"]["overview"] == "总览"
