"""A start goes on from what an earlier one worked out, and must say just what starting afresh would."""

import json
import os
import random
from contextlib import suppress

import pytest

from memidx.agent import startup
from memidx.errors import MemidxError
from memidx.features.briefing import preparing
from memidx.features.conversations.old_sentences import replacements_in
from memidx.features.history import verify
from memidx.features.history.checkpoint import unexplained_in
from memidx.features.outdated.refreshing import refresh_as_process
from memidx.features.recovery import lost
from memidx.store import derived, files, journal, journal_extracts
from memidx.store.journal_copy import copy_of
from tests.support import read, write

IS_LONG = "MEMIDX_TEST_SEEDS" in os.environ
SEEDS = range(int(os.environ.get("MEMIDX_TEST_SEEDS", "2")))
STEPS = 20 if IS_LONG else 5


@pytest.fixture(autouse=True)
def keeping_at_once(monkeypatch):
    """Spare the waits for the clock's grain, and keep as much of a small memory as of a large one."""
    monkeypatch.setattr(files, "_FINE_GRAIN_NS", 0)
    monkeypatch.setattr(files, "_COARSE_GRAIN_NS", 0)
    monkeypatch.setattr(journal_extracts, "_WORTH_KEEPING_BYTES", 0)
    monkeypatch.setattr(preparing, "_WORTH_PREPARING", 0)


def found_at_start(repo):
    context = repo.memory.context
    return unexplained_in(context, context.folder("project"))


def found_in_full(repo):
    return [x for x in repo.memory.verify("project", index=False).findings if not x.lost]


def old_sentences(repo):
    context = repo.memory.context
    return replacements_in(context, context.folder("project"))


class Doings:
    """What happens to a memory between two starts."""

    def __init__(self, repo, rng):
        self.repo, self.rng, self.mate = repo, rng, None
        self.journal = repo.file.with_name("runs.jsonl")

    def any(self):
        others = (
            *(self.correct, self.archive, self.delete, self.undo, self.forget, self.accept),
            *(self.reword, self.drop, self.double, self.move, self.spoil_journal, self.drop_record),
            *(self.repo.commit, self.pull, self.reset, self.put_back, self.switch, self.stash),
        )
        with suppress(MemidxError, IndexError, FileNotFoundError):  # it is not possible now
            self.rng.choice(others)() if self.rng.random() < 0.4 else self.save()

    def git(self, *arguments):
        self.repo.git(*arguments, check=False)

    def words(self):
        return f"Job {self.rng.randrange(40)} runs on host {self.rng.randrange(3)} at night."

    def entry(self):
        return self.rng.choice([*self.repo.memory.list("project"), *self.repo.memory.list(archived=True)])

    def edit_line(self, path, edit, holding):
        line = self.rng.choice([x for x in read(path).splitlines(keepends=True) if holding in x])
        write(path, read(path).replace(line, edit(line), 1))
        return line

    def save(self, clone=None):
        model = (clone or self.repo).memory.as_model("saving")
        model.save(f"job-{self.rng.randrange(30)}", self.words(), self.rng.choice(["new", "append"]))

    def correct(self):
        self.repo.memory.save(self.entry().topic, self.words(), "update")

    def archive(self):
        self.repo.memory.archive(self.entry().id, obsolete=self.rng.random() < 0.5)

    def delete(self):
        self.repo.memory.delete(self.entry().id)

    def undo(self):
        self.repo.memory.undo()

    def forget(self):
        self.repo.memory.forget(self.entry().id)

    def accept(self):
        self.repo.memory.verify(accept=True, index=False)

    def reword(self):
        path = self.rng.choice([self.repo.file, self.repo.file.with_name("ARCHIVE.md")])
        self.edit_line(path, lambda line: line.replace(" <!--", " Or not. <!--"), "id:")

    def drop(self):
        return self.edit_line(self.repo.file, lambda line: "", "id:")

    def double(self):
        self.edit_line(self.repo.file, lambda line: line + line, "id:")

    def move(self):
        archive = self.repo.file.with_name("ARCHIVE.md")
        write(archive, read(archive) + self.drop())

    def spoil_journal(self):
        self.edit_line(self.journal, lambda line: line.replace('"id":"m0', '"id":"m9'), '"id"')

    def drop_record(self):
        self.edit_line(self.journal, lambda line: "", '"id"')

    def pull(self):
        self.mate = self.mate or self.repo.teammate()
        with self.mate.memory:
            self.save(self.mate)
        self.mate.commit()
        self.repo.commit()
        self.git("pull", "-q", "--no-rebase", "--no-edit", self.mate.root, "main")

    def reset(self):
        self.git("reset", "-q", "--hard", self.rng.choice(["HEAD", "HEAD~"]))

    def put_back(self):
        self.git("checkout", "-q", "HEAD", "--", ".")
        self.git("clean", self.rng.choice(["-qfd", "-qfdx"]))

    def switch(self):
        self.git("switch", "-q", *self.rng.choice([("main",), ("side",), ("-c", "side")]))

    def stash(self):
        self.git("stash", self.rng.choice(["push", "pop"]), "-q")


@pytest.mark.parametrize("seed", SEEDS)
def test_going_on_gives_what_starting_afresh_does(repo, monkeypatch, seed):
    rng = random.Random(seed)
    repo.memory.config_set("projectMaxBytes", 600)  # so that saves overflow
    doings = Doings(repo, rng)
    for _ in range(STEPS):
        for _ in range(rng.choice([1, 1, 2, 3])):
            doings.any()
        if rng.random() < 0.3:
            with suppress(MemidxError):
                preparing.prepare(repo.memory.context)
        findings = found_at_start(repo)
        assert findings == found_in_full(repo)
        copy = copy_of(repo.memory.store, repo.memory.context.folder("project"))
        assert lost.all_lost(repo.memory.store, copy, quick=True) == lost.all_lost(repo.memory.store, copy)
        sentences = old_sentences(repo)
        with monkeypatch.context() as afresh:
            afresh.setattr(derived, "stored", lambda *_: None)
            afresh.setattr(derived, "keep", lambda *_, **__: None)
            assert list(sentences.items()) == list(old_sentences(repo).items())
        if findings and rng.random() < 0.7:  # or there would seldom be a checkpoint to go on from
            with suppress(MemidxError):
                doings.accept()
            found_at_start(repo)


def test_after_saves_only_their_records_are_parsed(repo, monkeypatch):
    repo.memory.config_set("projectMaxBytes", 512)
    assert not (found_at_start(repo) or old_sentences(repo))
    repo.memory.as_model("saving").save("jobs", "Jobs run at night. " * 10)
    assert repo.contents(archived=True)
    parsed, parse = set(), journal.parse_record
    monkeypatch.setattr(journal, "parse_record", lambda line: parsed.add(line) or parse(line))
    assert not (found_at_start(repo) or old_sentences(repo))
    assert {json.loads(line)["id"] for line in parsed if line} == {"m003"}


@pytest.mark.parametrize("is_edited_first", [True, False])
def test_a_save_does_not_hide_an_edit(repo, is_edited_first):
    assert not found_at_start(repo)
    steps = [lambda: repo.memory.save("jobs", "Jobs run at night."), lambda: repo.swap("tabs", "spaces")]
    for step in reversed(steps) if is_edited_first else steps:
        step()
    assert [(x.kind, x.id) for x in found_at_start(repo)] == [("changed", "m002")]


def test_forget_leaves_no_extract(repo):
    repo.memory.save("host", "The host is zanzibar.")
    assert not (found_at_start(repo) or old_sentences(repo))
    repo.memory.forget("m003")
    assert not repo.files_holding("zanzibar")


def test_the_background_check_spares_a_start_the_replay_after_a_commit(repo, monkeypatch):
    repo.memory.save("db", "Use Postgres.", "update")
    repo.commit()
    context = repo.memory.context
    refresh_as_process(context.home.path, context.directory, context.project, ".dsh-memory", "MEMORY.md")
    monkeypatch.setattr(verify, "findings_in", None)
    monkeypatch.setattr(lost, "lost_tips", None)
    assert startup.check(repo.memory) is None


def test_a_loss_after_the_background_check_is_told(repo):
    repo.memory.save("db", "Use Postgres.", "update")
    preparing.prepare(repo.memory.context)
    repo.git("reset", "-q", "--hard")
    assert "m001 db" in startup.check(repo.memory)
