"""Over a slow connection: searching, switching projects, and views that agree with one another."""

import html
import json
import re
import sys

import pytest

from memidx.texts import catalogue
from tests.support import journal_of, read, write
from tests.test_locale import placeholders
from tests.web.support import InputMethod, expect, fact, idle, press, slow_down, told


@pytest.mark.browser
def test_one_box_answers_questions_with_counts_and_the_address_holds_it_all(page, memory, home):
    slow_down(page)
    for n in range(12):
        memory.save(f"this-theme-{n}", f"This is the list where the mapping {n} is.")
        memory.capture("s1", f"Why is cache {n} slow?", "It was cold.")
    memory.save("hosting", "We deploy the app to Fly.")
    memory.save("工具", "包管理器用 pnpm。")
    write(home / "memory" / "shortterm" / "old.md", "## 2026-10-01T08:30:00.000Z\n[user] An ancient walrus\n")
    page.goto("")
    box, hits = page.locator("#q"), page.locator(".hit")
    box.fill("Where is the app deployed?")
    expect(hits.first).to_contain_text("Fly")
    box.select_text()
    keyboard = InputMethod(page)
    keyboard.spell("women")
    page.wait_for_timeout(200)
    assert "women" not in page.url
    keyboard.choose("我们用什么包管理器？")
    expect(hits.first).to_contain_text("pnpm")
    box.fill("cache")
    page.select_option("#within", "all")
    expect(page).to_have_url(re.compile("q=cache&in=all"))
    expect(hits).to_have_count(5)
    press(page, "Show all 12")
    expect(hits).to_have_count(12)
    box.focus()
    page.go_back()
    expect(hits).to_have_count(5)
    page.go_back()
    expect(box).to_have_value("")
    expect(page.locator("#within")).to_have_value("")
    page.go_forward()
    expect(box).to_have_value("cache")
    expect(page.locator("#within")).to_have_value("all")
    box.fill("walrus")
    page.locator(".hit", has_text="walrus").click()
    expect(page.locator("[data-passage]")).to_contain_text("An ancient walrus")


@pytest.mark.browser
def test_enter_opens_the_project_that_was_typed_and_namesakes_are_told_apart(page, memory, tmp_path):
    slow_down(page)
    for owner in ("acme", "zeta"):
        (tmp_path / owner / "api").mkdir(parents=True)
        memory.at(tmp_path / owner / "api").save("owner", f"Made by {owner}.")
    page.goto("")
    page.keyboard.press("p")
    expect(page.locator("#choices b")).to_have_text([re.compile("acme.api"), re.compile("zeta.api"), "shop"])
    page.keyboard.type("zeta")
    page.keyboard.press("Enter")
    expect(page.locator("h1")).to_have_text(re.compile("zeta.api"))
    press(fact(page, "Made by"), "Delete")
    told(page, "Deleted")
    assert "Made by" not in read(tmp_path / "zeta" / "api" / ".dsh-memory" / "MEMORY.md")


@pytest.mark.browser
@pytest.mark.skipif(sys.platform == "win32", reason="sets the zone through TZ")
def test_history_and_charts_show_the_records_behind_them(chromium, start_panel, memory, memory_file):
    memory.save("pm", "Use pnpm.", section="Notes")
    memory.edit("m001", topic="installer", section="Decisions")
    times = ("2026-10-01T18:29:00.000Z", "2026-10-01T18:31:00.000Z", "2026-10-02T10:00:00.000Z")
    records = [*journal_of(memory_file), {"op": "dedupe", "id": "m001"}, {"op": "dedupe", "id": "m009"}]
    lines = (json.dumps(x | {"at": at}) + "\n" for x, at in zip(records, (*times, times[-1]), strict=True))
    write(memory_file.with_name("runs.jsonl"), "".join(lines))
    with chromium.new_context(base_url=start_panel(env={"TZ": "IST-5:30"}).url) as context:
        page = context.new_page()
        slow_down(page)
        page.goto("")
        press(page, "History")
        moves = ["Topic: pm → installer", "Section: Notes → Decisions"]
        expect(page.locator(".history .moved")).to_have_text(moves)
        page.goto("audit")
        expect(page.locator(".moved")).to_have_text(moves)
        memory.audit_clear(memory.audit_log()[0].name)
        write(
            memory_file.with_name("runs.jsonl"), _dated(journal_of(memory_file), "2026-10-05T10:00:00.000Z")
        )
        for link, count in (("#by-op a:has-text('Duplicate')", 1), ("[aria-label='2026-10-02: 2']", 2)):
            page.goto("charts")
            expect(page.locator("#by-op a", has_text="Duplicate")).to_have_text(re.compile(r"\s*1$"))
            page.click(link)
            idle(page)
            expect(page.locator("#timeline > li")).to_have_count(count)


def _dated(records, at):
    """Returns the journal with its last record moved to this time."""
    return "".join(json.dumps(x) + "\n" for x in (*records[:-1], records[-1] | {"at": at}))


def test_a_backlink_leads_to_the_page_that_links_when_both_scopes_have_its_title(panel, memory):
    memory.page_save("Target", "The end.", "knowledge", scope="project")
    memory.page_save("Notes", "No link here.", "knowledge", scope="project")
    memory.page_save("Notes", "See [[Target]] for more.", "knowledge", scope="user")
    target = panel.get(panel.get("search?q=end").link(r"page\?"))
    (address,) = re.findall(r'href="(page\?[^"]+)"', target.body.partition('id="backlinks"')[2])
    assert "for more" in panel.get(html.unescape(address)).text


def test_a_conflict_is_open_again_after_an_undo_and_resolved_after_a_redo(memory):
    query = next(x.sql for x in memory.audit_recipes() if x.name == "time-to-resolve")

    def resolved():
        return [at is not None for (at,) in memory.audit_sql(f"SELECT resolved FROM ({query})").rows]

    memory.save("db", "MySQL.")
    memory.save("db", "PostgreSQL.")
    for action in ("keep-a", "keep-b", "keep-both"):
        memory.resolve("m002", action)
        memory.undo()
        assert resolved() == [False]
        memory.undo(redo=True)
        assert resolved() == [True]
        memory.undo()
        assert resolved() == [False]


def test_each_rewording_stands_in_for_a_text_and_names_no_command():
    for key, text in catalogue("panel_wording", "en").items():
        area, _, name = key.partition(".")
        assert placeholders(text) <= placeholders(catalogue(area, "en")[name]) and "`memidx" not in text
