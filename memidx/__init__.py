"""Long-term memory for coding agents. `Memory` is the way in; all that is not named here is private."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from memidx.api import Memory as Memory
    from memidx.core.digest_format import Conversation as Conversation
    from memidx.core.digest_format import Step as Step
    from memidx.core.digest_format import Turn as Turn
    from memidx.core.pages.page import Page as Page
    from memidx.errors import AmbiguousError as AmbiguousError
    from memidx.errors import ChangedError as ChangedError
    from memidx.errors import DatabaseError as DatabaseError
    from memidx.errors import InputError as InputError
    from memidx.errors import LimitError as LimitError
    from memidx.errors import MemidxError as MemidxError
    from memidx.errors import MemidxWarning as MemidxWarning
    from memidx.errors import NotFoundError as NotFoundError
    from memidx.errors import ProjectError as ProjectError
    from memidx.errors import ReadError as ReadError
    from memidx.errors import SettingsError as SettingsError
    from memidx.errors import UnmergedError as UnmergedError
    from memidx.errors import WriteError as WriteError
    from memidx.features.audit.recipes import Recipe as Recipe
    from memidx.features.briefing.composing import Briefing as Briefing
    from memidx.features.briefing.deliveries import Given as Given
    from memidx.features.conversations.browsing import ConversationPage as ConversationPage
    from memidx.features.conversations.compiling import Compiled as Compiled
    from memidx.features.conversations.importing import ImportedConversations as ImportedConversations
    from memidx.features.conversations.importing import ProjectConversations as ProjectConversations
    from memidx.features.history.entry_history import Change as Change
    from memidx.features.history.undo import Undone as Undone
    from memidx.features.history.verify import Finding as Finding
    from memidx.features.history.verify import Replayed as Replayed
    from memidx.features.history.verify import Report as Report
    from memidx.features.maintenance.indexing import Rebuilt as Rebuilt
    from memidx.features.maintenance.timer_state import TimerState as TimerState
    from memidx.features.maintenance.upkeep import Maintained as Maintained
    from memidx.features.recovery.lost import Lost as Lost
    from memidx.features.review.items import ReviewItem as ReviewItem
    from memidx.features.transfer.pieces import Imported as Imported
    from memidx.features.transfer.pieces import Placement as Placement
    from memidx.index.audit.sql import Table as Table
    from memidx.index.audit.timeline import Count as Count
    from memidx.index.audit.timeline import Run as Run
    from memidx.index.audit.usage import Section as Section
    from memidx.index.audit.usage import Totals as Totals
    from memidx.index.audit.usage import Usage as Usage
    from memidx.store.projects import Project as Project
    from memidx.store.settings import Settings as Settings
    from memidx.types import Actor as Actor
    from memidx.types import Conflict as Conflict
    from memidx.types import Entry as Entry
    from memidx.types import Hit as Hit
    from memidx.types import Result as Result


__version__ = "0.1.0"

# By module, the names that it gives. Each is loaded on first use, so a hook pays only for what it needs.
_EXPORTS = {
    "api": "Memory",
    "types": "Actor Conflict Entry Hit Result",
    "errors": "AmbiguousError ChangedError DatabaseError InputError LimitError MemidxError MemidxWarning "
    "NotFoundError ProjectError ReadError SettingsError UnmergedError WriteError",
    "core.digest_format": "Conversation Step Turn",
    "core.pages.page": "Page",
    "store.projects": "Project",
    "store.settings": "Settings",
    "index.audit.sql": "Table",
    "index.audit.timeline": "Count Run",
    "index.audit.usage": "Section Totals Usage",
    "features.audit.recipes": "Recipe",
    "features.briefing.composing": "Briefing",
    "features.briefing.deliveries": "Given",
    "features.conversations.browsing": "ConversationPage",
    "features.conversations.compiling": "Compiled",
    "features.conversations.importing": "ImportedConversations ProjectConversations",
    "features.history.entry_history": "Change",
    "features.history.undo": "Undone",
    "features.history.verify": "Finding Replayed Report",
    "features.maintenance.indexing": "Rebuilt",
    "features.maintenance.timer_state": "TimerState",
    "features.maintenance.upkeep": "Maintained",
    "features.recovery.lost": "Lost",
    "features.review.items": "ReviewItem",
    "features.transfer.pieces": "Imported Placement",
}
_MODULE_OF = {name: module for module, names in _EXPORTS.items() for name in names.split()}
__all__ = list(_MODULE_OF)


def __getattr__(name: str) -> object:
    if name not in _MODULE_OF:
        raise AttributeError(name)
    return getattr(import_module(f"memidx.{_MODULE_OF[name]}"), name)
