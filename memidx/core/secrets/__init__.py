"""Finds secrets in text that `masking` has made plain: no invisible or full-width characters."""

from memidx.core.secrets import commands, labels, private_keys, urls
from memidx.core.secrets.scanning import Scanner, Span
from memidx.core.secrets.tokens import find_tokens

_scanner = Scanner(*labels.RULES, *commands.RULES, *urls.RULES, *private_keys.RULES)


def find_secrets(plain: str) -> list[Span]:
    """Return where the secrets stand, in no order. Spans may overlap."""
    return _scanner.find(plain) + find_tokens(plain)
