"""All conversations, listed once and kept, so that a view does not look at thousands of digests."""

import os
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple, Self

from memidx.api import Memory
from memidx.core.digest_format import Conversation, summary
from memidx.store import files
from memidx.store.digests import (
    CANDIDATES_NAME,
    digest_folder,
    digest_names,
    listing_path,
    readable_turns,
    written_folder,
)

_FEW = 24  # changed digests; for more, the stored listing is quicker than reading them


class _State(NamedTuple):
    """What a listing was made from, besides the digests themselves."""

    folder: str
    ignored: frozenset[str]
    folder_signature: str
    listing_signature: str  # of the stored listing

    def is_as(self, earlier: Self) -> bool:
        """Tell whether memidx has written no digest since then, and the same ones are wanted."""
        return self == earlier and files.UNSETTLED not in (self.folder_signature, self.listing_signature)

    def has_all_marks_since(self, earlier: Self) -> bool:
        """Tell whether each digest written since then has its mark. Marks go only as the listing changes."""
        is_unchanged = files.is_unchanged(earlier.listing_signature, self.listing_signature)
        return is_unchanged and self.listing_signature != files.ABSENT and self.folder == earlier.folder


class ConversationList:
    """Lists the conversations again once their folder has changed, or one that is about to be shown.

    memidx touches the folder and leaves a mark whenever it writes a digest. If no mark explains a change to
    the folder, all digests are checked.
    """

    def __init__(self, memory: Memory) -> None:
        self._memory = memory
        self._state = _State("", frozenset(), files.UNSETTLED, files.UNSETTLED)
        self._signatures: dict[str, str] = {}  # by the digests' names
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
        home = self._memory.store
        folder, ignored = digest_folder(home), frozenset(home.ignored_projects())
        # Signatures come first, so that a change during the listing is noticed the next time.
        now = _State(folder, ignored, files.signature(folder), files.signature(listing_path(home)))
        changed = self._changed(os.path.basename(conversation.path) for conversation in shown)
        if not changed and now.is_as(self._state):
            return
        names = set(digest_names(folder)) - {CANDIDATES_NAME}
        gone = self._signatures.keys() - names
        if now.has_all_marks_since(self._state):
            marked = names.intersection(digest_names(written_folder(home)))
            changed |= self._changed(marked | (names - self._signatures.keys()))
        if not (now.has_all_marks_since(self._state) and (changed or gone)):
            changed = self._changed(names)
        if (folder, ignored) == (self._state.folder, self._state.ignored) and len(changed) <= _FEW:
            conversations = self._with_changes(folder, gone | changed.keys(), names & changed.keys())
        else:
            conversations = self._memory.conversations("all", limit=None)
        self._state = now
        self._signatures |= changed
        for name in gone:
            del self._signatures[name]
        self._by_session = {conversation.session: conversation for conversation in conversations}
        self._by_project = defaultdict(list)
        for conversation in conversations:
            self._by_project[conversation.project].append(conversation)

    def _changed(self, names: Iterable[str]) -> dict[str, str]:
        """Return the present signature of each of these digests that is not as it was when listed."""
        folder = digest_folder(self._memory.store)
        now = {name: files.signature(f"{folder}{os.sep}{name}") for name in names}
        return {x: now[x] for x in now if not files.is_unchanged(self._signatures.get(x), now[x])}

    def _with_changes(self, folder: str, stale: Iterable[str], fresh: Iterable[str]) -> list[Conversation]:
        """Return the conversations, less the stale digests' and with the fresh ones', newest first."""
        dropped = {f"{folder}{os.sep}{name}" for name in stale}
        conversations = [x for x in self._by_session.values() if x.path not in dropped]
        for name in fresh:
            found = summary(readable_turns(f"{folder}{os.sep}{name}"))
            if found and found.project not in self._state.ignored:
                conversations.append(found)
        return sorted(conversations, key=lambda conversation: conversation.last_at, reverse=True)
