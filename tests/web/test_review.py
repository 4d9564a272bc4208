"""The Review view, and how a fact is shown."""

import pytest

from tests.support import git, read, write
from tests.web.support import InputMethod, expect, idle, press, slow_down, told

BARE = "Tr0ub4dor&3xK9"


def commit(project):
    git(project, "add", "-A")
    git(project, "commit", "-m", "A step")


@pytest.fixture
def repository(project, memory):
    """Two facts name what is gone, two are alike, two conflict, and git has dropped one."""
    git(project, "init")
    write(project / "config.py", "def parse_config(): ...\ndef read_secrets(): ...\n")
    memory.save("config", "parse_config rejects unknown keys.")
    memory.save("vault", "Call read_secrets once, at start.")
    memory.save("tests", "Run the unit tests with pytest before each commit.")
    memory.save("checks", "Before each commit, run the unit tests with pytest.")
    memory.save("database", "MySQL.")
    memory.save("database", "PostgreSQL.")
    commit(project)
    memory.save("locks", "This approach deadlocks.")
    git(project, "checkout", ".")
    write(project / "config.py", "def load(): ...\n")


@pytest.mark.browser
def test_each_kind_is_settled_by_one_key_or_click(repository, page, memory, memory_file):
    slow_down(page)
    page.goto("review")
    items, keys = page.locator(".item"), page.keyboard
    expect(items).to_contain_text(["Conflict", "Outdated", "Outdated", "Similar", "Lost"])
    before = read(memory_file)
    keys.press("m")  # not the first item's key, so it settles no other
    idle(page)
    assert read(memory_file) == before
    keys.press("b")
    expect(items).to_have_count(4)
    assert "MySQL" not in read(memory_file)
    keys.press("t")
    told(page, "m001 is still true")
    keys.press("e")
    expect(page.locator("[name=content]")).to_be_focused()
    page.locator("[name=content]").select_text()
    chinese = InputMethod(page)
    chinese.spell("qidong")
    chinese.choose("启动时读取一次。")
    keys.press("Control+Enter")
    expect(items).to_have_count(2)
    assert "- 启动时读取一次。 <!-- id:m002" in read(memory_file)
    before = read(memory_file)
    press(page, "Merge A into B")
    expect(items).to_have_count(1)
    assert read(memory_file).count("pytest") == 1
    keys.press("u")
    expect(items).to_have_count(2)
    assert read(memory_file) == before
    items.first.focus()
    keys.press("ArrowDown")
    keys.press("d")
    expect(page.locator("#question")).to_contain_text("will not be offered again")
    press(page, "Cancel")
    press(page, "Recover")
    told(page, "Recovered")
    assert "This approach deadlocks." in read(memory_file)
    press(page, "Not the same")
    expect(page.locator(".empty")).to_contain_text("Nothing to settle")
    assert memory.review() == []


def test_marks_and_a_lost_change_are_shown_and_name_the_panels_buttons(repository, panel, memory):
    assert "outdated: parse_config is gone" in panel.get("browse").text
    assert "outdated: parse_config is gone" in panel.get("search?q=unknown+keys").text
    replay = panel.get("check").text
    assert "Press “Recover”" in replay and "memidx recover" not in replay
    asked = panel.post("review", action="settle", choice="dismiss", key=panel.get("review?kind=lost").keys[0])
    assert len(memory.lost()) == 1
    panel.post("review", action="confirm", key=asked.keys[-1])
    assert memory.lost() == []


def test_a_full_memory_is_relieved_in_one_step_that_undo_takes_back(panel, memory, memory_file):
    memory.config_set("projectMaxBytes", 512)
    for n, animal in enumerate(("Walrus", "Otter", "Heron", "Badger", "Lynx", "Newt", "Gecko", "Ibis")):
        memory.as_model("s1").save(animal, f"{animal} is host {n * 111} of {animal.lower()}-net.")
    assert "overflow" in panel.get("browse?tab=archive").text
    before = {x.content for x in memory.list()}
    done = panel.post("review", action="settle", choice="archive", key=panel.get("review?kind=full").keys[0])
    assert {x.content for x in memory.list()} < before
    panel.post("review", action="undo", key=done.keys[-1])
    assert {x.content for x in memory.list()} == before


def test_a_fact_shows_its_parents_words_its_code_and_its_commits_author(panel, project, memory, memory_file):
    git(project, "init")
    write(memory_file, "- Never do these:\n  - Force-push. <!-- id:m001 -->\n")
    memory.save("start", "Start it with:\n```sh\nif x:\n  run <it>\n```")
    memory.save("ci", "jobs:\n  test:\n    run: make")
    commit(project)
    shown = panel.get("browse")
    assert '<pre class="code">jobs:\n  test:\n    run: make</pre>' in shown.body
    assert '<pre class="code">if x:\n  run &lt;it&gt;</pre>' in shown.body
    assert 'under">Never do these:' in shown.body
    assert 'under">Never do these:' in panel.get("search?q=force").body
    assert "in a commit by test" in panel.get(shown.link("history=")).text


def test_the_sql_box_masks_another_projects_bare_password(panel, memory, tmp_path):
    write(tmp_path / "blog" / ".dsh-memory" / "MEMORY.md", f"- {BARE} <!-- id:m001 topic:db-password -->\n")
    memory.projects_add(tmp_path / "blog")
    shown = panel.get("sql?in=all&sql=select+content+from+entries").text
    assert "••••••" in shown and BARE not in shown


def test_a_bare_password_is_masked_everywhere_and_asked_about_before_it_is_lost(panel, memory, memory_file):
    before = read(
        write(
            memory_file,
            f"- {BARE} <!-- id:m001 topic:db-password -->\n"
            f"- [待裁决] {BARE}7 <!-- id:m002 topic:db-password conflict-with:m001 -->\n",
        )
    )
    browse = panel.get("browse")
    views = (
        "browse",
        "review",
        "briefing",
        "briefing?tab=text",
        "check",
        "search?q=db-password",
        "search?q=ub4",
    )
    replies = [panel.get(x) for x in (*views, browse.link("edit="), "sql?sql=select+content+from+entries")]
    replies.append(asked := panel.post("browse", action="delete", key=browse.keys[0]))
    assert read(memory_file) == before
    for address in (browse.link("reveal="), panel.get("review").link("reveal=")):
        assert BARE in panel.get(address).text
    replies += [panel.post("browse", action="confirm", key=asked.keys[-1]), panel.get("audit")]
    assert "id:m001" not in read(memory_file)
    assert [reply.text for reply in replies if reply.status != 200 or "Tr0ub4dor" in reply.text] == []


def test_any_fact_of_a_group_is_archived_and_the_rest_are_kept(panel, memory, memory_file):
    for number, ending in enumerate(("", " at most", " with jitter", " on the old server")):
        memory.save(f"topic{number}", f"Failed uploads are retried 3 times with exponential backoff{ending}.")
    (item,) = memory.review()
    shown = panel.post("review", action="settle", obsolete="2", key=panel.get("review").keys[0])
    assert f"id:{item.entries[2].id}" in (archive := read(memory_file.with_name("ARCHIVE.md")))
    assert archive.count("obsolete:1") == 1
    assert "Keep all" in shown.text
    panel.post("review", action="settle", choice="not-the-same", key=shown.keys[0])
    assert memory.review() == [] and len(memory.list()) == 3


def test_the_timeline_says_why_in_the_panels_language(panel, memory, memory_file):
    write(memory_file, "".join(f"- Uploads are retried {n} times. <!-- id:m00{n} -->\n" for n in (1, 2, 3)))
    memory.merge_facts("m001", "m002")
    memory.settle(memory.review()[0], "archive")
    shown = panel.get("audit?lang=zh").text
    assert "已合并到 m001" in shown and "与另一条记忆相似" in shown and "→" not in shown
