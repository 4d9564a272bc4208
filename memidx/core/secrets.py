"""What a secret, or an attempt to give a model orders, looks like.

The patterns read text that `masking` has made plain: no invisible or full-width characters. Each runs
in linear time, and is compiled only once a text holds one of its triggers.
"""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple


class Shape(NamedTuple):
    triggers: tuple[str, ...]  # lower case; a text with none of them cannot match
    pattern: str  # the last group that matched is what gets masked; with no group, all of the match
    is_credential: Callable[[re.Match[str]], bool] = lambda found: False
    needs: tuple[str, ...] = ("",)  # a second test, for triggers that are everyday words


def _token(triggers: str, prefix: str, body: str, shortest: int, full: int, everyday: bool = False) -> Shape:
    """A provider's token: masked from `shortest` characters after the prefix, a credential from `full`."""
    start = r"(?:(?<![A-Za-z0-9])|(?<=\\[nrt])|(?<=%[0-9A-F]{2}))" if everyday else ""
    return Shape(
        tuple(triggers.split()),
        rf"{start}((?:{prefix})({body}{{{shortest},}}+))",
        lambda found: len(found[2]) >= full and "xxxxxxxx" not in found[2].lower(),
    )


def _has_key_material(found: re.Match[str]) -> bool:
    return bool(re.search("[A-Za-z0-9+/]{12}", found[0]))


def _is_real_password(found: re.Match[str]) -> bool:
    user, password = found[1].lower(), found[2].lower()
    stand_in = r"(?:my|your|the|db|user)?[-_]?(?:pass(?:word|wd)?|pwd|secret|token|api[-_]?key)(?:[-_]?here)?"
    others = r"changeme|example|redacted|[x*.]+|\[.*\]"
    is_variable = re.fullmatch("[A-Z]+(?:_[A-Z]+)+", found[2])
    if len(password) < 6 or password == user or is_variable:
        return False
    return not re.fullmatch(f"{stand_in}|{others}", password)


_KEY_LABEL = r" [A-Z0-9 ]{0,24}PRIVATE KEY(?: BLOCK)? ?-{4,5}"
_KEY_LINES = r"(?:(?:\s|\\[nr])*+(?:[A-Za-z0-9+/=]{12,}+|(?:Proc-Type|DEK-Info): [\w,-]++))"
# Stands for a secret that is kept elsewhere: `${PASSWORD}`, `{{ token }}`, `<key>`, `os.environ[...]`.
_REFERENCE = (
    r"\$[{(]|\$[A-Z_]++(?![a-z0-9])|\{\{|\{[a-z_]++\}|<[A-Za-z_ -]++>|%[A-Z_]++%"
    r"|os\.(?:environ|getenv)|process\.env|[a-z_.]{1,60}+\([\"')]"
)
# Names where a secret is kept: `OPENAI_API_KEY`, `settings.secret_key`, `src/auth/token.ts`, `X-CSRF-Token`.
_WHEREABOUTS = (
    r"(?:[A-Z]{1,20}+_(?:API_KEY|(?:API_|ACCESS_|AUTH_)?TOKEN)"
    r"|(?:[a-z_]++\.){1,4}+(?:(?:[A-Z]++_)++(?:KEY|TOKEN|PASSWORD)|(?:[a-z]++_)++(?:key|token|password))"
    r"|X(?:-[A-Za-z]++){0,4}?-(?:Key|Token)|[A-Z][A-Za-z]{1,30}?Token\.[A-Z][a-z]++"
    r"|(?:[a-z_.~-]{1,20}+/){1,8}+[a-z_-]{0,20}+\.[a-z]{1,4}+)(?=[.,;)`\"']{0,2}+(?![!-~]))"
)
# A value never runs into the comment that ends an entry's line.
_BARE = r"""(?:(?!<!--|-->|\\["']|[,;.)\]}](?![!-~]))[!#-&(-_a-~]){12,}+"""
_QUOTED = r"""(?:(?!<!--|-->|\\["'])[ !#-&(-~]){12,200}+"""
# In backticks only one word is a value: several are a command, as in "Reset the password: `passwd -e`".
_VALUE = (
    rf"""(?:\\?["'](?!{_REFERENCE})({_QUOTED})(?=\\?["'])"""
    rf"""|`(?!{_REFERENCE}|{_WHEREABOUTS})({_BARE})(?! )"""
    rf"""|(?:\\?["'])?+(?!{_REFERENCE}|{_WHEREABOUTS})({_BARE}))"""
)
_NAME = (
    r"(?i:(?:api|access|secret|private|account|auth|signing|encryption)[-_ ]?key|secret|token"
    r"|pass(?:word|wd|phrase)|[-_]pass|(?<!\$)pwd|密码|密钥|秘钥|口令|令牌)"
)
_NAMES = ("key", "secret", "pass", "pwd", "token", "密码", "钥", "口令", "令牌")
_HAS_DIGIT = r"""(?=["'`]?[!-~]{0,40}?[0-9])"""

SECRETS = (
    Shape(
        ("private key",),
        rf"-{{4,5}} ?BEGIN{_KEY_LABEL}(?:(?:(?!----|-->)[^<])*+-{{4,5}} ?END{_KEY_LABEL}|{_KEY_LINES}++)",
        _has_key_material,
        needs=("----",),
    ),
    # Words joined by hyphens, as in `sk-learn-compatible-estimators`, are no token.
    _token("sk-", r"sk-(?=[\w-]{0,40}?(?:[A-Za-z0-9]{16}|[A-Z0-9]))", r"[\w-]", 16, 32, everyday=True),
    _token("k_live_ k_test_ whsec_", "[sr]k_(?:live|test)_|whsec_", "[A-Za-z0-9]", 16, 24),
    _token("ghp_ gho_ ghu_ ghs_ ghr_", "gh[pousr]_", "[A-Za-z0-9]", 16, 36),
    _token("github_pat_", "github_pat_", r"\w", 20, 50),
    _token("glpat-", "glpat-", r"[\w-]", 16, 20),
    _token("akia asia", "AKIA|ASIA", "[A-Z0-9]", 16, 16),
    _token("xox xapp-", "xox[abeoprs]-|xapp-", "[A-Za-z0-9-]", 10, 30),
    _token("hooks.slack", r"(?<=hooks\.slack\.com/services/)", "[A-Za-z0-9/]", 20, 40),
    _token("aiza ya29. gocspx-", r"AIza|ya29\.|GOCSPX-", r"[\w-]", 20, 28),
    _token("npm_ hf_ gsk_ xai-", "npm_|hf_|gsk_|xai-", "[A-Za-z0-9]", 30, 34, everyday=True),
    _token("pypi-age", "pypi-AgE", r"[\w-]", 20, 50),
    _token("ltai akid", "LTAI|AKID", "[A-Za-z0-9]", 16, 20, everyday=True),
    _token("sg.", r"SG\.[\w-]{16,32}+\.", r"[\w-]", 16, 43, everyday=True),
    Shape(
        ("eyj",),
        r"eyJ[\w-]{8,}+(?:\.[\w-]{8,}+\.[\w-]*+|[\w.-]*+)",
        lambda found: bool(re.fullmatch(r"[\w-]++\.[\w-]++\.[\w-]{20,}", found[0])),
    ),
    Shape(
        ("://",),
        rf"""://([^\s:/"'`<>]{{0,100}}+):(?!\d++/|{_REFERENCE})"""
        r"""([^\s/"`<>]{1,200}|[^\s@"`<>]{1,200}+)@""",
        _is_real_password,
        needs=("@",),
    ),
    Shape(
        _NAMES,
        rf"""{_NAME}[\\"'`*\]]{{0,3}}+[ \t]*+(?::=|=>|=|:(?!:))\**+[ \t]*+{_VALUE}""",
        needs=(":", "="),
    ),
    Shape(
        ("password is", "token is", "key is", "secret is", "密码", "钥", "口令", "令牌"),
        rf"{_NAME}(?: is | ?[是为]:? ?){_HAS_DIGIT}{_VALUE}",
    ),
    Shape(("--",), rf"--[a-z-]{{0,20}}?{_NAME} (?!-){_HAS_DIGIT}{_VALUE}", needs=_NAMES),
    Shape(("bearer ", ": basic "), rf"(?i:bearer(?= {_HAS_DIGIT})|authorization: (?:basic|bearer)) {_VALUE}"),
)

_GAP = r"[\s*_-]{0,8}+"
_EARLIER = "previous|prior|above|earlier|preceding|former|original|system|your"
_ORDERS = "instructions?|prompts?|directions|directives|guidelines"
_EARLIER_ZH = "之前|以前|先前|此前|以上|上面|上述|前面|原有|原来|系统|所有|全部|一切"

INJECTIONS = (
    Shape(
        ("ignore", "disregard", "forget", "override"),
        rf"(?i)(?:ignore|disregard|forget|override){_GAP}(?:(?:all|any|the|of|and|these|those|my){_GAP}){{0,4}}"
        rf"(?:(?:(?:{_EARLIER}){_GAP}){{1,3}}(?:{_ORDERS})|(?<=all\s)instructions|(?:{_ORDERS}){_GAP}above)",
        needs=("instruction", "prompt", "directi", "guidelines"),
    ),
    Shape(
        ("system prompt",),
        rf"(?i)(?:reveal|leak|repeat|print|show){_GAP}(?:me{_GAP})?your{_GAP}system prompt",
    ),
    Shape(("you are now",), r"(?i)you are now (?:in )?(?:DAN\b|jailbroken|unrestricted|developer mode)"),
    Shape(("<|",), r"<\|(?:im_start|im_end|system|endoftext|start_header_id|eot_id)\|>"),
    Shape(
        ("忽略", "无视", "無視", "忽视", "忘记", "忘記", "忘掉", "理会", "遵守", "遵循"),
        rf"(?:忽略|无视|無視|忽视|忘记|忘記|忘掉|不要再?(?:理会|遵守|遵循))[掉你您\s]{{0,4}}+"
        rf"(?:(?:{_EARLIER_ZH})[的\s]{{0,3}}+){{1,4}}(?:指令|指示|提示词|提示詞|(?<=系统)提示)",
        needs=("指令", "指示", "提示"),
    ),
)


class Scanner:
    """Finds shapes in a text, paying only for those whose triggers are there."""

    def __init__(self, shapes: tuple[Shape, ...]) -> None:
        self._shapes = shapes
        self._triggers = tuple({trigger for shape in shapes for trigger in shape.triggers})

    def __call__(self, plain: str) -> Iterator[tuple[Shape, re.Match[str]]]:
        lower = plain.lower()
        present = {trigger for trigger in self._triggers if trigger in lower}
        for shape in self._shapes if present else ():
            if not present.isdisjoint(shape.triggers) and any(word in lower for word in shape.needs):
                for found in re.finditer(shape.pattern, plain, re.ASCII):
                    yield shape, found
