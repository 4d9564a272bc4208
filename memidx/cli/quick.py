"""`find` as agents and scripts call it, without click, whose import would be a quarter of its time."""

from typing import Any

from memidx.api import Memory
from memidx.cli.entries import hit_lines
from memidx.cli.output import Output
from memidx.core.keywords import parse_keywords
from memidx.texts import t

_FLAGS = ("--all", "--json")


def find(arguments: list[str]) -> bool:
    """False, with nothing done, if there is any option but `_FLAGS`."""
    words = [word for word in arguments if word not in _FLAGS]
    if any(word.startswith("-") for word in words):
        return False
    with Memory() as memory, Output("--json" in arguments, False, memory.settings.sensitive_scan) as output:
        show_found(memory, output, " ".join(words), scope="all" if "--all" in arguments else "both")
    return True


def show_found(memory: Memory, output: Output, query: str, **options: Any) -> None:
    hits = memory.find(query, **options)
    output.show(hits, lambda: hit_lines(hits, output.mask, parse_keywords(query)))
    if not hits:
        output.hint(
            t("commands.no_match" if query.strip() or options.get("topic") else "commands.no_keywords")
        )
