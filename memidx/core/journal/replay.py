"""What the journal says that memory holds.

After a git merge the journal tells of two branches at once: an id can name two entries, and one entry can
have two versions. Hashes keep them apart.
"""

from collections.abc import Iterable, Sequence
from itertools import islice
from typing import Literal

from memidx.core.journal.records import Record, split_commas
from memidx.core.text import topic_key

EntryState = Literal["active", "pending", "archived"]
_MOST_RIVALS = 100  # the latest; or thousands of entries on one topic would each list all the rest

_CONCLUSIONS = ("new", "update")  # these modes create an entry only where its topic has no active one


class EntryLife:
    """One entry, from its first record to its last, under whatever ids."""

    __slots__ = ("maybe_gone", "maybe_kept", "records", "versions")

    def __init__(self) -> None:
        self.records: list[Record] = []
        self.versions: list[Version] = []  # none once it is deleted; two if two branches changed it
        self.maybe_gone: tuple[str, ...] = ()  # hashes that another branch replaced or deleted
        self.maybe_kept: str | None = None  # the hash under which it may have outlasted its deletion

    def add_record(self, record: Record) -> None:
        """Add the record to the entry's history, unless it is the last one there already."""
        if not (self.records and self.records[-1] is record):
            self.records.append(record)


class Version:
    """An entry as `record` left it."""

    __slots__ = ("doubted", "hash_is_sure", "id", "life", "record", "rivals", "state", "topic")

    def __init__(self, life: EntryLife, entry_id: str, record: Record, state: EntryState) -> None:
        self.life, self.id, self.record, self.state = life, entry_id, record, state
        self.topic = topic_key(record.topic)
        self.hash_is_sure = record.hash is not None
        self.doubted = False  # the journal cannot tell whether it is still in a file
        self.rivals: Sequence[EntryLife] = ()  # on its topic, and unknown to the branch that saved it

    @property
    def may_be_absent(self) -> bool:
        """Whether the journal allows for this version being in neither file."""
        edits_the_forgotten = self.record.op == "update" and bool(self.record.forgotten)
        return self.doubted or edits_the_forgotten or self.record.hash in self.life.maybe_gone


def is_a_conclusion(record: Record) -> bool:
    """Tell whether the record saved an entry on a topic that had none in use."""
    return bool(record.txn) and record.op == "save" and record.mode in _CONCLUSIONS


def in_order(records: Iterable[Record]) -> list[Record]:
    """Sort records by time, but none before the record that it builds on: teammates' clocks differ.

    Nor does a record go before one that its installation had in front of it, should the clock step back.
    """
    keyed: list[tuple[str, Record]] = []
    written: dict[tuple[str | None, str | None], str] = {}
    last_of: dict[str, tuple[str, int]] = {}  # the time and the position of each installation's last record
    at = ""
    for record in records:
        at = record.at or at
        if record.origin and record.pos is not None:
            last_at, last_position = last_of.get(record.origin, ("", -1))
            if record.pos > last_position:
                at = max(at, last_at)
            last_of[record.origin] = at, record.pos
        base_id = record.was_id or record.id
        base_hash = record.was_hash or (record.undoes and record.hash)
        key = max(at, written.get((base_id, base_hash), "")) if base_hash else at
        if record.op != "dedupe":
            written[record.id, record.hash] = key
        keyed.append((key, record))
    return [record for _, record in sorted(keyed, key=lambda pair: pair[0])]


class Replay:
    """The entries that memory holds according to the records applied so far."""

    def __init__(self, records: Iterable[Record] = ()) -> None:
        """Apply these records, which must be sorted by `in_order`."""
        self.live: dict[str, list[Version]] = {}
        self.latest: dict[str, EntryLife] = {}  # the last entry to have had each id
        self.held: dict[tuple[str | None, str | None], EntryLife] = {}  # by each id and hash that it has had
        self.silenced: dict[str, set[str]] = {}  # the kinds of finding that were dismissed for an id
        self.branched = False  # whether some records were written without sight of others
        self._position = -1
        self._topics: dict[str, dict[Version, None]] = {}
        self._deleted: set[tuple[str | None, str | None]] = set()  # by `txn` and id
        for record in records:
            self.apply(record)

    @property
    def versions(self) -> list[Version]:
        """Every version that no later record has replaced or deleted."""
        return [version for named in self.live.values() for version in named]

    def apply(self, record: Record) -> None:
        """Bring the replay up to date with one more record."""
        op = record.op
        if record.pos is not None:
            if record.pos <= self._position:
                self.branched = True
            self._position = record.pos
        if record.action == "recovered":
            self._end_discarded(record)
        if op in ("save", "conflict"):
            self._save(record)
        elif op == "renumber" and record.was_id:
            self._renumber(record)
        elif op == "merge" and record.action == "superseded":
            self._supersede(record)
        elif op == "delete" or (op == "merge" and record.action == "forgotten"):
            self._delete(record)
        elif op in ("update", "archive", "restore", "renumber", "merge"):
            self._rewrite(record)
        elif op == "resolve":
            self._resolve(record)
        elif op == "clear" and record.id:
            self.silenced.setdefault(record.id, set()).add(
                "orphan" if record.orig_op == "delete" else "missing"
            )
            if not record.txn:  # the older plugin takes the dismissed record out of its replay
                for version in self.live.get(record.id, ()):
                    version.hash_is_sure = False
        elif op in ("dedupe", "forget") and (life := self._life_named(record)):
            life.add_record(record)

    def _end_discarded(self, record: Record) -> None:
        """End the version that git discarded, which the record is about to bring back."""
        for version in list(self.live.get(record.was_id or record.id or "", ())):
            if version.record.hash == record.hash:
                self.held[record.id, record.hash] = version.life
                self._end_version(version)

    def _save(self, record: Record) -> None:
        """Add the entry that the record saves, and note its rivals on the same topic."""
        comes_back = record.undoes or record.action == "recovered"
        life = (comes_back and self.held.get((record.id, record.hash))) or EntryLife()
        if record.id and not (
            record.txn or record.commit
        ):  # the older plugin reuses an id that it no longer sees in the file
            for earlier in self.live.get(record.id, ()):
                earlier.doubted = True
        self.silenced.pop(record.id or "", None)
        version = self._begin_version(
            life, record.id, record, "pending" if record.op == "conflict" else "active"
        )
        if version and version.topic and is_a_conclusion(record):
            others = islice(reversed(self._topics[version.topic]), _MOST_RIVALS)
            version.rivals = [x.life for x in others if x is not version and x.state == "active"][::-1]

    def _rewrite(self, record: Record, state: EntryState | None = None) -> Version | None:
        """Replace the version that the record changes by a new one, and return that."""
        old, life = self._changed_by(record)
        if (old is None or old.doubted) and record.was_hash and life.records:
            life.maybe_gone += (record.was_hash,)
        if old:
            self._end_version(old)
        else:
            self.held.setdefault((None, record.was_hash), life)
        new = self._begin_version(life, record.id, record, state or _state_after(record, old))
        if new and old and state is None and record.op != "merge":
            new.rivals = old.rivals
        if new and new.topic and record.op == "update" and record.mode == "update" and not record.txn:
            self._drop_others_on_topic(new)
        return new

    def _drop_others_on_topic(self, kept: Version) -> None:
        """End the topic's other entries, as the older plugin's update does with no record."""
        for other in [x for x in self._topics[kept.topic] if x is not kept]:
            if other.state == "active":
                other.life.add_record(kept.record)
                self._end_version(other)
            elif other.state == "pending":
                other.doubted = True

    def _renumber(self, record: Record) -> None:
        """Give an entry its new id. The old id stays in use, by an entry that the journal may not know."""
        named = self.live.get(record.was_id or "", [])
        done = any(x.record.hash == record.hash for x in self.live.get(record.id or "", ()))
        if len(named) > 1 or done:
            self._rewrite(record)
        elif named and named[0].record.hash == record.was_hash:
            self._rewrite(record)
            self._assume_version(EntryLife(), record.was_id, record)
        else:
            self._begin_version(EntryLife(), record.id, record, _state_after(record, None))

    def _supersede(self, record: Record) -> None:
        """End a version that a merge replaced.

        Two clones may each record this, so it never ends an entry's last version.
        """
        for version in self.live.get(record.id or "", ()):
            if version.record.hash == record.hash:
                twins = (x for x in self._topics[version.topic] if x.record.hash == record.hash)
                if len({*version.life.versions, *twins}) > 1 or version.may_be_absent:
                    version.life.add_record(record)
                    self._end_version(version)
                return

    def _delete(self, record: Record) -> None:
        """End the version that the record deletes, and note what another branch may have kept of it."""
        version, life = self._changed_by(record)
        life.add_record(record)
        if record.was_hash:
            self.held[record.id, record.was_hash] = life
        if version:
            self._end_version(version)
            # Another branch may have changed what the hash does not cover, such as the pending marker.
            unseen = record.was and version.record.text and record.was != version.record.text
            life.maybe_kept = version.record.hash if unseen else None
        elif record.was_hash and record.id:
            life.maybe_gone += (record.was_hash,)
        if record.id:
            self.latest[record.id] = life
        self._deleted.add((record.txn, record.id))

    def _resolve(self, record: Record) -> None:
        """Settle a conflict by `keep` and `drop`, since the older plugin's A and B are not always ours."""
        kept, dropped = split_commas(record.keep), split_commas(record.drop)
        for name in dropped:
            already = record.txn and (record.txn, name) in self._deleted
            if not already and (version := self._best_version_named(name, record)):
                version.life.add_record(record)
                self._end_version(version)
        if record.was_hash:
            self._rewrite(record, "archived" if record.archived else "active")
        for name in kept:
            if version := self._best_version_named(name, record):
                version.state = "archived" if version.state == "archived" else "active"
                version.rivals = ()
                version.life.add_record(record)
            elif assumed := self._assume_version(self.latest.get(name) or EntryLife(), name, record):
                assumed.doubted = bool(record.txn)

    def _changed_by(self, record: Record) -> tuple[Version | None, EntryLife]:
        """Return the version that a record changes, and its entry's history.

        The version is None if another branch changed it first.
        """
        names = [name for name in (record.was_id, record.id) if name]
        if record.was_hash:
            in_archive = record.was_archived
            for version in (x for name in names for x in self.live.get(name, ())):
                if version.record.hash == record.was_hash and (version.state == "archived") == in_archive:
                    return version, version.life
            for name in names:
                if life := self.held.get((name, record.was_hash)):
                    unsure = (x for x in life.versions if not x.hash_is_sure and x.id == name)
                    return next(unsure, None), life
        for name in names:  # edited by hand since, or a record of the older plugin
            if found := self._best_version_named(name, record):
                return found, found.life
        return None, (record.was_hash and self.held.get((None, record.was_hash))) or EntryLife()

    def _best_version_named(self, name: str, record: Record) -> Version | None:
        """Return the live version with this id that best fits the record's file and topic."""
        topic, in_archive = topic_key(record.topic), record.was_archived
        return max(
            reversed(self.live.get(name, ())),
            key=lambda x: ((x.state == "archived") == in_archive, not x.doubted, x.topic == topic),
            default=None,
        )

    def _life_named(self, record: Record) -> EntryLife | None:
        """Return the history of the entry with the record's id and hash, or else of the last with its id."""
        return self.held.get((record.id, record.hash)) or self.latest.get(record.id or "")

    def _begin_version(
        self, life: EntryLife, entry_id: str | None, record: Record, state: EntryState
    ) -> Version | None:
        """Add the record to an entry's history, and return the version that it leaves; None without an id."""
        life.add_record(record)
        if record.hash:
            self.held[entry_id, record.hash] = life
        return self._add_version(Version(life, entry_id, record, state)) if entry_id else None

    def _assume_version(self, life: EntryLife, entry_id: str | None, cause: Record) -> Version | None:
        """Add a version, with an unknown text, for an entry that is probably there."""
        if not entry_id:
            return None
        life.add_record(cause)
        version = self._add_version(
            Version(life, entry_id, Record(cause.op, cause.at, topic=cause.topic), "active")
        )
        version.doubted = True
        return version

    def _add_version(self, version: Version) -> Version:
        version.life.versions.append(version)
        self.live.setdefault(version.id, []).append(version)
        self._topics.setdefault(version.topic, {})[version] = None
        self.latest[version.id] = version.life
        return version

    def _end_version(self, version: Version) -> None:
        version.life.versions.remove(version)
        self.live[version.id].remove(version)
        del self._topics[version.topic][version]


def _state_after(record: Record, old: Version | None) -> EntryState:
    """Return the state in which the record leaves its entry."""
    if record.is_archived:
        return "archived"
    if record.pending:
        return "pending"
    return (
        old.state
        if old and record.op == "update" and not (record.txn or record.commit or record.mode)
        else "active"
    )
