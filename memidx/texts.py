"""Every text that a person or a model reads, from `locale/<language>/<area>.json`."""

import json
import os
from collections.abc import Callable
from contextvars import ContextVar
from functools import cache

LANGUAGES = ("en", "zh")
# Gives a home's `language` setting: empty to follow the system, and None until the settings are read.
LanguageSetting = Callable[[], str | None]

_process_setting: LanguageSetting | None = None
_call_setting: ContextVar[LanguageSetting | None] = ContextVar("setting", default=None)
chosen: ContextVar[str | None] = ContextVar("language", default=None)  # for one request of a server
# An area whose texts, named by whole keys, stand in for others during one request of a server.
rewording: ContextVar[str | None] = ContextVar("rewording", default=None)


def resource(name: str) -> str:
    """Return the path of a top-level data folder, which a wheel carries inside the package."""
    package = os.path.dirname(__file__)
    in_checkout = os.path.join(os.path.dirname(package), name)
    in_wheel = os.path.join(package, name)
    return in_wheel if os.path.isdir(in_wheel) else in_checkout


def configure(setting: LanguageSetting | None) -> None:
    """Choose the language of the texts that belong to no `Memory`, such as a command's help."""
    global _process_setting
    _process_setting = setting


class Speaking:
    """Inside this context manager, texts follow one home's `language` setting."""

    __slots__ = ("_setting", "_token")

    def __init__(self, setting: LanguageSetting) -> None:
        self._setting = setting

    def __enter__(self) -> None:
        self._token = _call_setting.set(self._setting)

    def __exit__(self, *_: object) -> None:
        _call_setting.reset(self._token)


def language() -> str:
    """Return the language `chosen`, else `$MEMIDX_LANG`'s, else the setting's, else the system's."""
    variables = (os.environ.get(name) for name in ("LC_ALL", "LC_MESSAGES", "LANG"))
    name = chosen.get() or os.environ.get("MEMIDX_LANG") or _setting()
    name = name or next(filter(None, variables), None)
    if name is None and os.name == "nt":
        import locale

        name = locale.getlocale()[0]
    return "zh" if (name or "").lower().startswith(("zh", "chinese")) else "en"


def _setting() -> str | None:
    for setting in (_call_setting.get(), _process_setting):
        if setting and (name := setting()) is not None:
            return name
    return None


@cache
def catalogue(area: str, lang: str) -> dict[str, str]:
    """Return all the texts of one area in one language, by name."""
    with open(os.path.join(resource("locale"), lang, f"{area}.json"), encoding="utf-8") as file:
        texts: dict[str, str] = json.load(file)
    return texts


def t(key: str, /, **values: object) -> str:
    """Return the text `area.name` in the current language, with its `{placeholders}` filled."""
    area, _, name = key.partition(".")
    if (other := rewording.get()) and key in catalogue(other, language()):
        area, name = other, key
    return catalogue(area, language())[name].format_map(values)
