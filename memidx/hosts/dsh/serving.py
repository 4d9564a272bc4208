"""Answering the bridge. The first line of input is `{home, config}`, the rest `{id, op, data}`."""

import json
import logging
import sys
import threading
import warnings
from collections.abc import Callable, Container, Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from memidx.core.masking import mask
from memidx.errors import InputError, MemidxError
from memidx.hosts.service import Service
from memidx.texts import t

Data = dict[str, Any]
Operation = Callable[[Service, Data], object]


def serve(operations: Mapping[str, Operation], unordered: Container[str] = ()) -> None:
    """Answer every request on standard input, with null for one that failed, until the input ends.

    Requests are answered in their order, except that the `unordered` operations run beside the others.
    """
    sys.stderr.reconfigure(encoding="utf-8", errors="backslashreplace")  # type: ignore[union-attr]
    warnings.showwarning = _log_warning
    requests, replies = sys.stdin.buffer, sys.stdout.buffer
    sys.stdout = sys.stderr
    writing = threading.Lock()

    def answer(request: Data) -> None:
        result = None
        try:
            if request["op"] not in operations:
                raise InputError(t("dsh.install_again"))
            result = operations[request["op"]](service, request["data"])
        except MemidxError as error:
            warnings.warn(str(error), stacklevel=1)  # once, though it may recur at every step
        except Exception:
            logging.getLogger(__name__).exception(request["op"])
        with writing:
            replies.write(json.dumps({"id": request["id"], "result": result}).encode() + b"\n")
            replies.flush()

    with Service(**json.loads(requests.readline() or "{}")) as service, ThreadPoolExecutor(4) as pool:
        for request in map(json.loads, requests):
            if request["op"] in unordered:
                pool.submit(answer, request)
            else:
                answer(request)


def _log_warning(message: object, *_: object, **__: object) -> None:
    print(f"memidx: {mask(str(message)).text}", file=sys.stderr, flush=True)
