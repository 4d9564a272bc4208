"""Which imported facts stay in use when not all fit."""

import re
from enum import IntEnum

from memidx.core.lead_ins import is_prohibition
from memidx.features.transfer.pieces import FoundFact

_LIST_START = r"(?:^|[:：] |— )(?:\d+\. )?"
_TICKED = rf"{_LIST_START}\[[xX]\] "
_REPORT = (
    r"(?i)^\W*(?:\d+\. \W*)?(?:done\b|completed?\W*[:—-]"
    r"|(?:fixed (?:the|an?|bug)|added|implemented|merged|shipped|finished) "
    r"|已(?:完成|修复|实现|合并|解决))"
    r"|(?:[(—–:✅-]|\*\*) ?(?:done|completed?|merged|shipped|resolved|fixed|已完成|已修复)\W*$"
)
_FINISHED_HEADING = (
    r"(?i)\b(?:completed|finished|shipped|resolved|change ?log|(?:recent|past) (?:changes|work))\b"
    r"|(?<!of )(?<!when )\bdone\b|已完成|已修复|已解决|(?:更新|变更)日志"
)
_ORDER = (
    r"(?i)\b(?:never|always|must|don['’]t|do not|avoid|prefers?|instead of|important|critical"
    r"|user (?:wants|said|asked|corrected))\b|必须|务必|禁止|严禁|不要|不得|切勿|始终|一律|偏好"
)
_RULES_HEADING = (
    r"(?i)\b(?:rules?|preferences?|feedback|corrections?|conventions?|constraints?|gotchas?|pitfalls?"
    r"|lessons?|mistakes?|guardrails?|important|critical)\b|规则|规范|约定|偏好|纠正|教训|注意|踩坑|约束"
)


class Priority(IntEnum):
    """A fact's claim on the budget. The lowest is served first."""

    RESTORED = 0  # it was in use in the memory that it comes from
    STATED_RULE = 1  # the person's own note, or worded as an order
    UNDER_RULES = 2  # under a heading such as "Conventions"
    OTHER = 3
    FINISHED = 4  # a task that is done


def priority_of(found: FoundFact) -> Priority:
    """Return the fact's claim on the budget, from its origin, then its words and headings."""
    content, section = found.fact.content, found.fact.section or ""
    if found.native:
        return Priority.RESTORED
    if found.personal:
        return Priority.STATED_RULE
    if re.search(_TICKED, content):
        return Priority.FINISHED
    if re.search(_ORDER, content):
        return Priority.STATED_RULE
    if re.search(_RULES_HEADING, section) or is_prohibition(section):
        return Priority.UNDER_RULES
    if re.search(_REPORT, content) or re.search(_FINISHED_HEADING, section):
        return Priority.FINISHED
    return Priority.OTHER
