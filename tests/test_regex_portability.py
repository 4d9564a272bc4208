"""Python 3.11.0 to 3.11.4 match possessive groups, such as `(?:ab)++`, wrongly. Atomic groups are right."""

import ast
import re
from pathlib import Path

import pytest

import memidx

PACKAGE = Path(memidx.__file__).parent


def has_possessive_group(pattern):
    without_literals = re.sub(r"\\.|\[\^?\]?(?:\\.|[^\]\\])*\]", "x", pattern)
    return bool(re.search(r"\)(?:[*+?]|\{[\d,]+\})\+", without_literals))


def strings(file):
    """Yield each string with its line. A field of an f-string may be a group, so it is taken for one."""
    for node in ast.walk(ast.parse(file.read_text("utf-8"))):
        if isinstance(node, ast.JoinedStr):
            yield node.lineno, "".join(x.value if isinstance(x, ast.Constant) else "(x)" for x in node.values)
        elif isinstance(node, ast.Constant) and isinstance(node.value, str):
            yield node.lineno, node.value


@pytest.mark.parametrize("pattern", ["(?:ab)++", "(a)*+", "(a)?+", "(a){1,3}+"])
def test_a_possessive_group_is_recognised(pattern):
    assert has_possessive_group(pattern)


@pytest.mark.parametrize("pattern", ["(?>(?:ab)+)", "(a++)+", r"\)++", "[)]*+", "[(a)*+]"])
def test_other_repeats_are_allowed(pattern):
    assert not has_possessive_group(pattern)


def test_no_pattern_in_the_package_has_a_possessive_group():
    found = {
        f"{file.relative_to(PACKAGE)}:{line}"
        for file in PACKAGE.rglob("*.py")
        for line, text in strings(file)
        if has_possessive_group(text)
    }
    assert not found, sorted(found)
