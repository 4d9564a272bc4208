import json

import pytest

from memidx import MemidxWarning, Memory
from memidx.errors import SettingsError
from tests.support import read, write


@pytest.fixture
def config(home):
    return home / "memidx" / "config.toml"


def test_later_sources_win_and_a_change_needs_no_restart(project, home, config):
    write(
        config,
        "project_max_bytes = 1000\nuserMaxBytes = 1001\nmaxChars = 99\n[timer]\nhour = 5\npollMs = 9\n",
    )
    memory = Memory(project, config={"projectMaxBytes": 2000})

    def budgets():
        return memory.config()["projectMaxBytes"], memory.config()["userMaxBytes"]

    assert budgets() == (2000, 1001) and memory.settings.timer_hour == 5
    write(home / "dsh-memory.settings.json", '\ufeff{"projectMaxBytes": 3000, "maxChars": 1}')
    assert budgets() == (3000, 1001) and memory.settings.max_chars == 99
    write(
        project / ".dsh-memory" / "config.toml",
        "projectMaxBytes = 4000\nuserMaxBytes = 9999\nsensitiveScan = false",
    )
    assert budgets() == (4000, 1001) and memory.settings.sensitive_scan


@pytest.mark.parametrize(
    "line",
    [
        "userMaxBytes = 100",
        'capture = "yes"',
        'recallScope = "some"',
        'projectMemoryDir = "../x"',
        "maxChars = true",
    ],
)
def test_a_wrong_value_is_named(line, project, config):
    write(config, line)
    with pytest.raises(SettingsError, match=line.split()[0]):
        Memory(project)


def test_an_unknown_key_and_a_broken_panel_file_are_warned_of(project, home, config):
    write(config, "projectMaxByte = 600")
    write(home / "dsh-memory.settings.json", "{broken")
    with pytest.warns(MemidxWarning) as caught:
        assert Memory(project).settings.project_max_bytes == 10_800
    assert {"projectMaxByte " in str(x.message) for x in caught} == {True, False}


def test_setting_a_value_keeps_comments_and_spelling(memory, config):
    write(config, "# mine\nmax_chars = 10 # short\n")
    memory.config_set("maxChars", "20")
    memory.config_set("timer.dryRun", "true")
    assert read(config).startswith("# mine\nmax_chars = 20 # short\n")
    assert memory.settings.timer_dry_run is True
    memory.config_set("max_chars", None)
    assert memory.settings.max_chars == 2048


def test_other_file_and_folder_names_are_used(memory, project):
    memory.config_set("projectMemoryDir", "docs/memory")
    memory.config_set("projectFileName", "NOTES.md")
    memory.save("a", "Here.")
    assert "Here." in read(project / "docs" / "memory" / "NOTES.md")


def test_switches_turn_off_the_freeze_the_scan_and_the_journal(memory, memory_file):
    for key in ("conflictFreeze", "sensitiveScan", "auditEnabled"):
        memory.config_set(key, False)
    token = "ghp_" + "a1B2c3" * 6
    memory.save("key", "Old.")
    memory.save("key", token)
    assert f"[待裁决] {token}" in memory.read()
    assert not memory_file.with_name("runs.jsonl").exists()


@pytest.mark.parametrize("typed", ["timer_hour = 5\n", "[Timer]\nHour = 5\n"])
def test_a_setting_goes_back_to_its_default_however_it_was_spelled(typed, memory, home):
    write(home / "memidx" / "config.toml", typed)
    assert memory.settings.timer_hour == 5
    memory.config_set("timer.hour", None)
    assert memory.settings.timer_hour == 2


def test_setting_one_value_mends_its_place_and_keeps_the_others(cli, home, config):
    write(config, "timer = false\n")
    write(home / "dsh-memory.settings.json", '{"projectMaxBytes": 20000, "userMaxBytes": 100}')
    cli("config", "timer.enabled", "false")
    cli("config", "userMaxBytes", "9000")
    listed = cli("config", "--json", "list")
    wanted = {"timer.enabled": False, "projectMaxBytes": 20000, "userMaxBytes": 9000}
    assert json.loads(listed.stdout).items() >= wanted.items() and not listed.stderr
