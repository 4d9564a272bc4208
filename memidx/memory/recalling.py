"""The turns of past conversations."""

from typing import TYPE_CHECKING

from memidx.memory.base import Base, check_paging

if TYPE_CHECKING:
    from memidx.rules.turns.digests import Turn


class Recalling(Base):
    """All worktrees of a repository are one project here. A digest that cannot be read is warned of."""

    def capture(self, session: str, user: str, assistant: str = "") -> bool:
        """Adds a completed turn to the session's digest, less secrets and injected text.

        False if capture is off here, or the person typed nothing. Raises ReadError, WriteError.
        """
        from memidx.rules.turns.speech import PROMPT_CHARS, kept
        from memidx.store.turns.digests import add_turn

        settings = self.settings
        user = kept(user, PROMPT_CHARS, settings.sensitive_scan)
        if self.ignored or not (settings.capture and user):
            return False
        place = self._place(settings)
        if place and place.root not in self._home.projects():  # or its turns could not be listed or wiped
            self._make_known(place)
        answer = kept(assistant, settings.assistant_max_chars, settings.sensitive_scan)
        add_turn(self._home, session, self.identity, user, answer)
        return True

    def recent(self, *, quick: bool = False) -> str:
        """The text that a new conversation is given; empty if there is nothing to recall.

        Among hundreds of digests, `quick` may overlook that another program added to an old one.
        """
        from memidx.rules.turns.recall import render_recall

        settings = self.settings
        sessions = self._sessions(settings.recent_files_cap, settings.recall_scope == "all", quick)
        return render_recall(sessions, settings.max_chars, settings.sensitive_scan)

    def turns(self, limit: int = 50, offset: int = 0) -> "list[Turn]":
        """This project's, newest first, as they are stored. Evicted ones are left out."""
        check_paging(limit, offset)
        end = offset + limit
        turns = [turn for session in self._sessions(end) for turn in session]
        return sorted(turns, key=lambda turn: turn.at, reverse=True)[offset:end]

    def _sessions(
        self, most: int | None, everywhere: bool = False, quick: bool = False
    ) -> "list[list[Turn]]":
        """The turns of the newest sessions."""
        from memidx.store.turns.digests import readable_turns
        from memidx.store.turns.newest import newest_sessions

        identity, ignored = self.identity, self._home.ignored_projects()
        if self.ignored or not (identity or everywhere):
            return []

        def is_wanted(project: str | None) -> bool:
            return project not in ignored if everywhere else project == identity

        paths = newest_sessions(self._home, is_wanted, most, quick)
        return [[turn for turn in readable_turns(path) if is_wanted(turn.project)] for path in paths]
