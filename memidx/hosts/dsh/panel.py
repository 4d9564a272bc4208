"""The process behind the bridge that serves the panel in DSH's settings. It starts when that is opened."""

import os
import re
from base64 import b64decode, b64encode
from functools import lru_cache

from memidx.core.masking import mask_secrets
from memidx.errors import MemidxError
from memidx.hosts.dsh.serving import Data, serve
from memidx.hosts.service import Service
from memidx.texts import t
from memidx.web.embedded import EmbeddedPanel, Reply

# The path holds, in hex, the folder that the panel opens on, so a page keeps its project through a restart.
_PREFIX = re.compile(r"/memidx/(?P<folder>(?:[0-9a-f]{2})+)(?=/)")


@lru_cache(maxsize=8)
def _panel_at(service: Service, folder: str, prefix: str) -> EmbeddedPanel:
    """Return the panel that opens on the folder's project, or on none if it is gone. Raises MemidxError."""
    return EmbeddedPanel(service.at(folder if os.path.isdir(folder) else None), prefix)


def _respond(service: Service, request: Data) -> Reply:
    prefix = _PREFIX.match(request["target"])
    if prefix is None:
        return _plain_reply(404, t("panel.no_view"))
    try:
        panel = _panel_at(service, bytes.fromhex(prefix["folder"]).decode(errors="replace"), prefix[0])
    except MemidxError as error:
        return _plain_reply(409, str(error))
    return panel.respond(request["method"], request["target"], request["headers"], b64decode(request["body"]))


def _plain_reply(status: int, text: str) -> Reply:
    headers = {"content-type": "text/plain; charset=utf-8", "x-content-type-options": "nosniff"}
    return Reply(status, headers, mask_secrets(text).encode(errors="replace"))


def _answer_request(service: Service, request: Data) -> Data:
    """Return the response to one of the browser's requests. Both bodies are in base64."""
    reply = _respond(service, request)
    return {"status": reply.status, "headers": reply.headers, "body": b64encode(reply.body).decode()}


if __name__ == "__main__":
    serve({"request": _answer_request})
