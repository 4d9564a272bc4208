"""Hearing the warnings that one call raises, in a process where other threads raise their own."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from memidx.errors import MemidxWarning

_heard: ContextVar[list[str] | None] = ContextVar("heard", default=None)


@contextmanager
def collect_warnings() -> Iterator[list[str]]:
    """The list fills while `listening` is in force. Python's own `catch_warnings` is not thread-safe."""
    heard: list[str] = []
    token = _heard.set(heard)
    try:
        yield heard
    finally:
        _heard.reset(token)


@contextmanager
def route_warnings() -> Iterator[None]:
    """For the life of a server: `hearing` gets every warning, and the log gets each once."""
    show, logged = warnings.showwarning, set[str]()

    def route(message: Warning | str, category: type[Warning], *place: Any, **options: Any) -> None:
        text, heard = str(message), _heard.get()
        if category is MemidxWarning and heard is not None and text not in heard:
            heard.append(text)
        if text not in logged:
            logged.add(text)
            show(message, category, *place, **options)

    with warnings.catch_warnings(action="always", category=MemidxWarning):
        warnings.showwarning = route
        yield
