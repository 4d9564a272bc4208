"""The main paths in the system's own Firefox. It is not marked `browser`, so it may be skipped anywhere."""

import os
import shutil

import pytest

from tests.support import read
from tests.web.support import expect, fact, press, told, write_digest

FIREFOX = shutil.which("firefox-esr") or shutil.which("firefox")
# A stock Firefox cannot emulate these.
NOT_EMULATED = dict.fromkeys(("color_scheme", "reduced_motion", "forced_colors", "contrast"), "null")


@pytest.mark.skipif(not FIREFOX, reason="needs Firefox on PATH")
def test_the_main_paths(panel, memory, memory_file, project, home, tmp_path):
    playwright = pytest.importorskip("playwright.sync_api")
    playwright.expect.set_options(timeout=20_000)
    memory.save("database", "MySQL.")
    memory.save("database", "PostgreSQL.")
    write_digest(home, project)
    with playwright.sync_playwright() as driver:
        env = {"HOME": str(tmp_path), "PATH": os.environ["PATH"]}
        browser = driver.firefox.launch(channel="moz-firefox", executable_path=FIREFOX, env=env)
        page, errors = browser.new_page(**NOT_EMULATED), []
        page.on("pageerror", errors.append)
        page.goto(panel.url)
        press(page, "Add a fact")
        page.fill("[name=content]", "用 pnpm。")
        page.keyboard.press("Control+Enter")
        press(fact(page, "pnpm"), "Delete")
        told(page, "Deleted")
        press(page, "Undo")
        expect(fact(page, "pnpm")).to_be_visible()
        page.keyboard.press("3")
        expect(page.locator(".conflict")).to_be_visible()
        page.keyboard.press("b")
        expect(page.locator(".empty")).to_be_visible()
        page.fill("#q", "walrus")
        page.locator(".hit", has_text="walrus").click()
        expect(page.locator("[data-passage]")).to_be_in_viewport()
        page.locator("[data-passage]").select_text()
        press(page, "Save as a fact")
        press(page, "Save")
        told(page, "m004")
        press(page, "Briefing")
        press(page.locator("#facts > li", has_text="pnpm"), "Pin")
        told(page, "Pinned")
    stored = read(memory_file)
    assert errors == [] and "MySQL" not in stored
    assert all(words in stored for words in ("用 pnpm。", "PostgreSQL.", "A walrus sleeps"))
    assert "m003" in read(home / "memidx" / "pins.txt")
