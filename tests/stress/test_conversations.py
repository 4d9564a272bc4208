"""Transcripts grow while several processes store and search them, and one in each round is killed.

The processes are forked with everything imported, so that they overlap in the work and not in starting up.
"""

import os
import random
import shutil
import signal
import time
import traceback
from collections import Counter

import pytest

from memidx import Memory
from memidx.features.conversations.following import follow
from memidx.hosts.transcripts import AllReaders, reader_for
from tests.features.conversations.talks import Talk, is_stored

pytestmark = pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")


def start(project, work, *arguments):
    if child := os.fork():
        return child
    try:
        work(Memory(project), *arguments)
        os._exit(0)
    except BaseException:
        os.write(2, traceback.format_exc().encode())
        os._exit(1)


def as_a_hook(memory, talk):
    (transcript,) = reader_for("claude-code").in_file(talk.file)
    follow(memory.context, AllReaders(), transcript, time.monotonic() + 60)


def search(memory, word):
    assert [word in hit.content for hit in memory.search(word, kind="turn")].count(True) == 1


def test_each_turn_is_stored_once_and_what_was_forgotten_stays_out(memory, project, home, full, report):
    chance, asked, counts = random.Random(7), [], Counter()
    talks = [Talk(project, f"session-{number}").say("Hello.") for number in range(8 if full else 3)]
    Talk(project, "forgotten").turn("Tell me of zeppelins.")
    Talk(project, "first").turn("Tell me of walruses.")
    memory.import_conversations()
    memory.conversation_forget("forgotten")
    memory.close()

    longest = 0.1
    for number in range(500 if full else 2):
        for talk in chance.sample(talks, 2):
            asked.append(f"Tell me of w{len(asked)}x.")
            talk.ask(asked[-1]).use("Bash", "error: no rule", True, command="make")
        started = time.monotonic()
        writers = [start(project, Memory.import_conversations) for _ in range(2)]
        writers += [start(project, as_a_hook, talk) for talk in chance.sample(talks, 2)]
        reader = start(project, search, "walruses")
        chance.choice(talks).say("Done.")
        time.sleep(chance.uniform(0, longest / 2))
        os.kill(victim := chance.choice(writers), signal.SIGKILL)
        if number % 4 == 1:
            shutil.rmtree(home / "memidx" / "index", ignore_errors=True)
            counts["deletions of the index"] += 1
        statuses = {x: os.waitstatus_to_exitcode(os.waitpid(x, 0)[1]) for x in (*writers, reader)}
        counts["kills"] += (ending := statuses.pop(victim)) == -signal.SIGKILL
        assert ending in (0, -signal.SIGKILL) and set(statuses.values()) == {0}
        longest = time.monotonic() - started

    with Memory(project) as fresh:
        fresh.import_conversations()
        turns = [turn for turn in fresh.turns(10**6) if turn.session != "first"]
        assert Counter(turn.user for turn in turns if turn.user) == Counter(asked)
        steps = Counter(step.text for turn in turns for step in turn.steps)
        assert (steps["make"], steps["Done."]) == (len(asked), len(asked) // 2)
        search(fresh, f"w{len(asked) - 1}x")
    assert not is_stored(home, "zeppelin")
    report(counts + Counter({"turns, each stored once": len(asked)}))
