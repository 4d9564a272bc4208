"""Concept pages."""

import warnings
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from memidx import limits
from memidx.errors import InputError, MemidxWarning, NotFoundError, ReadError
from memidx.memory.base import choice
from memidx.memory.changing import Changing
from memidx.rules.folding import loosen
from memidx.texts import t
from memidx.types import ReadScope, Result, Scope

if TYPE_CHECKING:
    from memidx.rules.pages.page import Domain, Page
    from memidx.store.pages import Shelf


class Pages(Changing):
    def page_save(
        self,
        title: str,
        content: str,
        domain: "Domain",
        *,
        aliases: Iterable[str] = (),
        scope: Scope | None = None,
    ) -> Result:
        """The action is `created`, `updated`, `unchanged` or `rejected`. What a person added is kept.

        Without `scope` it is the project's, unless the domain is `persona` or `wikiDir` is set.
        Raises InputError, ReadError, WriteError.
        """
        from datetime import date

        from memidx.rules.admission import one_line
        from memidx.rules.pages.page import Domain, Revision
        from memidx.store.pages import save

        choice("domain", domain, Domain)
        scope = scope or self._page_scope(domain)
        choice("scope", scope, Scope)
        limits.check("page", len(content), limits.PAGE_CHARS)
        try:
            (title + content).encode()
        except UnicodeEncodeError:
            raise InputError(t("facts.not_unicode")) from None
        names = list(filter(None, map(one_line, [aliases] if isinstance(aliases, str) else aliases)))
        limits.check("aliases", len(names), limits.ALIASES)
        source = self.actor.session and one_line(f"session/{self.actor.session}"[: limits.LABEL_CHARS])
        new = Revision(title, content, domain, date.today().isoformat(), names, source)
        return self._change(self._folder(scope), lambda draft: save(self._home, draft, new), mending=True)

    def page_show(self, title: str, scope: ReadScope = "both") -> "Page":
        """The page with this title or alias, the project's first. Raises NotFoundError, ReadError."""
        from difflib import get_close_matches

        from memidx.rules.pages.pagelinks import named, with_backlinks
        from memidx.store.pages import read_page

        limits.check("query", len(title), limits.QUERY_CHARS)
        shelves = self._shelves(scope)
        pages = with_backlinks([page for shelf in shelves for page in shelf.pages(warn=False)])
        found = named(pages, title)
        for shelf in shelves:  # only this page's faults matter here
            if path := shelf.paths.get(found.title if found else title):
                read_page(shelf.folder, path)
                break
        if found:
            return found
        titles = {loosen(name): page.title for page in pages for name in (page.title, *page.aliases)}
        near = dict.fromkeys(titles[name] for name in get_close_matches(loosen(title), titles, 5, 0.4))
        hint = " " + t("pages.near", titles=", ".join(f'"{name}"' for name in near)) if near else ""
        raise NotFoundError(t("pages.not_found", title=title) + hint)

    def page_list(self, scope: ReadScope = "both") -> Sequence["Page"]:
        """The project's pages and then the user's, by title. One that cannot be read is warned of."""
        from memidx.rules.pages.pagelinks import with_backlinks

        return with_backlinks([page for shelf in self._shelves(scope) for page in shelf.pages()])

    def page_reindex(self, scope: Scope = "user") -> int:
        """Brings `_index.md` up to date after edits by hand, and counts the pages. Raises MemidxError."""
        from memidx.store.pages import Shelf, changing

        choice("scope", scope, Scope)
        folder = self._folder(scope)
        if not Shelf(self._home, folder).paths:
            return 0
        with folder.locked(), changing(self._home, folder) as shelf:
            folder.keep_litter_out_of_git()
            return len(shelf.paths)

    def _page_scope(self, domain: "Domain") -> Scope:
        return "user" if domain == "persona" or self.settings.wiki_dir else "project"

    def _shelves(self, scope: ReadScope) -> Sequence["Shelf"]:
        """A folder that cannot be listed is warned of. Raises ReadError if it alone was asked for."""
        from memidx.store.pages import Shelf

        shelves = []
        for folder in self._folders(scope):
            try:
                shelves.append(Shelf(self._home, folder))
            except ReadError as error:
                if scope == folder.scope:
                    raise
                warnings.warn(str(error), MemidxWarning, stacklevel=1)
        return shelves
