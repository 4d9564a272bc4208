import json
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.retrieval import as_memory
from memidx import Memory
from memidx.features.facts import searching
from memidx.index.search import query, small_query
from tests.support import DATA, needs_data, read

WORDS = [
    "deploy",
    "deploys",
    "postgres",
    "postgresql",
    "delete",
    "remove",
    "cache",
    "插件",
    "配置",
    "maxRetry",
]
phrases = st.lists(st.sampled_from(WORDS), min_size=1, max_size=5).map(" ".join)
documents = st.fixed_dictionaries(
    {
        "text": phrases,
        "topic": st.sampled_from([None, *WORDS[:4]]),
        "date": st.sampled_from([None, "2026-01-01", "2026-01-01", "2026-02-01"]),
    }
)


@pytest.fixture
def both_ways(monkeypatch):
    """Make each search ask both rankings, and give the list of their pairs of answers."""
    answers = []

    def ask_both(database, question, selection, is_wanted):
        hits = query.search(database, question, selection, is_wanted)
        answers.append((small_query.search(database, question, selection), hits))
        return hits

    monkeypatch.setattr(searching, "_best_rows", ask_both)
    return answers


def scores(hits):
    return {(hit.kind, hit.id, hit.snippet): hit.score for hit in hits}


def test_both_rankings_give_the_same_scores(both_ways):
    @settings(max_examples=20, deadline=None)
    @given(st.lists(documents, min_size=1, max_size=30), st.lists(phrases, min_size=1, max_size=4))
    def check(docs, questions):
        with tempfile.TemporaryDirectory() as folder:
            project = as_memory(docs, Path(folder, "shop"))
            with Memory(project, Path(folder, "home")) as memory:
                for number, question in enumerate(questions):
                    memory.search(question, limit=None)
                    small, usual = both_ways.pop()
                    assert scores(small) == pytest.approx(scores(usual), abs=2e-4)
                    memory.save(f"late-{number}", f"{question} {number}")

    check()


@needs_data
def test_both_rankings_put_real_facts_in_the_same_order(both_ways, tmp_path):
    facts, questions = (
        list(map(json.loads, read(DATA / "conversations" / f"{name}.jsonl").splitlines()))
        for name in ("facts", "questions")
    )
    with Memory(as_memory([x | {"date": x["at"]} for x in facts], tmp_path / "real")) as memory:
        for question in questions:
            memory.as_model().search(question["q"], limit=20)
    answered = [(small, usual) for small, usual in both_ways if small is not None]
    assert len(answered) > 0.9 * len(questions)
    for small, usual in answered:
        assert list(scores(small)) == list(scores(usual))


def test_a_word_that_masking_hides_is_left_to_the_full_ranking(both_ways, project):
    as_memory([{"text": "Log in with password: Xk29fjq8Lm3z", "topic": "login", "date": None}], project)
    with Memory(project) as memory:
        assert memory.as_model().search("Xk29fjq8Lm3z") == []
    assert both_ways == [(None, [])]


def test_a_command_that_searches_one_project_does_not_load_numpy(memory, project):
    memory.save("deploy", "Deploys use pnpm.")
    memory.search("deploy")
    program = (
        "import sys, memidx; print(memidx.Memory('.').search('deploying')[0].topic, 'numpy' in sys.modules)"
    )
    done = subprocess.run([sys.executable, "-c", program], cwd=project, capture_output=True, text=True)
    assert done.stdout == "deploy False\n", done.stderr
