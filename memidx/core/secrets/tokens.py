"""Finds tokens that need no label: those with a provider's prefix or shape, and long random strings."""

from functools import lru_cache

from memidx.core.secrets.scanning import Span, compiled, text_before
from memidx.core.secrets.values import JUDGED_CHARS, is_generated, is_random

_PREFIXES_BY_PROVIDER = {
    "AI services": "sk- sk_ hf_ api_org_ gsk_ xai- pplx- r8_ fw_ nvapi- tvly- lsv2_ pcsk_",
    "Bedrock": "bedrock-api-key- ABSK",
    "GitHub": "ghp_ gho_ ghu_ ghs_ ghr_ github_pat_",
    "GitLab": "glpat- glrt- gldt- glcbt- glptt- glft- glffct- glimt- glagent- gloas- glsoat- GR1348941",
    "Clouds": "AKIA ASIA ABIA LTAI AKID AKLT AIza ya29. GOCSPX- AQVN dop_v1_ doo_v1_ dor_v1_ HRKU- sha256~",
    "Hosting": "fo1_ fm1a_ fm1r_ fm2_ nfp_ rnd_ tk-us- tskey- dnkey- pul- ico- sm_aat_ sm_pat_ sm_sat_",
    "Databases": "pscale_tkn_ pscale_pw_ pscale_oauth_ sbp_ sb_secret_ AVNS_ pnu_",
    "Vaults": "hvs. hvb. hvr. dp.pt. dp.st. dp.sa. dp.ct. ops_eyJ AGE-SECRET-KEY-1",
    "Packages": "npm_ pypi-Ag rubygems_ CLOJARS_ dckr_pat_ dckr_oat_ AKCp cmVmd",
    "Payments": "rk_live_ rk_test_ rk_prod_ whsec_ sq0atp- sq0csp- EAAA FLWSECK access-production-",
    "Shops": "shpat_ shpca_ shppa_ shpss_ shippo_live_ shippo_test_ EZAK EZTK duffel_live_ duffel_test_",
    "Messages": "xoxa- xoxb- xoxe- xoxe. xoxo- xoxp- xoxr- xoxs- xapp- SG. xkeysib- EAAC EAAM",
    "Monitoring": "glc_ glsa_ eyJrIjoi sntrys_ sntryu_ NRAK- NRII- NRJS- dt0c01. squ_ sqp_ sqa_",
    "Work tools": "ATATT ATBB lin_api_ ntn_ PMAK- figd_ rdme_ tfp_ sgp_ p8e- fio-u- s-s4t2 CCIPAT_ bkua_",
    "HubSpot": "pat-na1- pat-eu1-",
}
_PREFIXES = " ".join(_PREFIXES_BY_PROVIDER.values()).split()
_SHORTEST_BODY = 16
_UNLIKE_WORDS = r"\d{10}|[A-Za-z0-9]{30}|[a-z][A-Z][A-Z\d].*[a-z]|[A-Za-z]\d+[A-Z]"

_SHAPES_BY_PROVIDER = {
    "Twilio, Databricks, Mailgun": r"(?:SK|dapi|key-)[0-9a-f]{32}(?![0-9a-f])",
    "Mailchimp": r"[0-9a-f]{32}-us\d\d?",
    "Airtable": r"pat\w{14}\.[0-9a-f]{64}",
    "Terraform": r"\w{14}\.atlasv1\.[\w-]{40,}",
    "Azure": r"[\w~.]{3}\dQ~[\w~.-]{30,}",
    "Discord": r"[MNO][\w-]{22,27}\.[\w-]{6}\.[\w-]{27,}",
    "Telegram": r"(?<=\d{6}:)AA[\w-]{32,}",
    "1Password": r"A3(?:-[A-Z0-9]{5,11}){5,6}",
    "Cloudflare": r"v1\.0-[0-9a-f]{24}-[0-9a-f]{100,}",
    "Octopus": r"API-[A-Z0-9]{26,}",
}
_SHAPES = "|".join(_SHAPES_BY_PROVIDER.values())
_PATH = r"/[a-z/]*+(?:[A-Z][a-z]++)?"  # as after a token in `/bot…/sendMessage`
_WEB_TOKEN = r"eyJ[\w-]{8,}+(?:\.[\w-]{8,}+\.[\w-]*+|[\w.-]*+)"

_MOST_JUDGED = 1000
_SHORTEST_WORD = 20
_SHORTEST_RANDOM = 32
_WORD_CHARACTERS = b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.~-"
_WORDS_AS_W = bytes(ord("w" if byte in _WORD_CHARACTERS else " ") for byte in range(256))
_LONG_WORD = b"w" * _SHORTEST_WORD
_NOT_DIGITS_OR_CAPITALS = b"abcdefghijklmnopqrstuvwxyz_.~-"
# What says, before a random string or at its start, that it is an id, a digest or a public key.
_PUBLIC_CONTEXT = (
    r"(?i)(?:(?<![a-z])(?:ids?|h1|sha\d*|ssh-\w+|ecdsa|base64|cid)|(?-i:I[Dd])|hash|sum|integrity|public|address"
    r"|fingerprint|folder|sheet|doc|cursor|etag|nonce)\W{1,4}(?:\w+\W{1,3})?$|[/\\]$"
)
_PUBLIC_START = r"sha\d+-|0x|pk_|(?:msg|toolu|srvtoolu|call|req|resp|chatcmpl|cs|price)[-_]|Qm|AAAA"


def find_tokens(text: str) -> list[Span]:
    """Return the spans of the tokens, looking only at words that are long enough to be one."""
    outline = text.encode("ascii", "replace").translate(_WORDS_AS_W) + b" "
    spans = []
    judged = 0
    start = outline.find(_LONG_WORD)
    while start >= 0:
        end = outline.find(b" ", start)
        word = text[start:end]
        if (_is_noisy_cached if len(word) <= JUDGED_CHARS else _is_noisy)(word):
            judged += 1
            for find in _FINDERS if judged <= _MOST_JUDGED else (_find_generated,):
                if span := find(text, start, word):
                    spans.append(span)
                    end = max(end, span[1])
                    break
        start = outline.find(_LONG_WORD, end)
    return spans


def _is_noisy(word: str) -> bool:
    """Return whether the word could hold a token. Most long words are names, and end here."""
    if not word.strip("0123456789abcdef-"):  # a hash or a UUID
        return False
    noise = word.encode().translate(None, _NOT_DIGITS_OR_CAPITALS)
    if not noise or (noise.isalpha() and len(noise) * 5 < len(word)):
        return word.startswith(("gh", "hf_", "sk-"))
    if len(word) >= _SHORTEST_RANDOM or "eyJ" in word:
        return True
    return is_random(word) or any(map(word.__contains__, _PREFIXES))


_is_noisy_cached = lru_cache(maxsize=8192)(_is_noisy)


def _find_prefixed(text: str, start: int, word: str) -> Span | None:
    """Return the span of the first token with a provider's prefix in the word that stands at `start`."""
    starts = []
    for prefix in [prefix for prefix in _PREFIXES if prefix in word]:
        at = word.find(prefix, 0, JUDGED_CHARS)
        while at >= 0 and not _is_token(text, start + at, prefix):
            at = word.find(prefix, at + 1, JUDGED_CHARS)
        if at >= 0:
            starts.append(start + at)
    return (min(starts), _token_end(text, start + len(word))) if starts else None


def _is_token(text: str, at: int, prefix: str) -> bool:
    """Return whether what follows the prefix at the position is a token's body, and no name or example."""
    body_start = at + len(prefix)
    found = compiled(r"[\w.-]+").match(text, body_start, body_start + JUDGED_CHARS)
    if not found or len(found[0]) < _SHORTEST_BODY or "xxxxxxxx" in found[0].lower():
        return False
    body = found[0]
    if compiled(r"(?<=[A-Za-z0-9])(?<!\\[nrt])(?<!%[0-9A-F]{2})").match(text, at):
        # Inside a word, as in `task-…`, a short prefix is chance.
        return len(prefix) >= 4 and is_random(body)
    if prefix.isalpha() and body.isupper() and not body[:_SHORTEST_BODY].isalnum():
        return False  # `ASIA_PACIFIC_REGION_1`
    return is_generated(body) or bool(compiled(_UNLIKE_WORDS).search(body))


def _find_shaped(text: str, start: int, word: str) -> Span | None:
    """Return the span of a token that has no plain prefix, but a shape of its own."""
    end = start + len(word)
    web_token = compiled(_WEB_TOKEN).search(text, start, end) if "eyJ" in word else None
    if web_token and is_generated(web_token[0][:JUDGED_CHARS]):
        return web_token.start(), _token_end(text, end)
    if len(word) >= _SHORTEST_RANDOM and compiled(_SHAPES).match(text, start):
        return start, _token_end(text, end)
    return None


def _find_random(text: str, start: int, word: str) -> Span | None:
    """Return the span of a long random string, unless it is in a path or is said to be an id or a digest."""
    if not any(map(is_random, compiled(r"[A-Za-z0-9]{20,}").findall(word))) or not is_random(word):
        return None
    before = text_before(text, start, JUDGED_CHARS)
    # Base64 goes on through `+` and `/`, which a path has too: there the whole does not look random.
    lead = before[len(before.rstrip(_WORD_CHARACTERS.decode() + "+/")) :]
    before = before.removesuffix(lead)
    if lead and (not is_random(lead + word) or "." in lead or lead.startswith("/") or len(lead) > 80):
        return None
    if compiled(_PUBLIC_START).match(lead + word) or compiled(_PUBLIC_CONTEXT).search(before[-40:]):
        return None
    start, end = start - len(lead), _token_end(text, start + len(word))
    return (start, end) if end - start >= _SHORTEST_RANDOM else None


_FINDERS = (_find_prefixed, _find_shaped, _find_random)


def _find_generated(text: str, start: int, word: str) -> Span | None:
    """Return the span of any word that looks generated: the quick, wary test for a text with too many."""
    return (start, _token_end(text, start + len(word))) if is_generated(word[:JUDGED_CHARS]) else None


def _token_end(text: str, word_end: int) -> int:
    """Return where a token ends: after the rest of its Base64, and before a full stop or a `-->`."""
    rest = compiled(r"(?:[+/][A-Za-z0-9+/_]*+)?={0,2}(?!\w)").match(text, word_end)
    if rest and rest[0] and not compiled(_PATH).fullmatch(rest[0]):
        return rest.end()
    if text.startswith("-->", word_end - 2):
        word_end -= 2
    while text[word_end - 1] == ".":
        word_end -= 1
    return word_end
