"""`Memory`, the one public class. It only composes: each method calls a feature with the context."""

from __future__ import annotations

import builtins
import copy
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import wraps
from typing import TYPE_CHECKING, Any, Concatenate, ParamSpec, Self, TypeVar, Unpack

from memidx import features
from memidx.context import Context
from memidx.features.projects.addresses import address
from memidx.store.home import Home

if TYPE_CHECKING:
    from datetime import datetime

    import memidx.features.audit.recipes
    import memidx.features.audit.sql
    import memidx.features.audit.timeline
    import memidx.features.audit.usage
    import memidx.features.briefing.composing
    import memidx.features.briefing.deliveries
    import memidx.features.briefing.pinning
    import memidx.features.conversations.browsing
    import memidx.features.conversations.capture
    import memidx.features.conversations.compiling
    import memidx.features.conversations.excerpts
    import memidx.features.conversations.failures
    import memidx.features.conversations.importing
    import memidx.features.conversations.recall
    import memidx.features.facts.conflicts
    import memidx.features.facts.editing
    import memidx.features.facts.reading
    import memidx.features.facts.saving
    import memidx.features.facts.searching
    import memidx.features.history.forget
    import memidx.features.history.log
    import memidx.features.history.undo
    import memidx.features.history.verify
    import memidx.features.maintenance.indexing
    import memidx.features.maintenance.timer_state
    import memidx.features.maintenance.upkeep
    import memidx.features.merge.repair
    import memidx.features.outdated.refreshing
    import memidx.features.pages.editing
    import memidx.features.pages.reading
    import memidx.features.pages.saving
    import memidx.features.projects.config
    import memidx.features.projects.known
    import memidx.features.recovery.lost
    import memidx.features.recovery.recovering
    import memidx.features.review.listing
    import memidx.features.review.prompt
    import memidx.features.review.settling
    import memidx.features.transfer.exporting
    import memidx.features.transfer.importing  # noqa: F401
    from memidx import (
        Actor,
        Briefing,
        Change,
        Compiled,
        Conflict,
        Conversation,
        ConversationPage,
        Count,
        Entry,
        Given,
        Hit,
        Imported,
        ImportedConversations,
        Lost,
        Maintained,
        Page,
        Project,
        ProjectConversations,
        Rebuilt,
        Recipe,
        Report,
        Result,
        ReviewItem,
        Run,
        Settings,
        Table,
        TimerState,
        Totals,
        Turn,
        Undone,
        Usage,
    )
    from memidx.core.pages.page import Domain
    from memidx.core.transcript import Readers
    from memidx.features.audit.timeline import Dimension, Filters
    from memidx.features.conversations.browsing import ConversationScope
    from memidx.features.facts.searching import SearchFilters
    from memidx.features.review.items import Action
    from memidx.features.transfer.exporting import Format
    from memidx.types import Kind, Mode, PathLike, ReadScope, Resolution, Scope

P = ParamSpec("P")
T = TypeVar("T")


def _operation(method: Callable[Concatenate[Memory, P], T]) -> Callable[Concatenate[Memory, P], T]:
    """Run a method in its memory's language, and refuse it to a model unless it is in `MODEL_MAY`."""

    @wraps(method)
    def run(memory: Memory, /, *args: P.args, **options: P.kwargs) -> T:
        with memory.context.speaking():
            memory.context.check_allowed(method.__name__)
            return method(memory, *args, **options)

    return run


def _readers() -> Readers:
    """Return the hosts' readers of transcripts, which features may not import and only an import pays for."""
    from memidx.hosts.transcripts import AllReaders

    return AllReaders()


class Memory:
    """A project's memory, the user's, and a view of all known projects'.

    Every answer reflects the files as they are now. With `watch`, other projects are followed rather than
    checked on each call, and may lag by a second. One `Memory` may be shared between threads.

    A method that changes files raises ReadError or WriteError if they fail it, with nothing lost. One that
    takes an `id` takes a handle too, and raises NotFoundError or AmbiguousError. Given `seen`, the value as
    the caller last saw it, it raises ChangedError rather than act on a newer one.
    """

    def __init__(
        self,
        project: PathLike | None = ".",
        home: PathLike | None = None,
        watch: bool = False,
        *,
        config: Mapping[str, Any] | None = None,
    ) -> None:
        """Open the memory of the project that holds the folder `project`; None opens only the user's.

        `config` is a host's settings. No file is created. Raises ProjectError, SettingsError.
        """
        store = Home(None if home is None else os.fspath(home), config)
        self.context = Context(store, project, watch)

    def _with(self, context: Context) -> Self:
        other = copy.copy(self)
        other.context = context
        return other

    def at(self, project: PathLike | None, *, alone: bool = False) -> Self:
        """Return this memory as seen from another project. Both share one index, which `close` closes.

        `alone` leaves out the memories that the project's repository has above it.
        """
        context = self.context.at(project)
        return self._with(context.alone() if alone else context)

    def as_model(self, session: str | None = None) -> Self:
        """Return this memory under a model's limits, with its changes journaled as that session's."""
        return self._with(self.context.as_model(session))

    def close(self) -> None:
        """Close the index, and stop watching."""
        self.context.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def actor(self) -> Actor:
        """Who is calling: the person, or a model in some session."""
        return self.context.actor

    @property
    def home(self) -> str:
        """The path of memidx's home folder."""
        return self.context.home.path

    @property
    def store(self) -> Home:
        """The files themselves, for memidx's own adapters. This is not a stable interface."""
        return self.context.home

    @property
    def settings(self) -> Settings:
        """The settings as they are now. Raises SettingsError."""
        return self.context.settings

    @property
    def project(self) -> str | None:
        """The project's root folder."""
        return self.context.project

    @property
    def identity(self) -> str | None:
        """The project's root, but the same in all worktrees of a repository."""
        return self.context.identity

    @property
    def ignored(self) -> bool:
        """Whether the person has turned off capture, indexing and tools in this project."""
        return self.context.ignored

    # Reading facts

    @_operation
    def find(
        self,
        keywords: str | Iterable[str] = "",
        scope: ReadScope = "both",
        limit: int | None = 10,
        *,
        topic: str | None = None,
        obsolete: bool = False,
    ) -> builtins.list[Hit]:
        """Return the best facts by the keyword rule, archived ones included and pending ones left out.

        A file that cannot be read is warned of under `all`, and otherwise raises ReadError.
        """
        with self.store.steady_settings():
            return features.facts.reading.find(self.context, keywords, scope, limit, topic, obsolete)

    @_operation
    def search(
        self,
        query: str,
        scope: ReadScope = "both",
        kind: Kind | None = None,
        limit: int | None = 10,
        offset: int = 0,
        **filters: Unpack[SearchFilters],
    ) -> builtins.list[Hit]:
        """Return the facts, archived facts, pages and passages of past turns that best answer a question.

        Not all of its words need be there. A file that cannot be read is warned of. Raises InputError, and
        SettingsError if the setting `semanticModel` names a model that cannot be used.
        """
        with self.store.steady_settings():
            return features.facts.searching.search(
                self.context, query, scope, kind, limit, offset, filters, worktrees=True
            )

    @_operation
    def search_counts(
        self, query: str, scope: ReadScope = "both", **filters: Unpack[SearchFilters]
    ) -> dict[Kind, int]:
        """Return how many hits of each kind `search` has in all. It raises what `search` does."""
        return features.facts.searching.search_counts(self.context, query, scope, filters)

    @_operation
    def list(
        self, scope: ReadScope = "both", *, topic: str | None = None, archived: bool = False
    ) -> builtins.list[Entry]:
        """Return every entry in file order, pending ones too; or the archive's. Fails as `find` does."""
        return features.facts.reading.list_entries(self.context, scope, topic, archived)

    @_operation
    def read(
        self,
        scope: ReadScope = "both",
        *,
        topic: str | None = None,
        keywords: str | Iterable[str] | None = None,
    ) -> str:
        """Return exactly the text that a model gets. A scope that cannot be read says so in the text."""
        return features.facts.reading.read(self.context, scope, topic, keywords)

    @_operation
    def left_out(self, scope: ReadScope) -> int:
        """Count the known projects that a model may not read in this scope, as they are not shared."""
        return self.context.coverage(scope).left_out

    # Changing facts

    @_operation
    def save(
        self,
        topic: str,
        content: str,
        mode: Mode = "new",
        *,
        scope: Scope | None = None,
        id: str | None = None,
        section: str | None = None,
        area: str | None = None,
        reason: str | None = None,
        files: Iterable[str] = (),
    ) -> Result:
        """Save one fact. The action is `created`, `deduped`, `updated`, `conflicted` or `rejected`.

        `files` are the paths or globs that it is about. With no `scope` it goes to the project, unless an
        update might be meant for the user's memory: that raises AmbiguousError.
        """
        context, id = address(self.context, id, scope) if id else (self.context, id)
        return features.facts.saving.save(
            context, topic, content, mode, scope, id, section, area, reason, files
        )

    @_operation
    def edit(
        self,
        id: str,
        *,
        content: str | None = None,
        topic: str | None = None,
        section: str | None = None,
        area: str | None = None,
        files: Iterable[str] | None = None,
        scope: Scope | None = None,
        seen: Entry | None = None,
    ) -> Result:
        """Change the fields that are given, and keep the date. An empty topic or area removes it."""
        context, id = address(self.context, id, scope)
        return features.facts.editing.edit(
            context, id, scope, seen, files, content=content, topic=topic, section=section, area=area
        )

    @_operation
    def delete(
        self, id: str, *, scope: Scope | None = None, reason: str | None = None, seen: Entry | None = None
    ) -> Result:
        """Remove an entry from MEMORY.md or the archive. The journal keeps its text, for `undo`."""
        context, id = address(self.context, id, scope)
        return features.facts.editing.delete(context, id, scope, reason, seen)

    @_operation
    def archive(
        self,
        id: str,
        *,
        scope: Scope | None = None,
        obsolete: bool = False,
        reason: str | None = None,
        seen: Entry | None = None,
    ) -> Result:
        """Move an entry out of the budget, to where it is still found.

        A model never gets a fact archived as `obsolete`. One that is in the archive already can be marked so.
        """
        context, id = address(self.context, id, scope)
        return features.facts.editing.archive(context, id, scope, obsolete, reason, seen)

    @_operation
    def restore(self, id: str, *, scope: Scope | None = None) -> Result:
        """Bring an entry back from the archive if the budget has room; `deduped` if it was saved again."""
        context, id = address(self.context, id, scope)
        return features.facts.editing.restore(context, id, scope)

    @_operation
    def conflicts(self, scope: ReadScope = "both") -> builtins.list[Conflict]:
        """Return the contradictions that wait for the person."""
        return features.facts.conflicts.list_conflicts(self.context, scope)

    @_operation
    def resolve(
        self,
        id: str,
        action: Resolution,
        *,
        scope: Scope | None = None,
        seen: Conflict | None = None,
        keep: str | None = None,
    ) -> Result:
        """Settle the conflict of the pending entry `id`. The action `later` writes nothing.

        Among three or more, `keep` is the id of the side that `keep-a` keeps in place of the earliest.
        """
        context = self.context.at(seen.pending.project).alone() if seen else self.context
        context, id = address(context, id, scope, pending=True)
        return features.facts.conflicts.resolve(context, id, action, scope, seen, keep)

    # Review

    @_operation
    def refresh_marks(self, scope: ReadScope = "both", *, wait: bool = True) -> None:
        """Have this project's facts checked against the code, if that is due before a read of this scope.

        It never fails. Only a small repository is waited for, and without `wait` none is.
        """
        if scope in ("project", "both"):
            features.outdated.refreshing.refresh_if_due(self.context, wait)

    @_operation
    def review(self, scope: Scope | None = None) -> builtins.list[ReviewItem]:
        """Return all that waits for the person. Facts that cannot be checked against code are warned of."""
        return features.review.listing.review(self.context, scope)

    @_operation
    def outdated(self) -> builtins.list[ReviewItem]:
        """Return this project's outdated facts. Raises ReadError if it finds none but cannot check all."""
        return features.review.listing.outdated(self.context)

    @_operation
    def settle(self, item: ReviewItem, action: Action, content: str | None = None) -> Result:
        """Take one of an item's `actions`. `content` is the new text for `edit`, and may be for `merge`."""
        return features.review.settling.settle(self.context, item, action, content)

    @_operation
    def still_true(self, id: str, *, seen: Entry | None = None) -> Result:
        """Note that a project's fact holds although it names what is gone. Its other names stay watched."""
        return features.review.settling.still_true(self.context, id, seen)

    @_operation
    def not_the_same(self, id: str, other: str, *more: str, scope: Scope | None = None) -> Result:
        """Note that similar facts are all wanted. It holds for each two of them until either is reworded."""
        return features.review.settling.not_the_same(self.context, (id, other, *more), scope)

    @_operation
    def merge_facts(
        self, id: str, other: str, content: str | None = None, *, scope: Scope | None = None
    ) -> Result:
        """Keep the fact `id`, with `content` if given and both facts' files, and delete `other`."""
        return features.review.settling.merge_facts(self.context, id, other, content, scope)

    @_operation
    def review_prompt(self) -> str:
        """Return a request to an agent to do the part of the review that its tools can."""
        return features.review.prompt.review_prompt(self.context)

    # History

    @_operation
    def history(
        self, id: str | None = None, scope: ReadScope = "both", limit: int | None = None
    ) -> builtins.list[Change]:
        """Return the journal's records, or one entry's under all its ids, newest first.

        A deleted entry can be named too. Raises AmbiguousError if both this project and the user have the id.
        """
        context, id = address(self.context, id, scope) if id else (self.context, id)
        return features.history.log.history(context, id, scope, limit)

    @_operation
    def undo(self, scope: Scope | None = None, *, txn: str | None = None, redo: bool = False) -> Undone:
        """Take back this installation's last operation; called again, the one before.

        `txn` names one operation instead, and `redo` takes back the last undo.
        """
        return features.history.undo.undo(self.context, scope, txn, redo)

    @_operation
    def forget(self, id: str, *, scope: Scope | None = None) -> Result:
        """Delete an entry for good, even one deleted before, and wipe each text that it has had.

        That covers the journal, the digests and the index.
        """
        context, id = address(self.context, id, scope)
        return features.history.forget.forget(context, id, scope)

    @_operation
    def words_of(self, id: str, *, scope: Scope | None = None) -> str:
        """Return the last known words of the entry that `forget` would take, to show before asking."""
        context, id = address(self.context, id, scope)
        return features.history.forget.words_of(context, id, scope)

    @_operation
    def verify(
        self,
        scope: ReadScope = "both",
        at: str | datetime | None = None,
        accept: bool = False,
        *,
        index: bool = True,
    ) -> Report:
        """Replay the journal against the files, and check the index, which is repaired if need be.

        With `at`, replay stops there, so the findings are what has changed since. `accept` first journals
        the edits made by hand. With `index=False` the index is left alone. Raises InputError, WriteError.
        """
        return features.history.verify.verify(self.context, scope, at, accept, index)

    @_operation
    def lost(self) -> builtins.list[Lost]:
        """Return the changes made in this project that are now in no file and on no branch, oldest first."""
        return features.recovery.lost.lost_changes(self.context)

    @_operation
    def recover(self, *ids: str, dismiss: bool = False) -> Result:
        """Bring back the `lost` changes to these entries, or all of them; `dismiss` stops offering them.

        The action is `recovered`, `dismissed`, `unchanged` or `rejected`.
        """
        return features.recovery.recovering.recover(self.context, ids, dismiss)

    @_operation
    def merge(self) -> Result:
        """Repair git's conflict markers and shared ids, here and in the user's memory.

        The action is `merged` or `unchanged`.
        """
        return features.merge.repair.repair(self.context)

    # Usage and audit

    @_operation
    def usage(
        self,
        scope: ReadScope = "both",
        *,
        limit: int | None = None,
        offset: int = 0,
        conflicted: bool = False,
    ) -> builtins.list[Usage]:
        """Return how full the project's memory is, then the user's; under `all`, the fullest first.

        `conflicted` keeps only those with pending entries. A file that cannot be read is warned of and left
        out under `all`, and otherwise raises ReadError.
        """
        return features.audit.usage.usage(self.context, scope, limit, offset, conflicted)

    @_operation
    def usage_totals(self, scope: ReadScope = "both") -> Totals:
        """Return the sums of what `usage` gives."""
        return features.audit.usage.totals(self.context, scope)

    @_operation
    def audit_log(
        self, scope: ReadScope = "all", *, limit: int | None = 50, offset: int = 0, **filters: Unpack[Filters]
    ) -> builtins.list[Run]:
        """Return the journals' records that were not dismissed, newest first.

        Raises InputError for a wrong filter, and ProjectError for a project that the scope does not cover.
        """
        return features.audit.timeline.log(self.context, scope, limit, offset, filters)

    @_operation
    def audit_stats(
        self,
        by: Dimension = "op",
        scope: ReadScope = "all",
        *,
        limit: int | None = None,
        **filters: Unpack[Filters],
    ) -> builtins.list[Count]:
        """Count the records that `audit_log` lists, the highest counts first; local days are in order."""
        return features.audit.timeline.stats(self.context, by, scope, limit, filters)

    @_operation
    def audit_skipped(self, scope: ReadScope = "all") -> int:
        """Count the lines of the journals that are torn, foreign or of an unknown op."""
        return features.audit.timeline.skipped(self.context, scope)

    @_operation
    def audit_clear(self, record: str) -> Result:
        """Hide the record with this `name` in the timeline, by journaling that. Raises NotFoundError."""
        return features.audit.timeline.dismiss(self.context, record)

    @_operation
    def audit_sql(self, query: str, scope: ReadScope = "all", *, hide_passwords: bool = False) -> Table:
        """Run one query of the audit's views, such as `entries` and `runs`. Raises InputError, LimitError.

        `hide_passwords` masks the facts that only their topics show to be secrets.
        """
        return features.audit.sql.run_sql(self.context, query, scope, hide_passwords)

    @_operation
    def audit_recipes(self) -> builtins.list[Recipe]:
        """Return ready-made queries for `audit_sql`."""
        return features.audit.recipes.recipes()

    @_operation
    def audit_database(self) -> str:
        """Bring the index up to date and return its path, which a rebuild changes. Raises WriteError."""
        return features.audit.sql.database_path(self.context)

    # Pages

    @_operation
    def page_save(
        self,
        title: str,
        content: str,
        domain: Domain,
        *,
        aliases: Iterable[str] = (),
        scope: Scope | None = None,
    ) -> Result:
        """Save a page, keeping what a person added to it.

        The action is `created`, `updated`, `unchanged` or `rejected`. Without `scope` the page is the
        project's, unless the domain is `persona` or `wikiDir` is set.
        """
        return features.pages.saving.save_page(self.context, title, content, domain, aliases, scope)

    @_operation
    def page_edit(
        self, title: str, content: str, *, scope: Scope | None = None, seen: Page | None = None
    ) -> Result:
        """Replace all that `page_show` gives as a page's content, as in an editor.

        Given the page as it was `seen`, raises ChangedError if it has changed since.
        """
        return features.pages.editing.edit_page(self.context, title, content, scope, seen)

    @_operation
    def page_delete(self, title: str, *, scope: Scope | None = None, seen: Page | None = None) -> Result:
        """Delete a page, which `undo` brings back. Raises NotFoundError, AmbiguousError, ChangedError."""
        return features.pages.editing.delete_page(self.context, title, scope, seen)

    @_operation
    def page_forget(self, title: str, *, scope: Scope | None = None) -> Result:
        """Delete a page for good, and wipe its texts from the journal and the index."""
        return features.pages.editing.forget_page(self.context, title, scope)

    @_operation
    def page_show(self, title: str, scope: ReadScope = "both") -> Page:
        """Return the page with this title or alias, the project's first. Raises NotFoundError, ReadError."""
        return features.pages.reading.show_page(self.context, title, scope)

    @_operation
    def page_list(self, scope: ReadScope = "both") -> Sequence[Page]:
        """Return the project's pages and then the user's, by title. An unreadable one is warned of."""
        return features.pages.reading.list_pages(self.context, scope)

    @_operation
    def page_reindex(self, scope: Scope = "user") -> int:
        """Bring `_index.md` up to date after edits by hand, and count the pages."""
        return features.pages.saving.reindex_pages(self.context, scope)

    # What a model is given unasked

    @_operation
    def briefing(self) -> Briefing:
        """Return the text that a conversation which started now would get, and what is in it."""
        return features.briefing.composing.next_briefing(self.context)

    @_operation
    def given(self, session: str | None = None) -> builtins.list[Given]:
        """Return each fact that a conversation got, and why; by default, this project's last conversation.

        Raises NotFoundError, and AmbiguousError if `session` is the start of several conversations' ids.
        """
        return features.briefing.deliveries.given(self.context, session)

    @_operation
    def pin(self, id: str, *, scope: Scope | None = None) -> Result:
        """Put a fact first in every briefing. The pin is kept in the home folder."""
        context, id = address(self.context, id, scope)
        return features.briefing.pinning.set_pinned(context, id, scope, pinned=True)

    @_operation
    def unpin(self, id: str, *, scope: Scope | None = None) -> Result:
        """Take a fact's pin off."""
        context, id = address(self.context, id, scope)
        return features.briefing.pinning.set_pinned(context, id, scope, pinned=False)

    # Conversations

    @_operation
    def capture(self, session: str, user: str, assistant: str = "") -> bool:
        """Add a completed turn to the session's digest, less secrets and injected text.

        Returns False if capture is off here, or the person typed nothing.
        """
        return features.conversations.capture.capture(self.context, session, user, assistant)

    @_operation
    def recent(self, *, quick: bool = False) -> str:
        """Return what a new conversation is told about the last ones; empty if there were none.

        Among hundreds of digests, `quick` may overlook that another program added to an old one.
        """
        return features.conversations.recall.recent(self.context, quick)

    @_operation
    def conversation_excerpt(self, session: str, line: int = 0) -> str:
        """Return, for a model, what one of this project's conversations says around a line of its digest.

        The start of a session's id is enough. Raises NotFoundError, AmbiguousError, ReadError.
        """
        return features.conversations.excerpts.excerpt(self.context, session, line)

    @_operation
    def turns(self, limit: int = 50, offset: int = 0) -> builtins.list[Turn]:
        """Return this project's turns as they are stored, newest first. Evicted ones are left out."""
        return features.conversations.recall.turns(self.context, limit, offset)

    @_operation
    def compile(self, *, dry_run: bool = False, again: bool = False) -> Compiled:
        """Return the oldest turns that were not yet compiled, by subject, with a request to distil them.

        They are not offered again, unless it is a `dry_run`; `again` repeats the last batch.
        """
        return features.conversations.compiling.compile_turns(self.context, dry_run, again)

    @_operation
    def conversations(
        self, scope: ConversationScope = "project", *, limit: int | None = 50, offset: int = 0
    ) -> builtins.list[Conversation]:
        """Return this project's conversations, or `all`, newest first. Ignored projects' are left out."""
        return features.conversations.browsing.list_conversations(self.context, scope, limit, offset)

    @_operation
    def conversation_show(
        self, session: str, *, limit: int | None = None, offset: int = 0
    ) -> ConversationPage:
        """Return the conversation whose name is or starts with `session`, with its turns, oldest first."""
        return features.conversations.browsing.show_conversation(self.context, session, limit, offset)

    @_operation
    def conversation_forget(self, session: str) -> Result:
        """Delete a conversation for good: no import brings it back. The host's own transcript stays."""
        return features.conversations.browsing.forget_conversation(self.context, session)

    # Import and export

    @_operation
    def import_conversations(
        self,
        path: PathLike | None = None,
        *,
        since: str | datetime | None = None,
        without: Sequence[PathLike] = (),
        dry_run: bool = False,
        progress: Callable[[int, int], None] | None = None,
    ) -> ImportedConversations:
        """Bring in the hosts' transcripts at a path, or all on this machine, each into its own project.

        `since` and the projects in `without` leave some for later. `progress` gets transcripts done and in
        all. Repeating it adds only what is new. Raises InputError, also while capture is off.
        """
        return features.conversations.importing.import_conversations(
            self.context, _readers(), path, since, without, dry_run, progress
        )

    @_operation
    def projects_to_import(self) -> builtins.list[ProjectConversations]:
        """Return the projects to which `import_conversations` would add, most conversations first."""
        return features.conversations.importing.projects_to_import(self.context, _readers())

    @_operation
    def import_(self, path: PathLike, *, dry_run: bool = False, scope: Scope | None = None) -> Imported:
        """Bring in a file or a folder of another tool's memory, or an export. Repeating it adds nothing.

        Without `scope`, all goes to the project but what the input marks as the user's. Raises InputError.
        """
        return features.transfer.importing.import_path(self.context, path, dry_run, scope)

    @_operation
    def export(
        self,
        format: Format = "jsonl",
        scope: ReadScope = "both",
        *,
        mask: Callable[[str], str] | None = None,
    ) -> str:
        """Return the facts, pending and archived ones too, and the pages as one text.

        JSONL is a backup, and is never masked. The other formats are, unless `mask` is `str`. Raises
        ReadError rather than leave something out.
        """
        return features.transfer.exporting.export(self.context.alone(), format, scope, mask)

    # Projects. These return the projects that they changed, and touch no project's own files.

    @_operation
    def projects(self) -> builtins.list[Project]:
        """Return the known projects, with their marks."""
        return features.projects.known.list_projects(self.context)

    @_operation
    def projects_add(self, *paths: PathLike, share: bool = False) -> builtins.list[Project]:
        """Make these projects, or this one, known and not ignored. Raises ProjectError for no folder."""
        return features.projects.known.add(self.context, paths, share)

    @_operation
    def projects_scan(self, directory: PathLike, *, share: bool = False) -> builtins.list[Project]:
        """Add every project below the directory that has a memory. Ignored ones stay ignored."""
        return features.projects.known.scan(self.context, directory, share)

    @_operation
    def projects_share(self, *paths: PathLike) -> builtins.list[Project]:
        """Let a model that is working in any other project read these projects, or this one."""
        return features.projects.known.add(self.context, paths, share=True)

    @_operation
    def projects_unshare(self, *paths: PathLike) -> builtins.list[Project]:
        """Stop models in other projects from reading these projects, or this one."""
        return features.projects.known.unshare(self.context, paths)

    @_operation
    def projects_ignore(self, *paths: PathLike) -> builtins.list[Project]:
        """Stop capture, indexing and tools in these projects, or this one, and in all below them."""
        return features.projects.known.ignore(self.context, paths)

    @_operation
    def projects_move(self, old: PathLike, new: PathLike) -> builtins.list[Project]:
        """Follow a project to its new folder, with its marks and turns. Raises ProjectError."""
        return features.projects.known.move(self.context, old, new)

    @_operation
    def projects_remove(self, *paths: PathLike, wipe: bool = False) -> builtins.list[Project]:
        """Take projects off the list, until their memory is used again. Raises ProjectError if unknown.

        `wipe` also deletes their turns, and leaves an ignored project listed and ignored.
        """
        return features.projects.known.remove(self.context, paths, wipe)

    @_operation
    def projects_prune(self) -> builtins.list[Project]:
        """Remove the projects whose folders are gone, but for ignored ones: their drive may come back."""
        return features.projects.known.prune(self.context)

    # Settings and upkeep

    @_operation
    def config(self) -> dict[str, str | int | bool]:
        """Return every setting as it is in effect here, by the name that it has in files."""
        return features.projects.config.effective_settings(self.context)

    @_operation
    def config_set(self, key: str, value: str | int | bool | None) -> None:
        """Set one setting, at once and in other processes too; None restores its default.

        Raises SettingsError for a wrong key or value.
        """
        features.projects.config.set_setting(self.context, key, value)

    @_operation
    def rebuild(self, progress: Callable[[int, int], None] | None = None) -> Rebuilt:
        """Build a new index from the files, while readers go on. `progress` gets steps done and in all."""
        return features.maintenance.indexing.rebuild(self.context, progress)

    @_operation
    def sync(self) -> int:
        """Bring the whole index up to date now, as a question would, and count the projects."""
        return features.maintenance.indexing.sync(self.context)

    @_operation
    def maintain(self, *, dry_run: bool = False) -> Maintained:
        """Do the daily upkeep now; a `dry_run` writes only the receipt and the state.

        A step that fails is reported in the result, and the others are still taken.
        """
        return features.maintenance.upkeep.maintain(self.context, dry_run)

    @_operation
    def maintain_if_due(self, now: datetime | None = None) -> Maintained | None:
        """Do the upkeep unless some process has done it today. The timer calls this."""
        return features.maintenance.upkeep.maintain_if_due(self.context, now)

    @_operation
    def timer_state(self) -> TimerState:
        """Return when the upkeep last ran, and how that went."""
        return features.maintenance.timer_state.read_state(self.context.home)
