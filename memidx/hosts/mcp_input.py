"""The lines that an MCP client sends, made fit for the SDK: of bounded length, and with usable roots."""

import json
import re
import sys
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import suppress

import anyio
from anyio.to_thread import run_sync

from memidx import limits
from memidx.hosts.mcp_roots import as_local_uri

# JSON's escapes make a request several times as long as the text that `REQUEST_BYTES` measures.
LINE_BYTES = 4 * limits.REQUEST_BYTES
_EDGE_BYTES = 1024
_ID = rb'"id"\s*:\s*(-?\d{1,18}|"[\w .:-]*")'
_ID_BEFORE_PARAMS = re.compile(rb"\A\s*\{[^{]*?" + _ID)
_ID_AFTER_PARAMS = re.compile(_ID + rb"[^{}]*\}\s*\Z")

RequestId = int | str | None


class ClientLines(anyio.AsyncFile[str]):
    """Standard input, line by line. A line over `LINE_BYTES` is dropped, and `refuse` is given its id.

    A client that tires of waiting for `server/discover` sends `initialize`, which the SDK refuses on the same
    connection. So the lines end before it, and `is_starting_over` says to go through them again.
    """

    def __init__(self, refuse: Callable[[RequestId], Awaitable[None]]) -> None:
        super().__init__(sys.stdin)
        self._refuse = refuse
        self._handshake = b""

    @property
    def is_starting_over(self) -> bool:
        """Tell whether the lines ended before a handshake, and not because the client is gone."""
        return bool(self._handshake)

    async def __aiter__(self) -> AsyncIterator[str]:
        if self._handshake:
            yield self._handshake.decode(errors="replace")
        self._handshake, has_probed = b"", False
        while line := await run_sync(sys.stdin.buffer.readline, LINE_BYTES):
            if has_probed and _calls(line, "initialize"):
                self._handshake = line
                return
            has_probed = has_probed or _calls(line, "server/discover")
            if len(line) < LINE_BYTES or line.endswith(b"\n"):
                yield _with_local_roots(line.decode(errors="replace"))
            elif found := _ID_BEFORE_PARAMS.search(line[:_EDGE_BYTES]):
                await self._refuse(json.loads(found[1]))
                await run_sync(_skip_to_end, line)
            else:
                found = _ID_AFTER_PARAMS.search(await run_sync(_skip_to_end, line))
                await self._refuse(json.loads(found[1]) if found else None)


def _calls(line: bytes, method: str) -> bool:
    """Tell whether the line is a request for this method."""
    with suppress(ValueError, LookupError, TypeError, RecursionError):
        return method.rpartition("/")[2].encode() in line and bool(json.loads(line)["method"] == method)
    return False


def _skip_to_end(start: bytes) -> bytes:
    """Read past the rest of the line that begins so, and return its last bytes."""
    end = start[-_EDGE_BYTES:]
    while not end.endswith(b"\n") and (part := sys.stdin.buffer.readline(1 << 20)):
        end = (end + part[-_EDGE_BYTES:])[-_EDGE_BYTES:]
    return end


def _with_local_roots(line: str) -> str:
    """Return the message with the roots that it lists as file URIs: the SDK refuses all for one bare path."""
    if '"uri"' in line:
        with suppress(ValueError, LookupError, TypeError, RecursionError):  # then it lists no roots
            message = json.loads(line)
            answer = (
                message["result"] if "result" in message else message["params"]["inputResponses"]["roots"]
            )
            answer["roots"] = [{"uri": as_local_uri(str(root["uri"]))} for root in answer["roots"]]
            return json.dumps(message)
    return line
