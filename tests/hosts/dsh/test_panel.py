"""The panel in the settings of the real DSH's web page."""

import json
import os
import re
import subprocess
from importlib.util import find_spec
from urllib.parse import urljoin

import pytest

from memidx import limits
from tests.hosts.anthropic_mock import Provider
from tests.hosts.dsh.test_host import ONLINE_ROWS
from tests.support import eventually, read, write
from tests.web.conftest import chromium  # noqa: F401
from tests.web.support import expect, fact, press, told

pytestmark = [
    pytest.mark.host,
    pytest.mark.browser,
    pytest.mark.skipif(not find_spec("deepseek_harness"), reason="needs the real host: the `dsh` extra"),
]

# The host's wheel lacks a package without which its page does not load.
DIRECTORY_PICKER = """
import { registerHooks } from 'node:module'
const url = 'data:text/javascript,' + encodeURIComponent(`
  export class DirectoryPickerError extends Error {}
  export class DirectoryPicker {}
  export default DirectoryPicker`)
registerHooks({ resolve: (name, context, next) => name === '@deepseek-ai/dsh-host-directory-picker'
  ? { url, format: 'module', shortCircuit: true } : next(name, context) })
export function apply() {}
"""


@pytest.fixture
def login_url(cli, home, project, tmp_path):
    """DSH's web server, started in the home folder after one conversation in the project."""
    from deepseek_harness_runtime import bundled_runtime_path

    cli("install", "dsh")
    picker = {"id": "picker", "name": str(write(tmp_path / "picker.mjs", DIRECTORY_PICKER))}
    rows = [*({"id": x, "disabled": True} for x in ONLINE_ROWS), {"insert": [picker]}]
    patch = write(tmp_path / "tests.patch.yml", json.dumps(rows))
    dsh = [bundled_runtime_path(), "--patch", patch, "--profile"]
    log = tmp_path / "dsh.log"
    with Provider() as provider, log.open("w") as output:
        env = {name: os.environ[name] for name in ("PATH", "HOME")} | {
            "DSH_HOME": str(home),
            "DSH_TELEMETRY_DISABLED": "1",
            "DEEPSEEK_BASE_URL": provider.url,
            "DEEPSEEK_API_KEY": "unused",
        }
        options = {"env": env, "stdin": subprocess.DEVNULL, "stdout": output, "stderr": output}
        subprocess.run([*dsh, "headless", "Hello."], cwd=project, check=True, timeout=120, **options)
        assert "memory_save" in json.dumps(provider.requests[0].body)  # a profile with no web server
        with subprocess.Popen([*dsh, "web", "--no-open", "--port", "0"], cwd=home.parent, **options) as host:
            try:
                eventually(lambda: "?token=" in read(log), seconds=120)
                yield re.search(r"http://127\S+token=\S+", read(log))[0]
            finally:
                host.terminate()
    assert "Traceback" not in read(log)


def test_the_panel_is_in_the_settings_behind_the_login(chromium, login_url, memory, memory_file, home):  # noqa: F811
    memory.save("package-manager", "Use pnpm.")
    memory.save("indent", "Indent with 4 spaces.")
    memory.save("indent", "Indent with tabs.")
    with chromium.new_context(locale="en-US", color_scheme="light") as context:
        context.set_default_timeout(120_000)
        page = context.new_page()
        page.add_init_script("Object.defineProperty(navigator, 'onLine', {get: () => true})")
        page.goto(login_url)
        press(page, "Continue")
        page.get_by_text("Hello.", exact=True).click()
        press(page, "Account menu")
        page.get_by_text("Settings", exact=True).click()
        press(page, "Memory")
        pane = page.frame_locator("iframe[title=Memory]")

        press(fact(pane, "pnpm"), "Edit")
        pane.locator("[name=content]").fill("Use bun.")
        expect(pane.locator("html")).to_have_attribute("data-theme", "light")
        page.emulate_media(color_scheme="dark")  # what was typed outlasts a change of theme
        expect(pane.locator("html")).to_have_attribute("data-theme", "dark")
        press(pane, "Save")
        told(pane, "Saved m001")

        pane.locator("#views a", has=pane.locator(".tag")).click()
        press(pane, "Keep B")
        expect(pane.locator(".conflict")).to_have_count(0)
        assert re.findall(r"(?m)^- (.+) <!--", read(memory_file)) == ["Indent with tabs.", "Use bun."]
        assert not memory.conflicts()

        pane.locator("#views a[href^=usage]").click()
        pane.locator("#budget-project").fill("600")
        press(pane.locator("#usage-project"), "Apply")
        expect(pane.locator("#usage-project")).to_contain_text("of 600 bytes")
        assert json.loads(read(home / "dsh-memory.settings.json")) == {"projectMaxBytes": 600}

        address, before = page.frames[-1].url, read(memory_file)
        form = "action=add&mode=new&topic=t&content=A+fact."
        with chromium.new_context() as logged_out:
            refused = [
                logged_out.request.get(address),
                logged_out.request.get(urljoin(address, "static/panel.js")),
                logged_out.request.post(address, data=form),
            ]
            assert [(reply.status, reply.body()) for reply in refused] == [(401, b"")] * 3
        assert context.request.post(address, data=form + "&" * limits.REQUEST_BYTES).status == 413
        assert read(memory_file) == before

        press(page, "General")
        press(page, "English")
        page.get_by_text("中文").click()
        press(page, "记忆")
        expect(page.frame_locator("iframe[title=记忆]").locator("html")).to_have_attribute("lang", "zh-CN")
