"""Every text that a person or a model reads, from `locale/<language>/<area>.json`."""

import json
import os
from contextvars import ContextVar
from functools import cache

LANGUAGES = ("en", "zh")
_configured: str | None = None
chosen: ContextVar[str | None] = ContextVar("language", default=None)  # for one request of a server


def resource(name: str) -> str:
    """The path of a top-level data folder, which a wheel carries inside the package."""
    package = os.path.dirname(__file__)
    in_checkout = os.path.join(os.path.dirname(package), name)
    in_wheel = os.path.join(package, name)
    return in_wheel if os.path.isdir(in_wheel) else in_checkout


def configure(language: str | None) -> None:
    """Take the `language` setting; None follows the system."""
    global _configured
    _configured = language


def language() -> str:
    """The one `chosen`, else `$MEMIDX_LANG`, else the setting, else the system's locale."""
    variables = (os.environ.get(name) for name in ("LC_ALL", "LC_MESSAGES", "LANG"))
    name = chosen.get() or os.environ.get("MEMIDX_LANG") or _configured or next(filter(None, variables), None)
    if name is None and os.name == "nt":
        import locale

        name = locale.getlocale()[0]
    return "zh" if (name or "").lower().startswith(("zh", "chinese")) else "en"


@cache
def catalogue(area: str, lang: str) -> dict[str, str]:
    with open(os.path.join(resource("locale"), lang, f"{area}.json"), encoding="utf-8") as file:
        texts: dict[str, str] = json.load(file)
    return texts


def t(key: str, /, **values: object) -> str:
    """The text `area.name` in the current language, with its `{placeholders}` filled."""
    area, _, name = key.partition(".")
    return catalogue(area, language())[name].format_map(values)
