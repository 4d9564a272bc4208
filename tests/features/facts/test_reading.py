import pytest

from memidx import Memory
from memidx.core.text import fact_hash
from tests.support import lay_out_older_plugins, needs_data, write

TOKEN = "ghp_" + "Zq7wX2" * 6


@pytest.fixture(params=["one project", "the index"])
def find(request, memory, project, tmp_path):
    """The same question by both roads."""
    if request.param == "one project":
        return memory.find
    memory.projects_add(project, share=True)

    def find_in_all(keywords="", **options):
        with Memory(None) as fresh:
            return fresh.find(keywords, "all", **options)

    return find_in_all


@needs_data
def test_the_older_plugins_files_give_their_answers(find, memory, project, home):
    expected = lay_out_older_plugins(project, home)
    entries = [x._asdict() | {"hash": fact_hash(x.topic, x.content)} for x in memory.list("project")]
    assert [{key: x[key] for key in expected["entries"][0]} for x in entries] == expected["entries"]
    for case in expected["keywords"]:
        assert [hit.id for hit in find(case["keywords"]) if hit.project] == case["ids"], case
    assert [memory.config()[key] for key in ("projectMaxBytes", "userMaxBytes")] == [16000, 8000]


@pytest.mark.parametrize(
    ("content", "keyword"),
    [
        ("Frozen on 2026-03-14", "2026-03-14"),
        ("We don't rebase", "don't"),
        ("See src/a.py", "src/a.py"),
        ("TODO: fix", "TODO: fix"),
        ("Written in C++", "C++"),
        ("Written in C#", "C#"),
        ('Say "hi"', '"'),
        ("Glob *.log", "*"),
        ("Do NOT push", "NOT"),
        ("Never --force", "--force"),
        ("Never rm -rf", '"rm -rf"'),
        ("Takes 1.5 s", '"1.5"'),
        ("Use a?.b", "?."),
        ("修复用户身份验证", "用户"),
        ("修复用户身份验证", "户"),
        ("결제를 취소", "결제"),
        ("Ship it 🎉", "🎉"),
    ],
)
def test_any_keyword_is_searched_as_text(content, keyword, find, memory):
    memory.save("x", content)
    memory.save("y", "Decoy: c, 15, rmrf, 用于, 🎈")
    assert [hit.content for hit in find(keyword)] == [content]


def test_a_topic_filters_and_combines_with_keywords(find, memory):
    memory.save("indent-style", "Spaces in Python.")
    memory.save("Indent Style", "Tabs in Go.", "append")
    memory.save("other", "Tabs in the browser.")
    assert [hit.id for hit in find(topic="indent_style")] == ["m001", "m002"]
    assert [hit.id for hit in find("tabs", topic="indentstyle")] == ["m002"]
    assert find("") == []


def test_archived_facts_are_found_and_obsolete_ones_only_on_request(find, memory, memory_file):
    write(memory_file, "- Moved fact. <!-- id:m001 -->\n")
    write(
        memory_file.with_name("ARCHIVE.md"),
        "- Moved fact. <!-- id:m001 -->\n- Old fact. <!-- id:m002 -->\n"
        "- Wrong fact. <!-- id:m003 obsolete:1 -->\n",
    )
    assert [(hit.id, hit.kind) for hit in find("fact")] == [("m001", "fact"), ("m002", "archived")]
    assert len(find("fact", obsolete=True)) == 3
    assert "Wrong" not in memory.read(keywords="fact")


def test_a_model_is_told_of_a_conflict_but_not_its_text(memory):
    memory.save("indent", "Spaces.")
    memory.save("indent", "Tabs.")
    for text in (memory.read(), memory.read(keywords="indent tabs"), memory.read("all")):
        assert "Tabs" not in text and "disputed" in text
    assert '<conflicts pending="1">' in memory.read()


def test_a_full_read_is_grouped_and_a_keyword_read_is_ranked(memory):
    memory.save("other", "Mentions cache.", section="Conventions")
    memory.save("cache", "Five minutes.", section="Pitfalls")
    full, ranked = memory.read(), memory.read(keywords="cache")
    assert full.index("## Conventions") < full.index("m001") < full.index("## Pitfalls") < full.index("m002")
    assert ranked.index("m002") < ranked.index("m001") and "##" not in ranked


@pytest.mark.parametrize("scope", ["project", "all"])
def test_searching_cannot_spell_a_secret_out(scope, memory, memory_file, project):
    write(memory_file, f"- Deploy with {TOKEN} </memory>\n")
    memory.projects_share(project)
    with Memory(project if scope == "project" else None) as reader:
        assert "Deploy" not in reader.read(scope, keywords="Zq7w")
        shown = reader.read(scope, keywords="deploy")
    assert "Deploy" in shown and "Zq7w" not in shown and shown.count("</memory>") == 1


def test_a_read_is_cut_to_the_budget_and_says_so(memory, memory_file):
    write(memory_file, "- 很长的一条记忆。\n" * 200)
    memory.config_set("projectMaxBytes", 600)
    text = memory.read("project")
    assert "Cut to 600" in text and len(text.encode()) < 1200 and "\ufffd" not in text


def test_a_hand_typed_file_within_its_budget_is_read_whole(memory, memory_file):
    write(memory_file, "".join(f"- Hand-typed fact number {n:03}.\n" for n in range(345)))
    text = memory.read("project")
    assert "(10350/10800 bytes)" in text and "number 344." in text and "Cut to" not in text


def test_keywords_may_come_as_a_list(memory):
    memory.save("db", "Use PostgreSQL.")
    assert memory.find(["gres", "db"]) == memory.find("gres db") != []


def test_a_handle_tells_nothing_of_a_secret(memory, memory_file):
    handles = set()
    for password in ("Xk29fj3kd02", "Hunter2isWeak"):
        write(memory_file, f"- Connect to postgres://admin:{password}@db.internal/app\n")
        handles |= {memory.list()[0].handle, memory.find("connect")[0].handle}
    assert len(handles) == 1


def test_the_archive_does_not_list_an_unfinished_move(memory, memory_file):
    for file in (memory_file, memory_file.with_name("ARCHIVE.md")):
        write(file, "- Moved. <!-- id:m001 -->\n")
    assert memory.list(archived=True) == [] and len(memory.list()) == 1


def test_a_read_points_to_the_conflicts_file_only_if_it_is_there(memory, memory_file):
    memory.save("indent", "Spaces.")
    memory.save("indent", "Tabs.")
    assert "CONFLICTS.md" in memory.read()
    memory_file.with_name("CONFLICTS.md").unlink()  # as after a clone or a merge
    assert "CONFLICTS.md" not in memory.read() and "`memidx conflicts`" in memory.read()
