"""Long-term memory for coding agents. `Memory` is the way in; all that is not named here is private."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from memidx.errors import MemidxError as MemidxError
    from memidx.errors import MemidxWarning as MemidxWarning
    from memidx.index.audit.timeline import Run as Run
    from memidx.index.audit.usage import Usage as Usage
    from memidx.memory import Memory as Memory
    from memidx.memory.history import Undone as Undone
    from memidx.memory.verifying import Finding as Finding
    from memidx.memory.verifying import Report as Report
    from memidx.rules.journal.history import Change as Change
    from memidx.rules.pages.page import Page as Page
    from memidx.rules.transfer.pieces import Imported as Imported
    from memidx.rules.turns.digests import Turn as Turn
    from memidx.types import Actor as Actor
    from memidx.types import Conflict as Conflict
    from memidx.types import Entry as Entry
    from memidx.types import Hit as Hit
    from memidx.types import Result as Result

__version__ = "0.1.0"

# Loaded on first use, so that a hook pays only for what it needs.
_HOMES = {
    "Memory": "memory",
    "MemidxError": "errors",
    "MemidxWarning": "errors",
    "Page": "rules.pages.page",
    "Turn": "rules.turns.digests",
    "Imported": "rules.transfer.pieces",
    "Run": "index.audit.timeline",
    "Usage": "index.audit.usage",
    "Change": "rules.journal.history",
    "Finding": "memory.verifying",
    "Report": "memory.verifying",
    "Undone": "memory.history",
    "Actor": "types",
    "Conflict": "types",
    "Entry": "types",
    "Hit": "types",
    "Result": "types",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(name)
    return getattr(import_module(f"memidx.{_HOMES[name]}"), name)
