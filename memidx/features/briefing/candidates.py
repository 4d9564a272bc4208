"""The facts that memidx may give a model unasked."""

import re
from functools import partial
from typing import NamedTuple
from zlib import crc32

from memidx.context import Context
from memidx.errors import ReadError
from memidx.features.briefing.kept import worked_out_once
from memidx.features.outdated.marks import with_marks
from memidx.features.projects.addresses import with_prefixes
from memidx.store.folder import Folder
from memidx.types import Hit

_RULE_WORDS = (
    r"\b(?:always|never|must|should|requires?|required|needs?|convention|prefer|avoid"
    r"|don't|do not|use|instead)\b"
    "|必须|务必|禁止|不要|不能|不得|应该|需要|避免|一律|统一"
)


class Candidates(NamedTuple):
    """The user's facts and this project's, by fingerprint, each file's in its order."""

    facts: dict[str, Hit]
    faults: list[str]  # why a memory could not be read

    @property
    def in_use(self) -> dict[str, Hit]:
        """Those in MEMORY.md, and those that are in the archive only because it was full."""
        return {key: fact for key, fact in self.facts.items() if fact.kind == "fact" or fact.overflow}


def gather(context: Context) -> Candidates:
    """Read the facts of this project and the user. Pending and obsolete ones are never among them."""
    facts, faults = dict[str, Hit](), []
    model = context.as_model()
    for folder in model.coverage("both").near:
        try:
            stored = worked_out_once(model, folder, "facts", partial(_in_force, model, folder))
        except ReadError as error:
            faults.append(str(error))
            continue
        shown = with_prefixes(model, with_marks(model, list(map(Hit._make, stored.values()))))
        for key, fact in zip(stored, shown, strict=True):
            facts.setdefault(key, fact)
    return Candidates(facts, faults)


def _in_force(model: Context, folder: Folder) -> dict[str, tuple[object, ...]]:
    """Return the fields of each fact that a model may be given, by fingerprint. Raises ReadError."""
    from memidx.core.rows import to_hit  # a hook that finds the facts stored does without these
    from memidx.features.briefing.stored_rows import rows_of
    from memidx.features.facts.presenting import screened

    hits = [to_hit(row, 0) for row in rows_of(model.home, folder) if not (row.pending or row.obsolete)]
    facts: dict[str, tuple[object, ...]] = {}
    for fact in screened(model, hits):
        facts.setdefault(fingerprint(fact), tuple(fact))
    return facts


def fingerprint(fact: Hit) -> str:
    """Return a name for what a fact says and of what, which stays when it is archived or renumbered."""
    said = f"{fact.scope}\n{fact.topic}\n{fact.area}\n{fact.files}\n{fact.under}\n{fact.content}".encode()
    return f"{crc32(said):08x}{len(said):x}"


def is_rule(fact: Hit) -> bool:
    """Tell whether a fact says what to do or to avoid, rather than how something is."""
    return bool(re.search(_RULE_WORDS, fact.content.lower()))
