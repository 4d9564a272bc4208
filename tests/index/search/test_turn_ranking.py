import tempfile
from pathlib import Path

from hypothesis import given, settings
from hypothesis import strategies as st

from memidx import Memory
from memidx.index.search import turn_query
from tests.features.conversations.digests import write_digest

WORDS = ["deploy", "deployment", "cache", "folder", "directory", "redis", "飞书", "filler " * 90, "->"]
phrases = st.lists(st.sampled_from(WORDS), min_size=1, max_size=6).map(" ".join)


def test_lists_and_arrays_give_the_same_answers(monkeypatch):
    search, answers = turn_query.search, []

    def ask_both(database, question, projects):
        database.current.clear()
        answers[:] = [search(database, question._replace(spare_numpy=x), projects) for x in (True, False)]
        return answers[0]

    monkeypatch.setattr(turn_query, "search", ask_both)

    @settings(max_examples=15, deadline=None)
    @given(st.lists(st.tuples(phrases, phrases), min_size=1, max_size=8), phrases)
    def check(turns, question):
        with tempfile.TemporaryDirectory() as folder:
            project, home = Path(folder, "shop").resolve(), Path(folder, "home")
            (project / ".git").mkdir(parents=True)
            for number, (asked, said) in enumerate(turns):
                write_digest(home, project, f"talk-{number}", f"[user] {asked}\n[assistant] {said}")
            with Memory(project, home) as memory:
                for ending, filters in (("", {}), (" 3 days ago", {}), ("", {"since": "5d"})):
                    assert memory.search(turns[0][0] + ending, limit=None, **filters)
                    assert answers[0] == answers[1]
                    memory.search(question + ending, limit=None, **filters)
                    assert answers[0] == answers[1]

    check()


def test_one_conversation_with_many_good_turns_does_not_hide_the_next(memory, home, project):
    write_digest(home, project, "long", *(f"[user] Redis failover, part {n}" for n in range(30)))
    write_digest(home, project, "other", "[user] We talked about redis once, among many other things")
    hits = memory.search("redis failover", limit=None)
    assert len(hits) == memory.search_counts("redis failover")["turn"] == 31
    assert [hit.session for hit in hits].index("other") == 15
