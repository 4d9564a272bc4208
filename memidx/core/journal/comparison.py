"""Comparing what the journal says that memory holds with what the files hold."""

from collections import Counter
from collections.abc import Callable, Iterable
from typing import Literal, NamedTuple

from memidx.core.document import Document, fact_in, still_archived
from memidx.core.fact import Fact
from memidx.core.journal.chains import reads_as
from memidx.core.journal.replay import EntryLife, Replay, Version
from memidx.core.text import fact_hash, topic_key

FindingKind = Literal["missing", "orphan", "changed", "duplicate"]


class StoredFact(NamedTuple):
    """An entry in one of a scope's two files."""

    fact: Fact
    archived: bool
    hash: str


class Difference(NamedTuple):
    """One disagreement between the files, which hold `entry`, and the journal, which holds `version`."""

    kind: FindingKind
    id: str
    archived: bool
    entry: StoredFact | None = None
    version: Version | None = None


def stored_facts(memory: Document, archive: Document) -> list[StoredFact]:
    """Return the entries of MEMORY.md and then those of the archive, each with its hash."""
    return [
        StoredFact(fact, archived, fact_hash(fact.topic, fact.content))
        for archived, facts in ((False, memory.facts), (True, still_archived(memory, archive)))
        for fact in facts
    ]


class Comparison:
    """The files' entries that have an id, each paired with its version in the journal."""

    def __init__(self, replay: Replay, memory: Document, archive: Document) -> None:
        self._replay = replay
        self.entries = stored_facts(memory, archive)
        self.versions: dict[StoredFact, Version] = {}
        self._taken: set[Version] = set()
        self._unpaired = [entry for entry in self.entries if entry.fact.id]
        self._pair(self._versions_with_its_hash)
        self._pair(self._versions_under_any_id)
        # A merge can keep an earlier text of an entry beside its latest.
        paired_lives = {version.life for version in self._taken}
        self._unpaired = [x for x in self._unpaired if self._life_that_held(x) not in paired_lives]
        self._pair(lambda x: self._versions_on_topic(x, x.fact.id))
        self._pair(lambda x: self._versions_on_topic(x, x.fact.was_id))
        self._pair(lambda x: self._live_versions(x.fact.id))
        self.survivors = [x for x in self._unpaired if self._outlasted_deletion(x, memory)]
        self._unpaired = [x for x in self._unpaired if x not in self.survivors]

    def life_of(self, entry: StoredFact) -> EntryLife | None:
        """Return the journal's history of this entry, or None if the journal does not know it."""
        version = self.versions.get(entry)
        return version.life if version else self._life_that_held(entry)

    def superseded(self) -> list[Version]:
        """Return the versions that are in no file because a merge kept another.

        That may be another version of the same entry, or the same words under another id.
        """
        lives = {version.life for version in self._taken}
        hashes = {version.record.hash for version in self._taken} - {None}
        return [
            version
            for version in self._replay.versions
            if version not in self._taken
            and (version.may_be_absent or version.life in lives or version.record.hash in hashes)
        ]

    def differences(self) -> list[Difference]:
        """Return every disagreement, but for those that a `clear` record dismissed."""
        counts = Counter((entry.fact.id, entry.archived) for entry in self.entries)
        # Two branches give out the same ids, so sharing one is a fault only in an entry that nobody saved.
        found = [
            Difference(
                "missing" if counts[x.fact.id, x.archived] == 1 else "duplicate", x.fact.handle, x.archived, x
            )
            for x in self._unpaired
        ]
        copies = Counter((entry.fact.identity, entry.archived) for entry in self.entries if entry.fact.id)
        found += [
            Difference("duplicate", id or "", where) for ((id, _, _), where), n in copies.items() if n > 1
        ]
        found += [
            Difference("changed", x.fact.handle, x.archived, x, version)
            for x, version in self.versions.items()
            if _text_differs(x, version) or self._was_unfrozen(x, version)
        ]
        explained = self._taken.union(self.superseded())
        found += [
            Difference("orphan", version.id, version.state == "archived", None, version)
            for version in self._replay.versions
            if version not in explained
        ]
        return [x for x in found if x.kind not in self._replay.silenced.get(x.id, ())]

    def typed(self) -> list[StoredFact]:
        """Return the entries with no id that the journal has never heard of."""
        return [x for x in self.entries if not x.fact.id and (None, x.hash) not in self._replay.held]

    def _was_unfrozen(self, entry: StoredFact, version: Version) -> bool:
        """Tell whether the entry has lost its pending mark, and no other branch settled its conflict."""
        if version.state != "pending" or entry.fact.pending or not version.record.txn:
            return False
        return not (self._replay.branched and any(x.op == "resolve" for x in version.life.records))

    def _pair(self, candidates: Callable[[StoredFact], Iterable[Version]]) -> None:
        """Pair each unpaired entry with its latest free candidate, preferring one in the same file."""
        for entry in self._unpaired:
            if free := [version for version in candidates(entry) if version not in self._taken]:
                best = max(reversed(free), key=lambda x: (x.state == "archived") == entry.archived)
                self.versions[entry] = best
                self._taken.add(best)
        self._unpaired = [entry for entry in self._unpaired if entry not in self.versions]

    def _live_versions(self, entry_id: str | None) -> list[Version]:
        return self._replay.live.get(entry_id or "", [])

    def _versions_with_its_hash(self, entry: StoredFact) -> list[Version]:
        """Return the live versions with the entry's id and hash; of several, those with its very words."""
        found = [x for x in self._live_versions(entry.fact.id) if x.record.hash == entry.hash]
        exact = [x for x in found if not _text_differs(entry, x)] if len(found) > 1 else []
        return exact or found

    def _versions_on_topic(self, entry: StoredFact, entry_id: str | None) -> list[Version]:
        """Return the live versions with this id that have the entry's topic."""
        return [
            version
            for version in self._live_versions(entry_id)
            if version.topic == topic_key(entry.fact.topic)
        ]

    def _versions_under_any_id(self, entry: StoredFact) -> list[Version]:
        """Return the entry's live versions that have its text, whatever their ids."""
        life = self._life_that_held(entry)
        return [version for version in life.versions if version.record.hash == entry.hash] if life else []

    def _outlasted_deletion(self, entry: StoredFact, memory: Document) -> bool:
        """Tell whether one branch deleted the entry while another changed it or kept it in a conflict."""
        life = self._life_that_held(entry)
        if life is None:
            return False
        contested = entry.fact.id in memory.disputed or any(x.op == "resolve" for x in life.records)
        return self._replay.branched and (contested or life.maybe_kept == entry.hash)

    def _life_that_held(self, entry: StoredFact) -> EntryLife | None:
        """Return the history that once had this entry's text under its id, or under its former id."""
        held, fact = self._replay.held, entry.fact
        return (
            held.get((fact.id, entry.hash)) or (fact.was_id and held.get((fact.was_id, entry.hash))) or None
        )


def _text_differs(entry: StoredFact, version: Version) -> bool:
    """Tell whether the entry's text is surely not the one that the journal has for it."""
    record = version.record
    if not version.hash_is_sure:
        return False
    if record.text is None:
        # The older plugin hashes the topic `Indent Style`, and writes it so that it reads back as `Indent`.
        return record.hash != entry.hash and version.topic == topic_key(entry.fact.topic)
    if record.hash != entry.hash:
        return True
    if record.text.startswith(f"- {entry.fact.content} <!--"):  # nearly always, and it saves parsing
        return False
    return not reads_as(fact_in(record.text).content, entry.fact.content)
