"""All conversations, listed once and kept, so that a view does not look at thousands of digests."""

import os
from collections import defaultdict
from collections.abc import Container, Iterable

from memidx.api import Memory
from memidx.core.digest_format import Conversation, summary
from memidx.store import files
from memidx.store.digests import CANDIDATES_NAME, digest_folder, digest_names, readable_turns

_FEW = 24  # changed digests; for more, the stored listing is quicker than reading them


class ConversationList:
    """Lists the conversations again once their folder has changed, or one that is about to be shown.

    memidx touches the folder whenever it writes a digest; only another program's edit in place does not.
    """

    def __init__(self, memory: Memory) -> None:
        self._memory = memory
        self._ignored: frozenset[str] = frozenset()
        self._signatures: dict[str, str] = {}  # by path, of the folder and of each digest
        self._by_session: dict[str, Conversation] = {}
        self._by_project: dict[str | None, list[Conversation]] = {}

    def of_project(self, identity: str | None, limit: int, offset: int = 0) -> list[Conversation]:
        """Return some of a project's conversations, newest first. Raises ReadError."""
        self._refresh_if_changed(self._by_project.get(identity, [])[offset : offset + limit])
        return self._by_project.get(identity, [])[offset : offset + limit]

    def count(self, identity: str | None) -> int:
        """Count a project's conversations. Raises ReadError."""
        self._refresh_if_changed(())
        return len(self._by_project.get(identity, []))

    def named(self, sessions: Iterable[str]) -> dict[str, Conversation]:
        """Return the conversations that have these names, of any project. Raises ReadError."""
        wanted = set(sessions)
        self._refresh_if_changed([self._by_session[x] for x in wanted if x in self._by_session])
        return {x: self._by_session[x] for x in wanted if x in self._by_session}

    def _refresh_if_changed(self, shown: Iterable[Conversation]) -> None:
        folder, ignored = digest_folder(self._memory.store), frozenset(self._memory.store.ignored_projects())
        checked = (folder, *(conversation.path for conversation in shown))
        if ignored == self._ignored and all(
            files.is_unchanged(self._signatures.get(path), files.signature(path)) for path in checked
        ):
            return
        # Signatures come first, so that a change during the listing is noticed the next time.
        signatures = {folder: files.signature(folder)}
        for name in set(digest_names(folder)) - {CANDIDATES_NAME}:
            path = f"{folder}{os.sep}{name}"
            signatures[path] = files.signature(path)
        changed = [
            path
            for path, signature in signatures.items()
            if path != folder and not files.is_unchanged(self._signatures.get(path), signature)
        ]
        if ignored == self._ignored and len(changed) <= _FEW:
            conversations = self._with_changes(signatures.keys() - changed, changed)
        else:
            conversations = self._memory.conversations("all", limit=None)
        self._ignored, self._signatures = ignored, signatures
        self._by_session = {conversation.session: conversation for conversation in conversations}
        self._by_project = defaultdict(list)
        for conversation in conversations:
            self._by_project[conversation.project].append(conversation)

    def _with_changes(self, unchanged: Container[str], changed: Iterable[str]) -> list[Conversation]:
        """Return the conversations at the unchanged paths and, read again, at the changed, newest first."""
        conversations = [x for x in self._by_session.values() if x.path in unchanged]
        for path in changed:
            if (found := summary(readable_turns(path))) and found.project not in self._ignored:
                conversations.append(found)
        return sorted(conversations, key=lambda conversation: conversation.last_at, reverse=True)
