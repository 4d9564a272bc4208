import json
import re
from string import Formatter

import pytest

from memidx.texts import LANGUAGES, catalogue
from tests.support import ROOT, read

AREAS = sorted({path.stem for path in (ROOT / "locale").glob("*/*.json")})


def placeholders(text):
    return {name for _, name, _, _ in Formatter().parse(text) if name}


@pytest.mark.parametrize("area", AREAS)
def test_both_languages_have_every_text_with_the_same_placeholders(area):
    english, chinese = (catalogue(area, language) for language in LANGUAGES)
    assert {k: placeholders(v) for k, v in english.items()} == {
        k: placeholders(v) for k, v in chinese.items()
    }
    untranslated = [key for key, text in chinese.items() if text == english[key] and len(text.split()) > 3]
    assert all("{" in chinese[key] for key in untranslated), json.dumps(untranslated)


def test_every_text_that_the_code_names_exists():
    source = "".join(map(read, (ROOT / "memidx").rglob("*.py")))
    named = set(re.findall(r'\bt\(\s*"(\w+)\.([\w.-]+)"', source))
    assert len(named) > 100
    assert [f"{area}.{key}" for area, key in named if key not in catalogue(area, "en")] == []


def test_the_locale_folder_does_not_shadow_the_standard_library():
    assert not (ROOT / "locale" / "__init__.py").exists()
