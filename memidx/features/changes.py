"""The way in which every feature changes a memory's files."""

from collections.abc import Callable
from contextlib import suppress
from contextvars import ContextVar

from memidx.context import Context
from memidx.errors import WriteError
from memidx.store import transaction
from memidx.store.draft import Draft
from memidx.store.folder import Folder
from memidx.types import Result

# For one request of a server: is shown each planned change before it is stored, and may raise to stop it.
observer: ContextVar[Callable[[Draft], None] | None] = ContextVar("observer", default=None)


def apply_change(context: Context, folder: Folder, plan: transaction.Plan, **options: bool) -> Result:
    """Run `plan` in a transaction as the context's caller; the options are those of `transaction.change`."""

    def observed_plan(draft: Draft) -> Result:
        result = plan(draft)
        if observe := observer.get():
            observe(draft)
        return result

    written: list[Draft] = []
    try:
        result = transaction.change(
            context.home, folder, context.actor, observed_plan, on_written=written.append, **options
        )
    finally:
        # The index may have read a forgotten entry that git had brought back, and keeps traces of rows.
        if any(record.get("action") == "forgotten" for draft in written for record in draft.records):
            with suppress(WriteError):  # a sandbox may keep the home folder read-only
                context.index.discard()
    if folder.project:
        context.register_project_if_used()
    return result
