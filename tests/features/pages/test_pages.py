import os
import warnings
from concurrent.futures import ThreadPoolExecutor
from datetime import date

import pytest

from memidx import MemidxWarning, Memory, limits
from memidx.errors import InputError, LimitError, NotFoundError, ReadError
from tests.support import journal_of, lay_out_older_plugins, needs_data, read, write

TOKEN = "ghp_" + "aB3dE5gH7j" * 3 + "K9mN1p"


@pytest.fixture
def shelf(project):
    return project / ".dsh-memory" / "knowledge"


def test_a_saved_page_opens_by_title_or_alias_and_is_listed_in_the_index(memory, shelf):
    saved = memory.page_save("Release process", "Tag, then deploy.", "execution", aliases=["发布流程"])
    assert (saved.action, saved.id) == ("created", "Release process")
    for name in (
        "Release process",
        "release PROCESS",
        "发布流程",
        "[[Release process]]",
        "Release process.md",
    ):
        page = memory.page_show(name)
        assert (page.title, page.content, page.domain) == (
            "Release process",
            "Tag, then deploy.",
            "execution",
        )
    assert f"| [[Release process]] | execution | draft | {date.today()} |" in read(shelf / "_index.md")


def test_a_missing_page_names_the_nearest(memory):
    memory.page_save("Release process", "Tag.", "execution")
    with pytest.raises(NotFoundError, match='Nearest: "Release process"'):
        memory.page_show("release proces")


def test_links_and_backlinks_follow_aliases_across_scopes_and_ignore_code(memory, shelf):
    memory.page_save("Style", "Be brief.", "persona", aliases=["Tone"])
    memory.page_save("Reviews", "See [[tone#Top|this]].\n\n```sh\n[[ -f x ]]\n```\n`[[no]]`", "execution")
    assert "links: [tone]\n" in read(shelf / "Reviews.md")
    assert memory.page_show("Style").backlinks == ("Reviews",)


def test_a_page_is_the_users_for_persona_or_on_request(memory):
    memory.page_save("A", "a", "knowledge")
    memory.page_save("B", "b", "persona")
    memory.page_save("C", "c", "knowledge", scope="user")
    assert [(x.title, x.scope) for x in memory.page_list()] == [
        ("A", "project"),
        ("B", "user"),
        ("C", "user"),
    ]


@pytest.mark.parametrize(
    ("key", "inner", "domain"), [("wikiDir", "", "knowledge"), ("dir", "memory/knowledge", "persona")]
)
def test_settings_move_the_users_pages(project, tmp_path, key, inner, domain):
    with Memory(project, config={key: str(tmp_path / "vault")}) as memory:
        memory.page_save("Cache", "Redis holds carts.", domain)
        assert [hit.path for hit in memory.search("carts")] == [str(tmp_path / "vault" / inner / "Cache.md")]


def test_the_memory_file_is_never_a_page(project, home):
    with Memory(project, config={"wikiDir": "memory"}) as memory:
        memory.save("editor", "Vim.", scope="user")
        memory.page_save("Cache", "Redis.", "knowledge")
        assert [page.title for page in memory.page_list()] == ["Cache"]


@pytest.mark.parametrize(
    "title",
    [
        *(f"a{x}b" for x in '\\/:*?"<>|#[]^`\n\0'),
        "",
        "..",
        "NUL",
        "com1.txt",
        "_x",
        ".x",
        "x.",
        "x ",
        "x" * 81,
        "🎉" * 70,
    ],
)
def test_a_title_that_cannot_be_a_file_name_is_refused(memory, project, title):
    assert memory.page_save(title, "text", "knowledge").action == "rejected"
    assert not list(project.rglob("*.md"))


def test_a_title_that_differs_only_by_case_is_refused(memory):
    memory.page_save("Cache", "one", "knowledge")
    assert memory.page_save("cache", "two", "knowledge").action == "rejected"
    assert [page.content for page in memory.page_list()] == ["one"]


def test_an_existing_page_with_a_refused_name_still_opens_and_saves(memory, shelf):
    write(shelf / "_C# notes.md", "Typed by hand.")
    assert memory.page_save("_C# notes", "Saved.", "knowledge").action == "updated"
    assert memory.page_show("_C# notes").content == "Saved.\n\nTyped by hand."


def test_saving_again_keeps_all_that_a_person_added_and_journals_the_old_text(memory, shelf, memory_file):
    memory.page_save("Deploy", "Old intro.\n\n## Steps\n\n1. Tag.\n2. Push.", "execution", aliases=["Ship"])
    path = shelf / "Deploy.md"
    old = read(path).replace("status: draft", "status: stable\n# mine\nowner:\n  - platform")
    old = old.replace(f"created: {date.today()}", "created: 2020-01-01").replace(
        "[execution]", "\n- execution\n- ops"
    )
    old = "\ufeff" + (
        old.replace("2. Push.\n", "2. Push.\n3. Tell support.\n") + "\n## Mine\n\nKeep me.\n"
    ).replace("\n", "\r\n")
    write(path, old)
    assert memory.page_save("Deploy", "New text.", "knowledge", aliases=["Roll out"]).action == "updated"
    page, text = memory.page_show("Deploy"), read(path)
    assert page.content == "New text.\n\n3. Tell support.\n\n## Mine\n\nKeep me."
    assert (page.created, page.status, page.aliases) == ("2020-01-01", "stable", ("Ship", "Roll out"))
    assert "# mine\r\nowner:\r\n  - platform\r\n" in text and "tags: [knowledge, ops]\r\n" in text
    assert text.startswith("\ufeff---\r\n") and text.count("\n") == text.count("\r\n")
    record = journal_of(memory_file)[-1]
    assert (record["op"], record["topic"]) == ("page", "Deploy") and "Old intro." in record["was"]
    memory.undo()
    assert read(path) == old


def test_sending_back_what_was_read_doubles_nothing(memory, shelf):
    memory.page_save("Deploy", "Tag.", "execution")
    write(shelf / "Deploy.md", read(shelf / "Deploy.md") + "\n## Mine\n\nKeep me.\n")
    assert memory.page_save("Deploy", memory.page_show("Deploy").content, "execution").action == "unchanged"


def test_undo_takes_back_a_page_unless_it_was_edited_since(memory, shelf):
    memory.page_save("Deploy", "one", "execution")
    first = read(shelf / "Deploy.md")
    memory.page_save("Deploy", "two", "execution")
    memory.undo()
    assert read(shelf / "Deploy.md") == first
    write(shelf / "Deploy.md", first + "mine\n")
    assert "changed since" in memory.undo().message
    assert read(shelf / "Deploy.md") == first + "mine\n"


@pytest.mark.parametrize(
    ("title", "content", "aliases"),
    [
        ("A", f"use {TOKEN}", ()),
        (TOKEN, "x", ()),
        ("A", "x", [TOKEN]),
        ("A", "[memidx:masked]", ()),
        ("A", " . ", ()),
    ],
)
def test_a_credential_a_mask_or_no_text_is_refused(memory, project, title, content, aliases):
    assert memory.page_save(title, content, "knowledge", aliases=aliases).action == "rejected"
    assert memory.page_list() == []
    assert not any(TOKEN in read(x) for x in project.rglob("*") if x.is_file())


def test_a_secret_typed_into_a_page_stays_out_of_the_journal(memory, shelf, memory_file):
    write(shelf / "Keys.md", f"CI uses {TOKEN}\n")
    memory.page_save("Keys", "In the vault.", "knowledge")
    assert "was" not in journal_of(memory_file)[-1]
    memory.page_edit("Keys", "In the vault.")
    assert "CI uses [memidx:masked]\n" in journal_of(memory_file)[-1]["was"]


def test_bad_arguments_name_their_fault(memory):
    with pytest.raises(InputError, match="persona"):
        memory.page_save("A", "x", "other")
    with pytest.raises(InputError, match="Unicode"):
        memory.page_save("A", "\udcff", "knowledge")
    with pytest.raises(LimitError):
        memory.page_save("A", "x" * (limits.PAGE_CHARS + 1), "knowledge")


def test_broken_front_matter_is_left_alone_warned_of_once_and_searchable(memory, shelf):
    text = "---\ntitle: [unclosed\ntags: a: b\n---\n\nThe quokka feeds at dusk.\n"
    write(shelf / "Broken.md", text)
    memory.projects_add(memory.project)
    with pytest.warns(MemidxWarning, match="Broken.md") as seen:
        memory.rebuild()
    assert len(seen) == 1
    with warnings.catch_warnings(action="ignore"):
        assert [hit.topic for hit in memory.search("quokka")] == ["Broken"]
    assert memory.page_save("Broken", "new", "knowledge").action == "rejected"
    assert read(shelf / "Broken.md") == text


def test_a_page_that_is_not_utf8_hides_no_other_and_is_never_rewritten(memory, shelf):
    memory.page_save("Good", "fine", "knowledge")
    (shelf / "Bad.md").write_bytes("中文".encode("gbk"))
    with pytest.warns(MemidxWarning, match="UTF-8"):
        assert [page.title for page in memory.page_list()] == ["Good"]
    for call in (lambda: memory.page_show("Bad"), lambda: memory.page_save("Bad", "x", "knowledge")):
        with pytest.raises(ReadError, match="UTF-8"):
            call()
    assert (shelf / "Bad.md").read_bytes() == "中文".encode("gbk")


@pytest.mark.skipif(os.name == "nt", reason="needs symbolic links")
@pytest.mark.parametrize("whole_folder", [False, True])
def test_a_link_out_of_the_project_is_neither_read_nor_written(memory, shelf, tmp_path, whole_folder):
    outside = write(tmp_path / "outside" / "Diary.md", "private quokka")
    link, target = (shelf, outside.parent) if whole_folder else (shelf / "Diary.md", outside)
    link.parent.mkdir(parents=True)
    link.symlink_to(target)
    with pytest.warns(MemidxWarning, match="outside"):
        assert memory.page_list() == memory.search("quokka") == []
    with pytest.raises(ReadError, match="outside"):
        memory.page_save("Diary", "x", "knowledge")
    assert [read(x) for x in outside.parent.iterdir()] == ["private quokka"]


@pytest.mark.skipif(os.name == "nt", reason="needs symbolic links")
def test_links_within_the_project_neither_show_facts_nor_overwrite_files(memory, project, shelf, memory_file):
    memory.save("db", "MySQL.")
    shelf.mkdir()
    (shelf / "Facts.md").symlink_to(memory_file)
    (shelf / "_index.md").symlink_to(write(project / "main.py", "code"))
    memory.page_save("Cache", "Redis.", "knowledge")
    assert [page.title for page in memory.page_list()] == ["Cache"]
    assert read(project / "main.py") == "code"


def test_search_follows_pages_and_aliases_and_find_keeps_to_facts(memory, shelf):
    memory.page_save("Cache", "Redis holds carts.", "knowledge", aliases=["quokka"])
    assert [(hit.kind, hit.topic) for hit in memory.search("quokka")] == [("page", "Cache")]
    assert memory.find("cache", "all") == []
    write(shelf / "Cache.md", "Now wombats.")
    assert memory.search("carts") == [] and len(memory.search("wombats")) == 1
    (shelf / "Cache.md").unlink()
    assert memory.search("wombats") == []


def test_a_model_reaches_another_projects_pages_only_once_it_is_shared(memory, tmp_path):
    (other := tmp_path / "other").mkdir()
    memory.at(other).page_save("Plan", "quokka", "knowledge")
    model = memory.as_model()
    assert [page.title for page in memory.page_list("all")] == ["Plan"]
    assert model.page_list("all") == model.search("quokka", "all") == []
    with pytest.raises(NotFoundError) as error:
        model.page_show("Plans", "all")
    assert "Nearest" not in str(error.value)
    memory.projects_add(other, share=True)
    assert model.page_show("Plan", "all").content == "quokka"


def test_reading_and_upkeep_create_nothing_where_there_are_no_pages(memory, project, home):
    assert memory.page_list() == [] and memory.page_reindex() == 0
    assert not list(project.iterdir()) and not (home / "memory").exists()


def test_upkeep_adds_hand_made_pages_to_the_index(memory, home):
    write(home / "memory" / "knowledge" / "Mine.md", "hello")
    assert memory.page_reindex() == 1
    assert "[[Mine]]" in read(home / "memory" / "knowledge" / "_index.md")


def test_saves_at_once_all_reach_the_index(memory, shelf):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda n: memory.page_save(f"P{n}", "text", "knowledge"), range(12)))
    assert read(shelf / "_index.md").count("[[P") == 12


@needs_data
def test_the_older_plugins_pages_open_unchanged_and_keep_their_shape(memory, project, home):
    lay_out_older_plugins(project, home)
    folder = home / "memory" / "knowledge"
    before = {x: read(x) for x in folder.iterdir()}
    assert len(memory.page_list()) == 4
    assert memory.page_show("CDN, phase 1").title == "2026 Q3 cache plan"
    assert memory.page_show("发布流程").backlinks == ("2026 Q3 cache plan",)
    assert memory.page_show("回答风格").content == "先给结论，再给原因；不要客套。"
    assert {x: read(x) for x in folder.iterdir()} == before
    memory.page_save("回答风格", "简短。", "persona")
    text = read(folder / "回答风格.md")
    assert "created: 2026-09-11" in text and "## 核心内容\n\n简短。" in text and "客套" not in text


def test_what_a_killed_save_left_is_gone_after_the_next_save_of_any_page(memory, shelf):
    left = write(shelf / ".Killed.md.tmp", "Half a page")
    memory.page_save("Another", "Whole.", "knowledge")
    assert not left.exists()


@pytest.mark.parametrize("shape", ["```sh\ncd app\n{}\n```", "| step |\n|---|\n| {} |"])
def test_typed_code_and_tables_stay_whole_beside_saved_ones(shape, memory, memory_file):
    memory.page_save("Deploy", shape.format("deploy"), "execution")
    path, typed = memory_file.with_name("knowledge") / "Deploy.md", shape.format("rollback")
    write(path, read(path).replace("<!-- memidx:saved", f"{typed}\n\n<!-- memidx:saved"))
    memory.page_save("Deploy", shape.format("ship"), "execution")
    assert memory.page_show("Deploy").content == f"{shape.format('ship')}\n\n{typed}"


def test_a_save_keeps_front_matter_that_is_spelled_another_way(memory, memory_file):
    front = "---\nalias: Ship\ntags: work, infra\nlinks:\n  - https://wiki.example/ship\n---\n"
    path = write(memory_file.with_name("knowledge") / "Release.md", front)
    memory.page_save("Release", "Tag it.", "execution")
    assert memory.page_show("Ship").content == "Tag it."
    assert "https://wiki.example/ship" in read(path) and '"work, infra"' not in read(path)
