from hypothesis import given
from hypothesis import strategies as st
from ruamel.yaml import YAML

from memidx.core.pages import front_matter
from memidx.core.pages.page import Revision, parse_page, revised_text
from memidx.core.pages.titles import title_fault, title_from

LINES = [
    "text",
    "## Sources",
    "## Other",
    "# Big",
    "```",
    "---",
    "<!-- memidx:saved AAAA -->",
    "<!--",
    "- a",
    "",
    "  b",
]
contents = st.lists(st.sampled_from(LINES), max_size=8).map(
    lambda lines: "\n".join(["first", *lines]).rstrip()
)
names = st.text(min_size=1).map(lambda text: " ".join(text.split())).filter(lambda x: x not in ("", "-", "T"))


def saved(old, content, aliases=()):
    return revised_text(old, Revision("T", content, "knowledge", "2026-01-01", aliases))


@given(contents, contents)
def test_any_content_reads_back_and_is_replaced_whole(first, second):
    text = saved("", first)
    assert parse_page(text, "T", None, "")[0].content == first
    assert saved(text, second) == saved("", second)


@given(st.lists(names | st.sampled_from(["null", "1.5", "a: b", "a, b", "no"]), unique=True, max_size=4))
def test_any_alias_reads_back_here_and_in_a_yaml_parser(aliases):
    text = saved("", "x", aliases)
    assert parse_page(text, "T", None, "")[0].aliases == tuple(aliases)
    assert YAML(typ="safe").load("".join(front_matter.split(text)[0][1:-1]))["aliases"] == ["T", *aliases]


@given(st.text())
def test_reading_never_fails(text):
    for whole in (text, f"---\nkey: {text}\n---\n{text}"):
        assert parse_page(whole, "T", None, "")[0].title == "T"


@given(st.text() | st.sampled_from(["CON", "🎉" * 90, "..."]))
def test_any_heading_gives_an_allowed_title(name):
    assert title_fault(title_from(name)) is None
