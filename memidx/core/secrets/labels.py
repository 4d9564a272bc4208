"""Finds secrets by the label before them: in configs, code, headers, SQL, and English or Chinese prose.

The weaker the label and its link to the value, the more the value itself must look like a secret.
"""

from collections.abc import Callable
from enum import Enum

from memidx.core.secrets.scanning import Rule, Span, compiled, text_before
from memidx.core.secrets.values import (
    JUDGED_CHARS,
    Value,
    find_value,
    is_generated,
    is_password_like,
    is_stand_in,
)


class Label(Enum):
    PASSWORD = "a person may have chosen the value, so it can be short"
    SECRET = "the value is surely secret, and longer"
    VAGUE = "the value is secret only if it looks generated"


_PASSWORDS = "password passwd passphrase passcode pwd pw psw pswd psk pass pin 密码 密碼 口令 授权码"
_SECRETS = "secret token credential credentials cred creds authorization bearer 密钥 密鑰 秘钥 私钥 令牌"
_LABELS = {
    **dict.fromkeys(_PASSWORDS.split(), Label.PASSWORD),
    **dict.fromkeys(_SECRETS.split(), Label.SECRET),
    **dict.fromkeys(("key", "auth", "salt", "sig", "signature"), Label.VAGUE),
}
_TRIGGERS = (
    *("pas", "pw", "psk", "psw", "pin", "secret", "token", "cred", "auth", "bearer", "key", "salt", "sig"),
    *(word for word in _LABELS if not word.isascii()),
)
# The label's word, then an ending such as that of `SECRET_KEY_BASE` or `password2`.
_LABEL = r"([A-Za-z]{2,13}+|[^ -~]{2}码?)((?:[-_][A-Za-z]{1,12})?_?\d{0,2})(?!\w)"
_NEUTRAL_ENDINGS = ("", "base", "data", "value", "prod", "production", "staging", "dev", "test", "old", "new")
_PUBLIC_ENDINGS = ("id", "ids", "name", "file", "path", "dir", "url", "uri", "hash", "sha", "fingerprint")
# What stands before "key", without the separator.
_SECRET_KEYS = ("api", "access", "secret", "private", "account", "auth", "signing", "encryption", "master")
_PUBLIC_KEYS = ("public", "pub", "primary", "foreign", "cache", "sort", "partition", "idempotency", "gpg")

_ASSIGNMENT = (
    r"""[\\"'`*\]]{0,3}[ \t]{0,40}(?:: ?&?[A-Za-z]+ = |:=|=>|={1,3}|:(?!:))(?:\*\* )?[ \t]{0,40}"""
    r"""(?:[|>]-?\s{1,40}|[bfrN@](?=["']))?"""
    r"""|" \{\s{1,20}default {1,20}= | FOR \S{1,80} = |["']?,?\s{1,40}"?[Vv]alue"?(?:=|: ?)"""
    r"""|(?:</key>\s{0,40}<string|(?: \w{1,20}="[^"]{0,200}"){0,3}"?)>(?=[^<\n]{1,200}</)"""
)
_MENTION = (
    r"""["'], ?(?=["'])|\((?=["'])|[*`]{0,2} {1,20}\| {1,20}|:\n\n? {0,8}"""
    r"| ?(?:[^\0-~]{0,6}[是为為成][:,]?|[^\0-~]{0,2}:) ?"
    r"|[*`]{0,2}(?:'s|(?: (?:for|of|on|to|in|I|we)(?: [^\s,]{1,40}){1,5}?| \([^)\n]{1,60}\))?"
    r"(?: (?:(?:is|was|will|should|has|been|now|still|just|set|reset|changed) ){0,3}"
    r"(?:is|are|was|be|now|to|as|by|BY|-|->):?|:))? {1,20}"
)
# The words with which `_MENTION` can begin.
_LINK_WORDS = "is are was be will should has been now still just set reset changed to as by for of on in i we"
_LINKS = frozenset(_LINK_WORDS.split())
_SCHEME = r"(?i)(?:basic|bearer|token|api-?key|bot|key|ssws|oauth) "
# Long, and without the ending of an English word that could describe a password.
_INVENTED_WORD = r"[a-z]{10,}(?<!ed|ly|ic|al|ry|ss|us|nt|ct|te|se)(?<!ing|ble|ive|ion|ure|ere|den)"
# What configs and type annotations say about a password, in its place.
_SETTING_WORDS = (
    "true false null none nil undefined empty blank unset required optional string text bytes bool boolean "
    "hidden default enabled disabled prompt auto unknown same hashed encrypted yes no off "
    "username write read include omit await self this value input any object number integer"
)


def _find_labelled(text: str, at: int) -> Span | None:
    """Return the span of the secret that the label at the position introduces."""
    name = compiled(_LABEL).match(text, at)
    if not name:
        # Chinese needs no space before the value.
        return None if text[at].isascii() else _find_mentioned(text, at + 2, _LABELS.get(text[at : at + 2]))
    word = name[1].lower()
    if not _label_of(word):
        return None
    before, end = text_before(text, at, 20), name.end()
    label = _classify(before, name[1], name[2].strip("-_0123456789").lower())
    if label is None or _ends_an_entrys_topic(text, end):
        return None
    if not before.endswith("--") and _is_plain_sentence(text, end):
        return _find_before_label(text, at, label)
    assignment = compiled(_ASSIGNMENT).match(text, end)
    if not assignment:
        if before.endswith(("/", "no-")):  # `/etc/passwd`, `--no-pass`
            return None
        is_verb = word in ("pass", "pin") and name[1] != "PIN" and not before[-1:].isalpha()
        if is_verb and not text.startswith(" is ", end) and not before.endswith("-") and "user" not in before:
            return None
        if label is Label.PASSWORD and before.endswith("--") and text.startswith(" ", end):
            return find_value(text, end + 1, lambda value: _is_assigned_secret(value, label, False, True))
        return _find_mentioned(text, end, label) or _find_before_label(text, at, label)
    start = assignment.end()
    if scheme := compiled(_SCHEME).match(text, start + text.startswith(('"', "'"), start)):
        start = scheme.end()
    is_literal = (assignment[0] == "=" or assignment[0].endswith(">")) and (
        name[1].isupper() or label is Label.PASSWORD
    )
    is_setting = word not in ("pass", "pin") or before[-1:].strip() != "" or assignment[0] == "="
    return find_value(
        text, start, lambda value: _is_assigned_secret(value, label, is_literal, is_setting)
    ) or (None if assignment[0].strip() != ":" else _find_mentioned(text, end, label))


def _ends_an_entrys_topic(text: str, at: int) -> bool:
    """Return whether the position is between two fields of `<!-- id:m001 topic:db-password at:… -->`."""
    if not compiled(r" [a-z-]{1,20}:").match(text, at):
        return False
    return bool(compiled(r"<!-- (?:id:\w+ )?topic:\S+\Z").search(text_before(text, at, 300)))


def _is_plain_sentence(text: str, at: int) -> bool:
    """Return whether a sentence ends or just goes on at the position, so that no pattern need be tried."""
    ending, _, rest = text[at : at + 20].partition(" ")
    if ending.strip(".,;)/`"):
        return False
    next_word = rest.partition(" ")[0].rstrip(".,;)")
    if ending.strip("`") or not rest:
        return True
    return (
        next_word.isalpha()
        and next_word.isascii()
        and len(next_word) < 16
        and next_word.lower() not in _LINKS
    )


def _classify(before: str, word: str, ending: str) -> Label | None:
    """Return what kind of label the word is, given the text before it and its ending, or None."""
    lower = word.lower()
    qualifier = before.lower().rstrip("-_ ")
    is_word_start = not before[-1:].isalpha() or (word.istitle() and before[-1].islower())
    if ending in _PUBLIC_ENDINGS or (before.endswith("$") and lower == "pwd" and word.isupper()):
        return None
    if lower in ("pin", "sig", "salt") and not is_word_start and before[-1].isascii():
        return None
    if lower == "auth" and (qualifier.endswith(("master", "basic")) or (word == "AUTH" and not qualifier)):
        return Label.PASSWORD  # Redis, and HTTP's `user:password`
    if lower == "pass" and (
        qualifier.endswith(("by", "com", "sur")) or (word == "PASS" and before[-1:] == " ")
    ):
        return None
    if lower in ("sig", "signature") and not before.endswith(("?", "&", "-")):
        return None
    if lower == "key" and qualifier.endswith(_PUBLIC_KEYS):
        return None
    if ending not in _NEUTRAL_ENDINGS:
        return Label.VAGUE
    if lower == "key" and qualifier.endswith(_SECRET_KEYS):
        return Label.SECRET
    return _label_of(lower)


def _label_of(word: str) -> Label | None:
    """Return the kind of the lower-case label. "Password" may have letters swapped, doubled or left out."""
    if word.startswith("pas") and 6 <= len(word) <= 9 and set("paswr") <= set(word) <= set("password"):
        return None if word.endswith("s") else Label.PASSWORD
    return _LABELS.get(word)


def _is_assigned_secret(value: Value, label: Label, is_literal: bool, is_setting: bool) -> bool:
    """Judge the value of an assignment. Plain words count only where the syntax shows them to be data."""
    text = value.text
    if label is Label.VAGUE:
        return is_generated(text) or (is_literal and is_password_like(text, 10) and not text.isdigit())
    if len(text) == JUDGED_CHARS and not value.is_quoted:  # no name is this long
        return True
    if label is Label.PASSWORD:
        if is_password_like(text, 4 if is_setting else 6):
            return True
        is_data = is_setting and len(text) >= 4 and (value.is_quoted or is_literal or value.is_last)
    else:
        if is_generated(text) or (is_password_like(text, 8) and not text.isdigit()):
            return True
        is_data = len(text) >= 10 and (is_literal or (value.is_quoted and " " not in text))
    return is_data and not _is_name_or_setting(text, label)


def _is_name_or_setting(text: str, label: Label) -> bool:
    """Return whether the words are a variable's name, a message about a password, or a word like `true`."""
    lower = text.lower()
    if lower in _SETTING_WORDS.split() or any(map(str.isdigit, text)):
        return True
    is_compound = not text.isalpha() or not (text.islower() or text.isupper() or text.istitle())
    subjects = ("pass", "pw") if label is Label.PASSWORD else ("key", "token", "secret")
    return is_compound and any(subject in lower for subject in subjects)


def _find_mentioned(text: str, at: int, label: Label | None) -> Span | None:
    """Return the span of a secret that a sentence, a call or a table puts after its label."""
    if label is None:
        return None
    link = compiled(_MENTION).match(text, at)
    if not link and text[at - 1].isascii():
        return None
    is_sql = text[at - 8 : at + 2].lower() == "password '"
    is_stated = is_sql or bool(link and link[0].strip(" :").endswith(("is", "are", "是", "为", "為")))
    is_given = is_stated or bool(link and link[0].rstrip(" ").endswith(":"))

    def is_secret(value: Value) -> bool:
        if label is Label.PASSWORD:
            if is_stated and value.is_quoted and len(value.text) >= 4:
                return is_password_like(value.text, 4) or not _is_name_or_setting(value.text, label)
            if is_given and value.is_last and compiled(_INVENTED_WORD).fullmatch(value.text):
                return not _is_name_or_setting(value.text, label)
            return is_password_like(value.text, 4 if is_stated and value.text.isdigit() else 6)
        if label is Label.SECRET and is_stated and is_password_like(value.text, 8):
            return True
        return is_generated(value.text)

    return find_value(text, link.end() if link else at, is_secret)


def _find_before_label(text: str, at: int, label: Label) -> Span | None:
    """Return the span of the password in "use hunter22 as the password"."""
    if label is not Label.PASSWORD:
        return None
    found = compiled(r"(?<!\S)\S+ (?:as|is) (?:the|my|your|our) (?:\w+ )?$").search(text, max(at - 80, 0), at)
    return find_value(text, found.start(), _looks_chosen) if found else None


def _find_second_of_pair(text: str, at: int) -> Span | None:
    """Return the span of the password in `login: admin / blue-sky-9`, whatever its shape."""
    user = compiled(r"(?i)(?:login(?: with| as| is)?|creds?|credentials|账号是?):? ?[\w.@`-]{1,50}$")
    return (
        find_value(text, at + len(" / "), _looks_chosen) if user.search(text_before(text, at, 70)) else None
    )


def _looks_chosen(value: Value) -> bool:
    return is_password_like(value.text)


def _after(pattern: str, is_secret: Callable[[Value], bool]) -> Callable[[str, int], Span | None]:
    """Return a finder of the value that follows the pattern."""

    def find(text: str, at: int) -> Span | None:
        lead = compiled(pattern).match(text, at)
        return find_value(text, lead.end(), is_secret) if lead else None

    return find


def _find_cookies(text: str, at: int) -> Span | None:
    """Return the span from the first to the last generated value in a Cookie header."""
    header = compiled(r"""(?i)cookie["']?[: ] ?["']?((?:[\w.-]{1,60}=[\w%+/=.|-]*+;? ?){1,40})""").match(
        text, at
    )
    if not header:
        return None
    values = compiled(r"=([^; ]+)").finditer(text, *header.span(1))
    spans = [value.span(1) for value in values if is_generated(value[1])]
    return (spans[0][0], spans[-1][1]) if spans else None


def is_bare_secret(topic: str, content: str) -> bool:
    """Return whether the content is a lone value that only its topic, such as `db-password`, gives away."""
    if " " in content or not content.isascii():
        return False
    word = next((word for word in _LABELS if topic.lower().endswith(word)), None)
    label = _classify(topic[: -len(word)], word, "") if word else None
    if label is None or label is Label.VAGUE:
        return False
    value = content.strip("`\"'.")
    if is_stand_in(value) or compiled(r"\w+/\w+/|[A-Z]+(?:_[A-Z0-9]+)+$|.*[a-z\d]Password[A-Z]").match(value):
        return False
    return is_password_like(value) if label is Label.PASSWORD else is_generated(value)


RULES = (
    Rule(_TRIGGERS, _find_labelled),
    Rule((" / ",), _find_second_of_pair),
    Rule(("cookie",), _find_cookies, needs=("=",)),
    Rule(
        ("identified ",),
        _after(
            r"(?i)identified (?:with \w{1,40} )?by ", lambda value: value.is_quoted or _looks_chosen(value)
        ),
        needs=("identified by", "identified with"),
    ),
)
