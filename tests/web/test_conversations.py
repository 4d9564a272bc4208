"""The Conversations views, and what a search finds in conversations and in hosts' notes."""

import re
import time

import pytest

from memidx.store import files
from memidx.store.host_notes import CLAUDE_CODE, notes_directory
from memidx.web.conversation_list import ConversationList
from memidx.web.markdown import render_speech
from tests.support import read, write
from tests.web.support import InputMethod, expect, press, slow_down, told, write_digest


@pytest.mark.browser
def test_a_conversation_is_found_read_quoted_and_forgotten(page, project, home, memory, memory_file):
    slow_down(page)
    digest = write_digest(home, project)
    page.goto("conversations")
    expect(page.locator(".hit")).to_contain_text(
        re.compile(r"Slow build\s+2026.*claude-code\s*fix-cache", re.S)
    )
    page.fill("#q", "walrus")
    page.locator(".hit", has_text="walrus").click()
    passage = page.locator("[data-passage]")
    expect(passage).to_contain_text("walrus")
    expect(passage).to_be_in_viewport()
    press(page, "Previous")
    expect(page.locator(".answer strong")).to_have_text("the date")
    expect(page.locator(".turn .files")).to_have_text("ci/cache.yml")
    expect(page.locator(".commands summary")).to_contain_text("1 failed")
    expect(page.locator(".error")).to_be_hidden()
    page.click(".commands summary")
    page.locator(".answer p").first.select_text()
    press(page, "Save as a fact")
    expect(page.locator("[name=content]")).to_have_value("The cache key included the date.")
    expect(page.locator(".error")).to_be_visible()
    page.get_by_label("Topic", exact=True).focus()
    keyboard = InputMethod(page)
    keyboard.spell("huancun")
    keyboard.choose("缓存")
    press(page, "Save")
    told(page, "m001")
    assert "- The cache key included the date. <!-- id:m001 topic:缓存" in read(memory_file)
    press(page, "Forget")
    expect(page.locator("#question")).to_contain_text("Slow build")
    assert digest.exists()
    press(page, "Go ahead")
    expect(page.locator(".empty")).to_contain_text("No conversations yet")
    assert not digest.exists() and memory.search("walrus") == []


def test_the_list_follows_new_turns_edits_in_place_and_ignoring(panel, project, home, memory):
    digest = write_digest(home, project)
    time.sleep(0.1)  # until the files' times can be trusted, and so the list is kept
    assert "12 turns" in panel.get("conversations").text
    digest.write_text(read(digest).replace("Slow build", "Quick build"), encoding="utf-8")
    assert "Quick build" in panel.get("conversations").text
    for n in range(25):
        memory.capture(f"later-{n}", f"Question {n}?", "Answer.")
    first = panel.get("conversations")
    assert "26 conversations" in first.text and "Quick build" not in first.text
    assert "Quick build" in panel.get(first.link("page=2")).text
    memory.projects_ignore(project)
    assert panel.get("conversation?id=slow-build").status == 404


def test_an_address_names_a_conversation_and_never_another_file(panel, home, project):
    write(write_digest(home, project).parent.parent / "other.md", "## 2026-10-01T08:30:00.000Z\n[user] Hi\n")
    for address in (
        "conversation?id=../other",
        "conversation?id=slow",
        "conversation?line=3",
        "given?id=slow",
    ):
        assert panel.get(address).status == 404


def test_forgetting_twice_spares_a_conversation_whose_name_is_longer(panel, memory):
    for session in ("session-1", "session-12"):
        memory.capture(session, "Why?", "Because.")
    question = panel.post("", action="forget", key=panel.get("conversation?id=session-1").keys[0]).keys[-1]
    for _ in range(2):
        panel.post("", action="confirm", key=question)
    assert [x.session for x in memory.conversations()] == ["session-12"]


def test_an_evicted_turn_that_a_search_finds_can_be_read(panel, memory):
    memory.config_set("maxEntries", 1)
    memory.capture("session-1", "Where is the walrus?", "On the ice.")
    memory.capture("session-1", "And the seal?", "In the sea.")
    shown = panel.get(panel.get("search?q=walrus").link("line="))
    assert "On the ice." in shown.text and "data-passage" in shown.body


def test_counts_are_exact_and_hosts_notes_are_found(panel, project, memory_file, tmp_path):
    write(memory_file, "".join(f"- Walrus no{n}. <!-- id:m{n:03} -->\n" for n in range(1, 251)))
    notes = notes_directory(CLAUDE_CODE, str(project), str(project))
    write(tmp_path / notes / "zoo.md", "# Zoo\n\nFeed the walrus at noon.\n")
    found = panel.get("search?q=walrus").text
    assert "Facts 250 " in found and "Hosts' notes 1 " in found and "Feed the walrus at noon." in found
    assert "Facts 250 " in panel.get("search?q=alru").text
    last = panel.get("search?q=walrus&kind=facts&page=10")
    assert last.text.count("Walrus no") == 25 and 'id="next"' not in last.body


@pytest.mark.parametrize(("line", "marked"), [(0, "One."), (3, "three"), (6, "code"), (99, "code")])
def test_the_block_that_holds_a_passages_line_is_marked(line, marked):
    shown = render_speech("One.\n\n- two\n- three\n\n```\ncode\n```", line)
    assert re.findall(r"data-passage[^>]*>([^<\n]*)", shown) == [marked]


def test_a_huge_message_is_shown_as_plain_text():
    shown = render_speech("<b>**x**\n" * 20_000, 5)
    assert shown.count("&lt;b&gt;**x**") == 20_000 and "data-passage" in shown


def test_a_new_turn_reorders_the_list_without_a_look_at_every_digest(memory, home, project, monkeypatch):
    digest = write_digest(home, project)
    for number in range(40):
        write(digest.with_stem(f"other-{number:02}"), read(digest).replace("2026-10", "2026-11"))
    listed = ConversationList(memory)
    for _ in range(2):  # the first listing is stored, which the second notices
        time.sleep(0.05)
        listed.count(memory.identity)
    memory.capture("slow-build", "And now?", "Quick.")
    looked_at, signature = [], files.signature
    monkeypatch.setattr(files, "signature", lambda path: looked_at.append(path) or signature(path))
    assert [x.session for x in listed.of_project(memory.identity, 1)] == ["slow-build"]
    assert sum("other-" in path for path in looked_at) <= 1
    digest.unlink()
    assert listed.count(memory.identity) == 40


def test_a_questions_small_words_are_not_marked(panel, memory):
    memory.save("zoo", "Feed the walrus at noon.")
    assert re.findall("<mark>(.*?)</mark>", panel.get("search?q=where+is+the+walrus").body) == ["walrus"]
