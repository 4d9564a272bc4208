"""Reads the value that follows a label or an option, and judges how much it looks like a secret."""

from collections.abc import Callable

from memidx.core.secrets.scanning import Span, compiled

JUDGED_CHARS = 100
# A bare value ends before the next parameter, closing punctuation, or the comment that ends an entry.
_BARE = r"""(?>(?:(?!<!--|-->|</|\\["'nr]|[&;,][\w ]{1,30}=|[,;.)\]}]{1,4}(?![!-~]))[!#-&(-_a-~])+)"""
_QUOTED = r"""(\\?["'`])((?:(?!<!--|-->)[ -~]){0,200}?)\1"""
_OPENING_QUOTES = "\\\"'`「『“‘"

# `${PASSWORD}`, `{{ token }}`, `<key>`, `%s`, `getenv(`, `config["key"]`, `--option`, `SecretStr`
_REFERENCE = (
    r"\$(?:[{(]|[A-Z_][A-Z_0-9]*(?![a-z0-9])|[A-Za-z_:]+$|\d$)|[#%]\{|\{(?:\{|[\w.]*(?:$|[}\[(:]))|<[A-Za-z|]|\^\[|\[|\(|%\(|%\w+%|%\w$"
    r"|--?[a-z]|[&*!@:]?[A-Za-z_][\w.:]*(?:[(\[<]|::)|[&*!:][A-Za-z_.]+$"
    r"|[A-Z][A-Za-z0-9]*(?:Key|Token|Str|String|Bytes)$"
)
# `/run/secrets/db`, `certs/server.key`, `settings.SECRET_KEY`, `v1.2.3`, `2026-10-01`, a bare host's URL
_LOCATION = (
    r"path/to/|(?:~|\.\.?|[A-Z]:)?[/\\][a-z_.U][\w.-]*(?:[/\\][\w.-]*)*$|[\w./-]+\.[a-z]{1,4}(?::\d+)?$"
    r"|[A-Za-z_]\w*(?:\??\.[A-Za-z_]+\d?)+!?$|v?\d+(?:\.\d+)+|\d{4}-\d\d-\d\d|(?:op|vault|file|arn|env):"
)
_PLACEHOLDER = (
    r"(?i)(?:my|the|db|user|new|old|some|test|dev|a)?[-_ ]?"
    r"(?:pass(?:word|wd)?|pwd|secret|token|(?:api)?[-_]?key)$"
    r"|your|change[-_]?(?:me|it)$|(?:example|dummy|fake|sample|placeholder|redacted|masked)(?![a-z0-9])"
    r"|.*(?:[-_](?:here|value)$|\.\.\.|\*\*\*|xxxxxx)|[x\W_]+$"
)
# `sha256`, `argon2id`, `AES-256-GCM`, `12-character`
_TECHNICAL_TERM = (
    r"(?i)(?:[a-z]+[-_])*(?:sha|md|aes|rsa|base|utf|argon|pbkdf|oauth|ed|hs|rs|es|pkcs|x|u?int|float|v|ipv|tlsv?)"
    r"[-_#]?(?:[1-8]|1[126]|32|64|128|256|384|509|512|2048|4096|25519)(?![0-9!@#])|\d+[-+][a-z]+$|\d+(?:bits?|[smhd%])$"
)


class Value:
    """A word or a quoted string that may be a secret."""

    def __init__(self, text: str, is_quoted: bool = False, is_last: bool = False) -> None:
        self.text = text
        self.is_quoted = is_quoted
        self.is_last = is_last  # only a comment or an option follows it on its line


def find_value(text: str, at: int, is_secret: Callable[[Value], bool]) -> Span | None:
    """Return the span of the value at the position, if it passes the test and is no stand-in."""
    quoted = compiled(_QUOTED).match(text, at)
    if quoted:
        # In backticks several words are a command, as in "Reset the password: `passwd -e`".
        if quoted[1] == "`" and " " in quoted[2]:
            return None
        value = Value(quoted[2], is_quoted=quoted[1] != "`")
        return quoted.span(2) if is_secret(value) and not is_stand_in(value.text) else None
    opening = text[at : at + 2]
    at += len(opening) - len(opening.lstrip(_OPENING_QUOTES))
    bare = compiled(_BARE).match(text, at, at + JUDGED_CHARS)
    if not bare:
        return None
    following = text[bare.end() : bare.end() + 5].lstrip(" ")
    value = Value(bare[0], is_last=not following or following.startswith(("\n", "#", "<!--", "\\n", "-")))
    if not is_secret(value) or is_stand_in(value.text):
        return None
    return (compiled(_BARE).match(text, at) or bare).span()


def is_stand_in(text: str) -> bool:
    """Return whether the text is a placeholder, or only says where a secret is kept."""
    if compiled(_PLACEHOLDER).match(text) or compiled(_REFERENCE).match(text):
        return True
    return bool(compiled(_LOCATION).match(text)) and not is_random(text)


def is_password_like(text: str, shortest: int = 6) -> bool:
    """Return whether the text is one word with a digit or a symbol, as no word of a sentence is."""
    return (
        len(text) >= shortest
        and " " not in text
        and bool(compiled(r"\d|\w[!@#$%^&*]+\w|[A-Za-z][@#$%^&]$").search(text))
        and not compiled(_TECHNICAL_TERM).match(text)
    )


def is_generated(text: str) -> bool:
    """Return whether the text is long, and its letters and digits are mixed as a machine mixes them."""
    if len(text) < 16 or " " in text:
        return False
    return (
        len(compiled(r"[A-Za-z]\d|\d[A-Za-z]").findall(text)) >= 3
        or is_random(text)
        or bool(compiled(r"[A-Z0-9]{16}|[a-z0-9]{24}").search(text))
    )


def is_random(text: str) -> bool:
    """Return whether the text is long and changes case too often to be a name made of words."""
    if len(text) < 16 or text.islower() or text.isupper():
        return False
    in_words = sum(map(len, compiled(r"[A-Z]?[a-z]{3,}|[A-Z]{5,}|[\W_]").findall(text)))
    return in_words < len(text) * 0.6 and any(map(str.isalpha, text))
