"""Noting in a fact's comment which of its names the repository has, at the moment that it is written."""

from memidx.context import Context
from memidx.core.fact import Fact
from memidx.errors import ReadError
from memidx.features.outdated.checkout import checkout_of
from memidx.features.outdated.names import MAY_BE_MORE, NONE_FOUND, Name, names_in
from memidx.features.outdated.tree import Tree, with_tree

_WAIT_SECONDS = 0.05  # for another process that is writing the index
_READ_SECONDS = 1.0  # for the first reading of a small repository


def with_names_found(context: Context, fact: Fact) -> Fact:
    """Return a project's fact, newly saved or reworded, with the names that the repository has now.

    It never fails, and never looks through a large repository: what it cannot tell is left to the date.
    """
    names, found = names_in(fact.content, fact.files), list[str]()
    if names and (checkout := checkout_of(context)) and not context.ignored:
        try:
            found = with_tree(context, checkout, _WAIT_SECONDS, lambda tree: _look_up(tree, names))
        except ReadError:
            found = []
    return fact._replace(found=tuple(found), unlike=())


def _look_up(tree: Tree, names: list[Name]) -> list[str]:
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
