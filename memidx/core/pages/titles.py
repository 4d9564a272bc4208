"""A page's title is its file's name on every system, and the target of `[[links]]`."""

import re
from unicodedata import normalize

from memidx.texts import t

MOST_CHARS = 80
_MOST_BYTES = 240  # file systems allow 255, and the temporary file's name is longer
_FORBIDDEN = r'[\\/:*?"<>|#\[\]^`\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]'
_DEVICE = r"(?i)(?:con|prn|aux|nul|conin\$|conout\$|(?:com|lpt)[0-9¹²³]) *(?:\.|$)"
LINK = (
    r"\[\[([^\[\]|#\n]{1,200}?)(#[^\[\]|\n]{0,200}?)?(?:\\?\|([^\[\]\n]{0,200}))?\]\]"  # page, place, label
)
_CODE_SPAN = r"`[^`\n]*`"
_FENCE = r"[ \t>]*(`{3,}(?=[^`]*$)|~{3,})"


def title_fault(title: str) -> str | None:
    """Why a new page may not have this title."""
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
    """The nearest allowed title to a heading or a name, with room left for a number."""
    words = " ".join(re.sub(_FORBIDDEN, " ", name).split()).lstrip("_. ")
    title = words[: MOST_CHARS - 10].encode()[: _MOST_BYTES - 10].decode(errors="ignore").rstrip(". ")
    return f"{t('pages.untitled')} {title}".strip() if title_fault(title) else title


def file_key(title: str) -> str:
    """Equal for two titles that are one file on Windows or macOS."""
    return normalize("NFC", title).casefold()


def links_in(text: str) -> list[str]:
    """The pages that a text links to, once each. In code, `[[ -f x ]]` is no link."""
    if "[[" not in text:
        return []
    prose, fence = [], ""
    for line in text.split("\n"):
        marker = re.match(_FENCE, line)
        if marker and marker[1].startswith(fence):
            fence = "" if fence else marker[1]
        elif not fence:
            prose.append(re.sub(_CODE_SPAN, "", line))
    targets = (" ".join(found[1].split()) for found in re.finditer(LINK, "\n".join(prose)))
    return list(dict.fromkeys(filter(None, targets)))
