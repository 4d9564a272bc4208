"""Naming an entry where a package and the repository around it each have a memory, and each count from m001.

A prefix says whose it is: `here:m001`, `root:m001`, or `up1:m001` for a memory between the two.
"""

from contextlib import suppress
from typing import NamedTuple, TypeVar

from memidx.context import Context
from memidx.core.fact import Fact
from memidx.errors import AmbiguousError, ReadError
from memidx.texts import t
from memidx.types import Entry, Hit

Named = TypeVar("Named", Entry, Hit)

HERE = "here"


class Address(NamedTuple):
    """An entry's handle without a prefix, and the context in which it names that entry."""

    context: Context
    handle: str


def with_prefixes(context: Context, entries: list[Named]) -> list[Named]:
    """Return the entries, each with a handle that names it from this project."""
    prefixes = _prefixes(context)
    if len(prefixes) < 2:
        return entries
    _, *enclosing = prefixes
    taken = {fact.handle for root in enclosing for fact in _facts_of(context, root)}

    def prefixed(entry: Named) -> Named:
        prefix = prefixes.get(entry.project or "")
        if not (prefix and entry.handle) or (prefix == HERE and entry.handle not in taken):
            return entry
        return entry._replace(handle=f"{prefix}:{entry.handle}")

    return list(map(prefixed, entries))


def from_enclosing(context: Context, root: str, handle: str) -> str:
    """Return the handle with a prefix if `root` is a memory above this project, and else as it is."""
    return handle if root == context.project else f"{_prefixes(context)[root]}:{handle}"


def without_prefix(handle: str) -> str:
    """Return the handle as the entry's own memory knows it."""
    return handle.rpartition(":")[2]


def address(context: Context, handle: str, scope: str | None, pending: bool = False) -> Address:
    """Return where a handle leads. Given `pending`, only pending entries count.

    Raises AmbiguousError if it has no prefix, and several of the repository's memories have it.
    """
    prefixes = _prefixes(context)
    if len(prefixes) < 2 or scope == "user":
        return Address(context, handle)
    prefix, _, bare = handle.lower().partition(":")
    for root, own_prefix in prefixes.items():
        if own_prefix == prefix and bare:
            return Address(context.at(root).alone(with_user=False), bare)
    holders = {
        root: fact
        for root in prefixes
        for fact in _facts_of(context, root)
        if handle.lower() in (fact.handle, fact.alias) and (fact.pending or not pending)
    }
    if len(holders) > 1:
        places = "\n".join(
            f"  {prefixes[root]}:{fact.handle}: "
            + (t("facts.withheld") if context.is_withheld(fact) else fact.quoted)
            for root, fact in holders.items()
        )
        raise AmbiguousError(t("projects.ambiguous", id=handle, places=places))
    return Address(context.at(next(iter(holders))).alone() if holders else context, handle)


def _prefixes(context: Context) -> dict[str, str]:
    """Return the prefix of each of the repository's memories that are read here, by root, nearest first."""
    prefixes = {}
    for steps, place in enumerate(context.places()):
        is_top = place.checkout and place.identity == place.checkout.main
        prefixes[place.root] = HERE if steps == 0 else "root" if is_top else f"up{steps}"
    return prefixes


def _facts_of(context: Context, root: str) -> list[Fact]:
    """Return the entries of a project's archive and then of its memory; none if they cannot be read."""
    with suppress(ReadError):
        memory, archive = context.home.documents(context.home.folder(root))
        return [*archive.facts, *memory.facts]
    return []
