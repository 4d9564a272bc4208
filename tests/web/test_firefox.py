"""The main paths in the system's own Firefox. It is not marked `browser`, so it may be skipped anywhere."""

import shutil

import pytest

from tests.support import read
from tests.web import firefox
from tests.web.support import write_digest

PROGRAM = shutil.which("firefox-esr") or shutil.which("firefox")


@pytest.mark.skipif(not PROGRAM, reason="needs Firefox on PATH")
def test_the_main_paths(panel, memory, memory_file, project, home, tmp_path):
    memory.save("database", "MySQL.")
    memory.save("database", "PostgreSQL.")
    write_digest(home, project)
    row, notice = "//li[contains(., 'pnpm')]", "//*[@id='notices'][contains(., '{}')]".format
    with firefox.started(PROGRAM, tmp_path / "profile") as browser:
        browser.call("Navigate", url=panel.url)
        browser.press("Add a fact")
        browser.type("//*[@name='content']", f"用 pnpm。{firefox.CONTROL}{firefox.ENTER}")
        browser.press("Delete", row)
        browser.press("Undo")
        browser.type(row, "3")
        browser.type("//li[contains(@class, 'conflict')]", "b")
        browser.find("//*[@class='empty']")
        browser.type("//*[@id='q']", "walrus")
        browser.click("//a[@class='hit'][contains(., 'walrus')]")
        browser.find("//*[@data-passage]")
        assert browser.run(
            """getSelection().selectAllChildren(document.querySelector("[data-passage]"));
            return document.activeElement.getBoundingClientRect().top < innerHeight && scrollY > 0;"""
        )
        browser.press("Save as a fact")
        browser.press("Save")
        browser.find(notice("m004"))
        browser.press("Briefing")
        browser.press("Pin", row)
        browser.find(notice("Pinned"))
    stored = read(memory_file)
    assert "MySQL" not in stored
    assert all(words in stored for words in ("用 pnpm。", "PostgreSQL.", "A walrus sleeps"))
    assert "m003" in read(home / "memidx" / "pins.txt")
