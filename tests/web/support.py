"""The real panel in a process of its own, and ways to use it with and without a browser."""

import html
import os
import re
import subprocess
from http.client import HTTPConnection
from typing import NamedTuple
from urllib.parse import urlencode, urlsplit

from tests.support import MEMIDX, write

VIEWS = (
    *("browse", "browse?tab=user", "browse?tab=archive", "browse?add=1", "pages", "conversations"),
    *("briefing", "briefing?tab=left_out", "briefing?tab=text"),
    *("usage", "review", "audit", "audit?in=all", "check", "check?in=all", "charts", "sql", "search"),
)
SECRET = "correct-horse-battery-9"


class Reply(NamedTuple):
    status: int
    headers: object
    body: str

    @property
    def text(self):
        return " ".join(html.unescape(re.sub(r"<[^>]*>", "", self.body)).split())

    @property
    def keys(self):
        """What the page's forms would send to name their entry, conflict or record."""
        return re.findall(r'name="key" value="(\w+)"', self.body)

    def link(self, pattern):
        return html.unescape(re.search(rf'href="([^"]*{pattern}[^"]*)"', self.body)[1])


class Panel:
    def __init__(self, cwd, options, env):
        self.process = subprocess.Popen(
            [*MEMIDX, "ui", *options],
            cwd=cwd,
            env=os.environ | env,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            encoding="utf-8",
        )
        self.url = self.process.stdout.readline().strip()
        assert self.url, self.stop()
        self.port, self.base = urlsplit(self.url).port, urlsplit(self.url).path

    def stop(self):
        """Returns what it wrote to standard error."""
        self.process.terminate()
        return self.process.communicate(timeout=30)[1]

    def request(self, method, path, body=None, headers=None):
        connection = HTTPConnection("127.0.0.1", self.port, timeout=60)
        connection.request(method, path if path.startswith("/") else self.base + path, body, headers or {})
        with connection.getresponse() as response:
            reply = Reply(response.status, response.headers, response.read().decode())
        connection.close()
        return reply

    def get(self, path, **headers):
        return self.request("GET", path, headers=headers)

    def post(self, path, headers=None, **form):
        return self.request("POST", path, urlencode(form), headers)


def expect(locator):
    from playwright.sync_api import expect

    return expect(locator)


def press(within, name):
    """Clicks the visible button or link with exactly this name."""
    button, link = (within.get_by_role(role, name=name, exact=True) for role in ("button", "link"))
    button.or_(link).click()


def fact(page, text):
    return page.locator("li.fact", has_text=text)


def told(page, text):
    expect(page.locator("#notices")).to_contain_text(text)


def slow_down(page, milliseconds=150):
    """Holds back the answer to each of the page's requests."""
    page.add_init_script(
        f"""const direct = fetch;
        window.fetch = async (...request) => {{
          const response = await direct(...request);
          await new Promise((resolve) => setTimeout(resolve, {milliseconds}));
          return response;
        }};"""
    )


def idle(page):
    expect(page.locator("html")).not_to_have_attribute("aria-busy", "true")


def asked(page, act, answer):
    """Does what must make the browser ask, gives the answer, and returns the question."""
    page.once("dialog", lambda dialog: dialog.accept() if answer else dialog.dismiss())
    with page.expect_event("dialog") as event:
        act()
    return event.value.message


class InputMethod:
    """Types Chinese as an input method does: first the spelling, then the word that replaces it."""

    def __init__(self, page):
        self._session = page.context.new_cdp_session(page)

    def spell(self, letters):
        end = len(letters)
        self._session.send(
            "Input.imeSetComposition", {"text": letters, "selectionStart": end, "selectionEnd": end}
        )

    def choose(self, word):
        self._session.send("Input.insertText", {"text": word})


def write_digest(home, project):
    """Stores a conversation of twelve turns. The first has commands, and the last ends with a walrus."""
    notes = {"host": "claude-code", "branch": "fix-cache", "title": "Slow build"}
    first = (
        "[user] Why is the build slow?\n[command:failed] make cache\n[command:error] error: no entry\n"
        "[file:changed] ci/cache.yml\n[command:ok] make cache\n"
        "[assistant] The cache key included **the date**."
    )
    long = "".join(f"Paragraph {n} {'goes on and on ' * 40}\n\n" for n in range(12))
    turns = [first, *["[user] Go on."] * 10, f"[user] And?\n[assistant] {long}A walrus {'sleeps ' * 70}"]
    return write(
        home / "memory" / "shortterm" / "slow-build.md",
        f"<!-- project:{project} -->\n"
        + "".join(f"<!-- conversation:{name} {value} -->\n" for name, value in notes.items())
        + "".join(f"\n## 2026-10-01T08:{n:02}:00.000Z\n{turn}\n" for n, turn in enumerate(turns)),
    )
