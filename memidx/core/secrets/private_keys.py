"""Finds private keys and password hashes."""

from memidx.core.secrets.scanning import Rule, Span, compiled, matching, text_before

_TITLE = r" [A-Z0-9 ]{0,24}PRIVATE KEY(?: BLOCK)? ?-{4,5}"
_MATERIAL = r"[A-Za-z0-9+/]{12}"
_BREAK = r"(?:[\s>]|\\[nr]){0,80}"
# In a fact a key is on one line, so a header may end only where the key's own characters begin.
_HEADER = r"[A-Z][A-Za-z-]{1,20}: (?:(?!\\n|-->| [A-Za-z0-9+/]{40}).){1,200}"
_WHOLE_BODY = rf"(?>(?:(?!----|-->|<!--)[\s\S])*)-{{4,5}} ?END{_TITLE}"
_CUT_BODY = rf"(?>(?:{_BREAK}{_HEADER}){{0,8}})(?>(?:{_BREAK}[A-Za-z0-9+/=]{{12,}}+)+)"


def _find_armored_key(text: str, at: int) -> Span | None:
    """Return the span of the PEM or PGP key, whole or cut short, whose first line ends at the position."""
    before = text_before(text, at, 40)
    if "BEGIN " not in before:
        return None
    start = at - len(before) + before.rindex("BEGIN ")
    opening = compiled(r"-{4,5} ?$").search(text, max(start - 6, 0), start)
    key = compiled(rf"BEGIN{_TITLE}(?:{_WHOLE_BODY}|{_CUT_BODY})").match(text, start)
    if opening and key and compiled(_MATERIAL).search(key[0]):
        return opening.start(), key.end()
    return None


RULES = (
    Rule(("key",), _find_armored_key, needs=("private key",)),
    Rule(
        ("-lines: ",),  # PuTTY's format
        matching(rf"(?<=Private)-Lines: \d{{1,3}}\s((?>(?:{_BREAK}[A-Za-z0-9+/=]{{16,}}+)+))"),
        needs=("private-lines",),
    ),
    Rule(
        ("$",),
        matching(r"\$(?:2[aby]|[156y]|apr1|argon2id?)\$[\w$=,./+]{28,}"),
        needs=("$2a$", "$2b$", "$2y$", "$1$", "$5$", "$6$", "$y$", "$apr1$", "$argon2"),
    ),
)
