"""The state of one request to the panel, which actions, views and templates share."""

import os
import warnings
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from datetime import datetime
from functools import cache
from typing import Any, NamedTuple
from urllib.parse import urlencode

from memidx.api import Memory
from memidx.core.masking import MASK, mask_under_topic
from memidx.core.pages.page import Page
from memidx.errors import MemidxError, MemidxWarning, ProjectError
from memidx.texts import t
from memidx.types import Entry, ReadScope, Result, Scope
from memidx.web.conversation_list import ConversationList
from memidx.web.keys import Snapshots, key_of
from memidx.web.project_list import ProjectList, project_name
from memidx.web.reversal import Loss, Watch

Form = Mapping[str, Any]

PAGE_SIZE = 25
_LAST_PAGE = 100_000
# These hold for one showing: no link keeps them, nor does the address bar, so a reload masks again.
_ONE_TIME_PARAMS = ("add", "edit", "focus", "history", "opened", "reveal")
# Every link and form keeps these. An embedder gives the last two.
_LASTING_PARAMS = ("project", "lang", "theme")


class _Url(str):
    """A URL within the panel. Templates do not mask it, since that would garble a search for a token."""


class Notice(NamedTuple):
    """A message that tells the person how an action went."""

    message: str
    failed: bool = False
    undo: str | None = None  # the key of the change that may be taken back
    is_undo: bool = False  # so taking it back is a redo


class Question(NamedTuple):
    """A form that waits for a yes, because it would lose these texts for good."""

    form: Form
    texts: tuple[str, ...]
    loss: Loss


class UnsavedInput(NamedTuple):
    """What a person typed and the panel could not save, to be shown in the form again."""

    scope: Scope
    fields: Mapping[str, str]
    message: str
    entry_key: str | None = None  # from `key_of_entry`; None for a new fact
    stale: Entry | Page | None = None  # as it was when the edit began, if it changed on disk meanwhile


class ListPage(NamedTuple):
    """One page of a long list."""

    items: Sequence[Any]
    number: int  # from 1
    more: bool  # whether a next page exists


class RequestContext:
    """Holds what one request asks for, the memory that it works on, and what is to be said back."""

    def __init__(
        self,
        start_memory: Memory,
        snapshots: Snapshots,
        project_list: Callable[[], ProjectList],
        conversations: ConversationList,
        view: str,
        params: dict[str, str],
    ) -> None:
        """Begin in `start_memory`, that of the project where the panel was started.

        `params` are the URL's query parameters.
        """
        if len(start_memory.context.places()) > 1:  # a monorepo's root is a project of its own here
            start_memory = start_memory.at(start_memory.project, alone=True)
        self.start_memory = self.memory = start_memory
        self.snapshots, self.project_list = snapshots, cache(project_list)
        self.conversations = conversations
        self.view, self.params = view, params
        self.time = datetime.now()
        self.project: str | None = None
        self.scan = True  # whether secrets are masked
        self.notice: Notice | None = None
        self.unsaved: UnsavedInput | None = None
        self.question: Question | None = None
        self.watch = Watch()
        self._bare_passwords: set[str] = set()

    def open_project(self) -> None:
        """Switch to the project that the URL names. Raises NotFoundError, ProjectError, SettingsError."""
        self.scan, self.project = self.start_memory.settings.sensitive_scan, self.start_memory.project
        if key := self.params.get("project"):
            self.memory = self.memory_of(self.project_list().root(key))
            self.project = self.memory.project
        elif self.project and not os.path.isdir(self.project):
            warnings.warn(t("panel.folder_gone", path=self.project), MemidxWarning, stacklevel=1)

    def memory_of(self, root: str | None) -> Memory:
        """Return the memory of the project with this root, or `start_memory` for None.

        Raises ProjectError if the folder is gone or no longer a project's root, rather than make it again
        or use one above it.
        """
        if root and not os.path.isdir(root):
            raise ProjectError(t("panel.folder_gone", path=root))
        if root in (None, self.start_memory.project):
            return self.start_memory
        memory = self.start_memory.at(root, alone=True)
        if memory.project != root:
            raise ProjectError(t("panel.moved_project", path=root, now=memory.project))
        return memory

    def name_of(self, root: str) -> str:
        """Return a project's name, with as many of the folders above it as tell it from its namesakes."""
        try:
            return self.project_list().name_of(root)
        except MemidxError:  # the page that reports this needs a name too
            return project_name(root)

    def note_bare_passwords(self) -> None:
        """Note the facts that are secrets only by their topics, before showing texts that lack a topic."""
        if not self.scan:
            return
        for archived in (False, True):
            # The view says what is wrong with a file, if that is still so after the action.
            with suppress(MemidxError), warnings.catch_warnings(action="ignore"):
                entries = self.memory.list(archived=archived)
                self._bare_passwords |= {
                    x.content for x in entries if mask_under_topic(x.topic, x.content) != x.content
                }

    def without_bare_passwords(self, text: str) -> str:
        """Return the text with each of the noted passwords masked."""
        for password in sorted(self._bare_passwords, key=len, reverse=True):
            text = text.replace(password, MASK)
        return text

    @property
    def lasting(self) -> dict[str, str]:
        """The parameters that every link and form must carry."""
        return {name: self.params[name] for name in _LASTING_PARAMS if self.params.get(name)}

    @property
    def everywhere(self) -> bool:
        """Whether the request is about all projects."""
        return self.params.get("in") == "all"

    @property
    def memory_and_scope(self) -> tuple[Memory, ReadScope]:
        """The memory to ask, and the scope to ask it for.

        All projects are asked through `start_memory`, which caches the slow-to-find list of them.
        """
        return (self.start_memory, "all") if self.everywhere else (self.memory, "both")

    def url_here(self, **changes: object) -> str:
        """Return this view's URL with these parameters changed. An empty value removes one."""
        kept = {name: value for name, value in self.params.items() if name not in _ONE_TIME_PARAMS}
        return _url(self.view, kept | changes)

    def url_for(self, view: str, root: str | None = None, /, **params: object) -> str:
        """Return a view's URL with these parameters, in this project or the one with that root."""
        return _url(view, {**self.lasting, **({"project": key_of(root)} if root else {}), **params})

    def fetch_page(self, fetch: Callable[[int, int], Sequence[Any]], size: int = PAGE_SIZE) -> ListPage:
        """Return the requested page of a list, reading only that page through `fetch(limit, offset)`."""
        number = self.page_number()
        items = fetch(size + 1, (number - 1) * size)
        return ListPage(items[:size], number, len(items) > size)

    def cut_page(self, items: Sequence[Any], size: int = PAGE_SIZE, holding: int | None = None) -> ListPage:
        """Return the requested page of the items, or the last page if the list has shrunk.

        Given `holding`, an index into the items, return the page that holds that item instead.
        """
        wanted = (self.page_number() - 1) * size if holding is None else holding
        number = max(0, min(wanted, len(items) - 1)) // size + 1
        self.params["page"] = str(number) if number > 1 else ""
        return ListPage(items[(number - 1) * size : number * size], number, len(items) > number * size)

    def page_number(self) -> int:
        """Return the number of the requested page of a list, from 1."""
        return min(max(number_in(self.params.get("page", "")), 1), _LAST_PAGE)


def number_in(parameter: str) -> int:
    """Return the whole number that a parameter holds, cut to nine digits; 0 if it holds anything else."""
    return int(parameter[:9]) if parameter[:9].isdecimal() else 0


def notice_of(result: Result) -> Notice:
    """Return what a change did as a notice."""
    return Notice(result.message, failed=result.action == "rejected")


def scope_of(form: Form) -> Scope:
    """Return the scope that a form names."""
    return "user" if form.get("scope") == "user" else "project"


def _url(view: str, params: Mapping[str, object]) -> str:
    query = urlencode({name: value for name, value in params.items() if value})
    return _Url(f"{view}?{query}" if query else view)
