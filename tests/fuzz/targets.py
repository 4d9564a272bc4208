"""What must hold for any input. Each target takes a text, and raises if a promise is broken."""

import json
import tempfile
import warnings
from collections import Counter
from contextlib import contextmanager, suppress
from pathlib import Path

from memidx import MemidxError, Memory
from memidx.agent.conversation import Conversation
from memidx.core import digest_format as digest_rules
from memidx.core.document import Document
from memidx.core.fact import Fact
from memidx.core.journal.records import parse_record
from memidx.core.pages import front_matter, page
from memidx.core.text import fold
from memidx.errors import InputError, WriteError
from memidx.features.facts.admission import one_line
from memidx.hosts.hook import _HookRun
from memidx.hosts.registry import HOOK_HOSTS
from tests.fuzz.seeds import SEEDS
from tests.support import read, write


def parts(text, count):
    return (text.split("\0", count - 1) + [""] * count)[:count]


@contextmanager
def throw_away_memory():
    with tempfile.TemporaryDirectory() as root, warnings.catch_warnings(action="ignore"):
        Path(root, "project", ".dsh-memory").mkdir(parents=True)
        with Memory(Path(root, "project"), Path(root, "home")) as opened:
            yield opened, Path(root, "project", ".dsh-memory")


def facts(items):
    return [(x.content, x.id, x.topic, x.at, x.area, x.pending, x.conflict_with, x.extra) for x in items]


def memory(text):
    """Adding, rewriting or removing an entry leaves every other as it was. Adding is never refused."""
    source, *fields = parts(text, 4)
    document = Document(source)
    assert "".join(document.lines) == source.removeprefix("\ufeff")
    assert all(a.end <= b.start for a, b in zip(document.facts, document.facts[1:], strict=False))
    content, topic, section = (one_line(field[:200]) for field in fields)
    if document.unmerged or not fold(content or ""):
        return
    before, new = facts(document.facts), Fact(content, "m99999", topic, "2026-10-01")

    added = document.add([new], section)
    assert Counter(facts(Document(added.text).facts)) == Counter(before + facts([new]))
    remaining = iter(added.text)
    assert all(char in remaining for char in source)
    for place, old in list(enumerate(document.facts))[:6]:
        for wanted in ([new], []):
            with suppress(WriteError):  # where no edit of these lines alone is safe
                edited = document.replace({old: wanted[0] if wanted else None})
                assert (
                    facts(Document(edited.text).facts) == before[:place] + facts(wanted) + before[place + 1 :]
                )
                assert edited.text.removeprefix("\ufeff").startswith("".join(document.lines[: old.start]))
                assert edited.text.endswith("".join(document.lines[old.end :]))


def journal(text):
    """No journal stops a reader or a save, is rewritten, or has a used id given out again."""
    with throw_away_memory() as (opened, folder):
        write(folder / "MEMORY.md", parts(SEEDS["memory"][0], 2)[0])
        write(folder / "runs.jsonl", text)
        write(Path(opened.home, "memidx", "origin"), "me")
        lines = [line for line in text.encode().split(b"\n") if line.strip()]
        records = [record for record in map(parse_record, lines) if record]
        assert opened.verify("project", index=False).skipped == len(lines) - len(records)
        opened.history(scope="project")
        if len(text) % 4 == 0:  # the index is slow to build
            assert sum(row.count for row in opened.audit_stats("op", "project")) <= len(records)
            opened.audit_log("project")
        with suppress(MemidxError):
            opened.undo("project")

        saved = opened.save("new", "A new fact.")
        assert saved.action == "created"
        assert "forget" in text or read(folder / "runs.jsonl").startswith(text)
        assert saved.id not in {record.id for record in records} or "\\" in text
        assert parse_record(read(folder / "runs.jsonl").split("\n")[-2].encode()).id == saved.id


def digests(text):
    """A turn reads back as it was said, forges no other, and changes none, evicted or not."""

    def said(turns):
        return [(x.at, x.user.split(), x.assistant.split()) for x in turns]

    source, user, assistant = parts(text, 3)
    old = digest_rules.parse(source, "", "s")
    turn = digest_rules.Turn("2030-01-01T00:00:00.000Z", user, assistant, "/shop", "s", "", 0)
    steps = [digest_rules.Step("prompt", user), digest_rules.Step("answer", assistant)]
    new = f"{source}\n{digest_rules.heading_line(turn.at)}{digest_rules.step_lines(steps)}"
    assert said(digest_rules.parse(new, "", "s")) == said([*old, turn])
    kept = digest_rules.parse(digest_rules.without_turns(new, {x.line for x in old[1:]}), "", "s")
    evicted = [digest_rules.as_evicted(x._replace(project="/shop")) for x in old[1:]]
    moved = digest_rules.parse(digest_rules.with_evicted("", evicted, 500), "", None)
    assert said(kept) == said([*old[:1], turn])
    assert set(map(repr, said(moved))) == set(map(repr, said(old[1:])))
    assert {x.project for x in moved} <= {"/shop"}


def pages(text):
    """A save reads back with sound front matter and every alias, and saving it again changes nothing."""
    source, content, alias = parts(text, 3)
    old, sound = page.parse_page(source, "Release", None, "")
    if not (sound and fold(content)):
        return
    aliases = front_matter.texts_of(alias)
    revision = page.Revision("Release", content, "knowledge", "2030-01-01", aliases)
    try:
        saved = page.revised_text(source, revision)
    except WriteError:
        assert front_matter.split(source)[0]  # only a person's own front matter can stand in the way
        return
    new, sound = page.parse_page(saved, "Release", None, "")
    assert sound
    assert (new.domain, new.created) == ("knowledge", old.created or new.created)
    assert {*old.aliases, *aliases} <= {"Release", *new.aliases}
    prose = [line for line in content.removeprefix("\ufeff").splitlines() if "#" not in line]
    assert all(word in new.content for line in prose for word in line.split())
    assert page.revised_text(saved, revision) == saved


def hooks(text):
    """Any payload is handled or refused by name, gets a JSON reply, and writes only in the home folder."""
    try:
        payload = dict(json.loads(text))
    except (ValueError, TypeError, RecursionError):
        return
    payload.pop("transcript_path", None)  # the fuzzer must not read this machine's files
    hook = _HookRun([HOOK_HOSTS[len(text) % len(HOOK_HOSTS)]])
    event = hook.receive(payload)
    if event.kind and event.session:
        with throw_away_memory() as (opened, folder), suppress(InputError):
            conversation = Conversation(opened, event.session)
            conversation.prompted("An earlier question.")
            hook._handle(event, conversation)
            conversation.finished()
            assert len(opened.turns()) <= 1
            assert [x.name for x in folder.parent.rglob("*")] == [folder.name]
            assert sorted(x.name for x in folder.parent.parent.iterdir()) == ["home", "project"]
    assert json.dumps(hook.reply()).isascii()


def imports(text):
    """An import does what its dry run said, verifies, and adds nothing when it is repeated."""
    with throw_away_memory() as (opened, folder):
        path = write(folder.parent / "notes.txt", text)
        try:
            planned = opened.import_(path, dry_run=True)
        except InputError:
            return
        assert list(folder.iterdir()) == []
        assert opened.import_(path).parts == planned.parts
        assert opened.verify(index=False).findings == ()
        assert set(opened.import_(path).counts) <= {"deduped", "skipped", "rejected"}


TARGETS = {target.__name__: target for target in (memory, journal, digests, pages, hooks, imports)}
