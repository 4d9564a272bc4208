import ast
import re

from tests.support import ROOT, read

POSSESSIVE_GROUP = r"(?<!\\)\)(?:[*+?]|\{[\d,]+\})\+"


def test_no_pattern_has_a_possessive_group():
    """Python 3.11.0 to 3.11.4 match `(?:x)*+` wrongly. The atomic group `(?>(?:x)*)` means the same."""
    found = [
        f"{path.name}:{node.lineno}"
        for path in (ROOT / "memidx").rglob("*.py")
        for node in ast.walk(ast.parse(read(path)))
        if isinstance(node, ast.Constant) and re.search(POSSESSIVE_GROUP, str(node.value))
    ]
    assert found == []
