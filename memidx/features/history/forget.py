"""Removing an entry, and every text that it has had, from all that memidx stores."""

import json
import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial
from typing import Any

from memidx.arguments import scope_or_both
from memidx.context import Context
from memidx.core.document import fact_in
from memidx.core.fact import Fact, format_fact
from memidx.core.fingerprints import is_everyday
from memidx.core.journal.records import Forgotten, Record, parse_fields, timestamp, wording_hash
from memidx.core.lead_ins import is_prohibition
from memidx.core.masking import mask_secrets
from memidx.core.text import as_whole_words
from memidx.errors import NotFoundError, ReadError
from memidx.features.changes import apply_change
from memidx.features.facts.orphans import noted_children
from memidx.features.facts.worktrees import in_its_worktree
from memidx.features.history.entry_history import collect_traces, find_entries
from memidx.features.history.log import entries_named
from memidx.features.history.story import whole_story
from memidx.store import files, journal
from memidx.store.draft import Draft
from memidx.store.folder import CONFLICTS_NAME, Folder
from memidx.store.forget_markers import write_markers
from memidx.store.home import Home
from memidx.store.host_notes import LAYOUTS, note_paths
from memidx.store.journal_copy import copy_of, copy_to_wipe
from memidx.store.page_files import page_paths, pages_directory
from memidx.store.reconcile import wipe_other_worktrees
from memidx.store.removals import blank_texts
from memidx.texts import t
from memidx.types import Result, Scope


def forget(context: Context, id: str, scope: Scope | None) -> Result:
    """Delete an entry for good, and wipe its texts from the journal, the digests and the index."""
    context, id, scope = in_its_worktree(context, id, scope)
    ((folder, found),) = entries_named(context, id, scope_or_both(scope)).items()
    texts = collect_traces(id, found).contents
    # Said in another project, an everyday word such as `main` is not this fact.
    everyday = {text for text in texts if folder.project and is_everyday(text)}
    try:
        # The journal goes last: until then it knows the texts, so a run that failed can be repeated.
        blank_texts(context.home, texts - everyday, t("history.blank"))
        blank_texts(context.home, everyday, t("history.blank"), only=context.identity)
        result = apply_change(
            context, folder, lambda draft: _plan_forget(context.home, draft, id), budgeted=False
        )
        wipe_other_worktrees(context.home, folder)
    finally:
        context.index.discard()
    elsewhere = _files_still_mentioning(context.home, context.folders("both"), texts)
    notes = [t("history.still_in", paths=", ".join(elsewhere))] if elsewhere else []
    if everyday:
        notes.append(t("history.everyday"))
    return result._replace(message=" ".join([result.message, *notes]))


def words_of(context: Context, id: str, scope: Scope | None) -> str:
    """Return the last known words of the entry that `forget` would take. Raises as `forget` does."""
    context, id, scope = in_its_worktree(context, id, scope)
    (found,) = entries_named(context, id, scope_or_both(scope)).values()
    collect_traces(id, found)  # raises if they are several entries
    return found[0].label


def _plan_forget(home: Home, draft: Draft, handle: str) -> Result:
    """Blank the entry's texts in the journal and its copy, write forget markers, and draft its removal."""
    folder = draft.folder
    stored, replay = whole_story(home, folder)
    found = find_entries(handle, stored.records, replay, draft.memory, draft.archive)
    if not found:
        raise NotFoundError(t("facts.not_found", id=handle, path=folder.memory))
    known = collect_traces(handle, found)
    ids, hashes, said = known.ids, known.hashes, known.contents
    mentions = _matcher_for(said)
    hashes |= {
        text_hash for record in stored.records for text_hash in _hashes_of_copies(record, said, mentions)
    }
    entries = [subject.entry for subject in found if subject.entry]
    for entry in entries:
        draft.log("delete", None, entry.fact, was=None, forgotten=True, archived=entry.archived or None)
    for archived in (False, True):
        leaving = [x.fact for x in entries if x.archived == archived]
        changes: dict[Fact, Fact | None] = {}
        for parent in leaving:
            changes |= noted_children(draft, parent, archived, _stand_in(parent.content))
        draft.replace(changes | dict.fromkeys(leaving), archived)
    for archived in (False, True):
        moved = {x: _without_parents(x, said) for x in draft.document(archived).facts if x.was_under}
        draft.replace({old: new for old, new in moved.items() if new != old}, archived)
    entry_id = None
    if entries:
        entry_id = entries[0].fact.id
    elif handle.lower() in ids:
        entry_id = handle.lower()
    ids -= {fact.id for fact in (*draft.memory.facts, *draft.archive.facts)}  # a merge gave them to others
    cover = Record("forget", timestamp(), ids=",".join(sorted(ids)), hashes=",".join(sorted(hashes)))
    cover = cover._replace(wordings=",".join(sorted(set(map(wording_hash, said)))) or None)
    covers = {"ids": cover.ids, "hashes": cover.hashes, "wordings": cover.wordings}
    draft.log("forget", id=entry_id, hash=entries[0].hash if entries else None, **covers)
    forgotten = Forgotten([cover])
    scrub = partial(_scrub_line, forgotten=forgotten, hashes=hashes, said=said, mentions=mentions)
    if copy := copy_of(home, folder):
        write_markers(folder, [cover])
    if kept := copy_to_wipe(home, folder):
        kept.rewrite(scrub)
    journal.rewrite(folder, scrub)
    for path in (folder.memory, folder.archive, folder.journal, folder.path(CONFLICTS_NAME)):
        files.remove(files.temporary_path(folder.guard(path)))
    message = t("history.forgot", id=entry_id or handle)
    return Result("forgotten", entry_id, f"{message} {t('history.commit_marker')}" if copy else message)


def _stand_in(parent: str) -> str:
    """Return what the children of a forgotten entry note in place of its words."""
    return t("history.blank_prohibition" if is_prohibition(parent) else "history.blank")


def _without_parents(fact: Fact, said: set[str]) -> Fact:
    """Return an entry that was moved from under its parents, without its note of their forgotten words."""
    words = [" ".join(mask_secrets(text).split()) for text in said]

    def blank(parent: str) -> str:
        head, cut, tail = parent.partition("…")  # a long note has lost its middle
        if not cut:
            return _stand_in(parent) if parent in words else parent
        is_forgotten = any((head and x.startswith(head)) or (tail and x.endswith(tail)) for x in words)
        return _stand_in(parent) if is_forgotten else parent

    return fact._replace(was_under=" › ".join(map(blank, fact.was_under.split(" › "))))


def _files_still_mentioning(home: Home, folders: Iterable[Folder], texts: set[str]) -> list[str]:
    """Return the files in which other entries, pages or hosts' notes, not ours to reword, hold a text."""
    mentions, found = _matcher_for(texts), []
    for folder in folders:
        with suppress(ReadError):
            if any(mentions(line.decode(errors="replace")) for line in journal.lines(folder)):
                found.append(folder.journal)
            pages = page_paths(folder, pages_directory(home, folder)).values()
            for path in (folder.memory, folder.archive, *pages):
                if mentions(files.read_text(folder.guard(path)) or ""):
                    found.append(path)
            if root := folder.project:
                notes = (path for layout in LAYOUTS for path in note_paths(home, layout, root))
                found += [path for path in notes if mentions(files.read_plain(path))]
    return found


def _matcher_for(texts: Iterable[str]) -> Callable[[str], object]:
    """Return a test for any of the texts as whole words, in any case or spacing, or as JSON spells them."""
    spellings = {x for text in texts if text for x in (text, json.dumps(text, ensure_ascii=False)[1:-1])}
    return re.compile(
        "|".join(map(as_whole_words, filter(str.strip, spellings))) or "(?!)", re.IGNORECASE
    ).search


def _hashes_of_copies(record: Record, said: set[str], mentions: Callable[[str], object]) -> Iterable[str]:
    """Yield the hashes under which a record of some other entry or page holds the same words."""
    for source, text_hash in ((record.text, record.hash), (record.was, record.was_hash or record.hash)):
        if (
            source
            and text_hash
            and (mentions(source) if record.op == "page" else fact_in(source).content in said)
        ):
            yield text_hash


def _scrub_line(
    line: bytes, forgotten: Forgotten, hashes: set[str], said: set[str], mentions: Callable[[str], object]
) -> bytes:
    """Return a journal line without the forgotten texts; empty if it is torn and may hold one."""

    def blank(fields: dict[str, Any]) -> dict[str, Any]:
        kept = forgotten.blank(fields)
        for key in ("text", "was"):
            if fields["op"] != "page" and "was-under:" in kept.get(key, ""):
                old = fact_in(kept[key])
                if (new := _without_parents(old, said)) != old:
                    kept = kept | {key: format_fact(new)}
        return kept | {"reason": None} if mentions(kept.get("reason", "")) else kept

    if fields := parse_fields(line):
        is_in_kept_page = fields["op"] == "page" and mentions(fields.get("text", ""))
        return b"" if is_in_kept_page else journal.blanked(line, blank)
    text = line.decode(errors="replace")  # torn, perhaps in the middle of the words
    return b"" if mentions(text) or hashes.intersection(re.findall("[0-9a-f]{64}", text)) else line
