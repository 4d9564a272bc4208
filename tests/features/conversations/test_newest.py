import os
import time

from memidx.features.conversations import newest
from memidx.store.digests import listing_path, written_folder
from tests.features.conversations.digests import write_digest


def test_a_hook_reads_only_the_top_of_the_listing_and_gets_the_same(memory, home, project, monkeypatch):
    def listed(quick):
        return newest.newest_conversations(memory.store, lambda root: root == str(project), 10, quick)

    for number in range(210):
        write_digest(
            home, project if number % 2 else "/other", f"talk-{number}", "[user] Go.", days_ago=number + 2
        )
    time.sleep(0.04)
    assert [x.session for x in listed(quick=False)] == [f"talk-{number}" for number in range(1, 21, 2)]
    write_digest(home, project, "talk-1", "[user] Now the oldest.", days_ago=900)
    write_digest(home, "/other", "talk-3", "[user] Now another's.")
    write_digest(home, project, "new", "[user] Copied in.", days_ago=1)
    memory.capture("talk-209", "Resumed.")
    with monkeypatch.context() as patch:
        patch.setattr(newest, "_whole_listing", None)
        quickly = listed(quick=True)
    assert [x.session for x in quickly[:3]] == ["talk-209", "new", "talk-5"]
    assert quickly == listed(quick=False)


def test_the_listing_is_stored_again_only_when_that_lets_marks_go(memory, monkeypatch):
    def stored():
        newest.newest_conversations(memory.store, lambda _: True, 2, quick=True)
        return os.stat(listing_path(memory.store)).st_mtime_ns

    monkeypatch.setattr(newest, "_FEW", 2)
    monkeypatch.setattr(newest, "_WORTH_KEEPING", 2)
    for number in range(4):
        memory.capture(f"talk-{number}", "Go.")
    time.sleep(0.04)
    first = stored()
    time.sleep(0.02)
    assert stored() == first
    for mark in os.scandir(written_folder(memory.store)):
        os.utime(mark, (0, 0))
    assert stored() != first and os.listdir(written_folder(memory.store)) == []
