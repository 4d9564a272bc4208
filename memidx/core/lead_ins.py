"""Headings and opening lines without which the items under them would mean something else."""

import re

_AGAINST = (
    r"(?i)\b(?:don['’]?ts?|do not|not|never|avoid|forbidden|prohibited|banned|disallowed|anti-?patterns?"
    r"|non-?goals?|out of scope|deprecated|obsolete|rejected)\b|^\W*(?:bad|wrong|incorrect|no)\b"
    r"|不要|不得|(?<!缺一)不可|不能|不应|不准|不允许|不推荐|禁止|严禁|切勿|避免|反模式|反例|废弃|弃用|[❌🚫⛔]"
)
_BOTH_WAYS = r"(?i)\bdo['’]?s?\s*(?:and|&|/|vs\.?)\s*(?:don|do not)"
_CONDITION = (
    r"(?i)^\W*(?:when|if|before|after|unless|while|only|ask first|to-?dos?|planned|next steps)\b"
    r"|[^同实运]时$|之[前后]$|^如果|待办|[:：?？]$"
)


def is_prohibition(lead_in: str) -> bool:
    """Tell whether the items under this are things not to do, as under "Don't" or "Anti-patterns"."""
    return bool(re.search(_AGAINST, lead_in)) and not re.search(_BOTH_WAYS, lead_in)


def qualifies_items(lead_in: str) -> bool:
    """Tell whether this turns the items under it round, or says when they hold."""
    return is_prohibition(lead_in) or bool(re.search(_CONDITION, lead_in))
