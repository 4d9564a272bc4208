"""Each thing that a person does in the panel, in Chromium, and what the files say afterwards."""

import json
import re
import socket

import pytest

from tests.support import journal_of, read, write
from tests.web.support import SECRET, VIEWS, expect, fact, press, told

pytestmark = pytest.mark.browser


@pytest.fixture(autouse=True)
def facts(memory):
    model = memory.as_model("s1")
    model.save("package-manager", "Use pnpm.", section="Conventions")
    model.save("database", "Orders live in PostgreSQL 16.", section="Decisions", area="backend")
    model.save("editor", "Uses Neovim.", scope="user")


@pytest.fixture
def other(memory, tmp_path):
    (tmp_path / "blog").mkdir()
    memory.at(tmp_path / "blog").save("hosting", "Posts are static files.")
    return tmp_path / "blog" / ".dsh-memory" / "MEMORY.md"


def last_record(memory_file):
    record = journal_of(memory_file)[-1]
    return record["op"], record.get("id"), record.get("by")


def test_facts_are_grouped_and_added_in_either_scope(page, memory_file, home):
    page.goto("")
    expect(page.locator("main h2, main h3")).to_contain_text(
        ["General", "Conventions", "backend", "Decisions"]
    )
    expect(fact(page, "pnpm")).to_contain_text(re.compile(r"package-manager\s*\d{4}-\d\d-\d\d"))
    press(page, "Add a fact")
    for label, text in {
        "Fact": "部署用 Docker。",
        "Topic": "deploy",
        "Section": "Pitfalls",
        "Area": "ops",
    }.items():
        page.get_by_role("textbox", name=label).or_(page.get_by_label(label, exact=True)).fill(text)
    press(page, "Save")
    expect(fact(page, "部署用 Docker。")).to_be_focused()
    assert re.search(
        r"## Pitfalls\s+- 部署用 Docker。 <!-- id:m003 topic:deploy .* area:ops", read(memory_file)
    )
    assert last_record(memory_file) == ("save", "m003", "user")
    press(page, "User")
    expect(fact(page, "Neovim")).to_be_visible()
    press(page, "Add a fact")
    page.locator("[name=content]").fill("...")
    press(page, "Save")
    expect(page.get_by_role("alert")).to_contain_text("no words")
    page.locator("[name=content]").fill("Likes short answers.")
    press(page, "Save")
    told(page, "user memory")
    assert "Likes short answers." in read(home / "memory" / "MEMORY.md")


def test_a_fact_is_edited_in_place_and_its_history_shows_it(page, memory_file):
    before = read(memory_file)
    page.goto("")
    press(fact(page, "pnpm"), "Edit")
    page.locator("[name=content]").fill("Use bun.")
    press(page, "Save")
    press(fact(page, "bun"), "History")
    assert read(memory_file) == before.replace("Use pnpm.", "Use bun.")
    assert last_record(memory_file) == ("update", "m001", "user")
    expect(page.locator(".history li")).to_contain_text(["by a person", "by a model"])
    expect(page.locator(".history del, .history ins")).to_have_text(["pnpm", "bun"])


def test_a_facts_files_are_shown_and_edited_and_its_code_keeps_its_lines(page, memory):
    memory.save("build", "Build it:\n```sh\nmake clean\nmake\n```", files=["Makefile"])
    before = memory.list(topic="build")[0].content
    page.goto("")
    press(fact(page, "Build it"), "Edit")
    page.locator("[name=files]").fill("Makefile\n../outside")
    press(page, "Save")
    expect(page.get_by_role("alert")).to_contain_text("../outside")
    page.locator("[name=files]").fill("Makefile\nsrc/*.c")
    press(page, "Save")
    expect(page.locator(".files code")).to_have_text(["Makefile", "src/*.c"])
    (entry,) = memory.list(topic="build")
    assert (entry.files, entry.content) == (("Makefile", "src/*.c"), before) and "\n" in before


def test_an_edit_to_a_fact_that_changed_on_disk_is_refused_with_both_versions(page, memory_file):
    page.goto("")
    press(fact(page, "pnpm"), "Edit")
    page.locator("[name=content]").fill("Use bun.")
    theirs = read(memory_file).replace("pnpm", "yarn").replace("package-manager", "installer")
    write(memory_file, theirs)
    press(page, "Save")
    expect(page.locator(".editor .side")).to_contain_text(["Use yarn.", "Use bun."])
    assert read(memory_file) == theirs
    press(page, "Save over it")
    told(page, "Saved m001")
    assert read(memory_file) == theirs.replace("yarn", "bun")


def test_delete_undo_archive_and_restore(page, memory, memory_file):
    page.goto("")
    press(fact(page, "pnpm"), "Delete")
    told(page, "Deleted m001")
    assert "pnpm" not in read(memory_file) and last_record(memory_file) == ("delete", "m001", "user")
    memory.save("ci", "Saved meanwhile.")
    press(page, "Undo")
    expect(fact(page, "pnpm")).to_be_visible()
    assert "pnpm" in read(memory_file) and "Saved meanwhile." in read(memory_file)
    press(fact(page, "pnpm"), "Archive")
    told(page, "Archived m001")
    assert "pnpm" not in read(memory_file) and "pnpm" in read(memory_file.with_name("ARCHIVE.md"))
    page.click("#tab-archive")
    press(fact(page, "pnpm"), "Restore")
    expect(page.locator(".empty")).to_contain_text("The archive is empty")
    assert "pnpm" in read(memory_file) and last_record(memory_file) == ("restore", "m001", "user")


def test_a_double_click_deletes_only_one_fact(page, memory):
    memory.save("linter", "Use ruff.", section="Conventions")
    page.goto("")
    fact(page, "pnpm").get_by_role("button", name="Delete").click()
    told(page, "Deleted m001")
    page.mouse.down(click_count=2)
    page.mouse.up(click_count=2)
    press(page, "Undo")
    expect(fact(page, "pnpm")).to_be_visible()
    assert len(memory.list("project")) == 3


def test_a_secret_is_masked_until_revealed_and_survives_editing(page, memory_file):
    write(memory_file, f"- Staging password = {SECRET} <!-- id:m001 topic:login -->\n")
    page.goto("")
    press(page, "Edit")
    expect(page.locator("[name=content]")).to_be_disabled()
    page.get_by_label("Topic", exact=True).fill("staging-login")
    assert SECRET not in page.content()
    press(page, "Save")
    told(page, "Saved m001")
    assert read(memory_file) == f"- Staging password = {SECRET} <!-- id:m001 topic:staging-login -->\n"
    press(page, "Reveal the secret")
    expect(fact(page, "Staging")).to_contain_text(SECRET)
    page.reload()
    assert SECRET not in page.content()
    press(page, "Edit")
    press(page, "Reveal to edit")
    expect(page.locator("[name=content]")).to_be_focused()
    page.keyboard.type(" until May")
    press(page, "Save")
    told(page, "Saved m001")
    assert f"{SECRET} until May <!--" in read(memory_file) and SECRET not in page.content()
    press(page, "Delete")
    expect(page.get_by_role("dialog")).to_contain_text("cannot be undone")
    assert SECRET in read(memory_file)
    press(page.get_by_role("dialog"), "Go ahead")
    told(page, "Deleted m001")
    assert SECRET not in read(memory_file)
    expect(page.get_by_role("button", name="Undo")).to_have_count(0)


def test_stored_text_never_runs_or_loads_anything(page, memory):
    with socket.create_server(("127.0.0.1", 0)) as remote:
        address = f"http://127.0.0.1:{remote.getsockname()[1]}/"
        markup = f'"></textarea><img src={address} onerror=alert(1)><script>alert(1)</script>'
        memory.save(markup, markup, section=markup, area=markup, reason=markup)
        memory.save(markup, f"{markup} too")
        memory.capture("s1", markup, markup)
        memory.page_save("Odd", f"{markup}\n\n![x]({address}) [y](javascript:alert(1))", "knowledge")
        views = (
            "browse",
            "usage",
            "review",
            "audit",
            "search?q=img",
            "sql?sql=select*from+runs",
        )
        for view, click in (
            *((view, None) for view in views),
            ("pages", ".hit"),
            ("conversations", ".hit"),
            ("briefing", None),
            ("", "[id^=edit] >> nth=1"),
        ):
            page.goto(view)
            if click:
                page.click(click)
                page.wait_for_selector(".prose, .editor, .speech")
            expect(page.locator("main")).to_contain_text(markup)
            expect(page.locator("main :is(img, script, [href^=javascript])")).to_have_count(0)
        remote.setblocking(False)
        with pytest.raises(BlockingIOError):
            remote.accept()


def test_pages_are_rendered_with_links_and_backlinks(page, memory):
    memory.page_save("Release", "Tag it, or see [[回滚|going back]].\n\n| n |\n|--:|\n| 1 |", "execution")
    memory.page_save("Rollback", "Redeploy the **last** tag.", "execution", aliases=["回滚"])
    page.goto("pages")
    page.locator(".hit", has_text="Release").click()
    expect(page.locator(".prose td")).to_have_text("1")
    press(page, "going back")
    expect(page.locator(".prose strong")).to_have_text("last")
    press(page.locator("#backlinks"), "Release")
    expect(page.locator(".title")).to_have_text("Release")
    page.go_back()
    expect(page.locator(".title")).to_have_text("Rollback")


def test_search_answers_as_you_type_here_or_everywhere(page, other):
    page.goto("usage")
    page.locator("#q").press_sequentially("post", delay=30)
    expect(page.locator(".hit")).to_contain_text(["PostgreSQL"])
    expect(page.locator(".hit mark")).to_have_text(["Post"])
    page.locator("#q").fill("")
    expect(page.locator("h1")).to_have_text("Usage")
    page.locator("#q").fill("post")
    page.select_option("#within", "all")
    expect(page.locator(".hit")).to_have_count(2)
    page.locator(".hit", has_text="static").click()
    expect(page.locator("#switch")).to_contain_text("blog")
    expect(fact(page, "static")).to_be_focused()


def test_the_switcher_copes_with_ten_thousand_projects(page, other, home, memory_file, tmp_path):
    with (home / "memidx" / "projects.txt").open("a", encoding="utf-8") as known:
        known.writelines(f"{tmp_path / f'p{n:05}'}\n" for n in range(10_000))
    before = read(memory_file)
    page.goto("")
    page.click("#switch")
    expect(page.locator("#choices a")).to_have_count(30)
    expect(page.locator("#choices")).to_contain_text("9,972 more")
    page.keyboard.type("p0999")
    expect(page.locator("#choices a")).to_have_count(10)
    page.locator("#name").fill("blog")
    page.keyboard.press("Enter")
    press(fact(page, "static"), "Delete")
    told(page, "Deleted m001")
    assert "static" not in read(other) and read(memory_file) == before


def test_usage_sets_both_budgets_at_once_and_opens_a_section(page, memory, memory_file, home, other):
    page.goto("usage")
    expect(page.locator("#totals dd")).to_have_text([re.compile(r"\d"), "3", "0", "0", "3"])
    expect(page.locator("#fullest td:first-child")).to_contain_text(["shop", "blog"])
    for scope, size in (("project", "600"), ("user", "2000")):
        page.fill(f"#budget-{scope}", size)
        press(page.locator(f"#usage-{scope}"), "Apply")
        expect(page.locator(f"#usage-{scope}")).to_contain_text(f"of {int(size):,} bytes")
    assert json.loads(read(home / "dsh-memory.settings.json")) == {
        "projectMaxBytes": 600,
        "userMaxBytes": 2000,
    }
    assert memory.save("long", "word " * 100).action == "rejected"
    page.locator("#usage-project a", has_text="Decisions").click()
    expect(page.locator("li.fact")).to_have_count(1)
    press(page, "Edit")
    page.locator("[name=content]").fill("Orders live in SQLite.")
    press(page, "Save")
    expect(fact(page, "SQLite")).to_be_visible()
    assert "Orders live in SQLite." in read(memory_file)


def test_conflicts_are_settled_each_way(page, memory, memory_file, home):
    memory.save("package-manager", "Use yarn.")
    memory.save("database", "Orders live in PostgreSQL 17.")
    memory.save("editor", "Uses Helix.", scope="user")
    page.goto("review")
    tool, database, editor = (
        page.locator(".conflict", has_text=x) for x in ("package", "database", "editor")
    )
    expect(database.locator("mark")).to_have_text(["16", "17"])
    expect(page.locator("#views .tag")).to_have_text("3")
    before = read(memory_file), journal_of(memory_file)
    press(tool, "Later")
    press(tool, "Settle it now")
    expect(tool.locator(".side")).to_have_count(2)
    assert (read(memory_file), journal_of(memory_file)) == before
    for card, choice in ((tool, "Keep A"), (database, "Keep B")):
        press(card, choice)
        expect(card).to_have_count(0)
    press(editor, "Keep both")
    expect(page.locator(".empty")).to_contain_text("Nothing to settle")
    kept = {"Use pnpm.", "Orders live in PostgreSQL 17.", "Uses Neovim.", "Uses Helix."}
    assert {(x.content, x.pending) for x in memory.list()} == {(text, False) for text in kept}
    assert (
        last_record(memory_file)[::2]
        == last_record(home / "memory" / "MEMORY.md")[::2]
        == ("resolve", "user")
    )


def test_the_timeline_filters_and_dismisses(page, memory, memory_file, other):
    memory.edit("m002", content="Orders live in PostgreSQL 17.")
    page.goto("audit")
    records = page.locator("#timeline > li")
    expect(records).to_have_count(4)
    press(page, "All projects")
    expect(records).to_have_count(5)
    page.select_option("#filter-actor", "user")
    expect(records).to_have_count(2)
    page.fill("#filter-topic_part", "datab")
    press(page, "Filter")
    expect(records).to_have_count(1)
    expect(records.locator("del, ins")).to_have_text(["16", "17"])
    before = journal_of(memory_file)
    press(records, "Dismiss")
    press(page.get_by_role("dialog"), "Dismiss")
    expect(page.locator(".empty")).to_contain_text("No record fits")
    assert journal_of(memory_file)[:-1] == before and last_record(memory_file) == ("clear", "m002", "user")
    press(page, "Clear the filters")
    expect(records).to_have_count(5)
    page.fill("#filter-until", "2001-01-01")
    press(page, "Filter")
    expect(records).to_have_count(0)


def test_the_replay_finds_hand_edits_on_refresh_and_accepts_them(page, memory, memory_file):
    page.goto("check")
    expect(page.locator("#verdict")).to_contain_text("agree")
    edited = read(write(memory_file, read(memory_file).replace("pnpm", "yarn")))
    press(page, "Refresh")
    expect(page.locator("#findings .meta")).to_contain_text([re.compile(r"Changed\s*m001")])
    expect(page.locator("#findings")).not_to_contain_text("memidx verify")
    expect(page.locator("#findings :is(del, ins)")).to_have_text(["pnpm", "yarn"])
    edited = read(write(memory_file, edited.replace("yarn", "bun")))
    for outcome in ("changed again", "accepted"):
        assert not memory.verify().ok
        press(page, "Accept the files as they are")
        press(page.get_by_role("dialog"), "Accept the files as they are")
        told(page, outcome)
    assert memory.verify().ok and read(memory_file) == edited
    press(page, "Check the index too")
    expect(page.locator("#verdict")).to_contain_text("the index agree")
    press(page, "All projects")
    page.locator(".empty .button").click()
    expect(page.locator("#verdict")).to_contain_text("the index agree")


def test_charts_count_the_journal_and_sql_only_reads(page, memory, memory_file):
    memory.delete("m002")
    page.goto("charts")
    expect(page.locator("#by-day")).to_contain_text("4 records")
    expect(page.locator("#by-op a")).to_have_text([re.compile(r"Saved\s*3"), re.compile(r"Deleted\s*1")])
    expect(page.locator("#by-actor a")).to_contain_text(["75% Model", "25% Person"])
    press(page, "SQL")
    for recipe in memory.audit_recipes():
        press(page, recipe.title)
        expect(page.locator("#sql")).to_have_value(recipe.sql)
        expect(page.locator(".result")).to_be_visible()
    before = read(memory_file)
    page.fill("#sql", "DELETE FROM entries")
    press(page, "Run")
    expect(page.get_by_role("alert")).to_be_visible()
    page.fill("#sql", "SELECT content FROM entries ORDER BY 1")
    page.keyboard.press("Control+Enter")
    expect(page.locator(".result td")).to_have_text(["Use pnpm.", "Uses Neovim."])
    assert read(memory_file) == before


def test_the_keyboard_alone_is_enough(page, memory_file):
    keys = page.keyboard
    page.goto("")
    keys.press("n")
    expect(page.locator("[name=content]")).to_be_focused()
    keys.type("Typed by key 1.")
    keys.press("Control+Enter")
    expect(fact(page, "Typed by key 1.")).to_be_focused()
    keys.press("2")
    expect(page.locator("h1")).to_have_text("Usage")
    keys.press("/")
    keys.type("typed")
    expect(page.locator(".hit mark")).to_have_text("Typed")
    keys.press("ArrowDown")
    keys.press("Enter")
    expect(fact(page, "Typed")).to_be_focused()
    for key in ("Tab", "Tab", "Enter"):
        keys.press(key)
    expect(page.locator("[name=content]")).to_be_focused()
    keys.press("Escape")
    expect(fact(page, "Typed")).to_be_focused()
    for key in ("Tab", "Tab", "Tab", "Tab", "Tab", "Enter"):
        keys.press(key)
    told(page, "Deleted m003")
    assert "Typed" not in read(memory_file)
    keys.press("u")
    expect(fact(page, "Typed")).to_be_visible()
    assert "Typed" in read(memory_file)


def test_an_open_panel_asks_for_nothing_until_refreshed(page, memory):
    page.clock.install()
    page.goto("", wait_until="networkidle")
    memory.save("ci", "Saved meanwhile.")
    requests = []
    page.on("request", lambda request: request.resource_type == "fetch" and requests.append(request))
    page.clock.run_for("30:00")
    expect(fact(page, "meanwhile")).to_have_count(0)
    press(page, "Refresh")
    expect(fact(page, "meanwhile")).to_have_count(1)
    assert len(requests) == 1


def test_language_and_theme_are_kept_and_every_view_fits_a_phone(page, memory):
    memory.save("long-topic-" * 9, "/a/very/long/path" * 12, section="s" * 80)
    memory.save("long-topic-" * 9, "另一个很长的说法" * 12)
    page.set_viewport_size({"width": 360, "height": 740})
    page.goto("")
    light = page.locator("body").evaluate("x => getComputedStyle(x).backgroundColor")
    press(page, "Light or dark")
    for language, switch in (("en", "中文"), ("zh-CN", None)):
        expect(page.locator("html")).to_have_attribute("lang", language)
        for view in (*VIEWS, "search?q=long", "sql?sql=select*from+runs"):
            page.goto(view)
            assert page.evaluate("document.documentElement.scrollWidth") <= 360, view
        expect(page.locator("body")).not_to_have_css("background-color", light)
        if switch:
            press(page, switch)
    page.goto("")
    press(fact(page, "pnpm"), "删除")
    told(page, "已删除")
