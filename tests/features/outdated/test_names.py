import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memidx.features.outdated.names import Name, names_in


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Use pnpm, e.g. in CI. It is faster.", []),
        ("parse_config in src/app.py reads MAX_SIZE.", ["parse_config", "src/app.py", "MAX_SIZE"]),
        ("Call paths.ReadSession() before flush(), not `Cards`", ["paths", "ReadSession", "flush", "Cards"]),
        ("RowCache.get is in row_cache.py", ["RowCache.get", "RowCache", "row_cache.py"]),
        ("`git push origin` is slow", []),
        ("配置在config/app.toml里，由loadConfig读取。", ["config/app.toml", "loadConfig"]),
        (r"See .\src\main.rs:12 and ./docs/old/", ["src/main.rs", "docs/old"]),
        ("See https://example.com/a/read_me.md, /etc/my_app.conf and ~/.my_rc", []),
        ("The route is app/[id]/page.tsx (.eslintrc too)", ["app/[id]/page.tsx", ".eslintrc"]),
        ("HTTPServer is not HTTP, nor URLs", ["HTTPServer"]),
    ],
)
def test_what_counts_as_a_name(text, expected):
    assert [name.text for name in names_in(text, ())] == expected


@pytest.mark.parametrize(
    ("name", "path", "covers"),
    [
        (Name("path", "core/fact.py"), "pkg/core/fact.py", True),
        (Name("path", "fact.py"), "pkg/artifact.py", False),
        (Name("path", "pkg/core"), "pkg/core/fact.py", True),
        (Name("file", "fact.py"), "pkg/core/fact.py", False),
        (Name("file", "core"), "pkg/core/fact.py", True),
        (Name("file", "**/*.py"), "pkg/fact.py", True),
        (Name("file", "[id].py"), "pkg/[id].py", True),
    ],
)
def test_which_paths_a_name_covers(name, path, covers):
    assert name.covers(path, "pkg/") is covers


@given(st.text(alphabet="aB_1./\\-`()[]* :\n配"))
def test_a_word_is_always_safe_in_a_pattern(text):
    assert all(name.text.isidentifier() for name in names_in(text, ()) if name.kind == "word")


@pytest.mark.parametrize("unit", ["a", "a.", "/[a", "a_b ", "../", "://"])
def test_the_longest_fact_is_read_quickly(unit):
    started = time.process_time()
    assert len(names_in(unit * (20_000 // len(unit)), ())) <= 32
    assert time.process_time() - started < 0.5
