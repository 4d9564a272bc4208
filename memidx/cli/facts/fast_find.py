"""Runs a simple `find` without click, whose import would be a quarter of the command's time."""

from typing import Any

from memidx.api import Memory
from memidx.cli.facts.layout import format_hits
from memidx.cli.output import Output
from memidx.core.keywords import parse_keywords
from memidx.texts import t

_FLAGS = ("--all", "--json")


def try_find(arguments: list[str]) -> bool:
    """Run `find` and return True, or do nothing and return False if an option needs click to parse it."""
    words = [word for word in arguments if word not in _FLAGS]
    if any(word.startswith("-") for word in words):
        return False
    as_json = "--json" in arguments
    scope = "all" if "--all" in arguments else "both"
    with Memory() as memory, Output(as_json, raw=False, scan=memory.settings.sensitive_scan) as output:
        find_and_print(memory, output, " ".join(words), scope=scope)
    return True


def find_and_print(memory: Memory, output: Output, query: str, **options: Any) -> None:
    """Print the facts that match the keywords, or a hint about why there are none."""
    memory.refresh_marks(options["scope"])
    hits = memory.find(query, **options)
    output.show(hits, lambda: format_hits(hits, output.mask, parse_keywords(query)))
    if not hits:
        from memidx.features.recovery.notice import new_losses  # a find that succeeds does not pay for it

        if not output.as_json and (losses := new_losses(memory.context)):
            output.hint(losses)
        output.hint(
            t("commands.no_match" if query.strip() or options.get("topic") else "commands.no_keywords")
        )
