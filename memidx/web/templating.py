"""Fills the templates. Every plain string that one prints is masked and escaped; `Markup` is not."""

import os
import re
from collections.abc import Callable, Mapping
from functools import cache, lru_cache
from itertools import groupby
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from memidx.core.highlighting import Parts, split_differences, split_matches
from memidx.core.journal.display import changed_fields, local_time
from memidx.core.keywords import Keywords
from memidx.core.masking import MASK, mask_secrets, mask_under_topic
from memidx.core.passages import without_speakers
from memidx.index.search.vocabulary import FUNCTION_WORDS
from memidx.texts import catalogue, language, t
from memidx.types import Entry
from memidx.web.actions.facts import field_text
from memidx.web.keys import key_of, key_of_entry
from memidx.web.markdown import plain_text, render_markdown, render_speech, split_at_code
from memidx.web.request_context import RequestContext

_LONGEST_KEPT = 1000  # characters
_masked_before = lru_cache(maxsize=4096)(mask_secrets)


def render(template: str, request: RequestContext, values: Mapping[str, Any]) -> str:
    """Return the HTML of `templates/<template>.html`, filled with the values and the request."""
    return _environment(request.scan).get_template(f"{template}.html").render(values, request=request)


@cache
def _environment(scan: bool) -> Environment:
    """Build the Jinja environment with the panel's filters. It masks secrets if `scan` is set."""
    # Only secrets: a person should see the planted orders and odd tags that a model is spared.
    mask: Callable[[str], str] = _masked if scan else str

    def differences(a: str, b: str, tags: tuple[str, str], revealed: bool = False) -> list[Markup]:
        """Return both texts as HTML, with the words that differ inside the tag given for each."""
        if not revealed:
            a, b = mask(a), mask(b)
        return [_wrap_marked(parts, tag) for parts, tag in zip(split_differences(a, b), tags, strict=True)]

    def under_topic(content: str | None, topic: str | None, revealed: bool = False) -> str | None:
        """Return a fact's words, or the mask if its topic shows that they are a bare password."""
        return mask_under_topic(topic, content) if content and scan and not revealed else content

    def holds_secret(entry: Entry) -> bool:
        """Tell whether anything that is shown of the entry is masked."""
        texts = (entry.content, entry.topic, entry.section, entry.area, entry.under, *entry.files)
        is_bare = under_topic(entry.content, entry.topic) != entry.content
        return is_bare or any(text and mask(text) != text for text in texts)

    environment = Environment(
        loader=PackageLoader("memidx.web"),
        autoescape=True,
        auto_reload=False,
        finalize=lambda value: mask(value) if type(value) is str else value,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals |= {
        "counted": _counted,
        "changed_fields": changed_fields,
        "field_text": field_text,
        "differences": differences,
        "language": language,
        "key_of_entry": key_of_entry,
        "label_of": _label_of,
        "reason_of": _reason_of,
        "t": t,
    }
    environment.filters |= {
        "key": key_of,
        "local_time": local_time,
        "markdown": lambda text, link_to, revealed: render_markdown(
            text if revealed else mask(text), link_to
        ),
        "matches": lambda text, keywords: _wrap_marked(
            split_matches(mask(text), _worth_marking(keywords)), "mark"
        ),
        "number": "{:,}".format,
        "plain": lambda text: plain_text(mask(text)),
        "short_path": _short_path,
        "size": _format_size,
        "speech": lambda text, found_line: render_speech(mask(text), found_line),
        "split_at_code": lambda text, revealed: split_at_code(text if revealed else mask(text)),
        "stored": lambda text, revealed=False: (
            escape(text) if revealed else _escape_with_mask_chips(mask(text))
        ),
        "under_topic": under_topic,
        "unmasked": escape,
        "with_code": lambda text: Markup(re.sub("`([^`]+)`", r"<code>\1</code>", str(escape(mask(text))))),
        "without_speakers": without_speakers,
    }
    environment.tests["holding_secret"] = holds_secret
    environment.tests["secret"] = lambda text: text is not None and mask(text) != text
    return environment


def _masked(text: str) -> str:
    """Return the text with its secrets masked. A view prints the same labels and facts many times over."""
    return _masked_before(text) if len(text) <= _LONGEST_KEPT else mask_secrets(text)


def _escape_with_mask_chips(text: str) -> Markup:
    """Escape the text, and draw each mask in it as a row of dots."""
    if MASK not in text:
        return escape(text)
    chip = Markup('<span class="masked" role="img" aria-label="{}">••••••</span>').format(t("panel.masked"))
    return chip.join(text.split(MASK))


def _wrap_marked(parts: Parts, tag: str) -> Markup:
    """Return HTML with each marked part inside the tag. A mask is never marked, so that it stays whole."""
    text = "".join(part for part, _ in parts)
    marks = [is_marked for part, is_marked in parts for _ in part]
    for mask in re.finditer(re.escape(MASK), text):
        marks[mask.start() : mask.end()] = [False] * len(MASK)
    pieces, end = [], 0
    for is_marked, run in groupby(marks):
        start, end = end, end + len(list(run))
        part = text[start:end]
        shown = is_marked and not part.isspace()
        pieces.append(Markup("<{0}>{1}</{0}>").format(tag, part) if shown else _escape_with_mask_chips(part))
    return Markup().join(pieces)


def _counted(key: str, count: int) -> str:
    """Return the text `key` with the count filled in, using its singular form for 1."""
    return t(f"{key}_one" if count == 1 else key, count=f"{count:,}")


def _label_of(kind: str, name: str) -> str:
    """Return the label of an operation, a finding or a reason, or its own name if it has no label."""
    return catalogue("panel", language()).get(f"{kind}_{name}", name)


def _reason_of(reason: str) -> str:
    """Return a record's reason in the panel's language if memidx gave it, and else as it was typed."""
    merged = re.fullmatch(r"merged into (m\d+)", reason)
    return t("panel.merged_into", id=merged[1]) if merged else _label_of("reason", reason)


def _worth_marking(keywords: Keywords) -> Keywords:
    """Return the keywords without a question's "the" and "why", unless it has no others."""
    telling = tuple(word for word in keywords.folded if word not in FUNCTION_WORDS)
    return keywords._replace(folded=telling) if telling or keywords.literal else keywords


def _format_size(size: float) -> str:
    for unit in ("B", "kB", "MB"):
        if size < 1000:
            return f"{round(size, 1):g} {unit}"
        size /= 1000
    return f"{size:,.1f} GB"


def _short_path(path: str) -> str:
    home = os.path.expanduser("~")
    return f"~{path[len(home) :]}" if path.startswith(home + os.sep) else path
