"""A page's title is its file's name on every system, and the target of `[[links]]`."""

import re
from unicodedata import normalize

from memidx.core.markdown import fenced_lines
from memidx.texts import t

MOST_CHARS = 80
_MOST_BYTES = 240  # file systems allow 255, and the temporary file's name is longer
_FORBIDDEN = r'[\\/:*?"<>|#\[\]^`\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]'
_DEVICE = r"(?i)(?:con|prn|aux|nul|conin\$|conout\$|(?:com|lpt)[0-9¹²³]) *(?:\.|$)"
# Its groups are the page, the heading in it, and the label.
LINK = r"\[\[([^\[\]|#\n]{1,200}?)(#[^\[\]|\n]{0,200}?)?(?:\\?\|([^\[\]\n]{0,200}))?\]\]"
_CODE_SPAN = r"`[^`\n]*`"


def title_fault(title: str) -> str | None:
    """Return why a new page may not have this title, or None if it may."""
    if not title.strip():
        return t("pages.title_blank")
    if found := re.search(_FORBIDDEN, title):
        return t("pages.title_character", character=repr(found[0]))
    if len(title) > MOST_CHARS or len(title.encode()) > _MOST_BYTES:
        return t("pages.title_long", limit=MOST_CHARS)
    if title[0] in "_." or title[-1] == "." or title != title.strip():
        return t("pages.title_ends")
    return t("pages.title_device") if re.match(_DEVICE, title) else None


def title_from(name: str) -> str:
    """Return the allowed title nearest to a heading or a name, with room left for a number."""
    words = " ".join(re.sub(_FORBIDDEN, " ", name).split()).lstrip("_. ")
    title = words[: MOST_CHARS - 10].encode()[: _MOST_BYTES - 10].decode(errors="ignore").rstrip(". ")
    return f"{t('pages.untitled')} {title}".strip() if title_fault(title) else title


def allowed_title(name: str) -> str:
    """Return the name itself if a page may have it as its title, or else the nearest that it may."""
    return title_from(name) if title_fault(name) else name


def file_key(title: str) -> str:
    """Return a key that is equal for two titles that are one file on Windows or macOS."""
    return normalize("NFC", title).casefold()


def links_in(text: str) -> list[str]:
    """Return the titles that a text links to, once each. In code, `[[ -f x ]]` is no link."""
    if "[[" not in text:
        return []
    lines = text.split("\n")
    code = fenced_lines(lines)
    prose = [re.sub(_CODE_SPAN, "", line) for number, line in enumerate(lines) if number not in code]
    targets = (" ".join(found[1].split()) for found in re.finditer(LINK, "\n".join(prose)))
    return list(dict.fromkeys(filter(None, targets)))
