from contextvars import copy_context

from hypothesis import example, given
from hypothesis import strategies as st

from memidx.core import digest_format
from memidx.core.digest_format import Step, Turn
from memidx.core.speech import in_own_tag, text_to_store
from memidx.haste import catch_up_until

AT = "2026-10-01T08:30:00.000Z"
SHOP = "<!-- project:/shop -->\n"
NEWER = ["[command:ok] ", "[command:error]", "[file:changed] ", "<!-- conversation:title x -->"]
FORGERIES = [
    *NEWER,
    f"## {AT}",
    "<!-- project:/other -->",
    "[user] ",
    "[assistant] ",
    "[user]",
    "\\",
    "\n",
    " ",
]
speech = st.lists(st.sampled_from([*FORGERIES, "\r", "\u2028"]) | st.text(max_size=5), max_size=12).map(
    "".join
)


def turn(user, assistant="ok", at=AT):
    return Turn(at, user, assistant, "/shop", "s", "s.md", 2)


def plain(text):
    return "\n".join(text.strip().splitlines())


def written(*steps, at=AT):
    return digest_format.heading_line(at) + digest_format.step_lines(steps)


def without_lines(found):
    return [step._replace(line=0) for step in found.steps]


@given(speech, speech, speech, speech)
@example(*["\n".join(["a", *FORGERIES, "b"])] * 4)
def test_nothing_that_is_said_can_forge_a_turn_a_step_or_a_note(user, assistant, command, error):
    error = error.strip()
    steps = [Step("prompt", user), Step("command", command, 0, True, error), Step("answer", assistant)]
    text = SHOP + written(*steps)
    (found,) = digest_format.parse(text, "s.md", "s")
    assert found._replace(steps=(), line=2) == turn(plain(user), plain(assistant))
    expected = [x._replace(text=plain(x.text), error=plain(x.error)) for x in steps if x.text.strip()]
    assert without_lines(found) == expected
    assert all(text.split("\n")[step.line - 1].startswith("[") for step in found.steps)


@given(speech)
def test_an_evicted_turn_keeps_its_text_project_and_host(user):
    text = SHOP + digest_format.note_lines({"host": "codex"}) + written(Step("prompt", user))
    evicted = map(digest_format.as_evicted, digest_format.parse(text, "s.md", "s") * 2)
    (found,) = digest_format.parse(digest_format.with_evicted("", list(evicted), 5), "c.md", None)
    assert (found.user, found.project, found.host) == (plain(user), "/shop", "codex")


def test_a_digest_saved_on_windows_reads_the_same():
    text = SHOP + written(Step("prompt", "one\ntwo"), Step("file", "a.py"))
    (found,) = digest_format.parse("\ufeff" + text.replace("\n", "\r\n").rstrip(), "s.md", "s")
    assert [found] == digest_format.parse(text, "s.md", "s") and found.user == "one\ntwo"


def test_the_project_line_counts_below_a_turn_that_the_older_plugin_added():
    ours = SHOP + written(Step("prompt", "ours"), Step("answer", "ok"))
    text = f"## 2026-10-02T08:30:00.000Z\n[user] theirs\n[assistant] a\n[assistant] b\nc\n\n{ours}"
    found = [(x.user, x.assistant, x.project) for x in digest_format.parse(text, "s.md", "s")]
    assert found == [("theirs", "a\nb\nc", "/shop"), ("ours", "ok", "/shop")]


def test_a_log_pasted_into_an_older_digest_stays_its_prompt():
    pasted = "Why?\n[error] no such key\n[command] make\n[file] a.py\n<!-- title: x -->"
    (found,) = digest_format.parse(f"## {AT}\n[user] {pasted}\n", "s.md", "s")
    assert (found.user, found.title, len(found.steps)) == (pasted, None, 1)


def test_a_branch_holds_from_its_turn_and_notes_outlast_it():
    text = SHOP + digest_format.note_lines({"branch": "main"}) + written(Step("prompt", "one"))
    text += written(Step("prompt", "two"), at="2026-10-02T08:30:00.000Z")
    text += digest_format.note_lines({"branch": "fix", "title": "A\ntitle"})
    text += written(Step("prompt", "three"), at="2026-10-03T08:30:00.000Z")
    turns = digest_format.parse(text, "s.md", "s")
    assert [(x.user, x.branch) for x in turns] == [("one", "main"), ("two", "fix"), ("three", "fix")]
    (last,) = digest_format.parse(digest_format.without_turns(text, {x.line for x in turns[:2]}), "s.md", "s")
    assert (last.user, last.branch, last.title, last.project) == ("three", "fix", "A title", "/shop")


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


def test_of_a_huge_text_both_ends_are_kept_and_outside_a_hook_all():
    text = "Look: " + "line of a log\n" * 100_000 + "What is wrong?"
    assert text_to_store(text, 0, False) == text
    in_hook = copy_context()
    in_hook.run(catch_up_until.set, 0.0)
    stored = in_hook.run(text_to_store, text, 0, True)
    assert stored.startswith("Look: ") and stored.endswith("What is wrong?") and len(stored) <= 1_000_000
