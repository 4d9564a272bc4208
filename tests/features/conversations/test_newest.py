import time

from memidx.features.conversations import newest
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
