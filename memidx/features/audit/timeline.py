"""The journals' records as one timeline: a page of them, counts of them, and dismissing one."""

from datetime import datetime
from typing import Literal, TypedDict

from memidx import limits
from memidx.arguments import check_choice, check_paging
from memidx.context import Context, Coverage
from memidx.core.journal.records import OPS, parse_time
from memidx.errors import NotFoundError, ProjectError, WriteError
from memidx.features.changes import apply_change
from memidx.index.audit.timeline import Count, Run, Selection, counts, named, page, skipped_lines
from memidx.store.draft import Draft
from memidx.texts import t
from memidx.types import PathLike, ReadScope, Result

Dimension = Literal["op", "day", "topic", "project", "session", "actor"]
ActorName = Literal["user", "model"]

_MOST_ROWS = 1 << 62


class Filters(TypedDict, total=False):
    """The conditions that a record must meet to be listed or counted.

    A time is ISO, and local unless it names a zone; or `3d` (m, h, d, w) ago. Both ends are included.
    """

    op: str | None
    topic: str | None
    topic_part: str | None
    actor: ActorName | None
    session: str | None
    id: str | None
    project: PathLike | None
    since: str | datetime | None
    until: str | datetime | None


def log(context: Context, scope: ReadScope, limit: int | None, offset: int, filters: Filters) -> list[Run]:
    """Return a page of the records that pass the filters, newest first."""
    coverage = context.coverage(scope)
    limit, offset = sql_paging(limit, offset)
    selection = _build_selection(context, coverage, filters)
    return context.ask_index(
        ("journals",), coverage, lambda database: page(database, selection, limit, offset)
    )


def stats(
    context: Context, by: Dimension, scope: ReadScope, limit: int | None, filters: Filters
) -> list[Count]:
    """Count the records that pass the filters, grouped by one dimension."""
    check_choice("by", by, Dimension)
    coverage = context.coverage(scope)
    most, _ = sql_paging(limit, 0)
    selection = _build_selection(context, coverage, filters)
    return context.ask_index(("journals",), coverage, lambda database: counts(database, selection, by, most))


def skipped(context: Context, scope: ReadScope) -> int:
    """Count the lines of the covered journals that are no usable records."""
    coverage = context.coverage(scope)
    return context.ask_index(
        ("journals",), coverage, lambda database: skipped_lines(database, coverage.projects)
    )


def dismiss(context: Context, record: str) -> Result:
    """Hide the record with this name, by adding a `clear` record to its journal. Raises NotFoundError."""
    coverage, name = context.coverage("all"), record.strip().lower()
    found = context.ask_index(("journals",), coverage, lambda database: named(database, name))
    run, dismissed = found or (None, False)
    if run is None or run.project not in coverage.projects:
        raise NotFoundError(t("audit.no_record", name=record))
    if dismissed:
        return Result("unchanged", run.id, t("audit.already_cleared", name=name))
    if not coverage.settings.audit_enabled:
        return Result("rejected", run.id, t("audit.journal_off"))

    def plan(draft: Draft) -> Result:
        draft.log("clear", id=run.id, origOp=run.op, origAt=run.at, origTxn=run.fields.get("txn"))
        return Result("cleared", run.id, t("audit.cleared", name=name))

    result = apply_change(context, context.home.folder(run.project), plan)
    # A failed journal blocks no change, but here it was the whole change.
    own = _coverage_of_project(context, run.project)
    still_shown = context.ask_index(("journals",), own, lambda database: named(database, name)) == (
        run,
        False,
    )
    if still_shown:
        raise WriteError(result.message.removeprefix(t("audit.cleared", name=name)).strip())
    return result


def sql_paging(limit: int | None, offset: int) -> tuple[int, int]:
    """Return (LIMIT, OFFSET) for SQLite; -1 means no limit. Raises InputError."""
    check_paging(limit, offset)
    return -1 if limit is None else min(limit, _MOST_ROWS), min(offset, _MOST_ROWS)


def _coverage_of_project(context: Context, project: str | None) -> Coverage:
    return Coverage(context.settings, (context.home.folder(project),), frozenset([project]))


def _build_selection(context: Context, coverage: Coverage, filters: Filters) -> Selection:
    """Check the filters and put them in the form that the index takes. Raises InputError, ProjectError."""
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
            check_choice(name, given[name], allowed)
    project = given.pop("project", None)
    return Selection(_covered_root(context, project, coverage) if project else coverage.projects, given)


def _covered_root(context: Context, path: str, coverage: Coverage) -> frozenset[str | None]:
    """Return, as a set, the covered root of the project that holds this folder. Raises ProjectError."""
    if root := context.root_among(coverage.projects, path):
        return frozenset([root])
    raise ProjectError(t("audit.project_out_of_scope", path=path))
