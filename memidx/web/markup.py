"""Filling templates. Every plain string that one prints is masked and escaped; only `Markup` gets past."""

import os
import re
from collections.abc import Callable, Mapping
from functools import cache
from itertools import groupby
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from memidx.core.highlighting import Parts, split_differences, split_matches
from memidx.core.journal.display import local_time
from memidx.core.masking import MASK, mask_secrets
from memidx.texts import catalogue, language, t
from memidx.web.markdown import plain_text, render_markdown
from memidx.web.names import key_of, project_name
from memidx.web.visit import RequestContext, name_of


def render(template: str, visit: RequestContext, values: Mapping[str, Any]) -> str:
    return _environment(visit.scan).get_template(f"{template}.html").render(values, visit=visit)


@cache
def _environment(scan: bool) -> Environment:
    # Only secrets: a person should see the planted orders and odd tags that a model is spared.
    mask: Callable[[str], str] = mask_secrets if scan else str

    def differences(a: str, b: str, tags: tuple[str, str], revealed: bool = False) -> list[Markup]:
        return list(map(_marked, split_differences(*map(str if revealed else mask, (a, b))), tags))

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
        "differences": differences,
        "language": language,
        "name_of": name_of,
        "label_of": _label_of,
        "t": t,
    }
    environment.filters |= {
        "key": key_of,
        "local_time": local_time,
        "markdown": lambda text, link_to, revealed: render_markdown(
            text if revealed else mask(text), link_to
        ),
        "matches": lambda text, keywords: _marked(split_matches(mask(text), keywords), "mark"),
        "number": "{:,}".format,
        "plain": lambda text: plain_text(mask(text)),
        "project_name": project_name,
        "short_path": _short_path,
        "size": _size,
        "stored": lambda text, revealed=False: escape(text) if revealed else _with_chips(mask(text)),
        "unmasked": escape,
        "with_code": lambda text: Markup(re.sub("`([^`]+)`", r"<code>\1</code>", str(escape(mask(text))))),
    }
    environment.tests["secret"] = lambda text: text is not None and mask(text) != text
    return environment


def _with_chips(text: str) -> Markup:
    if MASK not in text:
        return escape(text)
    chip = Markup('<span class="masked" role="img" aria-label="{}">••••••</span>').format(t("panel.masked"))
    return chip.join(text.split(MASK))


def _marked(parts: Parts, tag: str) -> Markup:
    """A mask is never marked, so that it stays in one piece."""
    text = "".join(part for part, _ in parts)
    marks = [is_marked for part, is_marked in parts for _ in part]
    for mask in re.finditer(re.escape(MASK), text):
        marks[mask.start() : mask.end()] = [False] * len(MASK)
    pieces, end = [], 0
    for is_marked, run in groupby(marks):
        part = text[end : (end := end + len(list(run)))]
        shown = is_marked and not part.isspace()
        pieces.append(Markup("<{0}>{1}</{0}>").format(tag, part) if shown else _with_chips(part))
    return Markup().join(pieces)


def _counted(key: str, count: int) -> str:
    return t(f"{key}_one" if count == 1 else key, count=f"{count:,}")


def _label_of(kind: str, name: str) -> str:
    """For an operation, a finding or a reason. One that has no label goes by its own name."""
    return catalogue("panel", language()).get(f"{kind}_{name}", name)


def _size(size: float) -> str:
    for unit in ("B", "kB", "MB"):
        if size < 1000:
            return f"{round(size, 1):g} {unit}"
        size /= 1000
    return f"{size:,.1f} GB"


def _short_path(path: str) -> str:
    home = os.path.expanduser("~")
    return f"~{path[len(home) :]}" if path.startswith(home + os.sep) else path
