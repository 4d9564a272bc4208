"""Every reader of Markdown agrees on where fenced code starts and ends."""

import pytest

from memidx.core.markdown import fenced_blocks
from memidx.core.pages.page import Revision, revised_text
from memidx.core.pages.titles import links_in
from memidx.features.merge.lines import interleave


@pytest.mark.parametrize(
    ("text", "blocks"),
    [
        ("a\n```sh\nls\n```\nb", [range(1, 4)]),
        ("````\n```\n````", [range(3)]),
        ("```\n~~~\n```", [range(3)]),
        ("```\n```sh\n```", [range(3)]),
        ("```\n> ```\n```", [range(3)]),
        ("- a\n  ~~~\n  b\n  ~~~\n", [range(1, 4)]),
        ("> ```\n> a\nb", [range(2)]),
        ("a\n```\nb", [range(1, 3)]),
        ("```a``` b", []),
    ],
)
def test_fenced_blocks(text, blocks):
    assert fenced_blocks(text.split("\n")) == blocks


def test_a_fence_with_a_language_does_not_end_code_before_a_link():
    assert links_in("```\n```sh\n[[ -f x ]]\n```\n[[Real]]") == ["Real"]


def test_a_merge_sees_no_heading_in_code_that_holds_another_fence():
    ours, theirs = (["````", "```", "## Same", word, "````"] for word in ("ours", "theirs"))
    assert interleave([], ours, theirs) == [*ours, "", *theirs, ""]


def test_quoted_code_typed_into_a_page_keeps_its_fences():
    saved = revised_text("", Revision("T", "> ```\n> saved\n> ```", "knowledge", "2026-01-01"))
    typed = "> ```\n> typed\n> ```\n"
    edited = saved.replace("<!-- memidx:saved", f"{typed}\n<!-- memidx:saved")
    assert typed in revised_text(edited, Revision("T", "New.", "knowledge", "2026-01-02"))
