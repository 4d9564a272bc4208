"""Drives the system's own Firefox through Marionette, its built-in WebDriver. Playwright cannot drive it."""

import json
import os
import socket
import subprocess
from contextlib import contextmanager

from tests.support import eventually, read, write

CONTROL, ENTER = "\ue009", "\ue007"
_PREFERENCES = {
    "marionette.port": 0,  # a free one
    "datareporting.policy.dataSubmissionEnabled": False,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "network.dns.disabled": True,  # the panel has a numeric address, and nothing else is to be reached
}


@contextmanager
def started(program, profile):
    write(
        profile / "user.js",
        "".join(f'user_pref("{name}", {json.dumps(value)});\n' for name, value in _PREFERENCES.items()),
    )
    command = [program, "--headless", "--marionette", "--no-remote", "--profile", str(profile)]
    env = {"HOME": str(profile), "PATH": os.environ["PATH"]}
    with subprocess.Popen(command, env=env, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            port = profile / "MarionetteActivePort"
            eventually(lambda: port.exists() and read(port), seconds=90)
            with socket.create_connection(("127.0.0.1", int(read(port))), timeout=90) as connection:
                yield Firefox(connection.makefile("rwb"))
        finally:
            process.terminate()


class Firefox:
    """Elements are named by XPath, and each is waited for."""

    def __init__(self, stream):
        self._stream = stream
        self._receive()  # its greeting
        self.call("NewSession", timeouts={"implicit": 20_000})

    def _receive(self):
        length = b"".join(iter(lambda: self._stream.read(1) or b":", b":"))
        return json.loads(self._stream.read(int(length)))

    def call(self, command, **parameters):
        message = json.dumps([0, 1, f"WebDriver:{command}", parameters]).encode()
        self._stream.write(b"%d:%s" % (len(message), message))
        self._stream.flush()
        _kind, _id, error, result = self._receive()
        assert error is None, error["message"]
        return result and result.get("value")

    def find(self, path):
        """Returns the element's id, once it is in a page that is not waiting for an answer."""
        (element,) = self.call("FindElement", using="xpath", value=f"/html[not(@aria-busy)]{path}").values()
        return element

    def click(self, path):
        self.call("ElementClick", id=self.find(path))

    def press(self, name, within=""):
        named = f"normalize-space()='{name}' or @aria-label='{name}'"
        self.click(f"{within}//*[self::a or self::button][not(@hidden)][{named}]")

    def type(self, path, keys):
        self.call("ElementSendKeys", id=self.find(path), text=keys)

    def run(self, script):
        return self.call("ExecuteScript", script=script, args=[])
