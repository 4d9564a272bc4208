"""Runs the panel's server on the loopback address."""

import socket
import threading
import webbrowser
from collections.abc import Callable

import uvicorn

from memidx.agent.timer import start_timer
from memidx.api import Memory
from memidx.errors import InputError
from memidx.texts import t
from memidx.web.app import make_app
from memidx.web.guard import ADDRESS, Guard


def serve(memory: Memory, port: int, open_browser: bool, announce: Callable[[str], None]) -> None:
    """Serve the panel until interrupted, calling `announce` with its URL once that can be opened.

    Raises InputError if the port cannot be used.
    """
    try:
        listener = socket.create_server((ADDRESS, port))
    except OSError as error:
        raise InputError(t("panel.bad_port", port=port, cause=error.strerror)) from error
    # Without this, a reply's body waits some 40 ms for its headers to be acknowledged.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    guard = Guard(make_app(memory), listener.getsockname()[1])
    config = uvicorn.Config(
        guard, lifespan="off", ws="none", proxy_headers=False, access_log=False, log_level="error"
    )
    announce(guard.url)
    if open_browser:
        threading.Thread(target=webbrowser.open, args=(guard.single_use_url(),), daemon=True).start()
    stop_timer = start_timer(memory)
    try:
        uvicorn.Server(config).run([listener])
    finally:
        stop_timer()
