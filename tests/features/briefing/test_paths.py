import pytest

from memidx import Hit
from memidx.features.briefing.paths import UNRELATED, closeness


def fact(content="A fact.", *files):
    return Hit._make([None] * len(Hit._fields))._replace(content=content, files=files)


@pytest.mark.parametrize(
    "about, path, expected",
    [
        (fact("x", "src/db.py"), "src/db.py", True),
        (fact("x", "src/db.py"), "lib/src/db.py", False),
        (fact("x", "src/*.py"), "src/db.py", True),
        (fact("x", "src/*.py"), "src/deep/db.py", False),
        (fact("x", "src/**/*.py"), "src/db.py", True),
        (fact("x", "src/**/*.py"), "src/a/b/db.py", True),
        (fact("x", "*.sql"), "db/001.sql", True),
        (fact("x", "migrations"), "migrations/001.sql", True),
        (fact("x", "app/[id].tsx"), "app/[id].tsx", True),
        (fact("x", "app/[id].tsx"), "app/i.tsx", False),
        (fact("Never edit `db.py`."), "src/db.py", True),
        (fact("Never edit db.py."), "src/mydb.py", False),
        (fact("Never edit mydb.py."), "src/db.py", False),
        (fact("See api/db.py:12, twice."), "src/api/db.py", True),
        (fact("See api/db.py."), "web/db.py", False),
        (fact(r"See src\db.py"), "src/db.py", True),
        (fact("不要改src/db.py文件。"), "src/db.py", True),
        (fact("Tests live in tests/integration/."), "tests/integration/a.py", True),
        (fact("Keep the Makefile portable."), "Makefile", True),
        (fact("The tests are slow."), "tests/a.py", False),
        (fact("Use **bold** and a * b."), "src/a.py", False),
    ],
)
def test_which_files_a_fact_is_about(about, path, expected):
    assert (closeness(about, path) != UNRELATED) == expected
