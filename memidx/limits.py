"""Sizes past which input is refused. Each is far above what people bring."""

from memidx.errors import LimitError
from memidx.texts import t

FACT_CHARS = 20_000
PAGE_CHARS = 1_000_000
ALIASES = 100
LABEL_CHARS = 500  # a topic, section, area or reason
QUERY_CHARS = 10_000
KEYWORDS = 64
FILE_BYTES = 64 * 1024 * 1024  # any Markdown or settings file
RECORD_BYTES = 16 * 1024 * 1024  # one line of a journal, which is streamed and may have any number
REQUEST_BYTES = 4 * 1024 * 1024  # one hook payload, tool call or panel request
SQL_SECONDS = 10  # for `audit sql`, as are the next three
SQL_ROWS = 100_000
SQL_CHARS = 50_000_000  # in all the rows of one answer
SQL_MEMORY_BYTES = 512 * 1024 * 1024


def check(what: str, size: int, limit: int) -> None:
    """Raises LimitError, with the text `limits.<what>`, when `size` is over `limit`."""
    if size > limit:
        raise LimitError(t(f"limits.{what}", size=f"{size:,}", limit=f"{limit:,}"))
