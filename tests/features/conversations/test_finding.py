import json
import re
import sqlite3
import subprocess
import sys
from contextlib import closing
from datetime import date, timedelta
from functools import partial
from typing import get_args

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks import conversations as benchmark
from memidx import Memory
from memidx.agent.tools import call
from memidx.core.digest_format import Step
from memidx.core.passages import PASSAGE_BYTES, passages_of
from memidx.errors import InputError
from memidx.hosts.registry import hosts_with
from memidx.types import Host
from tests.features.conversations.digests import write_digest
from tests.support import DATA, needs_data, read, write

FILLER = "Nothing of note happened in this paragraph, which only takes up room.\n\n" * 30
REASON = "We dropped redis because its failover lost jobs."


@pytest.fixture
def talk(home, project):
    return partial(write_digest, home, project)


def reply(memory, query, **arguments):
    return call(memory, "memory_search", {"query": query, **arguments}).text


def sessions(hits):
    return [hit.session for hit in hits]


@given(
    st.lists(st.sampled_from(["word ", "句子。", "\n", "\n\n", "x" * 300, "End. "]), min_size=1, max_size=400)
)
def test_passages_lose_nothing_and_are_short(parts):
    text = "".join(parts).strip() or "x"
    found = passages_of([Step("answer", text, 1)], scan=False)
    assert "".join("".join(x.text.removeprefix("[assistant] ") for x in found).split()) == "".join(
        text.split()
    )
    assert all(len(x.text) < 2 * PASSAGE_BYTES for x in found)


def test_a_hit_is_the_passage_that_answers_with_its_conversation_and_line(memory, talk):
    path = talk("queue", f"[user] Tidy up\n[assistant] {FILLER}{REASON}\n\n{FILLER}")
    hit = memory.search("why did we drop redis?")[0]
    assert hit.session == "queue" and REASON in hit.content and len(hit.content) < 800
    assert REASON in "\n".join(read(path).split("\n")[hit.line - 1 :][:20])
    day = date.today() - timedelta(days=3)
    assert f"[conversation queue] ({day})\n- line {hit.line}: [assistant] " in reply(memory, "redis")


def test_the_rest_of_its_turn_counts_for_a_passage(memory, talk):
    talk("other", f"[user] Lunch\n[assistant] {FILLER}The timeout is 30 seconds.\n\n{FILLER}", days_ago=1)
    talk("right", f"[user] Uploads\n[assistant] {FILLER}The timeout is 90 seconds.\n\n{FILLER}")
    found = [hit.session for hit in memory.search("upload timeout") if "timeout" in hit.content]
    assert found == ["right", "other"]


def test_commands_errors_chinese_and_symbols_are_found(memory, talk):
    talk(
        "build",
        "[command:failed] make dist\n[command:error] ld: cannot find -lssl",
        "[user] 插件的配置在哪 =>",
    )
    assert memory.search("lssl")[0].content == "$ make dist\n[failed] ld: cannot find -lssl"
    assert sessions(memory.search("插件配置")) == sessions(memory.search("=>")) == ["build"]


@pytest.mark.parametrize("words", ["The cache was cold again. ", "缓存 cache 又是冷的。"])
def test_a_reply_fits_holds_facts_and_names_five_conversations(memory, talk, words):
    talk("long", "[assistant] " + "".join(f"{n} {words}" for n in range(2000)))
    for number in range(4):
        talk(f"short-{number}", f"[user] {number} {FILLER}cache {number}")
    memory.save("cache", "The cache key must not hold the date.")
    memory.page_save("Caching", "How the cache works.", "execution")
    text = reply(memory, "cold cache", limit=50)
    assert 7000 < len(text.encode()) <= 8000
    assert "must not hold the date" in text and "How the cache works" in text
    assert len(re.findall(r"(?m)^\[conversation ", text)) == 5 and "did not fit" in text


def test_pages_of_an_answer_join_up_and_are_counted(memory, talk):
    talk("many", *(f"[user] cache {'again ' * (n % 7)}{n}" for n in range(70)))
    for number in range(3):
        memory.save(f"topic-{number}", f"cache fact {number}")
    whole = memory.search("cache", limit=100)
    assert [hit for at in range(0, 80, 8) for hit in memory.search("cache", limit=8, offset=at)] == whole
    assert [hit.score for hit in whole] == sorted((hit.score for hit in whole), reverse=True)
    assert memory.search_counts("cache") == {"fact": 3, "archived": 0, "page": 0, "note": 0, "turn": 70}


def test_filters_by_time_and_host(memory, talk, cli):
    talk("old", "[user] deploy", days_ago=20, host="codex")
    talk("new", "[user] deploy", host="gemini")
    memory.save("a", "deploy today")
    assert sessions(memory.search("deploy", since="1w")) == [None, "new"]
    assert sessions(memory.search("deploy", until=str(date.today() - timedelta(days=20)))) == ["old"]
    assert [hit["session"] for hit in json.loads(cli("search", "--host", "codex", "--json").stdout)] == [
        "old"
    ]
    assert memory.search_counts("deploy", host="gemini") == {
        "fact": 0,
        "archived": 0,
        "page": 0,
        "note": 0,
        "turn": 1,
    }
    assert set(get_args(Host)) == set(hosts_with("transcript"))


@pytest.mark.parametrize("filters", [{"since": "soon"}, {"host": "vim"}, {"file": "../x"}, {"file": "a\0"}])
def test_a_bad_filter_is_refused(memory, filters):
    with pytest.raises(InputError):
        memory.search("deploy", **filters)


def test_a_file_brings_the_facts_and_conversations_about_it(memory, talk, project):
    talk("changed", "[user] Speed it up\n[file:changed] src/cache.py", days_ago=1)
    talk("named", "[user] What does `cache.py` do?", days_ago=2)
    talk("namesake", "[user] Speed up docs/cache.py, my_cache.py and cache.pyc")
    memory.save("a", "src/cache.py is not thread-safe")
    memory.save("b", "Speed matters")
    for file in ("src/cache.py", project / "src" / "cache.py"):
        assert sessions(memory.search("", file=file)) == [None, "changed", "named"]
    assert sessions(memory.search("speed", file="src/cache.py")) == ["changed"]
    assert sessions(memory.search("", file="src/")) == [None, "changed"]


@pytest.mark.parametrize("question", ["what did we do 4 days ago?", "4天前我们做了什么"])
def test_a_question_about_a_day_gives_that_days_conversations(memory, talk, question):
    talk("then", "[user] Add retries\n[file:changed] net.py\n[assistant] Three, with backoff.", days_ago=4)
    talk("later", "[user] What did we do days ago?", days_ago=3)
    (hit,) = memory.search(question)
    assert hit.content == "[user] Add retries [assistant] Three, with backoff. [changed] net.py"
    assert hit.session == "then" and memory.search_counts(question)["turn"] == 1


def test_a_model_reads_around_a_hit_and_on_to_the_end(memory, talk):
    talk("session-long", *(f"[user] Step {n}.\n[assistant] {FILLER[:400]}" for n in range(60)))

    def around(line):
        text = call(memory, "memory_read_conversation", {"id": "session-l", "line": line}).text
        assert len(text.encode()) <= 8000
        return text

    text = around(memory.search("30")[0].line)
    assert all(f"Step {n}." in text for n in (29, 30, 31)) and "Earlier: line" in text
    seen = text = around(0)
    while later := re.search(r"Later: line (\d+)", text):
        seen += (text := around(int(later[1])))
    assert all(f"Step {n}." in seen for n in range(60))


def test_a_model_opens_no_other_projects_conversation(memory, home, tmp_path, talk):
    write_digest(home, tmp_path / "blog", "theirs", "[user] zeppelin")
    talk("ours-1", "[user] a"), talk("ours-2", "[user] b")
    for name in ("theirs", "../shortterm/theirs", "compile_candidates", "ours"):
        refusal = call(memory, "memory_read_conversation", {"id": name})
        assert refusal.is_error and "zeppelin" not in refusal.text


def test_a_search_indexes_no_other_project_and_none_moves_its_scores(memory, home, tmp_path, talk):
    talk("ours", "[user] deploy on Monday", "[user] lunch on Monday")
    alone = memory.search("deploy monday")
    (tmp_path / "blog").mkdir()
    write_digest(home, tmp_path / "blog", "theirs", *(f"[user] deploy {n}" for n in range(40)))
    assert memory.search("deploy monday") == alone
    (path,) = (home / "memidx" / "index").glob("*.db")
    with closing(sqlite3.connect(path)) as connection:
        assert connection.execute("SELECT count(*) FROM turns").fetchone() == (2,)
    assert memory.at(tmp_path / "blog").search("deploy") and memory.search("deploy monday") == alone


def test_after_edits_the_answer_is_that_of_a_new_index(memory, talk):
    path = talk("edited", "[user] deploy alpha", "[user] deploy beta", "[user] deploy gamma")
    memory.search("deploy")
    write(path, "A note of mine.\n" + read(path).replace("deploy beta", "lunch\nbeta"))
    edited = memory.search("deploy beta")
    memory.rebuild()
    assert memory.search("deploy beta") == edited and len(edited) == 3


def test_a_search_of_conversations_alone_loads_no_numpy(memory, talk, project):
    talk("session", "[user] deploy")
    memory.search("deploy")
    code = "import sys, memidx; assert memidx.Memory().search('deploy') and 'numpy' not in sys.modules"
    subprocess.run([sys.executable, "-c", code], cwd=project, check=True)


def all_that_a_model_gets(memory):
    opened = call(memory, "memory_read_conversation", {"id": "session"}).text
    return [reply(memory, "staging", kind="turn"), opened, memory.recent(), memory.compile(dry_run=True).text]


@pytest.mark.parametrize(
    ("fact", "said"),
    [
        ("Staging listens on port 8080.", "**staging** listens on\nport `8080`"),
        ("staging 的端口是 8080。", "staging的端口是8080"),
    ],
)
def test_an_outdated_fact_reaches_a_model_only_with_its_correction(memory, talk, fact, said):
    talk("session", f"[user] And staging?\n[assistant] Yes, {said}, as ever.")
    memory.save("port", fact)
    assert all("8080" in text for text in all_that_a_model_gets(memory))
    saved = memory.save("port", "Staging listens on port 9090.", mode="update")
    for text in all_that_a_model_gets(memory):
        assert "8080" not in text and "now says: Staging listens on port 9090." in text
    memory.archive(saved.id, obsolete=True)
    for text in all_that_a_model_gets(memory):
        assert "8080" not in text and "9090" not in text and "withheld" in text
    assert "8080" in memory.search("staging", kind="turn")[0].content


def test_a_sentence_that_its_correction_kept_is_not_outdated(memory, talk):
    talk("session", "[assistant] Staging is behind the VPN. It listens on port 8080.")
    memory.save("a", "Staging is behind the VPN. It listens on port 80.")
    memory.save("a", "Staging is behind the VPN. It listens on port 8080.", mode="update")
    assert "outdated" not in reply(memory, "staging")


@needs_data
def test_real_questions_get_their_answers(tmp_path):
    history = benchmark.imported(DATA / "conversations", tmp_path / "real")
    questions = benchmark.read_lines(DATA / "conversations" / "questions.jsonl")
    with Memory(history.project, history.home) as memory:
        first, top, answered = benchmark.shares(questions, partial(benchmark.memidx_reply, memory))
    assert first >= 0.62 and top >= 0.88 and answered >= 0.60
