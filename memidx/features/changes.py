"""The way in which every feature changes a memory's files."""

from collections.abc import Callable
from contextvars import ContextVar

from memidx.context import Context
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

    result = transaction.change(context.home, folder, context.actor, observed_plan, **options)
    if folder.project:
        context.register_project_if_used()
    return result
