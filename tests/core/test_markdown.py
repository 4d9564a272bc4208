"""The parser against CommonMark, as markdown-it-py reads it."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from memidx.core.document import Document
from memidx.core.fact import split_comment
from tests.support import DATA, needs_data, read, write

SAMPLES = sorted((DATA / "memory-files").glob("*.md"))
SPELLINGS = {
    "as it is": lambda text: text,
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "bom and crlf": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
}


def commonmark_items(text):
    """The first line and the text of each list item that starts with a paragraph."""
    lines = text.split("\n")
    if lines[0] == "---" and "---" in lines[1:] and ":" in lines[1]:
        end = lines.index("---", 1) + 1
        lines[:end] = [""] * end
    tokens = MarkdownIt("commonmark").disable("reference").parse("\n".join(lines))
    return [
        (inline.map[0] + 1, split_comment(" ".join(inline.content.split()))[0])
        for item, block, inline in zip(tokens, tokens[1:], tokens[2:], strict=False)
        if (item.type, block.type) == ("list_item_open", "paragraph_open")
    ]


def contents(text):
    return [item.content for item in Document(text).facts]


@needs_data
@pytest.mark.parametrize("spelling", SPELLINGS)
@pytest.mark.parametrize("sample", SAMPLES, ids=lambda path: path.name)
def test_a_real_file_lists_what_commonmark_sees_and_a_save_only_adds(sample, spelling, memory, memory_file):
    text = SPELLINGS[spelling](read(sample))
    write(memory_file, text)
    memory.config_set("projectMaxBytes", 100_000)
    before = memory.list("project")
    assert [(entry.line, entry.content) for entry in before] == commonmark_items(read(sample))

    section = before[len(before) // 2].section if before else None
    assert memory.save("new-topic", "A new fact.", section=section).action == "created"

    after = read(memory_file)
    shared = next((n for n, (a, b) in enumerate(zip(text, after, strict=False)) if a != b), len(text))
    added = after[shared : shared + len(after) - len(text)]
    assert after == text[:shared] + added + text[shared:]
    assert spelling == "as it is" or "\n" not in after.replace("\r\n", "")
    others = [entry.content for entry in memory.list("project") if entry.topic != "new-topic"]
    assert others == [entry.content for entry in before]


LINES = st.tuples(
    st.sampled_from(["", "", "", " ", "  ", "   ", "    ", "      ", "\t"]),
    st.lists(st.sampled_from(["- ", "- ", "* ", "+ ", "1. ", "2) ", "10. ", "-   ", "-\t", "> "]),
             max_size=2),
    st.sampled_from(
        ["word", "two words", "中文", "", "", "-", "# h", "## h", "```", "~~~", "````", "---", "===", "***",
         "<div>", "<b>", "<!-- a", "b -->", "<pre>", "</pre>", "| a |", "     code", "-x"]
    ),
).map(lambda parts: parts[0] + "".join(parts[1]) + parts[2])  # fmt: skip


def nests(line):
    """Opens a quote, or an item whose text starts past the fourth column."""
    opening = re.match(r" *(?:(?:[-*+]|\d+[.)]) +)+|$", line.expandtabs(4))
    return "> " in line or bool(opening and opening.end() > 4)


def oracle_is_off(lines):
    """markdown-it-py departs from the specification on a lazy line that is indented like code, and on
    tabs after a quote mark; so there it is no oracle."""
    indented = any(line.expandtabs(4).startswith("    ") for line in lines[1:])
    return any(">" in line and "\t" in line for line in lines) or (indented and any(map(nests, lines)))


@settings(max_examples=1500)
@given(st.lists(LINES, max_size=7).filter(lambda lines: not oracle_is_off(lines)))
def test_any_mix_of_blocks_gives_the_items_that_commonmark_sees(lines):
    text = "\n".join(["", *lines, ""])
    assert [(item.start + 1, item.content) for item in Document(text).facts] == commonmark_items(text)


@given(st.text(st.sampled_from("-*>#`~<!=|: \t\r\n1.a\x00\ufeff\u2028待"), max_size=80))
def test_parsing_never_fails_and_keeps_every_character(text):
    assert "".join(Document(text).lines) == text.removeprefix("\ufeff")


@pytest.mark.parametrize(
    "hidden", ["```\n{}\n```", "<!--\n- no entry\n-->", "---\ntags:\n- no entry\n---", "  ~~~\n{}\n  ~~~"]
)
def test_code_comments_and_front_matter_hold_no_entries(hidden):
    assert contents(hidden.format("- no entry <!-- id:m001 -->") + "\n- entry\n") == ["entry"]


@pytest.mark.parametrize(
    "content", ["# not a heading", "```", "- not nested", "> not a quote", "<div>", "1. x"]
)
def test_a_bullet_with_an_id_is_taken_literally(content):
    assert contents(f"* {content} <!-- id:m001 -->\nlazy line\n- next\n") == [content, "next"]


CLEAN = "## Decisions\n\n- Use pnpm for all installs. <!-- id:m001 topic:tools at:2026-10-01 area:web -->\n"


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("\n", "\r\n"),
        ("\n", "\r"),
        ("\n", "  \n"),
        ("## D", "\ufeff## D"),
        ("-->\n", "-->"),
        ("- Use", "-\tUse"),
        ("- Use", "*   Use"),
        ("- Use", "1. Use"),
        (" <!-- id:m001 topic", "\t<!--\tid:m001\ttopic"),
        ("<!-- id:m001", "<!--id:m001"),
        ("2026-10-01", "2026/10/1"),
        ("2026-10-01", "２０２６－１０－０１"),
        ("2026-10-01", "2026年10月1日"),
        ("2026-10-01", "2026-10-01T08:30:00Z"),
        ("id:m001 topic", "ID:M001 Topic"),
        ("id:m001 topic:", "id：ｍ００１\u3000topic："),
        ("id:m001 topic:", "id: m001 topic: "),
        ("for all", "for\n  all"),
        (" <!--", "\n  <!--"),
        (" <!-- id:m001 ", "\n  <!-- id:m001\n  "),
        (" topic:", "\n  topic:"),
        ("## Decisions", "## Decisions ##"),
        ("## Decisions", "Decisions\n---------"),
    ],
)
def test_a_file_as_people_save_it_reads_like_a_clean_one(old, new):
    def meaning(text):
        return [(x.id, x.topic, x.content, x.at, x.section, x.area) for x in Document(text).facts]

    assert meaning(CLEAN.replace(old, new)) == meaning(CLEAN)


def test_null_and_empty_values_are_absent():
    (item,) = Document("- text <!-- id:null topic: at:null -->\n").facts
    assert (item.id, item.topic, item.at, item.content) == (None, None, None, "text")


def test_only_an_entry_that_was_escaped_is_decoded():
    assert contents("- 100%25 &lt; <!-- id:m001 -->\n- 100%25 <!-- id:m002 esc:1 -->\n") == [
        "100%25 &lt;",
        "100%",
    ]


def test_entries_that_differ_between_git_markers_are_pending():
    document = Document(
        "<<<<<<< HEAD\n- tabs <!-- id:m001 topic:indent -->\n- ours <!-- id:m002 topic:a -->\n=======\n"
        "- spaces <!-- id:m001 topic:indent -->\n>>>>>>> other\n- after\n"
    )
    assert [(x.content, x.pending) for x in document.facts] == [
        ("tabs", True),
        ("ours", False),
        ("spaces", True),
        ("after", False),
    ]
