"""How full the memories are, and what the journals say happened to them."""

from typing import TYPE_CHECKING, Literal, TypedDict, Unpack

from memidx import limits
from memidx.errors import NotFoundError, ProjectError, WriteError
from memidx.index.database import Database
from memidx.memory.base import PathLike, Reach, check_paging, choice
from memidx.memory.changing import Changing
from memidx.texts import t
from memidx.types import ReadScope, Result

if TYPE_CHECKING:
    from datetime import datetime

    from memidx.index.audit.sql import Table
    from memidx.index.audit.timeline import Count, Run, Selection
    from memidx.index.audit.usage import Scopes, Totals, Usage
    from memidx.rules.journal.recipes import Recipe
    from memidx.store.draft import Draft

Dimension = Literal["op", "day", "topic", "project", "session", "actor"]
ActorName = Literal["user", "model"]

_ALL_FEEDS = ("facts", "runs", "budgets")
_MOST_ROWS = 1 << 62


class Filters(TypedDict, total=False):
    """A time is ISO, and local unless it names a zone; or `3d` (m, h, d, w) ago. Both ends are included."""

    op: str | None
    topic: str | None
    actor: ActorName | None
    session: str | None
    id: str | None
    project: PathLike | None
    since: "str | datetime | None"
    until: "str | datetime | None"


class Auditing(Changing):
    """The `audit_` methods are for a person: journals hold pending text. A model gets InputError."""

    def usage(
        self,
        scope: ReadScope = "both",
        *,
        limit: int | None = None,
        offset: int = 0,
        conflicted: bool = False,
    ) -> "list[Usage]":
        """The project, then the user; under `all`, fullest first. `conflicted`: only with pending entries.

        A file that cannot be read is warned of and left out under `all`, and otherwise raises ReadError.
        """
        from memidx.index.audit.usage import usage

        reach, rows = self._reach(scope), _page(limit, offset)
        return self._ask(_ALL_FEEDS, reach, lambda db: usage(db, _scopes(reach, scope), *rows, conflicted))

    def usage_totals(self, scope: ReadScope = "both") -> "Totals":
        """The sums of what `usage` gives."""
        from memidx.index.audit.usage import totals

        reach = self._reach(scope)
        return self._ask(_ALL_FEEDS, reach, lambda database: totals(database, _scopes(reach, scope)))

    def audit_log(
        self, scope: ReadScope = "all", *, limit: int | None = 50, offset: int = 0, **filters: Unpack[Filters]
    ) -> "list[Run]":
        """The journals' records, newest first, but for dismissed ones. Raises InputError, ProjectError."""
        from memidx.index.audit.timeline import page

        reach, rows = self._audit_reach(scope), _page(limit, offset)
        selection = self._selection(reach, filters)
        return self._ask(("runs",), reach, lambda database: page(database, selection, *rows))

    def audit_stats(
        self,
        by: Dimension = "op",
        scope: ReadScope = "all",
        *,
        limit: int | None = None,
        **filters: Unpack[Filters],
    ) -> "list[Count]":
        """Counts of records, dismissed ones too. The most come first; days (UTC) end with the latest."""
        from memidx.index.audit.timeline import counts

        choice("by", by, Dimension)
        reach, (most, _) = self._audit_reach(scope), _page(limit, 0)
        selection = self._selection(reach, filters)
        return self._ask(("runs",), reach, lambda database: counts(database, selection, by, most))

    def audit_skipped(self, scope: ReadScope = "all") -> int:
        """How many lines of the journals are torn, foreign or of an unknown op, and so in no answer."""
        from memidx.index.audit.timeline import skipped_lines

        reach = self._audit_reach(scope)
        return self._ask(("runs",), reach, lambda database: skipped_lines(database, reach.projects))

    def audit_clear(self, record: str) -> Result:
        """Hides the record with this `name` in the timeline, by journaling that. Raises NotFoundError."""
        from memidx.index.audit.timeline import named

        reach, name = self._audit_reach("all"), record.strip().lower()
        found = self._ask(("runs",), reach, lambda database: named(database, name))
        if found is None or found[0].project not in reach.projects:
            raise NotFoundError(t("audit.no_record", name=record))
        run, dismissed = found
        if dismissed:
            return Result("unchanged", run.id, t("audit.already_cleared", name=name))
        if not reach.settings.audit_enabled:
            return Result("rejected", run.id, t("audit.journal_off"))

        def plan(draft: "Draft") -> Result:
            draft.log("clear", id=run.id, origOp=run.op, origAt=run.at, origTxn=run.fields.get("txn"))
            return Result("cleared", run.id, t("audit.cleared", name=name))

        result = self._change(self._home.folder(run.project), plan)
        # A failed journal blocks no change, but here it was the whole change.
        if self._ask(("runs",), self._reach_of(run.project), lambda db: named(db, name)) == (run, False):
            raise WriteError(result.message.removeprefix(t("audit.cleared", name=name)).strip())
        return result

    def audit_sql(self, query: str, scope: ReadScope = "all") -> "Table":
        """One query of the views `entries`, `runs` and `projects`. Raises InputError, LimitError."""
        from memidx.index.audit.sql import run_query
        from memidx.index.audit.usage import note_default_budgets

        limits.check("query", len(query), limits.QUERY_CHARS)
        reach = self._audit_reach(scope)

        def question(database: Database) -> "Table":
            note_default_budgets(database, reach.settings)
            return run_query(database, query, reach.projects)

        return self._ask(_ALL_FEEDS, reach, question)

    def audit_recipes(self) -> "list[Recipe]":
        from memidx.rules.journal.recipes import recipes

        return recipes()

    def audit_database(self) -> str:
        """Brings the index up to date and gives its path, which a rebuild changes. Raises WriteError."""
        from memidx.index.audit.usage import note_default_budgets

        reach = self._audit_reach("all")

        def question(database: Database) -> str | None:
            note_default_budgets(database, reach.settings)
            return database.path

        if path := self._ask(_ALL_FEEDS, reach._replace(everywhere=self._index.known_folders()), question):
            return path
        raise WriteError(t("audit.no_database", path=self._index.generations.folder))

    def _audit_reach(self, scope: ReadScope) -> Reach:
        self._for_a_person("audit")
        return self._reach(scope)

    def _reach_of(self, project: str | None) -> Reach:
        return Reach(self.settings, (self._home.folder(project),), frozenset([project]))

    def _selection(self, reach: Reach, filters: Filters) -> "Selection":
        from memidx.index.audit.timeline import Selection
        from memidx.rules.journal.records import OPS, parse_time

        if unknown := filters.keys() - Filters.__annotations__.keys():
            raise TypeError(f"unexpected keyword argument {min(unknown)!r}")
        given = {name: text for name, value in filters.items() if (text := str(value or "").strip())}
        for name, text in given.items():
            limits.check("query", len(text), limits.QUERY_CHARS)
            if name in ("since", "until"):
                given[name] = parse_time(text, end_of_day=name == "until")
            elif name != "project":
                given[name] = text.encode(errors="replace").decode()
        for name, allowed in (("op", Literal[*sorted(OPS)]), ("actor", ActorName)):
            if name in given:
                given[name] = given[name].lower()
                choice(name, given[name], allowed)
        project = given.pop("project", None)
        return Selection(self._checkouts(project, reach) if project else reach.projects, given)

    def _checkouts(self, path: str, reach: Reach) -> frozenset[str | None]:
        """The root in reach of the project that holds this folder. Raises ProjectError."""
        if root := self._root_among(reach.projects, path):
            return frozenset([root])
        raise ProjectError(t("audit.project_out_of_scope", path=path))


def _scopes(reach: Reach, scope: ReadScope) -> "Scopes":
    from memidx.index.audit.usage import Scopes

    return Scopes(reach.settings, reach.near, reach.projects, scope == "all")


def _page(limit: int | None, offset: int) -> tuple[int, int]:
    """As SQL takes them. Raises InputError."""
    check_paging(limit, offset)
    return -1 if limit is None else min(limit, _MOST_ROWS), min(offset, _MOST_ROWS)
