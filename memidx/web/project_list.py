"""The projects that the panel can open, as its project switcher finds them."""

import heapq
import os
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from memidx.core.text import normalize_text
from memidx.errors import NotFoundError
from memidx.store.projects import Project
from memidx.texts import t
from memidx.web.keys import key_of


def project_name(root: str) -> str:
    """Return the name of the project's root folder."""
    return os.path.basename(root) or root


def _endings(root: str) -> list[str]:
    """Return the folder's name, then that with the folder above it, and so on."""
    parts = root.split(os.sep)
    return [os.sep.join(parts[start:]) for start in reversed(range(1, len(parts))) if parts[start]]


class _Choice(NamedTuple):
    normalized_name: str
    normalized_path: str
    root: str


class ProjectList:
    """Holds the project that the panel was started in, and the known ones that are not ignored."""

    def __init__(self, known: Sequence[Project], start_root: str | None) -> None:
        self.known = known
        roots = {project.path for project in known if not project.ignored}
        if start_root:
            roots.add(start_root)
        self._roots = {key_of(root): root for root in roots}
        self._choices = sorted(
            _Choice(normalize_text(project_name(root)), normalize_text(root), root) for root in roots
        )
        self._endings = Counter(ending for root in roots for ending in _endings(root))

    def name_of(self, root: str) -> str:
        """Return the shortest ending of the project's path that no other project's path has."""
        return next((ending for ending in _endings(root) if self._endings[ending] <= 1), root)

    def root(self, key: str) -> str:
        """Return the root of the project with this key. Raises NotFoundError."""
        if key not in self._roots:
            raise NotFoundError(t("panel.unknown_project"))
        return self._roots[key]

    def matching(self, query: str, limit: int) -> tuple[list[str], int]:
        """Return up to `limit` roots whose paths hold every word of the query, and how many match in all.

        Projects whose name starts with the query come first, then those whose name holds it.
        """
        found, wanted = self._choices, normalize_text(query)
        for word in wanted.split():
            found = [choice for choice in found if word in choice.normalized_path]

        def rank(choice: _Choice) -> int:
            if choice.normalized_name.startswith(wanted):
                return 0
            return 1 if wanted in choice.normalized_name else 2

        best = heapq.nsmallest(limit, found, rank) if wanted else found[:limit]
        return [choice.root for choice in best], len(found)
