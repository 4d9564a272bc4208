"""What must hold for any input. Each target takes a text, and raises if a promise is broken."""

import json
from collections import Counter
from contextlib import suppress
from pathlib import Path

from memidx import MemidxError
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
from memidx.hosts.install.installer import Target
from memidx.hosts.install.receipts import make_receipt
from memidx.hosts.registry import HOOK_HOSTS, installer_of
from tests.fuzz.conversations import records, transcripts
from tests.fuzz.seeds import SEEDS
from tests.fuzz.support import parts, throw_away_memory
from tests.support import read, write


def facts(items):
    return [(x.content, x.id, x.topic, x.at, x.area, x.pending, x.conflict_with, x.extra) for x in items]


def memory(text):
    """Adding, rewriting or removing an entry leaves every other as it was. Adding is never refused."""
    source, *fields = parts(text, 4)
    document = Document(source)
    assert "".join(document.lines) == source.lstrip("\ufeff")
    assert all(a.end <= b.start for a, b in zip(document.facts, document.facts[1:], strict=False))
    content, topic, section = (one_line(field[:200]) for field in fields)
    if document.unmerged or not fold(content or ""):
        return
    before, new = facts(document.facts), Fact(content, "m99999", topic, "2026-10-01")

    added = document.add([new], section)
    assert Counter(facts(Document(added.text).facts)) == Counter(before + facts([new]))
    remaining = iter(added.text)
    assert all(char in remaining for char in source.lstrip("\ufeff"))
    for place, old in list(enumerate(document.facts))[:6]:
        for wanted in ([new], []):
            with suppress(WriteError):  # where no edit of these lines alone is safe
                edited = document.replace({old: wanted[0] if wanted else None})
                assert (
                    facts(Document(edited.text).facts) == before[:place] + facts(wanted) + before[place + 1 :]
                )
                assert edited.text.lstrip("\ufeff").startswith("".join(document.lines[: old.start]))
                assert edited.text.endswith("".join(document.lines[old.end :]))


def journal(text):
    """No journal stops a reader or a save, is rewritten, or has a used id given out again."""
    with throw_away_memory() as (opened, folder):
        write(folder / "MEMORY.md", parts(SEEDS["memory"][0], 2)[0])
        write(folder / "runs.jsonl", text)
        write(Path(opened.home, "memidx", "origin"), "me")
        lines = [line for line in text.encode().split(b"\n") if line.strip()]
        found = [record for record in map(parse_record, lines) if record]
        assert opened.verify("project", index=False).skipped == len(lines) - len(found)
        opened.history(scope="project")
        if len(text) % 4 == 0:  # the index is slow to build
            assert sum(row.count for row in opened.audit_stats("op", "project")) <= len(found)
            opened.audit_log("project")
        with suppress(MemidxError):
            opened.undo("project")

        saved = opened.save("new", "A new fact.")
        assert saved.action == "created"
        assert "forget" in text or read(folder / "runs.jsonl").startswith(text)
        assert saved.id not in {record.id for record in found} or "\\" in text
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


def steps(text):
    """Commands, errors, files and notes read back as they were written, and none can pass for another."""
    command, error, path, title = parts(text, 4)
    written = [
        digest_rules.Step("command", command, 0, True, error),
        digest_rules.Step("file", path),
        digest_rules.Step("answer", "Done."),
    ]
    heading = digest_rules.project_line("/shop") + digest_rules.heading_line("2030-01-01T00:00:00.000Z")
    digest = heading + digest_rules.note_lines({"title": title}) + digest_rules.step_lines(written)
    (turn,) = digest_rules.parse(digest, "", "s")
    assert [(x.kind, x.text.split(), x.error.split()) for x in turn.steps] == [
        (x.kind, x.text.split(), x.error.split()) for x in written if x.text.strip()
    ]
    assert (turn.project, turn.host, (turn.title or "").split()) == ("/shop", None, title.split())
    assert digest_rules.with_speech_changed(digest, str) == digest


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
    prose = [line for line in content.lstrip("\ufeff").splitlines() if "#" not in line]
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


def check_import(name, text):
    with throw_away_memory() as (opened, folder):
        path = write(folder.parent / name, text)
        try:
            planned = opened.import_(path, dry_run=True)
        except InputError:
            return
        assert list(folder.iterdir()) == []
        assert opened.import_(path).parts == planned.parts
        assert opened.verify(index=False).findings == ()
        assert set(opened.import_(path).counts) <= {"deduped", "skipped", "rejected"}


def imports(text):
    """An import does what its dry run said, verifies, and adds nothing when it is repeated."""
    check_import("notes.txt", text)


def rules(text):
    """So does that of an instruction file, a rule file or a host's note, in which the name counts."""
    names = ("CLAUDE.md", "CLAUDE.local.md", ".cursor/rules/a.mdc", "memory/2026-10-01.md")
    check_import(names[len(text) % len(names)], text)


def settings(text):
    """Installing is refused with a cause, or can be repeated, and uninstalling gives the bytes back."""
    host, before = parts(text, 2)
    for edit in installer_of(host).edits(Target("/home")) if host in HOOK_HOSTS else ():
        try:
            was_in, after = edit.is_in(before), edit.add(before)
        except ValueError:
            continue
        assert edit.add(after) == after
        left = edit.remove(after)
        assert not edit.is_in(left)
        if not was_in:
            assert make_receipt(host, None, edit.path, before, left).restore(left) == before


TARGETS = {
    target.__name__: target
    for target in (
        memory,
        journal,
        digests,
        steps,
        pages,
        hooks,
        imports,
        rules,
        transcripts,
        records,
        settings,
    )
}
