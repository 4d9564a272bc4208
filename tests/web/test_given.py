"""What the agent is given, and how a change in the panel reaches one that is running."""

import json
import re

import pytest

from memidx.web.adjustments import Adjustment, note_adjustment
from tests.hosts.hook_senders import ClaudeCode
from tests.support import read, write
from tests.web.support import expect, press, slow_down, told


@pytest.mark.browser
def test_a_fact_that_was_left_out_is_pinned_and_the_pin_undone(page, memory, memory_file, home):
    slow_down(page)
    write(memory_file, "".join(f"- Fact {n} {'is long ' * 60}<!-- id:m{n:03} -->\n" for n in range(1, 26)))
    briefing = memory.briefing()
    left_out, pins = briefing.left_out[0].id, home / "memidx" / "pins.txt"
    page.goto("briefing")
    expect(page.locator("#fullness")).to_contain_text(f"{briefing.bytes:,} of {briefing.limit:,} bytes")
    expect(page.locator("#facts > li")).to_have_count(len(briefing.facts))
    page.click("#tab-left_out")
    expect(page.locator("#facts > li")).to_have_count(len(briefing.left_out))
    press(page.locator("#facts > li").first, "Pin")
    told(page, f"Pinned {left_out}")
    assert left_out in read(pins) and left_out in memory.briefing().text
    press(page, "Undo")
    told(page, "not pinned")
    assert read(pins) == ""
    press(page, "Redo")
    told(page, "Pinned")
    page.click("#tab-included")
    expect(page.locator("#facts > li").first.locator(".meta > *")).to_have_text(["Pinned", left_out])
    press(page, "Unpin")
    told(page, "not pinned")
    assert read(pins) == ""


def test_a_change_in_the_panel_reaches_a_running_agent_and_is_listed_as_given(panel, memory, project):
    memory.save("database", "Orders live in MySQL.")
    memory.save("editor", "Format with black.")
    agent = ClaudeCode(project)
    assert "MySQL" in agent.start()
    database, editor = panel.get("browse").keys
    panel.post("browse", action="edit", scope="project", key=database, content="Orders live in PostgreSQL.")
    panel.post("browse", action="delete", key=editor)
    panel.post(
        "browse", action="add", scope="project", mode="new", topic="deploy", content="Ship on Tuesdays."
    )
    heard = agent.prompt("Carry on with the task.")
    assert "PostgreSQL" in heard and "Tuesdays" in heard and "no longer to be relied on: [m002]" in heard
    agent.stop("Done.")
    given = panel.get(panel.get("briefing").link(r"given\?id")).text
    for words in (
        "corrected database",
        "newly saved deploy",
        "taken back editor",
        "in the briefing database",
    ):
        assert words in given
    memory.capture("session", "Is this the start of that one's name?", "Yes.")
    assert "no record" in panel.get("given?id=session").text


def test_a_package_is_shown_the_facts_from_above_it_and_can_pin_them(start_panel, memory, project):
    (project / ".git").mkdir()
    memory.save("tool", "Use pnpm everywhere.")
    write(project / "api" / ".dsh-memory" / "MEMORY.md", "- Only here. <!-- id:m001 -->\n")
    panel = start_panel(cwd=project / "api")
    for key in panel.get("briefing").keys:
        panel.post("briefing", action="pin", key=key)
    pinned = memory.at(project / "api").briefing().pinned
    assert {x.content for x in pinned} == {"Use pnpm everywhere.", "Only here."}


def test_a_change_of_budget_is_undone_unless_it_has_changed_again(panel, memory, home):
    default = memory.settings.user_max_bytes
    undo = panel.post("usage", action="budget", scope="user", bytes="2000").keys[-1]
    redo = panel.post("usage", action="undo", key=undo).keys[-1]
    assert memory.settings.user_max_bytes == default
    memory.config_set("userMaxBytes", 3000)
    assert "changed again" in panel.post("usage", action="undo", key=redo).text
    assert memory.settings.user_max_bytes == 3000


def test_the_exact_text_is_the_agents_whatever_the_panels_language(panel, memory):
    memory.save("tool", "Use pnpm.")
    assert " ".join(memory.briefing().text.split()) in panel.get("briefing?tab=text&lang=zh").text


def test_with_briefings_off_it_says_so(panel, memory):
    memory.save("tool", "Use pnpm.")
    memory.config_set("briefing", False)
    assert "Briefings are off" in panel.get("briefing").text


def test_pins_and_budgets_are_undone_later_from_the_timeline(start_panel, memory, home):
    default = memory.settings.user_max_bytes
    memory.save("tool", "Use pnpm.")
    earlier = start_panel()
    earlier.post("briefing", action="pin", key=earlier.get("briefing").keys[0])
    earlier.post("usage", action="budget", scope="user", bytes="2000")
    panel = start_panel()
    timeline = panel.get("audit")
    assert re.search(r"Budget .* → 2,000 .*Pinned tool\s*m001 .*Use pnpm\. .*Saved", timeline.text)
    assert "Pinned" not in panel.get("audit?op=save").text
    for key in timeline.keys[:2]:
        undone = panel.post("audit", action="undo", key=key)
    assert memory.settings.user_max_bytes == default and not memory.briefing().pinned
    assert undone.body.count('"tag undo"') == undone.body.count('title="Redo"') == 2
    memory.forget("m001")
    assert "is gone" in panel.post("audit", action="undo", key=undone.keys[0]).text
    assert "pnpm" not in panel.get("audit").text + read(home / "memidx" / "adjustments.jsonl")


def test_each_adjustment_is_on_the_timelines_page_for_its_time(panel, memory, memory_file):
    memory.save("tool", "Use pnpm.")
    times = [f"2026-10-01T08:{minute:02}:00.000Z" for minute in range(60)]
    records = (json.dumps({"at": at, "op": "dedupe", "id": "m001"}) + "\n" for at in times[1:31])
    write(memory_file.with_name("runs.jsonl"), "".join(records))
    for minute in (0, 5, 6, 59):  # the first page ends with the record of minute 6
        note_adjustment(memory.store, Adjustment(times[minute], "budget", "user", now=minute))
    pages = [re.findall(r"<ins>(\d+)", panel.get(f"audit?page={number}").body) for number in (1, 2, 3)]
    assert pages == [["59", "6"], ["5", "0"], []]
