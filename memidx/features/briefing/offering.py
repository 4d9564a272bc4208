"""Giving one conversation the facts that it needs and does not have, and noting each in its ledger."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING
from zlib import crc32

from memidx import features
from memidx.context import Context
from memidx.core.journal.records import timestamp
from memidx.core.masking import mask
from memidx.core.speech import in_own_tag, shortened
from memidx.features.briefing.candidates import Candidates, fingerprint, gather
from memidx.features.briefing.freshness import memory_signatures
from memidx.features.briefing.layout import HOST_BYTES, Message, size
from memidx.store.given import Delivery, GivenLedger, changing_given_ledger
from memidx.texts import t
from memidx.types import Hit

if TYPE_CHECKING:  # an event loads only the one that it needs
    import memidx.features.briefing.composing
    import memidx.features.briefing.errors
    import memidx.features.briefing.paths
    import memidx.features.briefing.relevance  # noqa: F401

_CUE_BYTES = 2500  # for the facts that one prompt, file or error brings
_FACTS_PER_FILE = 5
_MOST_REMOVALS = 25
_NAME_CHARS = 60
_MOST_MARKS, _MARK_CHARS = 5, 200


class Offer:
    """One event's look at the memory on behalf of a conversation, under the lock of its ledger."""

    def __init__(self, context: Context, ledger: GivenLedger, candidates: Candidates, after: str) -> None:
        self._context, self.ledger, self._candidates = context, ledger, candidates
        self._scan = context.settings.sensitive_scan
        self._after = after
        self._texts: list[str] = []

    @property
    def text(self) -> str:
        """All that was added, for the model."""
        return "\n".join(filter(None, self._texts))

    @property
    def _room(self) -> int:
        """The bytes that the host would still pass to the model."""
        return HOST_BYTES - sum(map(size, (self._after, *self._texts)))

    def brief(self, instruction_files: Sequence[str], note: str = "") -> None:
        """Add the briefing, without the facts that the model holds or reads in those files of the host's.

        A `note` is given even where briefings are off.
        """
        from memidx.store.instruction_files import already_stated  # no other event pays for importing it

        ledger = self.ledger
        compacted = ledger.session if ledger.compacted else None
        if ledger.project != self._context.identity:  # the other project's facts were not removed
            self._take_back(
                "replaced",
                [
                    x
                    for key, x in ledger.held().items()
                    if x.scope == "project" and key not in self._candidates.facts
                ],
            )
        facts, held = self._candidates.facts, ledger.held()
        if stated := already_stated((fact.content for fact in facts.values()), instruction_files):
            self._note(
                "host", {key: x for key, x in facts.items() if x.content in stated and key not in held}
            )
        if self._context.settings.briefing:
            briefing = features.briefing.composing.compose(
                self._context, self._candidates, ledger.held(), compacted, note
            )
            self._note("briefing", {fingerprint(fact): fact for fact in briefing.facts})
            self._texts.append(briefing.text)
        elif note:
            self._texts.append(in_own_tag("changes", [note]))
        ledger.briefed, ledger.compacted, ledger.project = True, False, self._context.identity
        ledger.known = list(self._candidates.in_use)

    def is_news_to(self, other: GivenLedger) -> bool:
        """Tell whether another conversation has, at any point, known the memory otherwise than it is now."""
        facts, given = self._candidates.facts, [x for x in other.deliveries if x.reason != "failure"]
        doubts = {_doubts(x.fingerprint, facts[x.fingerprint]) for x in given if x.fingerprint in facts}
        return (
            set(other.known) != self._candidates.in_use.keys()
            or any(x.fingerprint not in facts or x.reason in ("added", "tool") for x in given)
            or set(other.marked) != doubts - {None}
        )

    def forget_briefing(self) -> None:
        """Note that the model has lost its briefing, but nothing that came after it."""
        self._take_back("replaced", [x for x in self.ledger.held().values() if x.reason == "briefing"])

    def tell_changes(self) -> None:
        """Add what was saved, corrected or removed since the conversation last heard."""
        ledger, candidates = self.ledger, self._candidates
        # A file that cannot be read has not lost its facts. After a full briefing, the next prompt has room.
        if candidates.faults or self._room < HOST_BYTES // 2:
            return
        held, known = ledger.held(), set(ledger.known)
        corrections = self._corrections(candidates.facts)
        new = {key: candidates.facts[key] for key in corrections}
        if self._context.settings.briefing:
            new |= {key: x for key, x in candidates.in_use.items() if key not in known and key not in held}
        replaced = {old.fingerprint for old in corrections.values()}
        gone = [x for key, x in held.items() if key not in candidates.facts and key not in replaced]
        names = ", ".join(map(_name, gone[:_MOST_REMOVALS]))
        notes = [t("briefing.removed", facts=names)] if gone else []
        for key in self.untold_doubts()[:_MOST_MARKS]:
            notes.append(f"{_name(held[key])}: {_doubts_in_words(candidates.facts[key])}")
            self._note_doubts(key, candidates.facts[key])
        message = Message("changes", t("briefing.changes"), self._scan)
        overflow_note = t("briefing.more_changes", count=len(new))
        chosen = message.fitting(new, self._room - _CUE_BYTES, [*notes, overflow_note], corrections)
        if len(chosen) < len(new):
            notes.append(t("briefing.more_changes", count=len(new) - len(chosen)))
        self._texts.append(message.text(chosen, notes, corrections, cut_long=True))
        self._take_back("removed", gone[:_MOST_REMOVALS])
        self._note("added", chosen)
        ledger.known = list(candidates.in_use)

    def untold_doubts(self) -> list[str]:
        """Return the keys of the held facts whose dispute or marks have changed since the model saw them."""
        told = {entry.partition(":")[0]: entry for entry in self.ledger.marked}
        facts = self._candidates.facts
        return [
            key for key in self.ledger.held() if key in facts and told.get(key) != _doubts(key, facts[key])
        ]

    def recall_for_prompt(self, prompt: str) -> None:
        """Add the few facts that the prompt is about."""
        self._add(
            "prompt", lambda facts: features.briefing.relevance.about_prompt(self._context, facts, prompt)
        )

    def recall_for_error(self, command: str, output: str, failed: bool) -> None:
        """Add the facts that describe the error in a command's output, if it holds one."""
        self._add(
            "error", lambda facts: features.briefing.errors.about_output(facts, command, output, failed)
        )

    def recall_for_file(self, path: str) -> None:
        """Add the facts about a file that the agent read or changed, the closest first."""
        paths = features.briefing.paths
        if not (names := paths.names_by_project(self._context, path)):
            return

        def choose(facts: Mapping[str, Hit]) -> list[str]:
            held = self.ledger.held()
            fits = {
                key: paths.closeness(fact, names[fact.project])
                for key, fact in facts.items()
                if key not in held and fact.project in names
            }
            about = (key for key, fit in fits.items() if fit != paths.UNRELATED)
            return sorted(about, key=lambda key: (fits[key], facts[key].at or ""), reverse=True)[
                :_FACTS_PER_FILE
            ]

        self._add("file", choose, mask(names[None], self._scan).text)

    def note_tool_use(self, exchange: str, changed: bool) -> list[Hit]:
        """Note the facts that the model saved or read with a memory tool, and return those that are new.

        `exchange` is the call's arguments and reply. One that `changed` memory may also have removed facts.
        """
        said, held, facts = " ".join(exchange.split()), self.ledger.held(), self._candidates.facts
        seen = {key: x for key, x in facts.items() if key not in held and _is_in(x, said, changed)}
        self._note("tool", seen)
        if changed and not self._candidates.faults:
            gone = (x for key, x in self.ledger.held().items() if key not in facts and x.handle in said)
            self._take_back("removed", gone)
        known = set(self.ledger.known)
        return [fact for key, fact in seen.items() if key not in known]

    def _add(
        self, reason: str, choose: Callable[[Mapping[str, Hit]], Sequence[str]], file: str | None = None
    ) -> None:
        """Add a message with the facts that `choose` picks, but for those that the model holds."""
        facts, held = self._candidates.facts, self.ledger.held()
        if facts.keys() <= held.keys():
            return
        wanted = {key: facts[key] for key in choose(facts) if key not in held}
        message = Message("facts", t(f"briefing.for_{reason}", file=file), self._scan)
        corrections = self._corrections(wanted)
        chosen = message.fitting(wanted, min(self._room, _CUE_BYTES), corrected=corrections)
        self._texts.append(message.text(chosen, corrected=corrections, cut_long=True))
        self._note(reason, chosen, file)

    def _corrections(self, facts: Mapping[str, Hit]) -> dict[str, Delivery]:
        """Map each of these facts that rewords one which the model holds to that earlier delivery."""
        held = self.ledger.held()
        outdated = {(x.scope, x.handle): x for key, x in held.items() if key not in self._candidates.facts}
        new = ((key, (fact.scope, fact.handle)) for key, fact in facts.items() if key not in held)
        return {key: outdated[name] for key, name in new if name in outdated}

    def _note(self, reason: str, facts: Mapping[str, Hit], file: str | None = None) -> None:
        corrections, now = self._corrections(facts), timestamp()
        self._take_back("replaced", corrections.values())
        for key, fact in facts.items():
            why = "corrected" if key in corrections and reason == "added" else reason
            self._note_doubts(key, fact)
            topic = fact.topic and mask(fact.topic, self._scan).text
            self.ledger.deliveries.append(Delivery(now, why, fact.scope, fact.handle, topic, key, file))

    def _note_doubts(self, key: str, fact: Hit) -> None:
        """Note that the model has seen the fact's dispute and marks as they are now."""
        self.ledger.marked = [entry for entry in self.ledger.marked if entry.partition(":")[0] != key]
        if doubts := _doubts(key, fact):
            self.ledger.marked.append(doubts)

    def _take_back(self, reason: str, earlier: Iterable[Delivery]) -> None:
        self.ledger.deliveries += [x._replace(at=timestamp(), reason=reason, file=None) for x in earlier]


@contextmanager
def offering(context: Context, session: str, after: str = "") -> Iterator[Offer]:
    """Give an offer for this conversation, and then store what it handed out. Raises WriteError.

    `after` is text that goes to the model in the same message, and so takes some of the room.
    """
    with changing_given_ledger(context.home, session) as ledger:
        # Before the files are read, so that no change is missed.
        signatures = memory_signatures(context)
        candidates = gather(context)
        yield (offer := Offer(context, ledger, candidates, after))
        held = ledger.held().keys()
        ledger.has_all = candidates.facts.keys() <= held
        is_up_to_date = held <= candidates.facts.keys() and candidates.in_use.keys() <= {*ledger.known, *held}
        ledger.signatures = signatures if is_up_to_date and not offer.untold_doubts() else []


def _doubts(key: str, fact: Hit) -> str | None:
    """Return the ledger's entry for a fact's dispute and marks; None if it has neither."""
    if not (fact.disputed or fact.marks):
        return None
    return f"{key}:{crc32(ascii((fact.disputed, fact.marks)).encode()):08x}"


def _doubts_in_words(fact: Hit) -> str:
    """Return what a model that holds the fact is told of its dispute and marks, or that they have ended."""
    dispute = t("briefing.disputed") if fact.disputed else ""
    return f"{dispute} {shortened(' '.join(fact.marks), _MARK_CHARS)}".strip() or t("briefing.undoubted")


def _is_in(fact: Hit, exchange: str, changed: bool) -> bool:
    """Tell whether a memory tool's arguments or reply, on one line, held this fact."""
    is_named = (fact.handle if changed else f"[{fact.handle}]") in exchange
    return is_named and " ".join(fact.content.split()) in exchange


def _name(delivery: Delivery) -> str:
    labels = filter(
        None,
        (
            shortened(delivery.topic or "", _NAME_CHARS),
            t("reading.user") if delivery.scope == "user" else None,
        ),
    )
    return f"[{delivery.handle}] ({', '.join(labels)})".removesuffix(" ()")
