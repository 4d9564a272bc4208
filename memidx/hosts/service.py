"""What the long-running servers share: one watched memory, seen from each project, and the daily timer."""

import logging
import threading
from collections.abc import Mapping
from contextlib import ExitStack, suppress
from typing import Any, Self

from memidx import texts
from memidx.agent import tools
from memidx.agent.timer import start_timer
from memidx.agent.warnings import route_warnings
from memidx.api import Memory
from memidx.errors import MemidxError
from memidx.store.discovery import ProjectLocation, is_no_project
from memidx.texts import t

_KEPT_VIEWS = 64


class Service(ExitStack):
    """The memory of a long-running server, as a context manager.

    It starts even when the settings are wrong: each reply then names the fault, until that is fixed.
    """

    def __init__(self, home: str | None = None, config: Mapping[str, Any] | None = None) -> None:
        super().__init__()
        self._home, self._config = home, config
        self._lock = threading.Lock()
        self._memory: Memory | None = None
        self._views: dict[tuple[str | None, ProjectLocation | None], Memory] = {}

    def __enter__(self) -> Self:
        self.enter_context(route_warnings())
        with suppress(MemidxError):
            self.at(None)
        return self

    def at(self, directory: str | None) -> Memory:
        """Return the memory of the project that the folder is in now. Raises SettingsError, ProjectError."""
        with self._lock:
            if self._memory is None:
                self._memory = self.enter_context(Memory(None, self._home, watch=True, config=self._config))
                texts.configure(self._memory.store.language)
                self.callback(start_timer(self._memory))
            view = self._memory.at(None if directory is None or is_no_project(directory) else directory)
            if len(self._views) >= _KEPT_VIEWS:
                self._views.clear()
            # An earlier view has already worked out which of the known projects it reaches.
            return self._views.setdefault((directory, view.context.location), view)

    def call(self, directory: str | None, session: str, name: str, arguments: object) -> tools.Reply:
        """Run one of the model's tools. Any error becomes a failure reply, so nothing is raised."""
        try:
            return tools.call(self.at(directory).as_model(session), name, arguments)
        except MemidxError as error:
            return tools.failure(str(error))
        except Exception as error:
            # Its message could hold stored text that no rule has judged, so only the log gets that.
            logging.getLogger(__name__).exception(name)
            return tools.failure(t("tools.crashed", kind=type(error).__name__))
