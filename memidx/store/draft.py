"""A change to one scope that is being worked out: the new texts, and the journal records that tell of it."""

from bisect import bisect_left
from collections.abc import Mapping, Sequence
from typing import Any

from memidx.core.document import Document, RemovedEntry, facts_in_use, new_document, unfinished_moves
from memidx.core.fact import NO_NUMBER, Fact, format_fact, format_id, handle_of, id_number
from memidx.core.text import fact_hash, topic_key
from memidx.errors import AmbiguousError, NotFoundError
from memidx.store.folder import Folder
from memidx.store.settings import Settings
from memidx.texts import t
from memidx.types import Actor

Fields = dict[str, Any]


class Draft:
    """One scope's two documents as a change will leave them, and the journal records for that change.

    Assign edited documents to `memory` and `archive`, and `log` each entry that changed.
    """

    def __init__(
        self, folder: Folder, settings: Settings, actor: Actor, memory: Document, archive: Document, top: int
    ) -> None:
        self.folder, self.settings, self.actor = folder, settings, actor
        self.memory, self.archive = memory, archive
        self.records: list[Fields] = []
        self.undoes: str | None = None  # the `txn` that these records take back
        ids = (name for x in (*memory.facts, *archive.facts) for name in (x.id, x.was_id, *x.conflict_with))
        # The number of the highest id that was ever used here.
        self.top = max((top, *(n for n in map(id_number, filter(None, ids)) if n != NO_NUMBER)))
        self.finish_moves()

    def finish_moves(self) -> None:
        """Drop the archive's copy of each entry that an interrupted move left in both files.

        Nothing is done while there are conflict markers, as the other side may have archived the entry.
        """
        if not (self.memory.unmerged or self.archive.unmerged):
            self.replace(dict.fromkeys(unfinished_moves(self.memory, self.archive)), archived=True)

    def new_id(self) -> str:
        """Return the next unused id, and count it as used."""
        self.top += 1
        return format_id(self.top)

    def document(self, archived: bool) -> Document:
        """Return the drafted ARCHIVE.md if `archived`, and else the drafted MEMORY.md."""
        return self.archive if archived else self.memory

    def in_use(self) -> list[Fact]:
        """Return the entries that a new fact is compared with: MEMORY.md's, and the archive's overflow."""
        return facts_in_use(self.memory, self.archive)

    def is_overflow(self, fact: Fact) -> bool:
        """Tell whether an entry in use stands in the archive."""
        return fact.overflow and fact in self.archive.facts

    def change_in_use(self, changes: Mapping[Fact, Fact | None]) -> None:
        """Replace or remove entries in use, each in the document that holds it."""
        overflow = set(filter(self.is_overflow, changes))
        self.replace({old: new for old, new in changes.items() if old not in overflow})
        self.replace({old: changes[old] for old in overflow}, archived=True)

    def log_in_use(self, op: str, new: Fact | None, old: Fact, /, **fields: Any) -> None:
        """Add the journal record of a change to an entry in use, in whichever document it is."""
        self.log(op, new, old, archived=self.is_overflow(old) or None, **fields)

    def set_document(self, document: Document, archived: bool) -> None:
        """Make this the drafted ARCHIVE.md if `archived`, and else the drafted MEMORY.md."""
        if archived:
            self.archive = document
        else:
            self.memory = document

    def started(self, archived: bool) -> Document:
        """Return one of the two documents, or a new one with its title if it is empty."""
        document = self.document(archived)
        return document if document.text else new_document("archive" if archived else self.folder.scope)

    def replace(self, changes: Mapping[Fact, Fact | str | None], archived: bool = False) -> None:
        """Replace entries in one of the two documents; an entry that is mapped to None is removed."""
        if changes:
            self.set_document(self.document(archived).replace(changes), archived)

    def put_back(self, entries: Sequence[RemovedEntry], archived: bool) -> None:
        """Return removed entries to where they stood, starting the file if there is none."""
        if entries:
            self.set_document(self.started(archived).put_back(entries), archived)

    def add(self, new: Sequence[Fact | str], section: str | None, archived: bool = False) -> None:
        """Add entries at the end of a section, starting the file if there is none."""
        self.set_document(self.started(archived).add(new, section), archived)

    def find(self, handle: str, archived: bool = False) -> Fact:
        """Return the one entry in use, or in the archive, with this id or handle.

        A model finds no frozen one. Raises NotFoundError, AmbiguousError.
        """
        named = [(fact, True) for fact in self.archive.named(handle) if archived or fact.is_overflow_in_use]
        if not archived:
            named = [(fact, False) for fact in self.memory.named(handle)] + named
        if self.actor.is_model and self.settings.conflict_freeze:
            named = [(fact, in_archive) for fact, in_archive in named if not fact.pending]
        if not named:
            path = self.folder.archive if archived else self.folder.memory
            raise NotFoundError(t("facts.not_found", id=handle, path=path))
        if len({self.document(in_archive).source(fact) for fact, in_archive in named}) > 1:
            places = "\n".join(self._named_line(fact, in_archive) for fact, in_archive in named)
            raise AmbiguousError(t("facts.ambiguous_in_file", id=handle, places=places))
        fact, _ = named[0]
        return fact

    def _named_line(self, fact: Fact, archived: bool) -> str:
        """Return a line with a handle that is the entry's alone, its place and its text."""
        path = self.folder.archive if archived else self.folder.memory
        content = t("facts.withheld") if self.actor.is_model and fact.obsolete else fact.quoted
        return f"  {fact.alias or handle_of(fact.topic, fact.content)}  {path}:{fact.start + 1}: {content}"

    def log(self, op: str, new: Fact | None = None, old: Fact | None = None, /, **fields: Any) -> None:
        """Add the journal record of one entry's change from `old` to `new`.

        Call it while `old` is still in its document. `fields` add to the record's fields, or override them.
        """
        record: Fields = {"op": op}
        if subject := new or old:
            record |= {
                "id": subject.id,
                "topic": subject.topic,
                "hash": fact_hash(subject.topic, subject.content),
                "section": subject.section,
                "area": subject.area,
            }
        if new:
            record |= {"text": format_fact(new), "pending": new.pending or None}
        if old:
            document = self.document(op == "restore" or bool(fields.get("archived")))
            record |= {
                "was": document.source(old),
                "wasHash": fact_hash(old.topic, old.content),
                "wasLine": old.start + 1,
                "wasPlace": bisect_left(document.facts, old.start, key=lambda fact: fact.start),
            }
            if new and new.id != old.id:
                record["wasId"] = old.id
            if new and new.section != old.section:
                record["wasSection"] = old.section or ""
        self.records.append(record | fields)

    def renumber_duplicates(self) -> None:
        """Give the later of two entries with one id a new id, and keep conflicts pointing at it."""
        seen: dict[str, Fact] = {}
        for archived in (False, True):
            facts = self.document(archived).facts
            changes: dict[Fact, Fact] = {}
            moved: dict[tuple[str, str], str] = {}
            for fact in facts:
                if fact.id and (first := seen.setdefault(fact.id, fact)) is not fact:
                    new_id = self.new_id()
                    changes[fact] = fact._replace(id=new_id, was_id=fact.id)
                    if topic_key(fact.topic) != topic_key(first.topic):
                        moved[fact.id, topic_key(fact.topic)] = new_id
            if moved:
                for fact in facts:
                    others = tuple(moved.get((x, topic_key(fact.topic)), x) for x in fact.conflict_with)
                    if others != fact.conflict_with:
                        changes[fact] = changes.get(fact, fact)._replace(conflict_with=others)
            for old, new in changes.items():
                self.log("renumber", new, old, archived=archived or None)
            self.replace(changes, archived)
