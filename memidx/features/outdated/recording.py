"""Noting in a fact's comment which of its names the repository has, at the moment that it is written."""

from collections.abc import Sequence
from contextlib import suppress

from memidx.context import Context
from memidx.core.fact import Fact
from memidx.errors import ReadError
from memidx.features.outdated.checkout import checkouts_of
from memidx.features.outdated.names import MAY_BE_MORE, NONE_FOUND, Name, names_in
from memidx.features.outdated.tree import Tree, with_tree
from memidx.store.folder import Folder

_WAIT_SECONDS = 0.05  # for another process that is writing the index
_READ_SECONDS = 1.0  # for the first reading of a small repository


def with_names_found(context: Context, folder: Folder, fact: Fact, old: Fact | None = None) -> Fact:
    """Return a fact that is being saved, or edited from `old`, with the names that the repository has now.

    It never fails, and never looks through a large repository: what it cannot tell is left to the date.
    """
    if old and old.content == fact.content:
        if old.files == fact.files:
            return fact
        # The text was not judged anew, so what it has lost stays lost.
        earlier = old.found or (MAY_BE_MORE,)
        valid = {MAY_BE_MORE, *(name.code for name in names_in(fact.content, fact.files))}
        found = _found_now(context, folder, fact)
        codes = [code for code in dict.fromkeys((*earlier, *found)) if code in valid]
        return fact._replace(found=found and (tuple(codes) or (NONE_FOUND,)))
    return fact._replace(found=_found_now(context, folder, fact), unlike=())


def _found_now(context: Context, folder: Folder, fact: Fact) -> tuple[str, ...]:
    names = names_in(fact.content, fact.files) if folder.project else ()
    if names and (checkout := checkouts_of(context).get(folder.project)) and not context.ignored:
        with suppress(ReadError):
            return tuple(with_tree(context, checkout, _WAIT_SECONDS, lambda tree: _look_up(tree, names)))
    return ()


def _look_up(tree: Tree, names: Sequence[Name]) -> list[str]:
    missing, is_sure = [name for name in names if not tree.holder_of(name)], True
    if missing:
        if tree.is_small:
            is_sure = tree.catch_up(_READ_SECONDS) and not tree.is_sparse
        else:
            is_sure = False
            tree.take_in(tree.checkout.project + name.text for name in names if name.kind != "word")
        missing = [name for name in missing if not tree.holder_of(name)]
    codes = [name.code for name in names if name not in missing]
    if missing and not is_sure:
        codes.append(MAY_BE_MORE)
    return codes or [NONE_FOUND]
