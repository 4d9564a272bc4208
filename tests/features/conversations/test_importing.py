import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memidx import AmbiguousError, InputError, MemidxWarning, Memory, NotFoundError, WriteError
from memidx.core.fingerprints import Matcher, fingerprints_of
from memidx.core.journal.records import timestamp
from tests.features.conversations.talks import Talk, is_stored, said
from tests.hosts.transcripts.samples import append
from tests.support import git, read, write

TOKEN = "ghp_" + "a1B2" * 9


@pytest.fixture
def shortterm(home):
    return home / "memory" / "shortterm"


@pytest.fixture
def blog(tmp_path):
    (tmp_path / "blog").mkdir()
    return tmp_path / "blog"


def test_the_work_itself_is_kept_and_nothing_else(memory, project, shortterm, home):
    talk = Talk(project).ask(f"Push it with {TOKEN} <private>zeppelin</private>please")
    talk.use("Read", "contents of a file", file_path="a.py").say("Trying.")
    talk.use("Bash", "Exit code 1\nnoise\nerror: failed to push", True, command="git push")
    talk.use("Write", file_path=str(project / "src" / "a.py"), content="contents of a file")
    talk.use("Bash", command="git push -f").say("Pushed.").turn("<private>all</private>", "On zeppelin.")
    talk.ask("<command-name>/exit</command-name>").add(
        {"type": "ai-title", "aiTitle": "Pushing"}, {"type": "?"}
    )
    before = talk.file.read_bytes(), talk.file.stat().st_mtime_ns
    done = memory.import_conversations()
    assert (done.conversations, done.turns, done.skipped_records) == (1, 1, 1)
    assert read(shortterm / "session-1.md").splitlines() == [
        f"<!-- project:{project} -->",
        "<!-- conversation:host claude-code -->",
        "<!-- conversation:branch main -->",
        "<!-- conversation:title Pushing -->",
        "",
        f"## {timestamp(talk.now - timedelta(seconds=100))}",
        "[user] Push it with [memidx:masked] please",
        "[assistant] Trying.",
        "[command:failed] git push",
        "[command:error] error: failed to push",
        "[file:changed] src/a.py",
        "[command:ok] git push -f",
        "[assistant] Pushed.",
    ]
    assert not any(is_stored(home, word) for word in (TOKEN, "zeppelin", "contents of"))
    assert b"Push" not in (home / "memidx" / "captured.db").read_bytes()
    assert before == (talk.file.read_bytes(), talk.file.stat().st_mtime_ns)
    assert memory.as_model().search("pushed", kind="turn")
    assert "[failed] git push: error: failed to push [changed] src/a.py" in memory.compile().text


def test_repeats_forks_and_copies_add_nothing_twice(memory, project, blog, tmp_path):
    talk = Talk(project).turn("one").ask("two")
    fork = talk.fork("session-2").say("Forked.")
    assert memory.import_conversations().turns == 3
    talk.say("Went on.").turn("one")
    shutil.copy(fork.file, tmp_path / "copy.jsonl")
    assert memory.import_conversations(tmp_path).turns == 1
    assert memory.import_conversations().conversations == 0
    assert sorted(said(memory)) == [("", "Forked."), ("one", "Done."), ("one", "Done."), ("two", "Went on.")]
    append(talk.file.with_name("b.jsonl"), talk.file.read_bytes().replace(b"shop", b"blog"))
    memory.import_conversations()
    assert len(said(memory.at(blog))) == 3  # another project has not had them


def test_a_dry_run_writes_nothing_and_counts_as_the_import_does(memory, project, blog, home):
    os.utime(Talk(project).turn("one").fork("session-2").turn("two").file, (1, 1))
    Talk(blog, "session-3").turn("three")
    dry = memory.import_conversations(dry_run=True)
    assert [(x.project, x.conversations) for x in memory.projects_to_import()] == [
        (str(project), 2),
        (str(blog), 1),
    ]
    assert not home.exists()
    assert memory.import_conversations() == dry._replace(dry_run=False)


def test_what_is_left_out_can_be_imported_later(memory, project, blog):
    Talk(project, "old-one", days_ago=40).turn("old")
    Talk(project, "new-one").turn("new")
    Talk(blog, "blog-one").turn("blog")
    Talk("elsewhere", "no-folder").turn("lost")
    Talk(project, "agent-one", isSidechain=True).turn("subagent")
    done = memory.import_conversations(since="30d", without=[blog])
    assert done.left_out == {"old": 1, "excluded": 1, "unplaced": 1} and said(memory) == [("new", "Done.")]
    memory.projects_ignore(blog)
    assert memory.import_conversations().left_out == {"ignored": 1, "unplaced": 1}
    memory.projects_add(blog)
    memory.import_conversations()
    assert (len(said(memory)), len(said(memory.at(blog)))) == (2, 1)
    memory.config_set("capture", False)
    with pytest.raises(InputError, match="Capture is off"):
        memory.import_conversations()


def test_a_conversation_whose_folder_is_gone(memory, project, blog, tmp_path):
    git(project, "init")
    worktree = project / ".claude" / "worktrees" / "fix"
    Talk(worktree, "in-worktree").ask("one").use("Edit", file_path=str(worktree / "a.py"))
    moved = Talk(tmp_path / "was", "in-moved").turn("two")
    Talk(tmp_path / "secret" / "gone", "in-ignored").turn("three")
    (tmp_path / "secret").mkdir()
    memory.projects_ignore(tmp_path / "secret")
    done = memory.import_conversations()
    assert [(x.project, x.gone) for x in done.projects] == [
        (str(project), False),
        (str(tmp_path / "was"), True),
    ]
    assert [step.text for step in memory.turns()[0].steps] == ["one", "a.py"]
    memory.projects_move(tmp_path / "was", blog)
    moved.fork("in-fork").turn("four")
    memory.import_conversations()
    assert said(memory.at(blog)) == [("two", "Done."), ("four", "Done.")]


def test_past_conversations_follow_a_renamed_repository(memory, project, tmp_path):
    git(project, "init")
    memory.projects_add()
    Talk(project).ask("one").use("Edit", file_path=str(project / "a.py"))
    renamed = memory.at(project.rename(tmp_path / "store"))
    renamed.import_conversations()
    assert [step.text for step in renamed.turns()[0].steps] == ["one", "a.py"]


def test_turns_that_the_released_version_stored_are_completed_not_doubled(memory, project, shortterm):
    talk, blocks = Talk(project).turn("before memidx"), []
    stored = {"evicted": "Done.", "yes": "Long " * 20 + "…", "edited": "It is [forgotten]."}
    for prompt, answer in (("evicted", "Done."), ("yes", "Long " * 99), ("edited", "It is zeppelin.")):
        talk.turn(prompt, answer)
        at = timestamp(talk.now + timedelta(seconds=1))
        blocks.append(f"## {at}\n<!-- project:{project} -->\n[user] {prompt}\n[assistant] {stored[prompt]}\n")
    write(shortterm / "compile_candidates.md", blocks.pop(0))
    write(shortterm / "session-1.md", "\n".join(reversed(blocks)))
    talk.turn("yes", "Again.")
    memory.import_conversations()
    assert said(memory) == [
        ("before memidx", "Done."),
        ("yes", ("Long " * 99).strip()),
        ("edited", "It is [forgotten]."),
        ("yes", "Again."),
    ]


def test_a_stored_turn_may_span_a_prompt_that_no_hook_saw(memory, project, shortterm):
    talk = Talk(project).turn("Pick one", "Which?").turn("The first", "Picked.")
    at = timestamp(talk.now + timedelta(seconds=1))
    write(
        shortterm / "session-1.md",
        f"<!-- project:{project} -->\n## {at}\n[user] Pick one\n[assistant] Picked.",
    )
    memory.import_conversations()
    assert said(memory) == [("Pick one", "Which?"), ("The first", "Picked.")]


def test_without_the_ledger_nothing_is_doubled(memory, project, home):
    Talk(project).turn("one").turn("one").ask("<task-notification>x</task-notification>").say("Woken.")
    memory.import_conversations()
    before = said(memory)
    (home / "memidx" / "captured.db").write_bytes(b"damaged" * 999)
    with pytest.raises(WriteError, match=r"captured\.db is damaged"):
        memory.import_conversations()
    (home / "memidx" / "captured.db").unlink()
    assert memory.import_conversations().turns == 0 and said(memory) == before


@pytest.mark.parametrize("removal", ["forget", "wipe", "delete", "edit", "expire"])
def test_what_was_removed_stays_removed(removal, memory, project, shortterm, home):
    talk = Talk(project).turn("zeppelin")
    memory.import_conversations()
    if removal == "forget":
        assert memory.conversation_forget("sess").id == "session-1"
    elif removal == "wipe":
        memory.projects_remove(project, wipe=True)
    elif removal == "expire":
        memory.config_set("keepDays", 2)
        assert memory.maintain().ok
        memory.config_set("keepDays", None)
    else:
        (shortterm / "session-1.md").unlink() if removal == "delete" else write(
            shortterm / "session-1.md", ""
        )
        memory.maintain()
    assert not is_stored(home, "zeppelin")
    shutil.rmtree(home / "memidx" / "index", ignore_errors=True)
    talk.fork("session-2")
    talk.now = None
    talk.turn("later")
    memory.import_conversations()
    assert said(memory) == [("later", "Done.")] and not is_stored(home, "zeppelin")


def test_removal_covers_what_was_not_imported_yet(memory, project, blog, shortterm):
    Talk(project).turn("deleted")
    Talk(project, "session-2").turn("forgotten").turn("never captured")
    Talk(blog, "session-3").turn("wiped")
    write(shortterm / "session-1.md", f"<!-- project:{project} -->\n## {timestamp()}\n[user] deleted\n")
    memory.capture("session-2", "forgotten")
    (shortterm / "session-1.md").unlink()
    memory.conversation_forget("session-2")
    memory.projects_add(blog)
    memory.projects_remove(blog, wipe=True)
    assert memory.import_conversations().turns == 0
    assert [known.path for known in memory.projects()] == [str(project)]


def test_a_forgotten_fact_is_blanked_in_what_is_imported_later(memory, project, blog, home):
    for fact in ("The door code is zeppelin.", "main"):
        memory.forget(memory.save("a", fact).id)
    talk = Talk(project).turn("So the door  CODE is\nzeppelin!", "Yes, on main, in the domain.")
    talk.add({"type": "ai-title", "aiTitle": "The door code is zeppelin"})
    Talk(blog, "session-2").turn("main", "The door code is zeppelin")
    memory.import_conversations()
    assert said(memory) == [("So [forgotten]!", "Yes, on [forgotten], in the domain.")]
    assert said(memory.at(blog)) == [("main", "[forgotten]")] and not is_stored(home, "zeppelin")


@given(st.text().filter(str.strip))
def test_any_text_is_found_by_its_fingerprint(text):
    assert Matcher(fingerprints_of(text)).replace(f"zq1 {text} zq2", "\0").count("\0") >= 1


def test_limits_apply_only_when_set(memory, project, home):
    talk = Talk(project)
    for number in range(60):
        talk.ask(f"log {'x ' * 3000}why {number}?").say("Looking.").say("zeppelin " * 50)
    memory.import_conversations()
    assert len(said(memory)) == 60 and said(memory)[0][0].endswith("why 0?")
    for key, value in {"assistantMaxChars": 10, "maxEntries": 2, "maxCandidates": 3}.items():
        memory.config_set(key, value)
    talk.ask("last").say("Looking.").say("A long conclusion.")
    memory.import_conversations()
    assert [turn.host for turn in memory.turns()] == ["claude-code"] * 2
    assert said(memory)[1] == ("last", "A long co…") and memory.compile().turns == 5
    memory.conversation_forget("session-1")
    assert not is_stored(home, "zeppelin")


def test_one_unreadable_digest_spoils_no_other_conversation(memory, project, shortterm):
    Talk(project).turn("one")
    Talk(project, "session-2").turn("two")
    append(shortterm / "session-1.md", "部署".encode("gbk"))
    with pytest.warns(MemidxWarning, match="session-1.md"):
        assert memory.import_conversations().left_out == {"unreadable": 1}
    write(shortterm / "session-1.md", "")
    memory.import_conversations()
    assert sorted(said(memory)) == [("one", "Done."), ("two", "Done.")]


def test_imports_side_by_side_add_each_turn_once(project):
    for number in range(50):
        Talk(project, f"session-{number}").turn(f"question {number}")

    def run(_):
        with Memory(project) as memory:
            return memory.import_conversations().turns, len(said(memory))

    with ThreadPoolExecutor(3) as pool:
        added, seen = zip(*pool.map(run, range(3)), strict=True)
    assert sum(added) == 50 and set(seen) == {50}


# Dies without any tidying up, just before its nth call that waits for the disk or removes a file.
DYING = """
import itertools, os, sys
from memidx import Memory
from memidx.features.conversations import importing
importing._BATCH_PIECES, importing.sync, calls = 2, id, itertools.count(1)
def dying(call):
    return lambda *args: os._exit(9) if next(calls) == int(sys.argv[1]) else call(*args)
os.fsync, os.unlink = dying(os.fsync), dying(os.unlink)
Memory(None).import_conversations()
"""


def test_a_kill_at_any_write_loses_and_doubles_nothing(memory, project, home, shortterm, tmp_path):
    talks = [Talk(project, f"session-{number}").ask(f"question {number}") for number in range(2)]
    memory.import_conversations()
    Talk(project, "session-2").turn("excerpt", "In full.")
    memory.capture("session-2", "excerpt", "In…")
    for talk in talks:
        talk.say("部署").turn("more")
    talks[0].fork("session-3").turn("forked")
    shutil.copytree(home, tmp_path / "start")
    memory.import_conversations()
    whole = {file.name: read(file) for file in shortterm.glob("*.md")}
    memory.close()
    for moment in range(1, 100):
        shutil.rmtree(home)
        shutil.copytree(tmp_path / "start", home)
        if subprocess.run([sys.executable, "-c", DYING, str(moment)]).returncode == 0:
            break
        with Memory(project) as again:
            again.import_conversations()
        assert {file.name: read(file) for file in shortterm.glob("*.md")} == whole
    assert 10 < moment < 99


@pytest.mark.skipif(os.name == "nt", reason="needs a limit on the size of files")
def test_a_full_disk_loses_nothing(memory, project):
    Talk(project).turn("question", "word " * 20_000)
    limited = "import resource, memidx; resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, 50_000)); "
    done = subprocess.run(
        [sys.executable, "-B", "-c", limited + "memidx.Memory(None).import_conversations()"],
        capture_output=True,
    )
    assert b"WriteError" in done.stderr and said(memory) == []
    memory.import_conversations()
    assert said(memory) == [("question", ("word " * 20_000).strip())]


def test_conversations_are_listed_and_shown_by_pages(memory, project, blog):
    for number in range(3):
        Talk(project, f"session-{number}", days_ago=9 - number).turn(f"first {number}").turn("second")
    Talk(blog, "scripted", entrypoint="sdk-cli").turn("lint")
    memory.import_conversations()
    (found,) = memory.conversations(limit=1, offset=1)
    assert (found.session, found.title, found.turns, found.scripted) == ("session-1", "first 1", 2, False)
    assert memory.conversations("all")[0].scripted
    assert [turn.user for turn in memory.conversation_show("session-1", offset=1).turns] == ["second"]
    for name, error in (("session", AmbiguousError), ("", NotFoundError), ("../x", NotFoundError)):
        with pytest.raises(error):
            memory.conversation_forget(name)
    model = memory.as_model()
    for call in (
        model.conversations,
        model.import_conversations,
        lambda: model.conversation_show("scripted"),
    ):
        with pytest.raises(InputError):
            call()


def test_the_commands(cli, project, blog):
    talk = Talk(project).ask("Why?").use("Bash", "Exit code 1\nerror: no", True, command="make").say("So.")
    assert "Would import conversations: 1" in cli("import", "--conversations", "--dry-run").stdout
    assert cli.json("import", talk.file.parent.parent, cwd=blog)["turns"] == 1
    assert "Nothing new" in cli("import", talk.file).stdout
    assert "no agent's transcript" in cli("import", "--conversations", blog, status=1).stderr
    assert "PATH" in cli("import", status=2).stderr
    assert "claude-code  main\n    Why?" in cli("conversations").stdout
    assert "> Why?\n$ make\n  failed: error: no\nSo." in cli("conversations", "show", "sess").stdout
    assert "--yes" in cli("conversations", "forget", "sess", status=1).stderr
    cli("conversations", "forget", "sess", "--yes")
    assert cli.json("conversations", "list", "--all") == []
