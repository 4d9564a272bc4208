"""Over a slow connection: every change has a way back, typed text is never lost, and messages are true."""

import pytest

from tests.support import journal_of, read, write
from tests.web.support import SECRET, InputMethod, asked, expect, fact, idle, press, slow_down, told

pytestmark = pytest.mark.browser


@pytest.fixture(autouse=True)
def facts(memory, page):
    slow_down(page)
    memory.as_model("s1").save("package-manager", "Use pnpm.")
    memory.as_model("s1").save("database", "Orders live in PostgreSQL 16.")


def test_a_settlement_and_a_replacement_are_undone_at_once_and_from_the_timeline(page, memory, memory_file):
    memory.save("package-manager", "Use bun.", "append")
    memory.save("package-manager", "Use yarn.")
    before = read(memory_file)
    page.goto("review")
    press(page, "Keep only this")
    told(page, "pnpm")
    assert [x.content for x in memory.list(topic="package-manager")] == ["Use bun."]
    press(page, "Undo")
    told(page, "Took back")
    assert read(memory_file) == before
    page.goto("browse?add=1")
    page.locator("[name=content]").fill("Use npm.")
    page.get_by_label("Topic", exact=True).fill("package-manager")
    page.select_option("[name=mode]", "update")
    page.get_by_label("Topic", exact=True).press("Control+Enter")
    expect(page.locator("#notices [value=undo]")).to_be_visible()
    assert "bun" not in read(memory_file)
    press(fact(page, "PostgreSQL"), "Delete")
    told(page, "Deleted m002")
    page.goto("audit")
    records = page.locator("#timeline > li")
    press(records.first, "Undo")
    expect(records.first.locator(".undo")).to_have_text("Undo")
    expect(records.nth(1)).to_contain_text("Taken back")
    expect(records.nth(1).get_by_role("button", name="Undo")).to_have_count(0)
    press(records.nth(2), "Undo")
    told(page, "m001")
    assert read(memory_file) == before


def test_selected_facts_are_archived_with_one_undo(page, memory, memory_file):
    memory.save("ci", "Stays.")
    before = read(memory_file)
    page.goto("")
    expect(page.locator("#selection")).to_be_hidden()
    for words in ("pnpm", "PostgreSQL"):
        fact(page, words).get_by_role("checkbox").check()
    expect(page.locator("#selected")).to_have_text("2")
    press(page, "Archive them")
    told(page, "Archived 2 of 2")
    assert [x.id for x in memory.list()] == ["m003"] and len(memory.list(archived=True)) == 2
    press(page, "Undo")
    told(page, "Took back 2 of 2")
    assert read(memory_file) == before and memory.list(archived=True) == []


def test_what_cannot_be_undone_asks_first(page, memory, memory_file):
    write(memory_file, read(memory_file).replace("Use pnpm.", f"Staging pasword is set, password = {SECRET}"))
    page.goto("")
    press(fact(page, "Staging"), "Edit")
    page.get_by_label("Area", exact=True).fill("ops")
    press(page, "Reveal to edit")
    page.locator("[name=content]").fill(f"Staging login is set, password = {SECRET}")
    press(page, "Save")
    told(page, "Saved m001")
    assert f"login is set, password = {SECRET}" in read(memory_file) and "area:ops" in read(memory_file)
    memory.save("package-manager", "Use yarn.")
    before, question = read(memory_file), page.locator("#question dialog")
    page.goto("review")
    press(page, "Keep B")
    expect(question).to_contain_text("keeps no secrets")
    assert read(memory_file) == before and SECRET not in page.content()
    press(question, "Cancel")
    memory.config_set("auditEnabled", False)
    page.goto("")
    press(fact(page, "PostgreSQL"), "Edit")
    page.locator("[name=content]").fill("Orders live in SQLite.")
    press(page, "Save")
    expect(question).to_contain_text("the journal is turned off")
    assert read(memory_file) == before
    press(question, "Cancel")
    write(memory_file, before.replace("PostgreSQL 16", "MySQL"))
    press(page, "Save")
    press(page, "Save over it")
    expect(question).to_contain_text("Orders live in MySQL.")
    assert "MySQL" in read(memory_file)
    press(question, "Go ahead")
    expect(fact(page, "SQLite")).to_be_visible()
    assert "MySQL" not in read(memory_file)


def test_typed_text_outlasts_keys_other_actions_and_a_slow_answer(page, memory, memory_file):
    memory.config_set("projectMaxBytes", 512)
    page.goto("browse?add=1")
    text, long = page.locator("[name=content]"), "word " * 30
    text.fill(long * 4)
    assert asked(page, lambda: text.press("Escape"), False) == "Discard what you typed?"
    asked(page, lambda: press(page, "Usage"), False)
    press(page, "Save")
    expect(page.get_by_role("alert")).to_contain_text("Archive button")
    expect(page.get_by_role("alert")).not_to_contain_text("memidx")
    press(fact(page, "pnpm"), "Archive")
    told(page, "Archived m001")
    expect(text).to_have_value(long * 4)
    text.fill("部署")
    page.evaluate("document.getElementById('refresh').click()")
    keyboard = InputMethod(page)
    keyboard.spell("yong")
    page.wait_for_timeout(400)  # the answer arrives in the middle of the word
    keyboard.choose("用")
    idle(page)
    page.keyboard.type(" Docker")
    page.keyboard.press("Control+Enter")
    expect(fact(page, "Docker")).to_be_visible()
    assert "- 部署用 Docker <!--" in read(memory_file)
    page.goto("sql")
    page.fill("#sql", "select 1 as one")
    press(page, "All projects")
    expect(page.locator("#in-all")).to_have_attribute("aria-current", "page")
    expect(page.locator("#sql")).to_have_value("select 1 as one")
    asked(page, page.locator(".recipes a").first.click, False)
    press(page, "Run")
    expect(page.locator(".result td")).to_have_text("1")


def test_a_save_into_a_folder_that_is_gone_keeps_the_text_and_makes_no_folder(page, project, memory_file):
    page.goto("")
    press(fact(page, "pnpm"), "Edit")
    page.locator("[name=content]").fill("Use bun.")
    moved = project.rename(project.with_name("moved"))
    press(page, "Save")
    expect(page.locator("main")).to_contain_text("removed or renamed")
    expect(page.locator("[name=content]")).to_have_value("Use bun.")
    assert not project.exists()
    moved.rename(project)
    press(page, "Save")
    told(page, "Saved m001")
    assert "Use bun." in read(memory_file)


def test_a_page_is_edited_and_deleted_and_both_are_undone(page, memory, memory_file):
    memory.page_save("Release", "Tag it.", "execution")
    path = memory_file.parent / "knowledge" / "Release.md"
    page.goto("pages")
    page.click(".hit")
    press(page, "Edit")
    page.locator("[name=content]").fill("Tag it.\n\n然后**部署**。")
    write(path, read(path).replace("Tag it.", "Sign it."))
    press(page, "Save")
    expect(page.locator(".editor .side")).to_contain_text("Sign it.")
    press(page, "Save over it")
    expect(page.locator(".prose strong")).to_have_text("部署")
    edited = read(path)
    assert "Tag it.\n\n然后**部署**。" in edited and "Sign" not in edited
    press(page, "Delete")
    expect(page.locator(".empty")).to_contain_text("No concept pages")
    assert not path.exists()
    press(page, "Undo")
    expect(page.locator(".hit")).to_contain_text("Release")
    assert read(path) == edited


def test_no_message_claims_what_did_not_happen(page, memory, memory_file):
    memory.save("editor", "Uses Neovim.", scope="user")
    write(memory_file.with_name("config.toml"), "projectMaxBytes = 4000\n")
    page.goto("usage")
    page.fill("#budget-project", "9000")
    page.click("#apply-project")
    told(page, "keeps the 4,000 bytes")
    user_file = memory.list("user")[0].path
    with open(user_file, "a", encoding="utf-8") as file:
        file.write("- By hand. <!-- id:m077 topic:late -->\n")
    write(memory_file, read(memory_file) + "<<<<<<< HEAD\n- Ours.\n=======\n- Theirs.\n>>>>>>> other\n")
    records = journal_of(memory_file)
    page.goto("check")
    press(page, "Accept the files as they are")
    press(page.get_by_role("dialog"), "Accept the files as they are")
    told(page, "Accepted: 1. Still open, as accepting cannot settle them: 1.")
    assert journal_of(memory_file) == records
    expect(page.get_by_role("button", name="Accept")).to_have_count(0)
    press(page, "Mend the files")
    press(page.get_by_role("dialog"), "Mend the files")
    expect(page.locator("main")).not_to_contain_text("conflict markers")
    assert "<<<" not in read(memory_file) and "Theirs." in read(memory_file)
    memory.config_set("auditEnabled", False)
    press(page, "Refresh")
    expect(page.locator("#verdict")).to_have_text("Nothing was replayed.")
    press(page, "Turn the journal on")
    told(page, "The journal is on")
    assert memory.settings.audit_enabled
