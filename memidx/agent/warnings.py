"""Collecting the warnings that one call raises, in a process where other threads raise their own."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from memidx.errors import MemidxWarning

_collected: ContextVar[list[str] | None] = ContextVar("collected", default=None)


@contextmanager
def collect_warnings() -> Iterator[list[str]]:
    """Give a list that fills with this call's warnings, as long as `route_warnings` is in force.

    Python's own `catch_warnings` is not thread-safe.
    """
    collected: list[str] = []
    token = _collected.set(collected)
    try:
        yield collected
    finally:
        _collected.reset(token)


@contextmanager
def route_warnings() -> Iterator[None]:
    """Send every warning to `collect_warnings`, and each to the log once. A server does this for its life."""
    show, logged = warnings.showwarning, set[str]()

    def route(message: Warning | str, category: type[Warning], *place: Any, **options: Any) -> None:
        text, collected = str(message), _collected.get()
        if category is MemidxWarning and collected is not None and text not in collected:
            collected.append(text)
        if text not in logged:
            logged.add(text)
            show(message, category, *place, **options)

    with warnings.catch_warnings(action="always", category=MemidxWarning):
        warnings.showwarning = route
        yield
