"""Gives every action its way back: an Undo where the journal allows one, and a question where it does not."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, Literal, NamedTuple

from memidx.core.document import fact_in
from memidx.core.journal.records import CHANGES
from memidx.core.masking import mask_under_topic, secrets_in
from memidx.features.changes import observer
from memidx.store.draft import Draft

Loss = Literal["secret", "unjournaled", "dismissed", "forgotten"]  # why a text could not come back


class Operation(NamedTuple):
    """One journaled change, as `Memory.undo` names it. `project` is None for the user's memory."""

    project: str | None
    txn: str


class Undoable(NamedTuple):
    """The operations that one press of Undo takes back, oldest first."""

    operations: tuple[Operation, ...]


class ForGoodError(Exception):
    """Stops a change that would lose these texts for good, until the person has agreed to it."""

    def __init__(self, texts: Sequence[str], loss: Loss) -> None:
        self.texts, self.loss = tuple(texts), loss


def is_undoable(record: Mapping[str, Any]) -> bool:
    """Tell whether a record is of a change, and holds the exact text that undoing it needs."""
    is_exact = not (record.get("masked") or record.get("forgotten"))
    return record.get("op") in CHANGES and bool(record.get("txn")) and is_exact


class Watch:
    """Follows the changes that one action makes, whichever methods of `Memory` it calls."""

    def __init__(self) -> None:
        self.agreed: set[str] = set()  # the texts that the person is willing to lose
        self._drafts: list[Draft] = []

    @contextmanager
    def watching(self) -> Iterator[None]:
        """Inside this, a change raises ForGoodError before it writes, if it would lose a text unagreed."""
        token = observer.set(self._observe)
        try:
            yield
        finally:
            observer.reset(token)

    def ask_before_losing(self, texts: Sequence[str], loss: Loss) -> None:
        """Raise ForGoodError unless the person has agreed to lose all these texts."""
        if not self.agreed.issuperset(texts):
            raise ForGoodError(texts, loss)

    @property
    def undoable(self) -> Undoable | None:
        """What was changed, provided that all of it can be taken back."""
        operations = []
        for draft in self._drafts:
            changes = [x for x in draft.records if x["op"] in CHANGES and x.get("txn")]
            if not all(map(is_undoable, changes)):
                return None
            if changes:
                operations.append(Operation(draft.folder.project, changes[0]["txn"]))
        return Undoable(tuple(operations)) if operations else None

    def _observe(self, draft: Draft) -> None:
        self.ask_before_losing(
            _lost_for_good(draft), "secret" if draft.settings.audit_enabled else "unjournaled"
        )
        self._drafts.append(draft)


def _lost_for_good(draft: Draft) -> list[str]:
    """Return the words of each entry that the draft removes or rewrites, and the journal would not keep."""
    lost = []
    for record in draft.records:
        if record["op"] not in ("update", "delete") or not record.get("was"):
            continue
        was, text = record["was"], record.get("text")
        old = fact_in(was)
        words = old.content
        if text and fact_in(text).content == words:
            continue
        is_bare_password = mask_under_topic(old.topic, words) != words
        loses_secret = draft.settings.sensitive_scan and (
            is_bare_password or secrets_in(was) - secrets_in(text)
        )
        if loses_secret or not draft.settings.audit_enabled:
            lost.append(words)
    return lost
