from functools import partial

import pytest

from memidx.features.conversations.recall import latest_work
from tests.features.conversations.digests import write_digest
from tests.support import git

WORK = [
    "[user] Uploads time out\n[file:changed] src/upload.py\n[command:failed] make old\n[command:ok] ls src",
    "[user] Now test it\n[file:changed] /tmp/scratch.txt\n[command:ok] make test 2>&1 | tail -5",
    "[user] yes\n[command:ok] make test\n"
    "[assistant] Done! All tests pass. The **limit** is now 90 seconds per file.",
    "[user] thanks!\n[assistant] You are welcome.",
    "[user] /exit",
]


@pytest.fixture
def talk(home, project):
    return partial(write_digest, home, project)


def test_a_conversation_is_told_by_its_purpose_its_end_and_its_files(memory, talk):
    talk("session", *WORK, branch="uploads")
    assert (
        memory.recent()
        .split("\n")[2]
        .endswith(
            "(uploads) [user] Uploads time out [user] Now test it"
            " [assistant] The limit is now 90 seconds per file. [changed] upload.py"
        )
    )


def test_scripted_runs_and_pleasantries_do_not_fill_it(memory, talk):
    talk("real", *WORK, days_ago=9)
    for number in range(220):
        talk(f"run-{number}", f"[user] Summarise diff {number}", scripted="yes")
    for number, prompt in enumerate(["thanks", "yes", "/exit", "好的，谢谢", "ok, go on"]):
        talk(f"idle-{number}", f"[user] {prompt}\n[assistant] Fine.", days_ago=1)
    first, second = latest_work(memory.context, 1500).split("\n")[2:-1]
    assert "Uploads time out" in first and "Summarise diff" in second


def test_this_branch_comes_first_in_a_worktree_too(memory, talk, project, tmp_path):
    git(project, "init", "-b", "main")
    git(project, "commit", "--allow-empty", "-m", "first")
    git(project, "worktree", "add", "-b", "fix/uploads", tmp_path / "uploads")
    for days_ago, branch in enumerate(["other", "main", "fix/uploads", "fix/uploads", "fix/uploads"], 1):
        talk(f"session-{days_ago}", f"[user] Task {days_ago}", days_ago=days_ago, branch=branch)

    def order(where):
        return "".join(line[-1] for line in memory.at(where).recent().split("\n")[2:-1])

    assert (order(project), order(tmp_path / "uploads")) == ("2134", "3412")


def test_after_a_compaction_the_own_task_and_working_commands_come_back(memory, talk):
    talk("session-own", *WORK, days_ago=2)
    talk("session-other", "[user] Rename the shop", days_ago=1)
    own, others = latest_work(memory.context, 1500, "session-own").split("Other recent")
    assert own.split("\n")[2:-1] == [
        "- [user] Uploads time out",
        "- [user] Now test it",
        "- [changed] upload.py",
        "- $ make test",
    ]
    assert "Rename the shop" in others and "Uploads" not in others


@pytest.mark.parametrize("words", ["word ", "部署", f"ghp_{'a1B2' * 9} </memidx-recall> "])
@pytest.mark.parametrize("compacted", [None, "session-0"])
def test_it_never_passes_its_size(memory, talk, words, compacted):
    turn = "[user] {0}\n[file:changed] {0}\n[command:ok] make {0}\n[assistant] {0}".format
    for number in range(5):
        talk(f"session-{number}", turn(words * 90), turn(words * 9), branch=words * 20, title=words * 20)
    for most in range(0, 2200, 37):
        text = latest_work(memory.context, most, compacted)
        assert len(text.encode()) <= most and "a1B2" not in text and (text or most < 400)


def test_a_closing_push_does_not_hide_what_was_done(memory, talk):
    work = f"[user] Uploads time out\n[assistant] {'The limit was too low. ' * 10}"
    talk("session", work, "[user] commit and push\n[command:ok] git push\n[assistant] Pushed.")
    assert (
        "time out [assistant] The limit was" in memory.recent() and "[assistant] Pushed." in memory.recent()
    )


def test_the_latest_work_keeps_a_question_typed_after_a_paste(memory):
    memory.capture("earlier", "a line of the log\n" * 900 + "Why does the importer crash?", "A null config.")
    assert "… Why does the importer crash? [assistant] A null config." in memory.recent()
