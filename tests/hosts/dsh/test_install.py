import json
import tomllib

import pytest

from memidx.hosts.dsh import patches
from tests.support import read, write

THEIRS = """# mine
- id: theme  # dark
  config:
    key: !!js process.env.KEY
    note: |
      two
      lines
"""
LAYOUTS = {
    "no file": "",
    "the host's own": "# Your patch layer\n[]\n",
    "comments alone": "# nothing yet",
    "other rows": THEIRS + "# the end\n",
    "CRLF and a BOM": "\ufeff" + THEIRS.replace("\n", "\r\n"),
    "CR": "- id: theme\r  disabled: true\r",
    "a BOM and nothing": "\ufeff[]",
    "no final newline": "- {id: theme, disabled: true}",
    "indented": "---\n  - id: theme\n    disabled: true\n",
    "JSON": '[{"id": "theme", "disabled": true},\n {"insert": [{"id": "b", "name": "b"}]}]',
}


def ids(text):
    return [row["id"] for row in patches.rows(patches.entries(text))]


@pytest.mark.parametrize("text", LAYOUTS.values(), ids=LAYOUTS)
def test_the_row_is_added_once_and_removed_from_any_layout(text):
    added = patches.add(text, ["old"])
    assert ids(added) == [*ids(text), "old", "memidx"]
    assert patches.add(added) == added
    left = patches.remove(added)
    assert ids(left) == ids(text)
    assert ids(left) or "[]" in left  # a file of comments alone stops the host
    assert patches.remove(text) == text
    if "# mine" in text:
        assert added.startswith(text)
        assert left == text


def test_what_the_person_adds_around_the_row_stays():
    edited = (
        patches.add("")
        + "      config:\n        maxChars: 900\n    # theirs\n    - id: b\n      name: b\n"
        + THEIRS
    )
    assert patches.add(edited) == edited
    assert patches.remove(edited) == "- insert:\n    # theirs\n    - id: b\n      name: b\n" + THEIRS


def test_a_shared_line_is_never_cut():
    text = "- insert: [{id: b, name: b}, {id: memidx, name: memidx-dsh}]\n"
    with pytest.raises(ValueError, match="layout"):
        patches.remove(text)


@pytest.mark.parametrize("text", ["key: value\n", "- [unclosed\n", "- a\n---\n- b\n", "- a\n...\n"])
def test_a_patch_file_that_cannot_be_edited_is_refused_whole(cli, home, text):
    patch = write(home / "cordis.patch.yml", text)
    assert "cordis.patch.yml" in cli("install", "dsh", status=1).stderr
    assert read(patch) == text
    assert not (home / "node_modules").exists()


def test_installing_twice_then_uninstalling_leaves_what_was_there(cli, home):
    patch = write(home / "cordis.patch.yml", THEIRS)
    assert "memidx-dsh" in cli("install", "dsh", "--dry-run").stdout
    assert read(patch) == THEIRS
    cli("install", "dsh")
    once = read(patch)
    cli("install", "dsh")
    assert read(patch) == once
    assert "dsh" in cli("doctor").stdout
    cli("uninstall", "dsh")
    assert read(patch) == THEIRS
    assert not (home / "node_modules").exists()


def test_the_plugin_goes_to_dshs_home_and_remembers_memidxs(cli, home, tmp_path):
    cli("install", "dsh", env={"DSH_HOME": str(tmp_path / "dsh")})
    assert json.loads(read(tmp_path / "dsh" / "node_modules" / "memidx-dsh" / "launch.json"))["home"] == str(
        home
    )


@pytest.fixture
def older_plugins(home):
    profile = home / "profiles" / "web"
    bundles = ["@deepseek-ai/dsh-base", "dsh-memory", "dsh-memory-plugin"]
    write(profile / "package.json", json.dumps({"dsh": {"profile": {"bundles": bundles}}}))
    write(
        profile / "cordis.patch.yml",
        "- id: dsh-memory\n"
        "  config: {projectMemoryDir: notes, userMemoryDir: '', capture: true, remindAfterToolWrites: 5}\n"
        "- {id: memory-shortterm, config: {maxChars: 900, dir: !!js process.env.X}}\n"
        "- {id: memory-timer, config: {hour: 4, pollMs: 100}}\n",
    )


def test_an_older_plugin_is_not_switched_off_unasked(cli, home, older_plugins):
    assert "--yes" in cli("install", "dsh", status=1).stderr
    assert not (home / "cordis.patch.yml").exists()


def test_switching_carries_the_older_plugins_settings_over(cli, home, older_plugins):
    config = write(home / "memidx" / "config.toml", "# mine\nremind_after_tool_writes = 2\n")
    done = cli("install", "dsh", "--yes")
    assert "memidx ui" in done.stdout + done.stderr
    assert "carried over: dir" in done.stdout + done.stderr
    assert tomllib.loads(read(config)) == {
        "remind_after_tool_writes": 2,
        "projectMemoryDir": "notes",
        "maxChars": 900,
        "timer": {"hour": 4},
    }
    switched = read(home / "cordis.patch.yml")
    assert ids(switched) == ["dsh-memory", "memory-shortterm", "memory-save", "memory-timer", "memidx"]
    cli("install", "dsh", "--yes")
    assert read(home / "cordis.patch.yml") == switched
    cli("uninstall", "dsh")
    assert not (home / "cordis.patch.yml").exists()
