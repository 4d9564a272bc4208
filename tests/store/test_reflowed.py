"""A memory file whose lines a formatter has wrapped, as `prettier --prose-wrap always` does."""

import textwrap

import pytest

from tests.support import read, write


def wrapped(line, width):
    """The comment stays whole, and moves to a line of its own if it does not fit."""
    text, opening, comment = line.partition("<!--")
    lines = textwrap.wrap(
        text + (opening + comment).replace(" ", "\0"),
        width,
        subsequent_indent="  ",
        break_long_words=False,
        break_on_hyphens=False,
    )
    return "\n".join(lines).replace("\0", " ") if line.startswith("- ") else line


@pytest.mark.parametrize("width", [30, 80, 120])
def test_wrapping_changes_no_answer(width, memory, memory_file):
    def answers():
        entries = [entry._replace(line=0) for entry in memory.list()]
        return (
            entries,
            [hit.id for hit in memory.find("pnpm 部署")],
            len(memory.conflicts()),
            memory.verify().ok,
        )

    memory.save("packages", "Use pnpm, because the lock file is shared with the deploy pipeline.", area="web")
    memory.save("packages", "Use yarn for everything in this repository from now on, as was agreed.")
    memory.save("Odd Topic", "Write <!-- id:m9 --> and 100% of the --> arrows when describing the format.")
    memory.save("部署", "部署之前必须先运行数据库迁移，然后再重启所有的服务，请务必注意 pnpm 的版本。")
    clean = answers()
    write(memory_file, "\n".join(wrapped(line, width) for line in read(memory_file).split("\n")))
    assert "\n  " in read(memory_file)
    assert answers() == clean
