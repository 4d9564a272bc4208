"""Merges and rebases with real git, with the driver and without it."""

import re

import pytest

from memidx import Memory
from memidx.errors import AmbiguousError, UnmergedError
from memidx.hosts.git.install import INSTALLER
from memidx.hosts.install.installer import Target
from tests.support import git, read, write


class Team:
    """One repository, whose two branches are written from two installations. Its journal is committed."""

    def __init__(self, root, home, setup):
        self.root, self.setup, self.folder = root, setup, root / ".dsh-memory"
        self.main, self.feature = Memory(root, home=home), Memory(root, home=root.parent / "teammate")
        git(root, "init", "-q", "-b", "main")
        write(self.folder / ".gitignore", ".memidx.lock\n.*.tmp\nCONFLICTS.md\n")
        for topic, section in (("tool", "Conventions"), ("db", "Decisions"), ("clock", "Pitfalls")):
            self.main.save(topic, f"Base {topic}.", section=section)
        config, attributes = INSTALLER.edits(Target(str(home), str(root)))
        for edit in {"driver": [config, attributes], "fresh clone": [attributes], "nothing": []}[setup]:
            with open(edit.path, "a", encoding="utf-8") as file:
                file.write(edit.add(""))
        self.commit()

    def commit(self):
        git(self.root, "add", "-A")
        git(self.root, "commit", "-q", "--allow-empty", "-m", "work")

    def diverge(self, on_main, *on_feature):
        git(self.root, "branch", "-f", "feature")
        on_main(self.main)
        self.commit()
        git(self.root, "checkout", "-q", "feature")
        for work in on_feature:
            work(self.feature)
            self.commit()

    def join(self, how="merge"):
        if how == "merge":
            git(self.root, "checkout", "-q", "main")
        done = git(self.root, how, "feature" if how == "merge" else "main", check=False)
        assert done.returncode == 0 or self.setup != "driver", done.stdout + done.stderr
        while done.returncode:
            assert self.main.merge().action == "merged", done.stdout + done.stderr
            git(self.root, "add", "-A")
            done = git(self.root, "-c", "core.editor=true", how, "--continue", check=False)
        if self.setup != "driver":
            self.main.merge()
        assert not any("<<<<" in read(path) for path in self.folder.rglob("*") if path.is_file())
        assert self.main.verify(index=False)[:3] == (True, (), ())
        return {entry.content: entry for entry in self.main.list()}

    def empty(self):
        """Every entry can still be told from the others, and its deletion leaves nothing to explain."""
        while left := self.main.list() or self.main.list(archived=True):
            self.main.delete(left[0].handle)
        assert self.main.verify(index=False).findings == ()


@pytest.fixture
def make_team(request, project, home):
    def make(setup):
        team = Team(project, home, setup)
        request.addfinalizer(team.main.close)
        request.addfinalizer(team.feature.close)
        return team

    return make


@pytest.fixture(params=["driver", "fresh clone", "nothing"])
def team(request, make_team):
    return make_team(request.param)


@pytest.fixture
def driven(make_team):
    return make_team("driver")


@pytest.fixture(params=["merge", "rebase"])
def how(request):
    return request.param


def test_facts_from_both_branches_are_kept_under_ids_of_their_own(team, how):
    def on_main(memory):
        memory.save("a", "Main a.")
        memory.save("same", "Both say so.")
        memory.delete(memory.save("gone", "Short-lived.").id)

    def on_feature(memory):
        memory.save("b", "Feature b.")
        memory.save("c", "Feature c.", section="Ops")
        memory.save("same", "both say so")

    team.diverge(on_main, on_feature, lambda memory: memory.edit("m004", content="Feature b, reworded."))
    entries = team.join(how)
    assert {x.topic: x.section for x in entries.values() if not x.content.startswith("Base")} == {
        **dict.fromkeys(["a", "b", "same"], "Unsorted"),
        "c": "Ops",
    }
    assert len({x.id for x in entries.values()}) == len(entries) == 7
    assert entries["Main a."].id == "m004"
    told = [
        x.content for x in team.main.history(entries["Feature b, reworded."].id) if x.op in ("save", "update")
    ]
    assert told == ["Feature b, reworded.", "Feature b."]
    assert [x.content for x in team.main.history("m004")] == ["Main a."]
    team.empty()


@pytest.mark.parametrize("sections", [("Ops", "Ops"), ("Pitfalls", "Conventions")])
def test_two_new_conclusions_on_one_topic_become_a_frozen_conflict(team, how, sections):
    team.diverge(
        lambda memory: memory.save("cache", "Redis.", section=sections[0]),
        lambda memory: memory.save("Cache", "Memcached.", section=sections[1]),
    )
    team.join(how)
    (conflict,) = team.main.conflicts()
    assert {conflict.a.content, conflict.b.content} == {"Redis.", "Memcached."}
    assert conflict.a.id != conflict.b.id
    team.main.resolve(conflict.pending.id, "keep-both")
    assert team.main.merge().action == "unchanged"
    team.empty()


def test_both_sides_editing_one_entry_is_a_frozen_conflict(team, how):
    team.diverge(
        lambda memory: memory.edit("m002", content="MySQL."),
        lambda memory: memory.save("db", "SQLite.", "update"),
    )
    entries = team.join(how)
    assert "Base db." not in entries
    (conflict,) = team.main.conflicts()
    assert (conflict.others[0].content, conflict.pending.content) == ("MySQL.", "SQLite.")
    assert conflict.pending.section == "Decisions"
    team.main.resolve(conflict.pending.id, "keep-b")
    assert team.main.history(conflict.pending.id)[-1].content == "Base db."
    team.empty()


@pytest.mark.parametrize("main_deletes", [True, False])
def test_a_deletion_holds_unless_the_other_side_reworded_the_entry(team, how, main_deletes):
    def delete(memory):
        memory.delete("m001")
        memory.delete("m002")

    def edit(memory):
        memory.edit("m001", content="Reworded.")
        memory.save("next", "Beside the deleted one.", section="Decisions")

    team.diverge(*((delete, edit) if main_deletes else (edit, delete)))
    assert list(team.join(how)) == ["Reworded.", "Beside the deleted one.", "Base clock."]
    team.empty()


def test_an_entry_that_one_side_moved_or_archived_is_not_taken_for_deleted(team):
    team.diverge(
        lambda memory: memory.archive("m003"), lambda memory: memory.edit("m002", section="Pitfalls")
    )
    assert [(x.id, x.section) for x in team.join().values()] == [
        ("m001", "Conventions"),
        ("m002", "Pitfalls"),
    ]
    assert [x.id for x in team.main.list(archived=True)] == ["m003"]


def test_both_sides_starting_an_archive_gives_one_archive(team):
    team.diverge(lambda memory: memory.archive("m001"), lambda memory: memory.archive("m003"))
    assert list(team.join()) == ["Base db."]
    assert [x.section for x in team.main.list(archived=True)] == ["Conventions", "Pitfalls"]
    assert read(team.folder / "ARCHIVE.md").count("\n# ") == 0
    team.empty()


@pytest.mark.parametrize("style", ["merge", "diff3", "zdiff3"])
def test_markers_block_writes_until_merge_and_what_was_typed_meanwhile_stays(project, make_team, style):
    team = make_team("nothing")
    git(project, "config", "merge.conflictStyle", style)
    team.diverge(lambda memory: memory.save("a", "One."), lambda memory: memory.save("b", "Two."))
    git(project, "merge", "main", check=False)
    file = team.folder / "MEMORY.md"
    write(file, "- Typed meanwhile.\n\n" + read(file))
    with pytest.raises(UnmergedError, match="memidx merge"):
        team.main.save("c", "Three.")
    assert [x.kind for x in team.main.verify(index=False).findings] == ["unmerged"]
    team.main.merge()
    assert {"Typed meanwhile.", "One.", "Two."} < {x.content for x in team.main.list()}
    report = team.main.verify()
    assert report.ok and ["Typed meanwhile." in note for note in report.notes] == [True]


def test_a_new_id_is_not_one_that_either_branch_has_used(driven, how):
    def on_feature(memory):
        memory.save("b", "Feature.")
        memory.archive(memory.save("x", "Archived.").id)
        memory.delete(memory.save("y", "Deleted.").id)

    driven.diverge(lambda memory: memory.save("a", "Main."), on_feature)
    assert driven.join(how)["Feature."].id == "m007"
    assert driven.main.save("z", "Next.").id == "m008"
    assert [x.action for x in driven.main.history("m007")] == ["renumbered", None]


def test_after_a_merge_undo_takes_back_ones_own_change(driven):
    driven.diverge(lambda memory: memory.save("a", "Mine."), lambda memory: memory.save("b", "Theirs."))
    driven.join()
    assert driven.main.undo().id == "m004"
    assert driven.main.list()[-1].content == "Theirs."
    assert driven.main.verify().ok


def test_settling_one_conflict_in_opposite_ways_opens_it_again(driven):
    driven.main.save("db", "Rival.")
    driven.commit()
    driven.diverge(lambda x: x.resolve("m004", "keep-a"), lambda x: x.resolve("m004", "keep-b"))
    driven.join()
    assert [(x.a.content, x.b.content) for x in driven.main.conflicts()] == [("Base db.", "Rival.")]
    driven.empty()


@pytest.mark.parametrize("meanwhile", [lambda x: x.archive("m003"), lambda x: x.edit("m003", area="ops")])
def test_a_merge_does_not_bring_back_what_was_forgotten(team, meanwhile):
    team.diverge(lambda memory: memory.forget("m003"), meanwhile)
    team.join()
    assert "Base clock" not in repr(team.main.history())
    team.main.save("next", "Any write.")
    assert [path.name for path in team.folder.iterdir() if "Base clock" in read(path)] == []
    assert team.main.verify().ok


def test_giving_a_forgotten_entry_another_topic_does_not_bring_it_back(driven):
    driven.diverge(lambda memory: memory.forget("m003"), lambda memory: memory.edit("m003", topic="time"))
    assert "Base clock." not in driven.join()


@pytest.mark.parametrize("chosen", ["Door code 4821.", "A teammate's fact."])
def test_forget_asks_which_entry_when_two_branches_used_one_id(team, chosen):
    def on_feature(memory):
        memory.delete(memory.save("door", "Door code 4821.").id)

    team.diverge(lambda memory: memory.save("keep", "A teammate's fact."), on_feature)
    team.join()
    with pytest.raises(AmbiguousError) as asked:
        team.main.forget("m004")
    names = {words: name for name, words in re.findall(r"(h[0-9a-f]{8}): (.*)", str(asked.value))}
    team.main.forget(names.pop(chosen))
    (other,) = names
    stored = read(team.folder / "runs.jsonl") + read(team.folder / "MEMORY.md")
    assert chosen not in stored and other in stored
    assert team.main.words_of("m004") == other and team.main.verify(index=False).ok


def test_both_sides_adding_a_page_leaves_one_list_of_pages(team):
    team.diverge(*(lambda memory, x=x: memory.page_save(x, "Text.", "knowledge") for x in ("Alpha", "Beta")))
    team.join()
    listing = read(team.folder / "knowledge" / "_index.md")
    assert "Alpha" in listing and "Beta" in listing


def test_merge_names_a_page_that_git_marked(memory, memory_file):
    page = write(memory_file.with_name("knowledge") / "A.md", "<<<<<<< a\nOne.\n=======\nTwo.\n>>>>>>> b\n")
    assert str(page) in memory.merge().message


@pytest.mark.parametrize("resolved", [False, True])
def test_forgetting_one_sides_wording_leaves_the_others(driven, resolved):
    driven.diverge(
        lambda x: x.edit("m002", content="Our secret."), lambda x: x.edit("m002", content="Theirs.")
    )
    driven.join()
    if resolved:
        driven.main.resolve("m004", "keep-b")
    driven.main.forget("m002")
    driven.main.merge()
    assert [path.name for path in driven.folder.iterdir() if "Our secret" in read(path)] == []
    assert [x.content for x in driven.main.list(topic="db")] == ["Theirs."]
    assert driven.main.verify().ok


def test_a_subfolders_memory_is_cherry_picked_in_a_checkout_with_crlf(driven):
    git(driven.root, "config", "core.autocrlf", "true")
    write(driven.root / "web 前端" / ".dsh-memory" / ".gitignore", read(driven.folder / ".gitignore"))
    web = driven.main.at(driven.root / "web 前端")
    web.save("base", "Base.")
    driven.commit()
    driven.diverge(lambda _: web.save("a", "One."), lambda x: x.at(web.project).save("b", "Two."))
    git(driven.root, "cherry-pick", "main")
    own = sorted((x.id, x.content) for x in web.list() if x.project == web.project)
    assert own == [("m001", "Base."), ("m002", "Two."), ("m003", "One.")]
    assert web.verify()[:3] == (True, (), ())
    assert driven.feature.at(web.project).undo().id == "m002"


def test_if_memidx_is_gone_git_marks_the_conflict_and_loses_neither_side(driven):
    driven.diverge(lambda memory: memory.save("a", "One."), lambda memory: memory.save("b", "Two."))
    config = driven.root / ".git" / "config"
    write(config, read(config).replace("-m memidx", "-m memidx_was_removed"))
    assert git(driven.root, "merge", "main", check=False).returncode == 1
    assert all(text in read(driven.folder / "MEMORY.md") for text in ("<<<<<<<", "One.", "Two."))


def test_installing_is_repeatable_names_no_machine_and_comes_off_cleanly(cli, project):
    assert "not in a git repository" in cli("install", "git", status=1).stderr
    git(project, "init", "-q")
    config, attributes = (
        project / ".git" / "config",
        write(project / ".gitattributes", "*.png binary"),
    )
    before = read(config), read(attributes)
    assert "+**/.dsh-memory/MEMORY.md merge=memidx" in cli("install", "git", "--dry-run").stdout
    assert (read(config), read(attributes)) == before
    cli("install", "git")
    installed = read(config), read(attributes)
    cli("install", "git")
    assert (read(config), read(attributes)) == installed
    assert installed[1].splitlines() == [
        "*.png binary",
        "**/.dsh-memory/MEMORY.md merge=memidx",
        "**/.dsh-memory/ARCHIVE.md merge=memidx",
        "**/.dsh-memory/runs.jsonl merge=union",
        "**/.dsh-memory/knowledge/_index.md merge=union",
    ]
    cli("uninstall", "git")
    assert (read(config), read(attributes)) == before
