"""Finds secrets in text that `masking` has made plain: no invisible or full-width characters."""

import re

from memidx.core.secrets import commands, labels, private_keys, urls
from memidx.core.secrets.crowding import blanked, find_crowded
from memidx.core.secrets.nearby import find_nearby
from memidx.core.secrets.scanning import Scanner, Span
from memidx.core.secrets.tokens import find_tokens
from memidx.core.secrets.values import JUDGED_CHARS, is_password_like

_MOST_REPEATED = 50
_PAGE_CHECKSUMS = r"<!-- memidx:saved [A-Za-z0-9+/]* -->"  # as random as a key, but memidx's own

_scanner = Scanner(*labels.RULES, *commands.RULES, *urls.RULES, *private_keys.RULES)


def find_secrets(plain: str) -> list[Span]:
    """Return where the secrets stand, in no order. Spans may overlap."""
    if "<!-- memidx:saved " in plain:
        plain = blanked(plain, [found.span() for found in re.finditer(_PAGE_CHECKSUMS, plain)])
    if crowded := find_crowded(plain, _scanner.triggers):
        plain = blanked(plain, crowded)
    spans = _scanner.find(plain) + find_tokens(plain) + find_nearby(plain)
    return crowded + spans + _find_repeats(plain, spans) if spans else crowded


def _find_repeats(plain: str, spans: list[Span]) -> list[Span]:
    """Return where the secrets stand again. A plain word or number may mean something else there."""
    values = dict.fromkeys(plain[start:end] for start, end in spans if end - start <= JUDGED_CHARS)
    repeats = []
    for value in list(values)[:_MOST_REPEATED]:
        if plain.count(value) > 1 and is_password_like(value) and not value.isdigit():
            repeats += [found.span() for found in re.finditer(re.escape(value), plain)]
    return repeats
