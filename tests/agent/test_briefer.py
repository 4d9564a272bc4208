"""What reaches a running conversation, and that nothing reaches it twice."""

import time

import pytest

from memidx import AmbiguousError, NotFoundError, SettingsError
from memidx.agent import briefer as module
from memidx.agent.tool_use import ToolUse
from memidx.agent.tools import call
from memidx.features.briefing import offering
from tests.support import eventually, git, read, write


class Briefer(module.Briefer):
    def prompted(self, prompt):
        return "".join(super().prompted(prompt))


@pytest.fixture
def briefer(memory):
    return Briefer(memory.context, "session-1")


def archived(memory, topic, content):
    return memory.archive(memory.save(topic, content).id).id


def test_an_addition_a_correction_and_a_removal_each_come_once(briefer, memory, memory_file):
    memory.save("port", "The port is 8080.")
    memory.save("colour", "Buttons are green.")
    assert "8080" in briefer.started("startup") and briefer.prompted("hello") == ""
    memory.save("tone", "Answer briefly.", scope="user")
    write(memory_file, read(memory_file).replace("8080", "9090"))
    memory.delete("m002")
    told = briefer.prompted("hello")
    assert "Answer briefly." in told and "9090. (Corrected" in told and "relied on: [m002] (colour)" in told
    assert "green" not in told and briefer.prompted("hello") == ""
    memory.undo()
    assert "green" in briefer.prompted("hello") and briefer.prompted("green buttons") == ""


def test_archiving_a_true_fact_is_no_news_but_an_obsolete_one_is(briefer, memory):
    memory.save("port", "The port is 8080.")
    briefer.started("startup")
    memory.archive("m001")
    assert briefer.prompted("Which port, 8080?") == ""
    memory.archive("m001", obsolete=True)
    assert "relied on: [m001]" in briefer.prompted("hello")


def test_a_fact_that_has_become_outdated_is_marked_once_and_in_later_briefings(briefer, memory, project):
    git(project, "init")
    write(project / "pool.py", "")
    git(project, "add", "-A")
    git(project, "commit", "-m", "first")
    memory.save("locks", "Hold no lock in `pool.py`.")
    briefer.started("startup")
    git(project, "mv", "pool.py", "queue.py")
    git(project, "commit", "-m", "second")
    briefer.check_code()
    assert "queue.py" in eventually(lambda: briefer.prompted("hello")) and briefer.prompted("hello") == ""
    assert "queue.py" in briefer.started("clear") and briefer.prompted("hello") == ""


def test_every_way_to_a_model_withholds_or_corrects_what_git_put_back(briefer, memory, project, memory_file):
    git(project, "init")
    for topic, content in (
        ("retries", "Retry 3 times."),
        ("door", "Retry with code 4821."),
        ("old", "Retry by hand."),
    ):
        memory.save(topic, content)
    write(memory_file, read(memory_file) + "- Retry2024x <!-- id:m009 topic:db-password -->\n")
    git(project, "add", "-A")
    git(project, "commit", "-m", "first")
    memory.save("retries", "Retry 5 times.", "update")
    memory.forget("m002")
    memory.archive("m003", obsolete=True)
    git(project, "reset", "--hard")
    git(project, "clean", "-fdx")
    calls = [
        ("memory_read", {}),
        ("memory_read", {"keywords": "retry"}),
        ("memory_search", {"query": "retry"}),
    ]
    for told in (briefer.started("startup"), *(call(memory, *each).text for each in calls)):
        assert "Retry 5 times." in told and not any(x in told for x in ("4821", "by hand", "Retry2024x"))
    for mode in ("new", "update"):
        saved = call(
            memory, "memory_save", {"topic": "db-password", "content": "In the vault.", "mode": mode}
        )
        assert "m009" in saved.text and "Retry2024x" not in saved.text


def test_a_pending_fact_comes_only_once_it_is_kept(briefer, memory):
    memory.save("indent", "Spaces.")
    briefer.started("startup")
    memory.save("indent", "Tabs.")
    told = briefer.prompted("indent with tabs?")
    assert "[m001] (indent): Now disputed" in told and "Tabs" not in told and briefer.prompted("hello") == ""
    memory.resolve("m002", "keep-b")
    told = briefer.prompted("hello")
    assert "Tabs." in told and "relied on: [m001]" in told


def test_each_start_and_end_of_a_dispute_is_told_once(briefer, memory):
    memory.save("indent", "Spaces.")
    briefer.started("startup")
    for _ in range(2):
        pending = memory.save("indent", "Tabs.").id
        assert "Now disputed" in briefer.prompted("hello") and briefer.prompted("hello") == ""
        assert "(indent, disputed)" in briefer.started("clear") and briefer.prompted("hello") == ""
        memory.resolve(pending, "keep-a")
        assert "No longer disputed" in briefer.prompted("hello") and briefer.prompted("hello") == ""


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        (lambda memory: memory.edit("m001", content="The port is 9090."), "9090"),
        (lambda memory: memory.save("colour", "Buttons are green."), "green"),
        (lambda memory: memory.save("port", "The port is 9090."), "disputed"),
        (lambda memory: memory.delete("m001"), "Do not rely on an earlier fact"),
    ],
)
def test_a_fork_is_briefed_only_if_its_parent_may_have_missed_a_change(briefer, memory, change, expected):
    memory.save("port", "The port is 8080.")
    briefer.started("startup")
    early, late = Briefer(memory.context, "early-fork"), Briefer(memory.context, "late-fork")
    assert early.started("fork") + early.prompted("hello") == ""
    change(memory)
    Briefer(memory.context, "unrelated").started("startup")
    told = late.started("fork")
    assert expected in told and "Do not rely on an earlier fact" in told and late.prompted("hello") == ""
    assert early.prompted("hello")


def test_a_file_that_cannot_be_read_has_not_lost_its_facts(briefer, memory, memory_file):
    memory.save("port", "The port is 8080.")
    briefer.started("startup")
    before = memory_file.read_bytes()
    memory_file.write_bytes(b"\xff")
    assert briefer.prompted("hello") == ""
    memory_file.write_bytes(before)
    assert briefer.prompted("hello") == ""


def test_a_flood_of_changes_stays_within_the_hosts_limit(briefer, memory_file):
    briefer.started("startup")
    write(memory_file, "".join(f"- Fact {n} {'is long ' * 20}\n" for n in range(300)))
    told = briefer.prompted("hello")
    assert len(told.encode()) < 9000 and f"facts: {300 - told.count('- [h')}." in told
    assert briefer.prompted("hello") == ""


def test_what_the_model_saved_read_or_archived_itself_does_not_come_back(briefer, memory):
    archived(memory, "deploy-region", "Deploy to the Frankfurt region.")
    memory.save("old", "Use Grunt.")
    briefer.started("startup")
    calls = {
        "memory_save": {"topic": "bundler", "content": "Bundle with Vite."},
        "memory_archive": {"id": "m002", "obsolete": True},
        "memory_search": {"query": "deploy"},
    }
    for name, arguments in calls.items():
        exchange = "\n".join([*map(str, arguments.values()), call(memory, name, arguments).text])
        assert briefer.used(ToolUse(memory_exchange=exchange, changed_memory=name != "memory_search")) == ""
    assert briefer.prompted("Deploy the Vite bundle to the Frankfurt region") == ""


def test_a_missed_start_is_made_up_for_and_a_compaction_brings_all_back(briefer, memory, project):
    memory.save("port", "The port is 8080.")
    assert briefer.started("resume") == "" and briefer.prompted("Which port?").count("8080") == 1
    assert briefer.started("resume") + briefer.prompted("Which port?") == ""
    briefer.compacted()
    assert "8080" in briefer.used(ToolUse(read=[str(project / "a.py")]))
    briefer.measured(100_000)
    briefer.measured(20_000)
    assert "8080" in briefer.prompted("go on") and "8080" in briefer.started("clear")


def test_a_subagent_has_a_briefing_of_its_own(briefer, memory):
    memory.save("port", "The port is 8080.")
    briefer.started("startup")
    assert "8080" in Briefer(memory.context, "session-1", "child").started("startup")
    assert briefer.prompted("Which port?") == "" and {x.session for x in memory.given()} == {"session-1"}


def test_another_project_is_introduced_without_taking_the_first_ones_facts_back(briefer, memory, tmp_path):
    (tmp_path / "blog").mkdir()
    memory.save("port", "The port is 8080.")
    memory.save("tone", "Answer briefly.", scope="user")
    memory.at(tmp_path / "blog").save("theme", "The theme is dark.")
    briefer.started("startup")
    told = Briefer(memory.at(tmp_path / "blog").context, "session-1").prompted("hello")
    assert "dark" in told and not any(word in told for word in ("briefly", "Removed", "Corrected"))


def test_a_prompt_brings_archived_facts_once_and_small_talk_brings_none(briefer, memory):
    archived(memory, "package-manager", "Install dependencies with pnpm.")
    archived(memory, "colour", "Please keep the buttons green, that would look better.")
    archived(memory, "部署", "部署之前必须先运行数据库迁移。")
    assert briefer.started("startup") == ""
    for prompt in (
        "thanks",
        "please have another look, that would be better",
        "可以继续吗",
        "Rename the logger",
    ):
        assert briefer.prompted(prompt) == ""
    told = briefer.prompted("How do I install the dependencies?")
    assert "pnpm" in told and "green" not in told and briefer.prompted("Install dependencies again") == ""
    assert "数据库迁移" in briefer.prompted("帮我部署一下")
    briefer.compacted()
    assert "pnpm" in briefer.prompted("Install the dependencies")


def test_a_model_that_cannot_be_loaded_does_not_hold_changes_back(briefer, memory):
    archived(memory, "package-manager", "Install dependencies with pnpm.")
    briefer.started("startup")
    memory.config_set("semanticModel", "./absent")
    memory.save("port", "The port is 8080.")
    texts = module.Briefer.prompted(briefer, "Install the dependencies")
    assert "8080" in next(texts)
    with pytest.raises(SettingsError):
        next(texts)


def test_where_the_briefing_held_everything_no_file_is_read(briefer, memory, project, monkeypatch):
    memory.save("port", "The port in a.py is 8080.")
    time.sleep(0.05)
    briefer.started("startup")
    monkeypatch.setattr(offering, "gather", None)
    assert briefer.prompted("Which port?") + briefer.used(ToolUse(read=[str(project / "a.py")])) == ""


def test_a_fact_comes_with_its_file_once(briefer, memory, project, tmp_path):
    archived(memory, "locks", "Never hold a lock across an await in src/pool.py.")
    write(project / "src" / "pool.py", "")
    briefer.started("startup")
    assert briefer.used(ToolUse(read=[str(project / "a.py"), str(tmp_path / "src" / "pool.py")])) == ""
    told = briefer.used(ToolUse(command="sed -n 1,9p pool.py | head", directory=str(project / "src")))
    assert "about src/pool.py" in told and "across an await" in told
    assert briefer.used(ToolUse(written=[str(project / "src" / "pool.py")])) == ""


def test_a_file_in_a_worktree_brings_the_main_checkouts_fact(memory, project, tmp_path):
    git(project, "init")
    git(project, "commit", "--allow-empty", "-m", "first")
    git(project, "worktree", "add", tmp_path / "linked")
    archived(memory, "locks", "Never hold a lock across an await in src/pool.py.")
    briefer = Briefer(memory.at(tmp_path / "linked").context, "session-1")
    briefer.started("startup")
    assert "await" in briefer.used(ToolUse(read=[str(tmp_path / "linked" / "src" / "pool.py")]))


def test_in_a_monorepos_package_the_roots_facts_come_and_change_too(memory, project):
    git(project, "init")
    archived(memory, "locks", "Hold no lock in packages/api/pool.py.")
    memory.save("git", "Never force-push.")
    write(project / "packages" / "api" / ".dsh-memory" / "MEMORY.md", "- The port is 8080.\n")
    time.sleep(0.05)
    Briefer(memory.context, "session-1").started("startup")
    briefer = Briefer(memory.at(project / "packages" / "api").context, "session-1")
    told = briefer.prompted("hello")
    assert "8080" in told and "force-push" not in told
    assert "no lock" in briefer.used(ToolUse(read=[str(project / "packages" / "api" / "pool.py")]))
    memory.save("colour", "Buttons are green.")
    assert "green" in briefer.prompted("hello")


@pytest.mark.parametrize(
    "command, output, expected",
    [
        ("npm start", "Error: connect ECONNREFUSED 127.0.0.1:5432", "docker compose"),
        ("git push", "error: failed to push some refs to 'origin'", "rebase"),
        ("./deploy.sh", "sh: ./deploy.sh: Permission denied\ndeploy stopped", "chmod"),
        ("make", "错误：无法连接到数据库", "隧道"),
        ("pytest", "FAILED tests/test_a.py::test_b - assert 1 == 2\n1 failed", None),
        ("cat notes", "cat: notes: Permission denied", None),
    ],
)
def test_a_failure_brings_the_fact_that_describes_it(briefer, memory, command, output, expected):
    archived(memory, "database", "ECONNREFUSED means that docker compose is not up.")
    archived(memory, "pushing", "On `failed to push some refs`, rebase; never force.")
    archived(memory, "deploy", "If deploy says permission denied, chmod the script.")
    archived(memory, "连接", "报“无法连接到数据库”时先开隧道。")
    archived(memory, "tests", "Run pytest with -x; a failed test blocks the merge.")
    briefer.started("startup")
    failure = ToolUse(command=command, output=output, failed=True)
    told = briefer.used(failure)
    assert (expected in told and told.count("- [m") == 1) if expected else told == ""
    assert briefer.used(failure) == ""


def test_the_two_settings_leave_reading_on_demand(briefer, memory):
    memory.config_set("briefing", False)
    memory.save("package-manager", "Install dependencies with pnpm.")
    assert briefer.started("startup") == memory.briefing().text == ""
    memory.save("deploy", "Deploy from main.")
    assert briefer.prompted("hello") == "" and "pnpm" in briefer.prompted("Install the dependencies")
    memory.config_set("autoRecall", False)
    assert briefer.prompted("Deploy from main") == ""


def test_the_person_sees_what_was_given_and_why(briefer, memory, project, cli, home):
    with pytest.raises(NotFoundError):
        memory.given()
    memory.save("port", "The port is 8080.")
    archived(memory, "locks", "Take no lock in pool.py.")
    briefer.started("startup")
    briefer.used(ToolUse(read=[str(project / "pool.py")]))
    memory.edit("m001", content="The port is 9090.")
    briefer.prompted("hello")
    assert [(x["id"], x["reason"], x["file"], x["content"]) for x in cli.json("briefing", "--last")] == [
        ("m001", "briefing", None, None),
        ("m002", "file", "pool.py", "Take no lock in pool.py."),
        ("m001", "corrected", None, "The port is 9090."),
    ]
    assert "for the file pool.py" in cli("briefing", "--session", "sess").stdout
    Briefer(memory.context, "session-2").started("startup")
    with pytest.raises(AmbiguousError):
        memory.given("sess")
    assert not any(b"port is" in x.read_bytes() for x in (home / "memidx" / "given").iterdir())


def test_a_short_fact_is_not_taken_for_given_because_a_save_holds_its_words(briefer, memory):
    briefer.started("startup")
    memory.save("runner", "pytest")
    arguments = {"topic": "hooks", "content": "The commit hook starts pytest on each changed folder."}
    saved = memory.as_model().save(**arguments)
    briefer.used(ToolUse(memory_exchange=f"{arguments} Saved {saved.id}.", changed_memory=True))
    told = briefer.prompted("hello")
    assert "[m001]" in told and "commit hook" not in told


def test_the_list_of_what_was_given_indents_a_facts_lines(briefer, memory, cli):
    memory.save("build", "Run:\n```sh\nmake\n```")
    briefer.started("startup")
    assert "  m001 build: Run:\n    ```sh\n    make\n" in cli("briefing", "--last").stdout
