"""The way in which every feature changes a memory's files."""

from memidx.context import Context
from memidx.store import transaction
from memidx.store.folder import Folder
from memidx.types import Result


def apply_change(context: Context, folder: Folder, plan: transaction.Plan, **options: bool) -> Result:
    """Run `plan` in a transaction as the context's caller; the options are those of `transaction.change`."""
    result = transaction.change(context.home, folder, context.actor, plan, **options)
    if folder.project:
        context.register_project_if_used()
    return result
