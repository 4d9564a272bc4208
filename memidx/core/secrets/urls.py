"""Finds the secrets in URLs, connection strings and webhooks."""

from memidx.core.secrets.scanning import Rule, Span, compiled, text_before
from memidx.core.secrets.values import is_generated, is_password_like, is_stand_in

_USER_INFO_CHARS = 400
_USER_AND_PASSWORD = r"""([^\0\s:/"'`<>]{0,100}):(?!\d+/)([^\0\s/"`<>]{1,300}|[^\0\s@"`<>]{1,300})"""
_LOOPBACK = r"@(?:tcp\()?(?:localhost|127\.0\.0\.1|\[::1\])(?![\w.-]*\w)"
# What follows each is a chat service's webhook secret.
_WEBHOOK_PATHS = (
    r"hooks\.slack\.com/(?:services|workflows|triggers)/",
    r"hooks\.zapier\.com/hooks/catch/",
    r"hook\.office\.com/webhookb2/",
    r"hook\.\w{1,8}\.make\.com/",
    r"hooks?/",
)


def _find_user_info(text: str, at: int) -> Span | None:
    """Return the span of the password or token before the `@` at the position."""
    word = text_before(text, at, _USER_INFO_CHARS).rpartition(" ")[2]
    if "://" in word:
        user_info = word.rpartition("://")[2]
        pair = compiled(_USER_AND_PASSWORD).fullmatch(user_info)
        token = user_info.partition(":")[0]
        if is_generated(token) and compiled(r"[\w-]+").fullmatch(token):
            return at - len(user_info), at
    elif text.startswith(("@tcp(", "@unix("), at):
        pair = compiled(r"(\w{1,40}):([!-~]+)$").search(word)
    elif "/" in word and ("oracle:" in word or "sqlplus " in text_before(text, at, 100)):
        pair = compiled(r"(\w{1,40})/([!-~]+)$").search(word)
    else:
        return None
    if not pair or pair[2] == pair[1] or is_stand_in(pair[2]):
        return None
    # A plain word for a server on one's own machine is a convention of the project.
    if compiled(_LOOPBACK).match(text, at) and not is_password_like(pair[2]):
        return None
    return at - len(pair[2]), at


def _find_webhook(text: str, at: int) -> Span | None:
    """Return the span of the secret part of the webhook's URL that has "hook" at the position."""
    if "/" not in text[at : at + 20]:
        return None
    found = compiled(rf"(?:{'|'.join(_WEBHOOK_PATHS)})([\w@/-]{{12,400}})").match(text, at)
    if not found:
        return None
    if "." in found[0]:
        is_secret = is_password_like(found[1])
    else:
        url = text_before(text, at, 100).rpartition(" ")[2]
        is_secret = "://" in url and any(map(is_generated, found[1].split("/")))
    return found.span(1) if is_secret and not is_stand_in(found[1]) else None


RULES = (
    Rule(("@",), _find_user_info),
    Rule(("hook",), _find_webhook, needs=("://", ".com/")),
)
