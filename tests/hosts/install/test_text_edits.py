"""JSONC and TOML are edited as text."""

import json
import tomllib
from copy import deepcopy

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memidx.hosts.install import jsonc, toml
from memidx.hosts.install.installer import Target
from memidx.hosts.install.receipts import make_receipt
from memidx.hosts.registry import installer_of

gaps = st.sampled_from(["", " ", "\n", "\n  ", "\r\n\t", ' // a "b", }\n', " /* , ] // */ ", "\n\n"])
words = st.sampled_from(["a", "http://x/*y*/", 'q"\\', "记忆", ",}", "\u2028"])


@st.composite
def spelled(draw, value):
    """The value as a person might have typed it."""
    if isinstance(value, dict):
        items = [f"{json.dumps(k)}{draw(gaps)}:{draw(gaps)}{draw(spelled(v))}" for k, v in value.items()]
    elif isinstance(value, list):
        items = [draw(spelled(inner)) for inner in value]
    else:
        return json.dumps(value, ensure_ascii=draw(st.booleans()))
    inside = ",".join(draw(gaps) + item + draw(gaps) for item in items)
    inside += ("," if items and draw(st.booleans()) else "") + draw(gaps)
    return f"{{{inside}}}" if isinstance(value, dict) else f"[{inside}]"


theirs = st.recursive(words | st.integers(), lambda x: st.lists(x) | st.dictionaries(words, x), max_leaves=4)
groups = st.lists(st.builds(lambda word: {"hooks": [{"command": word}]}, words), max_size=2)
settings = st.fixed_dictionaries(
    {},
    optional={
        "mcpServers": st.dictionaries(words, theirs, max_size=2),
        "theme": theirs,
        "hooks": st.dictionaries(st.sampled_from(["SessionStart", "BeforeTool"]), groups),
    },
)


@given(st.data(), settings)
def test_any_settings_file_gains_only_our_keys_and_gets_its_bytes_back(data, value):
    before = data.draw(st.sampled_from(["", "\ufeff"])) + data.draw(gaps) + data.draw(spelled(value))
    [edit] = installer_of("gemini").edits(Target("/home"))
    after = edit.add(before)

    parsed = deepcopy(jsonc.get(after, ()))
    assert parsed["mcpServers"].pop("memidx")["args"][-1] == "mcp"
    assert parsed["mcpServers"] == value.get("mcpServers", {})
    assert parsed.get("theme") == value.get("theme")
    for event, old in value.get("hooks", {}).items():
        assert parsed["hooks"][event][: len(old)] == old
    remaining = iter(after)
    assert all(char in remaining for char in before), "installing only inserts"
    assert edit.add(after) == after and edit.remove(before) == before

    left = edit.remove(after)
    assert "memidx" not in left and jsonc.get(left, ("theme",)) == value.get("theme")
    assert [left.count(mark) for mark in ("// a", "/* ,")] == [
        before.count(mark) for mark in ("// a", "/* ,")
    ]
    assert make_receipt("gemini", None, edit.path, before, left).restore(left) == before


@given(st.dictionaries(words, theirs), st.sampled_from([None, 2, 4, "\t"]))
def test_plain_json_stays_plain_and_keeps_its_layout(value, indent):
    value = {"first": 1} | value
    text = jsonc.put(json.dumps(value, indent=indent), ("new", "key"), [1])
    assert text == json.dumps(value | {"new": {"key": [1]}}, indent=indent)


@pytest.mark.parametrize(
    ("text", "left"),
    [
        ('{"x": 1, "a": 2}', {"a": 2}),
        ('{"a": 2, // note\n"x": 1}', {"a": 2}),
        ('{"a": 2, // note\n"x": 1, "b": 3}', {"a": 2, "b": 3}),
        ('{\n"x": 1 /* note */ ,\n"a": 2,\n}', {"a": 2}),
    ],
)
def test_a_key_can_be_removed_from_wherever_it_was_moved(text, left):
    shorter = jsonc.delete(text, ("x",))
    assert jsonc.get(shorter, ()) == left and shorter.count("note") == text.count("note")


@pytest.mark.parametrize("text", ["{", "[]", "{,}", '{"a": 1,,}', "{} /* open", '{"a": "b}', "[" * 100_000])
def test_what_is_not_a_json_object_is_refused(text):
    with pytest.raises(ValueError):
        jsonc.put(text, ("a",), 1)


FIELDS = {"command": 'C:\\it\'s "记忆"', "env": {"MEMIDX_HOME": "/a b"}}


@pytest.mark.parametrize(
    "before",
    [
        'model = "x"  # mine',
        '\ufeffmodel = "x"\r\n\r\n[tui]\r\nx = 1\r\n',
        '[mcp_servers.other]\ncommand = "o"\n\n# about tui\n[tui]\nx = 1\n# the end\n',
        'mcp_servers = { other = { command = "o" } }  # inline\n',
        'mcp_servers.other.command = "o"\n',
        "[mcp_servers]\n",
        'notes = """\n[mcp_servers.memidx]\nx = 1\n"""\n',
    ],
)
def test_a_toml_file_gains_one_table_and_gets_its_bytes_back(before):
    after = toml.put(before, "mcp_servers", "memidx", FIELDS)
    old, new = (tomllib.loads(text.lstrip("\ufeff")) for text in (before, after))
    assert new == old | {"mcp_servers": old.get("mcp_servers", {}) | {"memidx": FIELDS}}
    assert toml.put(after, "mcp_servers", "memidx", FIELDS) == after
    assert "\r\n" not in before or after.count("\n") == after.count("\r\n")
    left = toml.delete(after, "mcp_servers", "memidx")
    assert toml.get(left, "mcp_servers", "memidx") is None
    assert make_receipt("codex", None, "/x", before, left).restore(left) == before


def test_comments_written_below_our_toml_table_outlive_it():
    ours = toml.put("a = 1\n", "mcp_servers", "memidx", FIELDS)
    later = ours + "\n[mcp_servers.memidx.tools.memory_save]\nx = [\n  1,\n]\n\n# about tui\n[tui]\nx = 1\n"
    assert toml.delete(later, "mcp_servers", "memidx") == "a = 1\n\n# about tui\n[tui]\nx = 1\n"


def test_installing_again_keeps_what_the_person_added_to_our_toml_table():
    old = '[mcp_servers.memidx]\ncommand = "old"  # mine\nenabled = true\n[mcp_servers.memidx.env]\nA = "b"\n'
    new = toml.put(old, "mcp_servers", "memidx", FIELDS)
    wanted = FIELDS | {"enabled": True, "env": FIELDS["env"] | {"A": "b"}}
    assert toml.get(new, "mcp_servers", "memidx") == wanted and "# mine" in new
