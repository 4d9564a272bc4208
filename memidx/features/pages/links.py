"""Which page a name stands for, and so which pages link to which."""

from collections.abc import Sequence

from memidx.core.pages.page import Page
from memidx.core.text import normalize_text


def page_named(pages: Sequence[Page], name: str) -> Page | None:
    """Return the page with this title, else in any case or as an alias, ignoring `[[ ]]` and `.md`."""
    exact = next((page for page in pages if page.title == name), None)
    names, key = _by_name(pages), normalize_text(name)
    return exact or names.get(key) or names.get(key.removeprefix("[[").removesuffix("]]").removesuffix(".md"))


def with_backlinks(pages: Sequence[Page]) -> list[Page]:
    """Return the pages, each with the titles of those that link to it.

    A link leads to a page of its own scope, else from a project to the user's or the other way.
    """
    scopes: dict[str | None, list[Page]] = {}
    for page in pages:
        scopes.setdefault(page.project, []).append(page)
    names = {project: _by_name(group) for project, group in scopes.items()}
    anywhere, users = _by_name(pages), names.get(None, {})
    incoming: dict[str, dict[str, None]] = {}
    for page in pages:
        for link in map(normalize_text, page.links):
            target = names[page.project].get(link) or (users if page.project else anywhere).get(link)
            if target and target is not page:
                incoming.setdefault(target.path, {})[page.title] = None
    return [page._replace(backlinks=tuple(incoming.get(page.path, ()))) for page in pages]


def _by_name(pages: Sequence[Page]) -> dict[str, Page]:
    """Map normalized titles and aliases to pages. A title beats an alias, and an earlier page a later one."""
    aliases = {normalize_text(alias): page for page in reversed(pages) for alias in page.aliases}
    return aliases | {normalize_text(page.title): page for page in reversed(pages)}
