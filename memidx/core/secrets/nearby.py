"""Finds words that look like a password or a key, wherever the text around them is about access.

This needs no knowledge of a program's arguments, a file's format or a sentence's grammar.
"""

from functools import lru_cache

from memidx.core.secrets.scanning import Span, compiled
from memidx.core.secrets.shapes import Shape, shape_of
from memidx.core.secrets.values import JUDGED_CHARS

_SHORTEST = 7
_REACH = 128
# Reading the surroundings is slow, so where a text is little else than mixed words, their shape is enough.
_SPARE_MIXED_WORDS = 1000
_CHARS_PER_MIXED_WORD = 32  # a log with an id on every line stays below this
_LETTERS = "abcdefghijklmnopqrstuvwxyz"  # importing `string` would compile a pattern in every hook
# An earlier mask counts as a part of its word, so that masking lays bare no new one.
_KINDS = {"a": _LETTERS + "!@#$%^&*+_-", "A": _LETTERS.upper(), "0": "0123456789\0"}
_KIND_OF = {ord(char): ord(kind) for kind, chars in _KINDS.items() for char in chars}
_AS_KINDS = bytes(_KIND_OF.get(byte, ord(" ")) for byte in range(256))
# Digits and capitals in a row are rare, and so are quick to search for.
_ODD_KINDS = (b"0", b"AA")

# These are matched in lower case, at the start of a word or of a part of a name.
_LOGGING_IN = (
    r"p?ass?[wo]{1,2}r|htpasswd|(?:net|add) user|pass(?:wd|phrase|code|in\b)"
    r"|(?<!-- )pass(?=\W{0,2}[:=|\t])|ps?wd?\b(?!=/)|cred(?:s?\b|ential)"
    r"|(?:log|sign)(?:g?ed|g?ing|s)? [io]n\b|log[io]n\b(?! (?!is|with|as|info|details|for|to|-)[a-z])"
    r"|authenticat|secret|wi[ -]?fi|unlock|bcrypt|access denied"
    r"|protected with|secure ?string|ssh in"
)
_SYSTEMS = (
    r"log[io]n|user|account|[a-z]{0,8}admin|root\b|sudo|pass\b|conn|ssh|[sl]?ftp"
    r"|smtp|imap|ldap|vpn|rdp|smb|vnc|db|database|dsn|\w{0,4}sql|postgres|redis|mongo|oracle|schema"
    r"|(?:de|en)?crypt|zip|cert|pfx|sys(?:tem)?/|(?<=[-/])r?[pu][ :]"
    r"|\d+\.\d+\.\d+\.\d|(?<=\w@)[\w-]+\.[a-z]"
)
_KEYS = r"(?:api|app|access)?(?:keys?|tok(?:en)?s?|tkn)\b|secret|cred|auth(?!ors?\b)|bearer|hmac|app ?id\b"
_SIGNING = r"sign|jwt|api|cookie|session|salt|pepper|cipher|licen[cs]e|client|[as]k\b"
_LOGGING_IN_ZH = "密码|密碼|口令|登[录陆入錄](?!模块|页|功能|接口|流程)|[账帐帳][号户號]|用户名|管理员"
_SYSTEMS_ZH = "用户|连接|数据库|服务器|主机|后台|邮箱|解压"
_KEYS_ZH = "[密秘私][钥鑰]|令牌|凭[证据]|授权|鉴权"

_LOGIN_TALK = rf"\b(?:{_LOGGING_IN})|{_LOGGING_IN_ZH}"
_ACCESS_TALK = rf"\b(?:{_LOGGING_IN}|{_SYSTEMS}|{_KEYS}|{_SIGNING})|{_LOGGING_IN_ZH}|{_SYSTEMS_ZH}|{_KEYS_ZH}"
_KEY_TALK = rf"\b(?:{_KEYS}|passw|log ?in\b)|{_KEYS_ZH}|密码"
_HASH_TALK = (
    r"\b(?:commit|sha|md5|hash|digest|checksum|fingerprint|rev|git\b|merge|gpg|pgp|public|cache|etag|trace"
    r"|(?<!app )ids?\b|uuid|fix|pin|head\b)|提交|哈希"
)
# What makes the next word a part of a path, of a dotted name, or the name of something public.
_NAME_LEAD = (
    r"(?:[.\\]|[/.~][\w-]*/|[?&][a-z]=|(?:\b(?:[Ii]ds?|ID|branch|commit|class|def|var|func|import|model|table|bucket)|[a-z_]I[Dd]|_id)"
    r"""\W{1,4})$"""
)
# In a URL, a hash follows the name of what it is the hash of. A key follows the API's version, or says so.
_KEY_IN_URL_LEAD = r"://[^\s/]+/(?:[\w-]+/){0,3}(?:v\d|(?:api[-_]?)?key|token|secret)/\Z"
_NAME_GOES_ON = r"""[(/\\]|\.\w|=[^=\s'"]"""
# What makes the next word the second of a pair, like a password: `"bob", "…"`, `bob:…`, `root …`.
_PAIR_LEAD = r"""(?:["'], ?["']|\w[:,/]|\w / |\w [和加] |\| |\t|\b(?:root|admin) |/r?p[ :])$"""
# What makes a doubtful word the name of a user or a host.
_USER_OR_HOST_LEAD = (
    r"(?i)(?:\b(?:user(?:name)?|account|name|host|server|database|db|as|on|in|at|for|from|of|the|an?|via)"
    r"|(?:log ?in|connect\w{0,3}|ssh) (?:in)?to|-[uhd]|账号是?|用户名?是?)\W{0,4}$"
)


def find_nearby(text: str) -> list[Span]:
    """Return the spans of the words that their shape and their surroundings show to be secrets."""
    kinds = text.encode("ascii", "replace").translate(_AS_KINDS) + b" "
    words = set()
    for odd in _ODD_KINDS:
        at = kinds.find(odd)
        while at >= 0:
            start, end = kinds.rfind(b" ", 0, at) + 1, kinds.find(b" ", at)
            if _SHORTEST <= end - start <= JUDGED_CHARS and not text[start:end].isupper():
                words.add((start, end))
            at = kinds.find(odd, end)
    spans, mixed = [], 0
    for start, end in sorted(words):
        start, word = _password_part(text, start, end)
        if len(word) >= _SHORTEST and (shape := shape_of(word)):
            is_mixed = shape in (Shape.CHOSEN, Shape.RANDOM)
            mixed += is_mixed
            is_surplus = is_mixed and mixed > _SPARE_MIXED_WORDS + start // _CHARS_PER_MIXED_WORD
            if is_surplus or _is_secret(text, start, word, shape):
                spans.append((start, start + len(word)))
    return spans


def _password_part(text: str, start: int, end: int) -> tuple[int, str]:
    """Return the start and the text of as much of a word as could be a password."""
    word = text[start:end]
    password, _, host = word.rpartition("@")
    if text[start - 1 : start] in ("/", ":") and host.islower() and shape_of(password):
        word = password  # `user/password@host`
    if word.startswith("-") and text[start - 1 : start] == ":":  # `${PASSWORD:-default}`
        start, word = start + 1, word[1:]
    return start, word


def _is_secret(text: str, start: int, word: str, shape: Shape) -> bool:
    """Return whether its surroundings show the word, which has this shape, to be a secret."""
    if shape is Shape.HEX and compiled(_KEY_IN_URL_LEAD).search(text, max(start - _REACH, 0), start):
        return True
    surroundings = _surroundings(text, start)
    if not _is_talked_about(surroundings, _KEY_TALK if shape is Shape.HEX else _ACCESS_TALK):
        return False
    lead = text[max(start - 24, 0) : start]
    if compiled(_NAME_LEAD).search(lead) or compiled(_NAME_GOES_ON).match(text, start + len(word)):
        return False
    if shape is Shape.HEX:
        return not _is_talked_about(surroundings, _HASH_TALK)
    return shape is not Shape.DOUBTFUL or _stands_as_password(lead, surroundings)


def _stands_as_password(lead: str, surroundings: str) -> bool:
    """Return whether a doubtful word, after the `lead`, is in a password's place."""
    if compiled(_USER_OR_HOST_LEAD).search(lead):
        return False
    if not lead.endswith(("\n", "'", '"')):  # only an answer or an argument follows from the line before
        surroundings = surroundings.rpartition("\n")[2]
    return bool(compiled(_PAIR_LEAD).search(lead)) or _is_talked_about(surroundings, _LOGIN_TALK)


def _surroundings(text: str, at: int) -> str:
    """Return the line at the position and the one before, or for a table's row all that is in reach."""
    # The limits move in steps, so that the words of a long line share their surroundings.
    step = at - at % _REACH
    before = text[max(step - _REACH, 0) : at]
    earlier, _, line = before.rpartition("\n")
    if not line.startswith("|") and "\t" not in line:
        earlier = earlier.rstrip().rpartition("\n")[2]
    return earlier + "\n" + line + text[at : step + 2 * _REACH].partition("\n")[0]


@lru_cache(maxsize=64)
def _is_talked_about(surroundings: str, talk: str) -> bool:
    """Return whether the pattern is found in the text, also as a part of a name such as `dbUser`."""
    words = compiled(r"_|(?<=[a-z])(?=[A-Z])").sub(" ", surroundings).lower()
    return bool(compiled(talk).search(words))
