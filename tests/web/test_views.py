import json
import re
import shutil
from urllib.parse import urlencode

from hypothesis import given
from hypothesis import strategies as st

from memidx.core.text import BOM
from memidx.store.projects import Project
from memidx.web.actions import ACTIONS
from memidx.web.markdown import render_markdown
from memidx.web.project_list import ProjectList
from memidx.web.views import VIEWS as VIEWS_BY_NAME
from tests.support import journal_of, lay_out_older_plugins, needs_data, read, write
from tests.web.support import SECRET, VIEWS


def test_looking_at_an_empty_project_creates_nothing_and_says_what_to_do(panel, project):
    for language in ("en", "zh"):
        for view in VIEWS:
            assert panel.get(view, Cookie=f"memidx_language={language}").status == 200
    assert list(project.iterdir()) == []
    assert "Add the first fact" in panel.get("").text
    assert "Ask your agent" in panel.get("pages").text


def test_every_view_works_outside_any_project(start_panel, home):
    panel = start_panel(cwd=home.parent)
    assert [view for view in VIEWS if panel.get(view).status != 200] == []


@needs_data
def test_the_older_plugins_files_open_in_every_view(panel, project, home, memory):
    lay_out_older_plugins(project, home)
    assert [view for view in VIEWS if panel.get(view).status != 200] == []
    assert all(entry.handle in panel.get("").text for entry in memory.list("project") if entry.id)
    assert panel.get(panel.get("pages").link(r"page\?key")).status == 200


def test_no_view_shows_a_secret_wherever_it_is_stored(panel, memory_file, home, project):
    secret = f"password={SECRET}"
    write(
        memory_file,
        f"## {secret}\n\n- Login {secret} <!-- id:m001 topic:{secret} area:{secret} -->\n"
        f"- [待裁决] Login {secret}x <!-- id:m002 topic:{secret} conflict-with:m001 -->\n",
    )
    record = {"at": "2026-10-01T08:30:00.000Z", "op": "update", "id": "m001", "topic": secret}
    texts = {"text": f"- A {secret}", "was": f"- B {secret}", "reason": secret}
    write(memory_file.with_name("runs.jsonl"), json.dumps(record | texts) + "\n")
    write(memory_file.parent / "knowledge" / f"{secret}.md", f"Login {secret}\n")
    turn = f"<!-- project:{project} -->\n## 2026-10-01T08:30:00.000Z\n[user] Login {secret}\n"
    write(home / "memory" / "shortterm" / "s.md", turn)
    browse = panel.get("")
    for view in (
        *VIEWS,
        "search?q=login+horse",
        "conversation?id=s",
        "given?id=s",
        "sql?sql=select+*+from+entries",
        "sql?sql=select+cast(content+as+blob)+from+entries",
        browse.link("edit="),
        browse.link("history="),
        panel.get("usage").link("section="),
        panel.get("pages").link(r"page\?key"),
    ):
        reply = panel.get(view)
        assert reply.status == 200 and "battery" not in reply.body, view
    for address in (browse.link("reveal="), panel.get("review").link("reveal=")):
        assert SECRET in panel.get(address).text
    assert "battery" not in panel.post("browse", action="delete", key=browse.keys[0]).body


def test_a_mask_that_is_sent_back_never_replaces_the_secret(panel, memory_file):
    before = read(write(memory_file, f"- password = {SECRET} <!-- id:m001 -->\n"))
    reply = panel.post("", action="edit", key=panel.get("").keys[0], content="password = [memidx:masked] !")
    assert "Not saved" in reply.text and read(memory_file) == before


def test_with_scanning_off_nothing_is_masked(panel, memory, memory_file):
    write(memory_file, f"- password = {SECRET}\n")
    memory.config_set("sensitiveScan", False)
    assert SECRET in panel.get("").text


def test_undo_takes_back_its_own_delete_and_not_a_later_change(panel, memory, memory_file):
    memory.save("a", "First.")
    undo = panel.post("", action="delete", key=panel.get("").keys[0]).keys[-1]
    memory.save("b", "Saved later.")
    panel.post("", action="undo", key=undo)
    assert {entry.content for entry in memory.list()} == {"First.", "Saved later."}
    memory.edit("m001", content="Edited since.")
    before = read(memory_file)
    assert "toast bad" in panel.post("", action="undo", key=undo).body.split("<template")[0]
    assert read(memory_file) == before


def test_a_running_panel_follows_the_language_setting(start_panel, memory):
    memory.config_set("language", "en")
    panel = start_panel(env={"MEMIDX_LANG": ""})
    assert '<html lang="en"' in panel.get("").body
    refusal = panel.get("/").body
    memory.config_set("language", "zh")
    assert '<html lang="zh-CN"' in panel.get("").body
    assert panel.get("/").body != refusal
    assert '<html lang="en"' in panel.get("", Cookie="memidx_language=en").body


def test_a_hand_typed_fact_can_be_deleted_and_brought_back(panel, memory, memory_file):
    write(memory_file, BOM + "## Notes\r\n\r\n- By hand.\r\n- Another.\r\n")
    deleted = panel.post("", action="delete", key=panel.get("").keys[0])
    assert "By hand" not in read(memory_file) and 'value="undo"' in deleted.body
    panel.post("", action="undo", key=deleted.keys[-1])
    assert {entry.content for entry in memory.list()} == {"By hand.", "Another."}


def test_nothing_is_done_to_what_changed_since_it_was_shown(panel, memory, memory_file):
    memory.save("db", "MySQL.")
    memory.save("db", "PostgreSQL.")
    entry, conflict = panel.get("").keys[0], panel.get("review").keys[0]
    before = read(write(memory_file, read(memory_file).replace("MySQL", "MariaDB")))
    for action, key in (("delete", entry), ("archive", entry), ("keep-b", conflict)):
        said = panel.post("conversations", action=action, key=key).text
        assert "MySQL." in said and "MariaDB." in said
    assert read(memory_file) == before


def test_typed_text_is_handed_back_when_it_cannot_be_stored(panel, memory, memory_file):
    memory.save("a", "First.", section="Notes")
    key, section = panel.get("").keys[0], panel.get("usage").link("section=")
    memory.delete("m001")
    for view in ("browse", section):
        for named in (key, "unknown"):
            reply = panel.post(view, action="edit", scope="project", key=named, content="Long thought.")
            assert ">Long thought.</textarea>" in reply.body and 'value="add"' in reply.body
    memory_file.write_bytes("- 部署".encode("gbk"))
    reply = panel.post("", action="add", scope="project", mode="new", content="Long thought.")
    assert "data-failed" in reply.body and "UTF-8" in reply.text  # the browser then keeps its form


def test_a_file_that_cannot_be_read_is_never_shown_as_empty(panel, memory, memory_file):
    memory.save("u", "Mine.", scope="user")
    write(memory_file, "").write_bytes("- 部署".encode("gbk"))
    for view in ("browse", "usage", "review", "check", "search?q=x"):
        assert "UTF-8" in panel.get(view).text, view
    assert "Mine." in panel.get("browse?tab=user").text


def test_a_file_with_git_conflict_markers_is_shown_with_a_warning(panel, memory_file):
    write(memory_file, "<<<<<<< HEAD\n- Ours.\n=======\n- Theirs.\n>>>>>>> other\n")
    for _ in range(2):
        assert all(part in panel.get("").text for part in ("Ours.", "Theirs.", "Mend the files"))


def test_a_project_whose_folder_is_gone_says_so(panel, memory, tmp_path):
    write(tmp_path / "other" / ".dsh-memory" / "MEMORY.md", "- There.\n")
    memory.projects_add(tmp_path / "other")
    link = panel.get("projects?name=other").link("project=")
    shutil.rmtree(tmp_path / "other")
    assert str(tmp_path / "other") in panel.post(link, action="add", content="Lost?").text
    assert not (tmp_path / "other").exists()


def test_long_lists_are_paged_and_a_found_fact_opens_on_its_page(panel, memory_file):
    write(memory_file, "".join(f"- Fact no{n}. <!-- id:m{n:03} -->\n" for n in range(1, 251)))
    pages = [re.findall(r"no(\d+)\.", panel.get(f"browse?page={n}").text) for n in (1, 2, 3)]
    assert [len(page) for page in pages] == [100, 100, 50]
    assert [int(n) for page in pages for n in page] == list(range(1, 251))
    assert "no250." in panel.get(panel.get("search?q=no250").link("focus=")).text
    for view in ("search?q=fact", "sql?sql=select+content+from+entries"):
        first = panel.get(view)
        assert first.text.count("Fact no") == 25
        assert "no26." in panel.get(first.link("page=2")).text


def test_odd_input_gets_an_answer_and_no_crash(panel, memory, memory_file):
    memory.save("t", "A fact.")
    with memory_file.with_name("runs.jsonl").open("a") as journal:
        journal.write('{"op":"save","at":"9999-99-99T00:00:00.000Z","topic":"\\ud800"}\n{"op":"save"}\ntorn')
    names = ("page", "q", "tab", "edit", "history", "focus", "section", "key", "sql", "op", "since", "name")
    names += ("id", "line", "kind")
    for value in ("", "-1", "9" * 5000, "²", "\0", '"', "0001-01-01", "a b " * 50):
        query = urlencode(dict.fromkeys(names, value))
        for view in VIEWS_BY_NAME:
            assert panel.get(f"{view}?{query}").status < 500, (view, value)
    records = read(memory_file.with_name("runs.jsonl"))
    for action in ("", *ACTIONS.keys() - {"budget", "mend", "start-journal"}):
        assert panel.post("", action=action, key="?").status == 200
    assert "512" in panel.post("conversations", action="budget", bytes="-5").text
    assert read(memory_file.with_name("runs.jsonl")) == records


def test_a_pending_fact_whose_other_side_is_gone_can_be_dropped(panel, memory, memory_file):
    memory.save("db", "MySQL.")
    memory.save("db", "PostgreSQL.")
    write(memory_file, re.sub(r"- MySQL.*\n", "", read(memory_file)))
    shown = panel.get("review")
    assert "is gone" in shown.text and "Keep A" not in shown.text
    panel.post("review", action="drop", key=shown.keys[0])
    assert memory.list() == [] and journal_of(memory_file)[-1]["by"] == "user"


def test_the_switcher_puts_a_name_before_a_path_that_only_holds_it():
    roots = ["/shop/api", "/work/shop", "/work/a-shop", "/work/other"]
    projects = ProjectList(list(map(Project, roots)), None)
    assert projects.matching("ＳＨＯＰ", 2) == (["/work/shop", "/work/a-shop"], 3)


_BITS = (
    "<script>",
    "<img src=x onerror=y>",
    "![a](",
    "[a](",
    "<",
    ">",
    "javascript:x",
    "http://h/",
    ")",
    '"',
)
_MORE_BITS = ("[[", "]]", "|", "\n", "\n|-:|\n", "```", "'", " ", "a", "[a]: ", "data:image/png;x", "&quot;")


@given(st.lists(st.sampled_from(_BITS + _MORE_BITS)).map("".join))
def test_a_page_yields_only_markup_that_runs_and_loads_nothing(text):
    for name, attributes in re.findall(r"<(\w+)([^>]*)>", render_markdown(text, lambda _: "page?key=1")):
        assert re.fullmatch(r"a|p|span|pre|code|blockquote|br|h\d|t(able|head|body|r|h|d)|ul|li", name)
        allowed = r'( class="[^"]*"| href="(http://|page\?)[^"]*"| target="_blank"| rel="[a-z ]+")*'
        assert re.fullmatch(allowed, attributes)


def test_started_in_the_home_folder_it_opens_the_users_memory_and_no_project(start_panel, memory, home):
    memory.save("editor", "Uses vim.", scope="user")
    assert "Uses vim." in start_panel(cwd=home.parent).get("browse").text
