from hypothesis import given
from hypothesis import strategies as st

from memidx.core import digest_format
from memidx.core.digest_format import Turn
from memidx.core.speech import in_own_tag, text_to_store
from memidx.features.conversations.recall import render_recall

AT = "2026-10-01T08:30:00.000Z"
FORGERIES = [f"## {AT}", "<!-- project:/other -->", "[user] ", "[assistant] ", "[user]", "\\", "\n", " "]
speech = st.lists(st.sampled_from([*FORGERIES, "\r", "\u2028"]) | st.text(max_size=5), max_size=12).map(
    "".join
)


def turn(user, assistant="ok", at=AT):
    return Turn(at, user, assistant, "/shop", "s", "s.md", 2)


def plain(text):
    return "\n".join(text.strip().splitlines())


@given(speech, speech)
def test_nothing_that_is_said_can_forge_a_turn_a_speaker_or_a_project(user, assistant):
    text, _ = digest_format.with_turn("", turn(user, assistant), 50)
    assert digest_format.parse(text, "s.md", "s") == [turn(plain(user), plain(assistant))]


@given(speech)
def test_an_evicted_turn_keeps_its_text_and_project(user):
    text, _ = digest_format.with_turn("", turn(user), 1)
    _, evicted = digest_format.with_turn(text, turn("next"), 1)
    (found,) = digest_format.parse(digest_format.with_evicted("", evicted * 2, 5), "c.md", None)
    assert (found.user, found.project) == (plain(user), "/shop")


def test_a_digest_saved_on_windows_reads_the_same():
    text, _ = digest_format.with_turn("", turn("one\ntwo"), 50)
    assert digest_format.parse("\ufeff" + text.replace("\n", "\r\n").rstrip(), "s.md", "s") == [
        turn("one\ntwo")
    ]


def test_the_project_line_counts_below_a_turn_that_the_older_plugin_added():
    ours, _ = digest_format.with_turn("", turn("ours"), 50)
    text = f"## 2026-10-02T08:30:00.000Z\n[user] theirs\n[assistant] a\n[assistant] b\nc\n\n{ours}"
    found = [(x.user, x.assistant, x.project) for x in digest_format.parse(text, "s.md", "s")]
    assert found == [("theirs", "a\nb\nc", "/shop"), ("ours", "ok", "/shop")]


def test_injected_text_is_dropped_and_a_mere_mention_of_a_tag_is_not():
    recall = in_own_tag("recall", ["old"])
    escaped = recall.replace("<", "&lt;").replace(">", "&gt;")
    for injected in (recall, escaped, f"<hook_context>{escaped}</hook_context>"):
        assert text_to_store(f"{injected}\nWhy?", 100, True) == "Why?"
    mention = "What is <system-reminder> for, and <memory>4</memory>?"
    assert text_to_store(mention, 100, True) == mention


@given(st.integers(0, 60))
def test_a_cut_never_leaves_part_of_a_secret(before):
    assert "ghp_" not in text_to_store("x " * before + "ghp_" + "a1B2" * 9 + " and more" * 2000, 100, True)


@given(st.lists(st.lists(speech, max_size=4), max_size=6), st.integers(1, 3000))
def test_recall_never_passes_its_budget(sessions, most):
    assert len(render_recall([[turn(x * 30) for x in said] for said in sessions], most, True)) <= most
