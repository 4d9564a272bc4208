"""What a shell command does, and what its failure shares with another's, judged by their words alone."""

import os
import re

_READ_CHARS = 2000
_QUOTED = r"""(?s)'[^']*'|"(?:[^"\\]|\\.)*\""""
_HERE_DOCUMENT = r"""(?s)<<-? ?["']?(\w+).*?(?:\n\1\b|\Z)"""
_TRIMMING = r"(?: 2>&1)?(?: ?\| ?(?:head|tail)(?: -n)?(?: -?\d+)?)?$"
_LONG_QUOTATION = r"""(?s)(?<=[ =])(["'])[^\s"']*\s.*?(?:\1(?!\S)|\Z)"""
_OPTION = r"(?<= )--?[A-Za-z][\w-]*"
_HTTP_STATUS = r"\b4(?:00|04|22)\b"
_SEPARATOR = r"&&|\|\||[;|\n]|\$\("
_NOT_A_PROGRAM = r"\w+=.*|sudo|time|env|do|then|else|if|!|[({\\]"
_LOOKS = (
    r"(?:cd|ls|pwd|cat|head|tail|wc|echo|printf|grep|rg|find|sed|awk|sort|uniq|cut|tr|which|tree"
    r"|stat|file|diff|true|sleep|export|for|done|fi)(?: .*)?"
    r"|git (?:status|diff|log|show|branch|rev-parse|ls-files|ls-tree|blame|grep)"
)
# Failures that are a part of the work: each has a cause of its own, whatever words it shares with the last.
_EVERYDAY = (
    r"(?m)\.(?!com|org|net|io|dev|local|internal)[A-Za-z]\w*(?::\d+|\(\d+,\d+\))"  # a file, and not a server
    r"|^error(?:\[E\d+\]| TS\d+)|\bFAIL|[✗✘×]|\bassert|Assert|^E {2}|^panic|\tfail\t"
    r"|(?i:\btests? failed|\d+ (?:failed|failing|errors?|problems?)\b|(?:task|build|compilation) failed"
    r"|could not (?:compile|apply)|merge conflict|import cycle|syntax ?error|parse error|failed to parse"
    r"|no such file|directory not found|pathspec|unknown revision|interrupted|deadline exceeded"
    r"|\b(?:type|name|value|key|index|attribute|reference|indentation)error)"
)
# Paths, branches, hashes and line numbers differ from one time to the next.
_CIRCUMSTANCE = r"(?<!\S)\S+ +-> .*|(?<!\S)[^\s/\\]*[/\\]\S*|\b(?=[a-f]*\d)[0-9a-f]{7,}\b|\b(?!\d{3}\b)\d+\b"


def actions(command: str) -> list[str]:
    """Return what each part of a command line runs, such as `git push`, but for parts that only look."""
    return [action for action in _all_actions(command) if not re.fullmatch(_LOOKS, action)]


def last_action(command: str) -> str:
    """Return the last thing that a command line runs, one that only looks if it has no other."""
    return (actions(command) or _all_actions(command) or [""])[-1]


def runs(command: str, action: str) -> bool:
    """Tell whether some part of a command line runs this action."""
    return action in _all_actions(command)


def _programs(command: str) -> set[str]:
    """Return the programs that a command line is run for: those that only look, if it has no others."""
    return {action.partition(" ")[0] for action in actions(command) or _all_actions(command)}


def without_trimming(command: str) -> str:
    """Return the command without an ending, such as `2>&1 | tail -20`, that only shortens its output."""
    return re.sub(_TRIMMING, "", command) if len(command) < _READ_CHARS else command


def _all_actions(command: str) -> list[str]:
    found, bare = [], re.sub(_HERE_DOCUMENT, "", command[:_READ_CHARS])
    for part in re.split(_SEPARATOR, re.sub(_QUOTED, "''", bare)):
        words = re.sub(r" -C \S+", "", part).split()
        while words and re.fullmatch(_NOT_A_PROGRAM, words[0]):
            del words[0]
        if words and re.fullmatch(r"[\w./~\\:-]+", words[0]):
            subcommand = [
                word
                for word in words[1 : 3 if words[1:2] == ["stash"] else 2]
                if re.fullmatch(r"[a-z][a-z-]*", word)
            ]
            found.append(" ".join([os.path.basename(words[0]), *subcommand]))
    return found


def only_looks(command: str) -> bool:
    """Tell whether a command only reads files or git's state."""
    return not actions(command)


def words_of(command: str) -> set[str]:
    """Return a command's words, with those inside its paths."""
    return set(re.findall(r"[a-z]{2,}", command[:_READ_CHARS].lower()))


def likeness(command: str, other: str) -> float:
    """Return the share of words that two commands have in common, leaving out messages and scripts."""
    words, others = (words_of(re.sub(_LONG_QUOTATION, "", x[:_READ_CHARS])) for x in (command, other))
    return len(words & others) / max(len(words | others), 1)


def may_share_cause(kind: str, command: str, other: str) -> bool:
    """Tell whether two commands that failed with this kind of error may have done so for one reason.

    A server's status, such as 404, says little by itself, so then they must be the same sort of request.
    """
    if not _programs(command) & _programs(other):
        return False
    options, others = (
        set(re.findall(_OPTION, x[:_READ_CHARS].partition(" | ")[0])) for x in (command, other)
    )
    return not re.search(_HTTP_STATUS, kind) or options == others or not options.isdisjoint(others)


def error_kind(error: str) -> str | None:
    """Return what stays the same whenever this error comes again; None for an everyday failure."""
    if re.search(_EVERYDAY, error):
        return None
    words: list[str] = []
    for line in error.lower().split("\n"):
        words += re.findall(r"[\w-]+", re.sub(_CIRCUMSTANCE, " ", line))
        if len(words) > 1 or not "".join(words).isascii():
            return " ".join(words)
    return None
