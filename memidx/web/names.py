"""The opaque names by which the browser speaks of things: never by a path, nor by text that may be secret."""

import heapq
import os
from collections import OrderedDict
from collections.abc import Sequence
from hashlib import blake2b
from typing import TypeVar

from memidx.core.text import normalize_text
from memidx.errors import NotFoundError
from memidx.store.projects import Project
from memidx.texts import t

T = TypeVar("T")

_MOST_KEPT = 20_000
_SALT = os.urandom(16)


def key_of(value: object) -> str:
    """The same for equal values, in this run. Salted, so that it cannot be used to guess at masked text."""
    return blake2b(ascii(value).encode(), digest_size=8, key=_SALT).hexdigest()


def project_name(root: str) -> str:
    return os.path.basename(root) or root


class Shown:
    """What the latest pages showed, so that an action is on exactly what the person saw."""

    def __init__(self) -> None:
        self._values: OrderedDict[str, object] = OrderedDict()

    def keep(self, value: object) -> str:
        key = key_of(value)
        self._values[key] = value
        self._values.move_to_end(key)
        if len(self._values) > _MOST_KEPT:
            self._values.popitem(last=False)
        return key

    def recall(self, key: str, kind: type[T]) -> T:
        """Raises NotFoundError."""
        if isinstance(value := self._values.get(key), kind):
            return value
        raise NotFoundError(t("panel.expired"))


class Directory:
    """The projects that the panel can open: the one it was started in, and the known ones not ignored."""

    def __init__(self, known: Sequence[Project], own: str | None) -> None:
        self.known = known
        roots = {x.path for x in known if not x.ignored} | ({own} if own else set())
        self._roots = {key_of(root): root for root in roots}
        self._listed = sorted(
            (normalize_text(project_name(root)), normalize_text(root), root) for root in roots
        )

    def root(self, key: str) -> str:
        """Raises NotFoundError."""
        if key not in self._roots:
            raise NotFoundError(t("panel.unknown_project"))
        return self._roots[key]

    def matching(self, query: str, limit: int) -> tuple[list[str], int]:
        """The first roots whose paths hold every word, those named so leading; and how many do."""
        found, wanted = self._listed, normalize_text(query)
        for word in wanted.split():
            found = [row for row in found if word in row[1]]
        best = found[:limit]
        if wanted:
            best = heapq.nsmallest(limit, found, lambda x: (not x[0].startswith(wanted), wanted not in x[0]))
        return [root for _, _, root in best], len(found)
