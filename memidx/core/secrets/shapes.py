"""Tells from a word alone whether a person chose it as a password, or a machine made it as a key."""

from enum import Enum
from functools import lru_cache

from memidx.core.secrets.scanning import compiled
from memidx.core.secrets.values import is_generated, is_password_like, is_random, is_stand_in


class Shape(Enum):
    DOUBTFUL = "letters and digits that may as well name a host, a product or a record"
    CHOSEN = "mixed as only passwords are"
    RANDOM = "a long run of random letters and digits"
    HEX = "hexadecimal and long, as both keys and hashes are"


_PASSWORD_SYMBOL = r"[A-Za-z\d][!#$%^&*@]"
# `issue#123`, `react@18`, `deploy@web1`, `a%20b`, `2*size`
_SYMBOL_IN_USE = (
    r"(?:(?i:issue|pr|bug|pull|ticket|pkcs)|[a-z_-]+)#(?!20\d\d$|123$)\d+$|(?i:issue|pr)#|[a-z][a-z_-]*@\d\d?$|[a-z\d_-]{2,}@[a-z][a-z-]*\d*$"
    r"|[\w+-]*(?:%(?:[23][\dA-F]|[45][0B-D]|[sd])[\w+-]*)+$|(?![a-z]{4,}\d)[a-z\d_-]*(?:[*^&][a-z\d_-]*)+$"
    r"|[A-Za-z_]+[*%^&]\d\d?(?:[-+]\d+)?$"
)
_LEETSPEAK = r"[A-Z]?[a-z]*[01345][a-z]+[01345](?:[a-z][a-z01345]*)?(?:[-_]?\d+)?$"
# One letter as a digit, a number inside or in front, or a run along the keyboard.
_OTHER_HABITS = (
    r"(?=.{8})[A-Za-z_]*[A-Za-z][013][a-z]{2}[A-Za-z_]*\d*$|[A-Za-z]{4,}(?!32|64)\d{2,}[a-z]{1,3}$|\d{4,}[A-Za-z]{3,}$"
    r"|[^-_]*(?i:12345|qwer|qaz|asdf|1q2w)[^-_]*$"
)
_WORD_AND_NUMBER = r"[A-Za-z]{3,}(?:[-_][A-Za-z]{3,}){0,2}[-_]?(?!0\d\d?$)\d+$"
_PART_OF_NAME = (
    r"[A-Z]?(?=[a-z]{0,2}[aeiouy])[a-z]{3,}|[AEIOU][a-z]{2,}|Key|For|Get|Set|[-_]|^(?:to|is)(?=[A-Z])"
    r"|(?i:i18n|k8s|e2e|utf8|x509)|(?<!\d)(?:32|64|128|256)(?!\d)|UR[IL]|API|HTTP|JSON|SQL|JWT|TLS"
)
# Names that people number: products, machines, and accounts.
_NUMBERED_NAME = (
    r"(?i:python|java|jdk|node|php|ubuntu|debian|centos|rhel|win(?:dows)?|postgres(?:ql)?|m[sy]sql|oracle|arm|amd"
    r"|chrome|firefox|android|office|microsoft"
    r"|server|host|web|prod|staging|worker|cluster|replica|port|user|client|tenant|raid|ppc|nistp|secp|chacha|poly"
    r"|issue|ticket|error|release|version|build|fix|feature|sprint|step|phase|rfc|iso|ecma|latin|fips|ieee)"
    r"[-_]?\d|Test[A-Z]|[a-z]+[A-Z][a-z]?\d"
)


@lru_cache(maxsize=4096)
def shape_of(word: str) -> Shape | None:
    """Return the word's shape, or None for a name, a number or a placeholder."""
    has_letters = word.lower() != word.upper()
    if not has_letters or not word[0].isalnum() or "\0" in word:
        return None
    shape = _shape_of(word)
    return None if shape is None or is_stand_in(word) else shape


def _shape_of(word: str) -> Shape | None:
    if not word.strip("0123456789abcdef-"):
        return Shape.HEX if len(word) >= 32 and word.isalnum() else None
    if compiled(r"0x|\d{4}-?\d\d-?\d\d").match(word):
        return None
    if compiled(_PASSWORD_SYMBOL).search(word):
        is_mixed = _is_jumbled(compiled(r"\W").sub("", word)) or (
            is_password_like(word) and not compiled(_SYMBOL_IN_USE).match(word)
        )
        return Shape.CHOSEN if is_mixed and compiled("[a-z]").search(word) else None
    if word.isupper():
        return None
    word = word.replace("+", "")
    if compiled(_WORD_AND_NUMBER).match(word) and not _is_jumbled(word):
        return _numbered_shape(word)
    if word.isalnum() and _is_jumbled(word):
        return Shape.RANDOM if len(word) >= 20 else Shape.CHOSEN
    if word.isalnum() and word.islower() and is_generated(word):
        return Shape.DOUBTFUL
    if compiled(_NUMBERED_NAME).match(word) or not is_password_like(word):
        return None
    if compiled(_LEETSPEAK).match(word):
        return Shape.CHOSEN
    return Shape.DOUBTFUL if compiled(_OTHER_HABITS).match(word) else None


def _numbered_shape(word: str) -> Shape | None:
    if compiled(_NUMBERED_NAME).match(word) or not is_password_like(word):
        return None
    if compiled(r"[a-z_-]+[-_]\d+$|[A-Za-z][a-z_-]+\d$|.*[a-z](?:32|64|128|256|512)$").match(word):
        return None  # `feature-123`, `sqlite3`, `Buffer64`
    if compiled(r"[A-Z][a-z]+(?:20\d\d|123\d*)$|[a-z]+-[A-Z][a-z]+-\d+$").match(word):
        return Shape.CHOSEN
    return None if compiled("[A-Z]{2}").search(word) else Shape.DOUBTFUL


def _is_jumbled(word: str) -> bool:
    """Return whether case and digits change too often for a name made of words and acronyms."""
    if len(word) >= 20 and is_random(word):
        return True
    if len(word) < 8 or word.islower():
        return False
    words = compiled(_PART_OF_NAME).findall(word)
    pieces = compiled(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+").findall(word)
    return len(pieces) >= (4 if len(word) >= 10 else 6) and sum(map(len, words)) < len(word) * 0.5
