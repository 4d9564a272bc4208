"""The panel in a frame of another program's page, behind that program's server."""

import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlencode

import pytest

from memidx.web.embedded import EmbeddedPanel
from tests.support import read
from tests.web.support import VIEWS, expect, fact, press, told

PREFIX = "/plugins/memory"
FACT = urlencode({"action": "add", "mode": "new", "topic": "t", "content": "A fact."}).encode()


@pytest.fixture
def embedder(memory):
    """A server with a settings page, and the list of the paths that it was asked for."""
    panel, paths = EmbeddedPanel(memory, PREFIX), []
    settings = f'<iframe src="{PREFIX}?lang=zh-CN&theme=dark" width="570" height="700"></iframe>'.encode()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            paths.append(self.path)
            sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            status, headers, body = 200, {"Content-Type": "text/html"}, settings
            if self.path.startswith(PREFIX):
                status, headers, body = panel.respond(self.command, self.path, self.headers, sent)
            self.send_response(status)
            for name, value in headers.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body)

        do_POST = do_GET

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}", paths
        server.shutdown()


def test_only_the_same_origin_may_frame_it_or_send_it_requests(memory, memory_file):
    panel, own = EmbeddedPanel(memory, PREFIX), {"Host": "dsh.invalid", "Origin": "http://dsh.invalid"}
    for headers in (
        own | {"Origin": "http://elsewhere.invalid"},
        own | {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site"},
    ):
        assert panel.respond("POST", f"{PREFIX}/", headers, FACT).status == 403
    assert not memory_file.exists()
    reply = panel.respond("POST", f"{PREFIX}/", own, FACT)
    assert "frame-ancestors 'self'" in reply.headers["content-security-policy"]
    assert "A fact." in read(memory_file)
    assert [view for view in VIEWS if panel.respond("GET", f"{PREFIX}/{view}", own).status != 200] == []
    assert panel.respond("GET", f"{PREFIX}x/browse", own).status == 404


@pytest.mark.browser
def test_it_works_under_a_prefix_in_the_embedders_language_and_theme(chromium, embedder, memory, memory_file):
    address, paths = embedder
    memory.save("package-manager", "Use pnpm.")
    with chromium.new_context() as context:
        page = context.new_page()
        page.goto(f"{address}/settings")
        pane = page.frame_locator("iframe")
        press(pane, "审计")
        pane.locator("#filter").click()
        pane.locator("#q").fill("pnpm")
        pane.locator(".hit").click()
        press(fact(pane, "pnpm"), "删除")
        told(pane, "已删除")
        assert "pnpm" not in read(memory_file)
        frame = page.frames[1]
        frame.goto(frame.url)
        expect(pane.locator("html")).to_have_attribute("data-theme", "dark")
        expect(pane.locator("html")).to_have_attribute("lang", "zh-CN")
        expect(pane.locator("#language")).to_have_count(0)
        assert frame.evaluate("document.documentElement.scrollWidth") <= 570
    assert {path for path in paths if not path.startswith(PREFIX)} <= {"/settings", "/favicon.ico"}
