import shutil
import sqlite3
from contextlib import closing

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.retrieval import as_memory, collections, memidx_answered
from memidx import Memory
from memidx.core.masking import MASK
from memidx.errors import InputError, LimitError
from memidx.index.index import Requirement
from memidx.index.search import held_lists, term_postings
from memidx.store.files import UNSETTLED, signature
from tests.support import DATA, eventually, needs_data, write

SECRET = "Zebra" + "Quokka7741xyz"


def facts(path, *lines):
    return write(path, "".join(f"- {line}\n" for line in lines))


def contents(hits):
    return [hit.content for hit in hits]


def other_project(memory, tmp_path, name, *lines):
    facts(tmp_path / name / ".dsh-memory" / "MEMORY.md", *lines)
    memory.at(tmp_path / name).list()
    return tmp_path / name


def last_indexed(home):
    (path,) = (home / "memidx" / "index").glob("*.db")
    with closing(sqlite3.connect(path)) as connection:
        return connection.execute("SELECT number FROM words_covered").fetchone()[0]


@pytest.mark.parametrize(
    ("fact", "question"),
    [
        ("Deploys use pnpm", "which package manager do we deploy with"),
        ("重跑gen-itgc后清零", "itgc"),
        ("插件的配置在飞书后台", "飞书插件配置"),
        ("修复用户身份验证", "户"),
        ("결제를 취소", "결제"),
        ("Set maxRetryCount to 3", "retries"),
        ("We use Node.js", "nodejs"),
        ("The database is PostgreSQL", "postgres"),
        ("Builds broke twice", "what breaks"),
        ("Erase the folder first", "delete directory"),
        ("Le café est prêt", "CAFE"),
        ("Released 2026-03-14", "2026-03-14"),
        ("Don't push", "don't"),
        ("See src/a.py", "src/a.py"),
        ("TODO: fix", "TODO: fix"),
        ("Written in C++", "C++"),
        ('Quote with " only', '"'),
        ("Never select *", "*"),
        ("Do NOT merge", "NOT"),
        ("Never --force", "--force"),
        ("Ship it 🎉", "🎉"),
    ],
)
def test_a_fact_is_found_as_people_ask_for_it(memory, memory_file, fact, question):
    facts(memory_file, "Lunch at noon", fact, "周五聚餐")
    assert contents(memory.search(question)) == [fact]


@pytest.mark.parametrize("question", ["", "  ", "quux", "NEAR(quux OR quuz)", "topic:quux*", "\0", "\ud800"])
def test_a_question_that_nothing_answers_finds_nothing(memory, memory_file, question):
    assert memory.search(question) == []
    facts(memory_file, "Lunch at noon")
    assert memory.search(question) == []


def test_bad_arguments_are_refused_by_name(memory):
    for name, value in (("kind", "song"), ("scope", "world"), ("limit", 0)):
        with pytest.raises(InputError, match=name):
            memory.search("x", **{name: value})
    with pytest.raises(LimitError):
        memory.search("x" * 10_001)


def test_the_longest_question_allowed_is_answered(memory, memory_file):
    question = "".join(map(chr, range(0x4E00, 0x4E00 + 10_000)))
    facts(memory_file, question[5000:6000], "Lunch at noon")
    assert len(memory.search(question)) == 1


def test_rare_words_topics_and_newer_facts_rank_first(memory, memory_file):
    facts(
        memory_file,
        "Tests need the cache <!-- id:m001 topic:a at:2026-01-01 -->",
        "Tests need the queue <!-- id:m002 topic:b at:2026-02-01 -->",
        "Tests need the mouse <!-- id:m003 topic:c at:2026-03-01 -->",
        "It lives for one day <!-- id:m004 topic:cache at:2025-01-01 -->",
    )
    assert [hit.id for hit in memory.search("tests cache")] == ["m004", "m001", "m003", "m002"]
    assert memory.search("tests in January 2026")[0].id == "m001"
    assert len(memory.search("tests", limit=2)) == 2


def test_a_line_borrows_words_from_the_one_written_before_it(memory, memory_file):
    facts(
        memory_file,
        "The limit is sixty <!-- at:2026-03-01 -->",
        "We talked about uploads <!-- at:2026-01-01 -->",
        "The limit is fifty <!-- at:2026-01-01 -->",
        "Lunch at noon <!-- at:2026-01-01 -->",
    )
    found = contents(memory.search("upload limit"))
    assert found.index("The limit is fifty") < found.index("The limit is sixty")
    assert "Lunch at noon" not in found


def test_a_hand_edit_shows_in_the_next_answer(memory, memory_file):
    facts(memory_file, "Deploy on Monday")
    assert memory.search("deploy")[0].line == 1
    facts(memory_file, "Lunch at noon", "Deploy on Monday", "Roll back on Friday")
    assert [hit.line for hit in memory.search("deploy monday friday")] == [2, 3]
    memory_file.unlink()
    assert memory.search("deploy") == []


def test_archived_facts_are_found_but_pending_and_obsolete_ones_are_not(memory):
    memory.save("indent", "Indent with spaces")
    memory.save("indent", "Indent with tabs")
    memory.archive(memory.save("old", "Indent by two").id)
    memory.archive(memory.save("wrong", "Indent by nine").id, obsolete=True)
    for caller in (memory, memory.as_model()):
        hits = caller.search("indent tabs nine")
        assert [(hit.kind, hit.disputed) for hit in hits] == [("fact", True), ("archived", False)]
    assert contents(memory.search("indent", kind="archived")) == ["Indent by two"]


def test_each_scope_reaches_what_it_should(memory, tmp_path):
    memory.save("a", "Deploy here")
    memory.save("b", "Deploy mine", scope="user")
    other_project(memory, tmp_path, "closed", "Deploy closed")
    memory.projects_share(other_project(memory, tmp_path, "open", "Deploy open"))

    def reached(caller, scope):
        return {hit.content.split()[1] for hit in caller.search("deploy", scope)}

    assert reached(memory, "all") == {"here", "mine", "closed", "open"}
    assert reached(memory.as_model(), "all") == {"here", "mine", "open"}
    assert reached(memory, "both") == {"here", "mine"}
    assert reached(memory, "project") == {"here"}
    assert reached(memory, "user") == {"mine"}


def test_a_long_page_is_found_among_short_facts_with_the_part_that_matched(memory, memory_file):
    facts(memory_file, *(f"Release step {n} is routine" for n in range(20)))
    filler = "Nothing to see in this paragraph. " * 100
    memory.page_save("Runbook", f"{filler}Roll back a release with helm. {filler}", "execution")
    (hit,) = memory.search("how do we roll back a release?", limit=1)
    assert (hit.kind, hit.topic) == ("page", "Runbook")
    assert hit.snippet.startswith("…Roll back a release with helm.")


def test_a_model_finds_no_turns_but_its_own_projects_and_no_unshared_pages(memory, project, home, tmp_path):
    shared, closed = (other_project(memory, tmp_path, name, "Lunch") for name in ("open", "closed"))
    memory.projects_share(shared)
    for root in (shared, closed):
        memory.at(root).page_save(root.name, "Deploy", "execution")
    for name, root in (("here", project), ("open", shared), ("closed", closed), ("nowhere", None)):
        owner = f"<!-- project:{root} -->\n" if root else ""
        turn = f"## 2026-10-01T08:30:00.000Z\n[user] Deploy {name}\n"
        write(home / "memory" / "shortterm" / f"{name}.md", owner + turn)

    def turns(caller, scope):
        return {hit.content.split()[1] for hit in caller.search("deploy", scope, "turn")}

    model = memory.as_model()
    assert turns(memory, "project") == turns(model, "both") == turns(model, "all") == {"here"}
    assert turns(memory, "all") == {"here", "open", "closed", "nowhere"}
    assert turns(model, "user") == set()
    assert [hit.topic for hit in model.search("deploy", "all", "page")] == ["open"]


def test_projects_out_of_reach_move_no_score_and_are_not_waited_for(memory, memory_file, home, tmp_path):
    facts(memory_file, "Deploy on Monday", "Lunch on Monday")
    alone = memory.search("deploy monday")
    other_project(memory, tmp_path, "big", *(f"Deploy number {n}" for n in range(1200)))
    memory.find("deploy", "all")
    assert memory.search("deploy monday") == alone
    assert last_indexed(home) == 2
    assert memory.search("number 1199", "all")[0].content == "Deploy number 1199"
    assert last_indexed(home) == 1202
    assert memory.search("deploy monday") == memory.as_model().search("deploy monday", "all") == alone


def test_a_model_cannot_spell_out_a_secret(memory, memory_file):
    facts(
        memory_file,
        f"Staging password: {SECRET} <!-- at:2026-01-01 -->",
        "Staging is slow <!-- at:2026-01-01 -->",
    )
    model = memory.as_model()
    for guess in (SECRET, "zebra", "quokka", "7741"):
        assert memory.search(guess)
        assert model.search(guess) == []
        assert model.search(f"staging {guess}") == model.search("staging wrong")


def test_a_snippet_never_holds_half_a_secret(memory, memory_file):
    facts(memory_file, f"{'Filler. ' * 50}The password is {SECRET} for staging. {'Filler. ' * 50}")
    (hit,) = memory.search("quokka staging")
    assert f"{MASK} for staging" in hit.snippet
    assert SECRET in hit.content


def test_a_damaged_text_index_is_rebuilt_unasked(project, memory_file, home):
    facts(memory_file, "Deploy on Monday")
    with Memory(project) as memory:
        before = memory.search("deploy")
    (path,) = (home / "memidx" / "index").glob("*.db")
    with closing(sqlite3.connect(path)) as connection, connection:
        connection.execute("DELETE FROM words_data WHERE id > 10")
    with Memory(project) as memory:
        assert memory.search("deploy") == before != []


WORDS = ["deploy", "deployment", "cache", "folder", "dir", "部署", "*"]
LINES = st.builds(
    lambda mark, text, topic, day: f"{mark}{' '.join(text)} <!-- topic:{topic} at:{day} -->",
    st.sampled_from(["", "", "[待裁决] "]),
    st.lists(st.sampled_from(WORDS), min_size=1, max_size=3),
    st.sampled_from(["cache", "misc"]),
    st.sampled_from(["2026-01-01", "2026-02-01", "null"]),
)


@settings(max_examples=25)
@given(lines=st.lists(LINES, min_size=1, max_size=8), data=st.data())
def test_deleting_the_index_changes_no_answer(project, memory_file, home, monkeypatch, lines, data):
    monkeypatch.setattr(term_postings, "_FEW", 2)
    questions = ["deploy cache 部署", "directory in January 2026", "*"]
    with Memory(project) as memory:
        for _ in range(3):
            facts(memory_file, *data.draw(st.lists(st.sampled_from(lines), max_size=12)))
            worn = [memory.search(question, limit=5) for question in questions]
    shutil.rmtree(home / "memidx" / "index")
    with Memory(project) as memory:
        assert [memory.search(question, limit=5) for question in questions] == worn


@settings(max_examples=15)
@given(built=st.lists(LINES, min_size=4, max_size=12), later=st.lists(LINES, max_size=6))
def test_holding_the_lists_in_memory_changes_no_answer(project, memory_file, monkeypatch, built, later):
    questions = ["deploy cache 部署", "deployment", "directory", "misc"]
    monkeypatch.setattr(term_postings, "_FEW", 2)
    monkeypatch.setattr(held_lists, "_STEP_BYTES", 100)
    answers = []
    with Memory(project) as memory:
        facts(memory_file, *built)
        memory.rebuild()
        facts(memory_file, *built[1:], *later)

        def take_a_step(database):
            database.current.clear()
            return database.advance_chores()

        while not answers or memory.context.index.ask(Requirement((), ()), take_a_step):
            answers.append([memory.search(question) for question in questions])
        answers.append([memory.search(question) for question in questions])
    assert len(answers) > 2 and all(answer == answers[0] for answer in answers)


@needs_data
@pytest.mark.parametrize(
    ("name", "bm25s"),
    [("locomo_facts", 0.726), ("locomo_turns", 0.591), ("nl2bash", 0.630), ("cmrc2018_zh", 0.913)],
)
def test_more_questions_are_answered_than_by_bm25s(tmp_path, name, bm25s):
    answered = []
    for number, collection in enumerate(collections(DATA / "retrieval" / f"{name}.jsonl.xz")):
        answered += memidx_answered(collection, as_memory(collection["docs"], tmp_path / str(number)))
    assert sum(answered) / len(answered) > bm25s


def test_hosts_that_differ_on_masking_share_an_index_and_each_finds_its_own_text(project, home):
    token = "ghp_" + "Zq7wX2" * 6
    turn = f"<!-- project:{project} -->\n## 2026-10-01T08:30:00.000Z\n[user] Deploy with {token}\n"
    digest = write(home / "memory" / "shortterm" / "older.md", turn)
    eventually(lambda: signature(str(digest)) != UNSETTLED)
    with Memory(project) as masking, Memory(project, config={"sensitiveScan": False}) as plain:
        masking.search("deploy")
        first = set((home / "memidx" / "index").glob("*.db"))
        for memory in (plain, masking, plain):
            assert [token in hit.content for hit in memory.search("deploy")] == [memory is plain]
    assert set((home / "memidx" / "index").glob("*.db")) == first
