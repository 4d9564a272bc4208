"""What a merge does to the text around the entries."""

from hypothesis import given
from hypothesis import strategies as st

from memidx.core.document import Document
from memidx.features.merge.markers import sides
from memidx.features.merge.three_way import merge

BASE = """\
# Notes

First paragraph.

## One

- Typed.
- Saved. <!-- id:m001 topic:a at:2026-01-01 -->

## Two

Last paragraph.
"""
BLOCKS = [
    "## Three\n",
    "A remark.\n",
    "| a | b |\n|---|---|\n",
    "```sh\n# not a heading\n- not an entry\n```\n",
    "```sh\nls\n\npwd\n```\n",
    "- Parent.\n    - Child.\n",
    "* Wrapped\n  line.\n",
    "1. Numbered.\n",
    "- X. <!-- id:m002 topic:x -->\n",
    "- Y. <!-- id:m002 topic:y -->\n",
]


def merged(base, ours, theirs):
    new_ids = (f"m{number}" for number in range(100, 999))
    return merge(Document(base), Document(ours), Document(theirs), new_ids.__next__).document


def with_blocks(additions):
    blocks = BASE.replace("\n\n", "\n\0").split("\0")
    for place, block in additions:
        blocks.insert(place, block)
    return "\n".join(blocks)


ADDITIONS = st.lists(
    st.tuples(st.integers(1, 9), st.sampled_from(BLOCKS)),
    max_size=4,
    unique_by=lambda x: "m002" in x[1] or x[1],
)


@given(ADDITIONS, ADDITIONS)
def test_whatever_both_sides_add_by_hand_is_there_afterwards(ours, theirs):
    texts = with_blocks(ours), with_blocks(theirs)
    result = merged(BASE, *texts)
    for text in texts:
        assert {x.content for x in Document(text).facts} <= {x.content for x in result.facts}
    assert all(block in result.text for _, block in ours + theirs if block[0] not in "-*1")


@given(ADDITIONS)
def test_a_side_that_changed_nothing_leaves_the_other_as_it_is(additions):
    text = with_blocks(additions)
    assert merged(BASE, text, BASE).text == merged(BASE, text, text).text == text


def test_changes_to_different_parts_of_the_text_are_both_made():
    ours = BASE.replace("First", "Opening").replace("- Typed.\n", "")
    theirs = BASE.replace("## One", "## Uno").replace("\nLast paragraph.\n", "")
    assert merged(BASE, ours, theirs).text == theirs.replace("First", "Opening").replace("- Typed.\n", "")


def test_a_line_that_both_sides_reworded_is_kept_in_both_wordings():
    text = merged(BASE, BASE.replace("Last", "Our"), BASE.replace("Last", "Their")).text
    assert "Our paragraph.\n\nTheir paragraph.\n" in text and "Last" not in text


def test_one_side_moving_an_entry_and_the_other_rewording_it_does_both():
    line = "- Saved. <!-- id:m001 topic:a at:2026-01-01 -->\n"
    moved = BASE.replace(line, "") + "\n" + line.replace(" -->", " area:web -->")
    reworded = BASE.replace("Saved.", "Reworded.")
    for ours, theirs in ((moved, reworded), (reworded, moved)):
        assert merged(BASE, ours, theirs).text == moved.replace("Saved.", "Reworded.")


def test_our_line_ends_and_bom_stay_whatever_theirs_are():
    ours = "\ufeff" + BASE.replace("\n", "\r\n")
    assert merged(BASE, ours, BASE + "\n- New.").text == ours + "\r\n- New.\r\n"


def test_their_pending_entry_follows_its_renumbered_rival():
    theirs = "- B. <!-- id:m001 topic:b -->\n- [待裁决] C. <!-- id:m002 topic:b conflict-with:m001 -->\n"
    _, rival, pending = merged("", "- A. <!-- id:m001 topic:a -->\n", theirs).facts
    assert (rival.id, rival.was_id, pending.conflict_with) == ("m100", "m001", ("m100",))


def test_markers_with_no_base_lose_neither_side():
    marked = (
        "<<<<<<< HEAD\n- A. <!-- id:m001 topic:a -->\n=======\n- B. <!-- id:m001 topic:a -->\n>>>>>>> x\n"
    )
    a, b = merged(*(side.text for side in sides(Document(marked)))).facts
    assert (a.content, a.pending, b.content, b.conflict_with) == ("A.", False, "B.", ("m001",))
