import json
import os
import re
import tempfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memidx import Memory
from memidx.core.masking import MASK, holds_credential, mask_secrets
from memidx.errors import InputError, ReadError
from tests.support import DATA, journal_of, needs_data, read, write

TOKEN = "ghp_" + "aB3dE5gH7j" * 3 + "K9mN1p"
KEY_LINE = "MIIEvQIBADANBgkqhkiG9w0BAQEFAASCBKcwggSjAgEAAoIBAQC7VJTUt9Us8cKj"
GUIDE = """# Shop guide

## Testing (CI too)

- Run `make test`
  before a push.
- Databases:
  - SQLite for units
  - PostgreSQL for the rest

Flaky tests get a ticket.

## Ports

| Service | Port |
|---|---|
| web | 8080 |
| `a|b` | 9 |

## Build

Compile it like this:

```sh
make clean
make  all
```
"""


@pytest.fixture
def bring(memory, tmp_path):
    return lambda text, name="CLAUDE.md", **options: memory.import_(write(tmp_path / name, text), **options)


def facts(memory, **options):
    return [(entry.topic, entry.content) for entry in memory.list(**options)]


def stored(root):
    return {path: read(path) for path in root.rglob("*") if path.is_file()}


def words(text):
    return set(re.findall(r"\w+", text.lower()))


@pytest.mark.parametrize(
    "saved_as",
    [
        str,
        lambda x: x.replace("# ", "#\xa0").replace("- ", "-\u3000"),
        lambda x: "\ufeff" + x.replace("\n", "\r\n").rstrip(),
    ],
)
def test_headings_give_topics_and_code_becomes_a_page(memory, bring, saved_as):
    done = bring(saved_as(GUIDE))
    assert facts(memory) == [
        ("testing", "Run `make test` before a push."),
        ("testing", "Databases: SQLite for units; PostgreSQL for the rest"),
        ("testing", "Flaky tests get a ticket."),
        ("ports", "Service: web; Port: 8080"),
        ("ports", "`a|b` | 9"),
    ]
    assert memory.list()[0].section == "Testing (CI too)"
    assert memory.page_show("Build").content == "Compile it like this:\n\n```sh\nmake clean\nmake  all\n```"
    assert [(x.line, x.action, x.id) for x in done.parts if x.line in (5, 22)] == [
        (5, "created", "m001"),
        (22, "page", "Build"),
    ]


def test_long_nested_bullets_each_keep_their_parent(memory, bring):
    bring("## Rules\n\n- Never do these:\n" + "".join(f"  - {x * 130}\n" for x in "ab"))
    assert facts(memory) == [("rules", f"Never do these: {x * 130}") for x in "ab"]


def test_one_subheading_under_two_headings_gives_two_topics(memory, bring):
    bring("## Web\n### Tests\n- Run make.\n## API\n### Tests\n- Run make.\n")
    assert facts(memory) == [("web-tests", "Run make."), ("api-tests", "Run make.")]


def test_a_daily_log_dates_its_facts_and_a_comment_is_not_put_into_use(memory, bring):
    bring("- Fixed the cache.\n\n<!-- Deploy on Fridays. -->\n", "2026-03-04.md")
    assert [(x.at, x.content) for x in memory.list()] == [("2026-03-04", "Fixed the cache.")]
    assert [x.content for x in memory.list(archived=True)] == ["Deploy on Fridays."]


def test_a_dry_run_writes_nothing_and_tells_what_the_import_then_does(bring, project, home):
    planned = bring(GUIDE, dry_run=True)
    assert not list(project.iterdir()) and not home.exists()
    assert bring(GUIDE).parts == planned.parts


def test_what_exceeds_the_budget_is_archived_and_a_repeat_changes_no_file(
    memory, bring, project, memory_file
):
    text = GUIDE + "".join(f"## Part {n // 7}\n- Fact number {n}, 中文.\n" for n in range(400))
    done = bring(text)
    assert 8_000 < memory_file.stat().st_size <= 8_100
    assert len(memory.list()) + len(memory.list(archived=True)) == 405
    assert done.counts["archived"] == len(memory.list(archived=True))
    assert memory.find('"number 399"')[0].kind == "archived"
    before = stored(project)
    assert set(bring(text).counts) == {"deduped", "skipped"}
    assert stored(project) == before


def test_an_import_is_one_operation_that_verifies_and_undoes(memory, bring, memory_file):
    memory.save("mine", "Stays.")
    bring(GUIDE + "".join(f"- Fact number {n}.\n" for n in range(250)))
    assert len({record["txn"] for record in journal_of(memory_file)[1:]}) == 1
    assert memory.verify().ok
    memory.undo()
    assert (facts(memory), memory.list(archived=True), memory.page_list()) == ([("mine", "Stays.")], [], [])


def test_a_page_is_never_overwritten_nor_brought_again_after_an_edit(memory, bring):
    memory.page_save("build", "Mine.", "knowledge")
    bring(GUIDE)
    memory.page_save("Build (2)", "Rewritten.", "knowledge")
    bring(GUIDE)
    assert {x.title: x.content for x in memory.page_list()} == {"build": "Mine.", "Build (2)": "Rewritten."}


def test_a_hand_edited_memory_file_keeps_its_bytes(memory, bring, memory_file):
    old = "\ufeff# 项目记忆\r\n\r\n## 约定\r\n\r\n* typed\r\n\r\n## Other\r\n\r\n```\r\nopen"
    write(memory_file, old)
    bring("## Conventions\n- Tabs.\n## New\n- More.\n")
    assert [(x.section, x.content) for x in memory.list()] == [
        ("约定", "typed"),
        ("约定", "Tabs."),
        ("New", "More."),
    ]
    kept = iter(read(memory_file).split("\r\n"))
    assert all(line in kept for line in old.split("\r\n"))


def test_a_credential_is_reported_by_line_and_stored_nowhere(memory, bring, project):
    done = bring(
        f"## Access\n\n- Use the VPN.\n- CI uses {TOKEN}\n\n"
        "```sh\npsql postgres://app:s3cretPass9@db/shop\nmake  run\n```\n\n"
        f"## Key\n\n-----BEGIN PGP PRIVATE KEY BLOCK-----\n\n{KEY_LINE}\n{KEY_LINE}\n"
        "-----END PGP PRIVATE KEY BLOCK-----\n\nAfter.\n"
    )
    assert [part.line for part in done.parts if part.action == "rejected"] == [4, 7, 15]
    assert "app:***@db/shop\nmake  run" in memory.page_show("Access").content
    assert {"Use the VPN.", "After."} <= {entry.content for entry in memory.list()}
    everything = repr(done) + "".join(stored(project).values())
    assert not any(secret in everything for secret in (TOKEN, "s3cretPass9", KEY_LINE))


def test_a_claude_code_folder_becomes_facts_and_pages_whose_links_still_lead_somewhere(memory, tmp_path):
    notes = tmp_path / "memory"
    note = "---\nname: {}\ndescription: {}\nmetadata:\n  type: {}\n---\n\n{}\n".format
    write(notes / "MEMORY.md", "- [Grid](feedback_grid.md) — no bento\n")
    write(notes / "feedback_grid.md", note("Grid: why not", "It failed", "feedback", "Long story. " * 60))
    write(notes / "cache.md", note("cache", "Note: invalid YAML", "project", "See [[feedback_grid]]. " * 40))
    write(notes / "role.md", note("role", "Data engineer", "user", "Knows Go."))
    (notes / "latin.md").write_bytes(b"caf\xe9")
    write(notes / "photo.png", "x")
    done = memory.import_(notes)
    assert facts(memory, scope="project") == []
    assert facts(memory, scope="user") == [
        ("feedback-grid", "Grid [[Grid why not]] — no bento"),
        ("role", "Data engineer — Knows Go."),
    ]
    page = memory.page_show("feedback_grid.md")
    assert (page.title, page.domain, page.backlinks) == ("Grid why not", "execution", ("cache",))
    assert memory.page_show("cache").content.startswith("Note: invalid YAML")
    assert {Path(x.path).name: x.action for x in done.parts if x.reason} == {
        "latin.md": "rejected",
        "photo.png": "skipped",
    }


@pytest.mark.skipif(os.name == "nt", reason="needs symbolic links")
def test_a_link_that_leaves_the_folder_is_not_followed(memory, tmp_path):
    write(tmp_path / "notes" / "a.md", "- Inside.\n")
    (tmp_path / "notes" / "b.md").symlink_to(write(tmp_path / "diary.md", "- Private.\n"))
    assert memory.import_(tmp_path / "notes").counts == {"created": 1, "skipped": 1}


def test_a_basic_memory_note_is_a_page_and_its_observations_are_facts(memory, bring):
    bring(
        "---\ntitle: Coffee\npermalink: coffee\ntags:\n- drinks\n---\n"
        "- [method] Pour over #brew\n- pairs_with [[Cake]]\n"
    )
    assert facts(memory) == [("coffee", "[method] Pour over #brew")]
    page = memory.page_show("Coffee")
    assert page.links == ("Cake",) and "tags: [knowledge, drinks]" in read(Path(page.path))


def test_a_knowledge_graph_comes_in_and_its_bad_lines_are_reported(memory, bring):
    records = [
        {
            "type": "entity",
            "name": "Web_App",
            "entityType": "service",
            "observations": ["Runs on 8080", "\ud800"],
        },
        {"type": "entity", "name": "Redis", "entityType": "cache", "observations": []},
        {"type": "relation", "from": "Web_App", "to": "Redis", "relationType": "uses"},
        {"type": "entity", "observations": 3},
    ]
    done = bring("\n".join(map(json.dumps, records)) + '\n{"torn', "memory.json")
    assert facts(memory) == [
        ("web-app", "Runs on 8080"),
        ("redis", "Redis (cache)"),
        ("web-app", "Web_App uses Redis"),
    ]
    assert [part.line for part in done.parts if part.action == "rejected"] == [1, 4, 5]


@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [
        ("a.md", "中文".encode("gbk"), "UTF-8"),
        ("a.json", b'{\n"a": 1\n}', "one JSON object a line"),
        ("a.csv", b"a,b", "neither"),
        ("a.md", b"<<<<<<< HEAD\n- a\n=======\n- b\n>>>>>>> x\n", "conflict markers"),
    ],
)
def test_input_that_cannot_be_used_names_the_cause_and_writes_nothing(
    memory, project, tmp_path, name, data, cause
):
    (tmp_path / name).write_bytes(data)
    with pytest.raises((InputError, ReadError), match=cause):
        memory.import_(tmp_path / name)
    assert not list(project.iterdir())


def test_a_model_can_neither_import_nor_export(memory, tmp_path):
    for call in (lambda model: model.import_(tmp_path), lambda model: model.export()):
        with pytest.raises(InputError, match="person"):
            call(memory.as_model())


STARTS = [
    "",
    "- ",
    "  - ",
    "      - ",
    "1. ",
    "> ",
    "> - ",
    "## ",
    "### ",
    "    ",
    "| ",
    "```\n",
    "<div>",
    "<!-- ",
    "\n",
]
ENDS = ["", ":", " | x |\n|-|-|", "\n", "\n---", " -->"]


@settings(max_examples=60)
@given(st.lists(st.tuples(st.sampled_from(STARTS), st.sampled_from(ENDS)), max_size=12))
def test_every_word_of_any_markdown_is_stored_or_reported_and_only_once(shapes):
    text = "".join(f"{start}w{n}{end}\n" for n, (start, end) in enumerate(shapes))
    with tempfile.TemporaryDirectory() as root, Memory(root, Path(root, "home")) as memory:
        path = write(Path(root, "in.md"), text)
        reasons = " ".join(part.reason or "" for part in memory.import_(path).parts)
        kept = " ".join(read(x) for x in Path(root, ".dsh-memory").rglob("*.md"))
        assert {f"w{n}" for n in range(len(shapes))} <= words(f"{kept} {reasons}")
        assert set(memory.import_(path).counts) <= {"deduped", "skipped"}


@needs_data
@pytest.mark.parametrize("path", sorted((DATA / "memory-files").glob("[0-9]*.md")), ids=lambda x: x.name)
def test_real_memory_files_lose_no_text_and_repeat_harmlessly(memory, project, path):
    done = memory.import_(path, scope="project")
    masked_lines = [at for at, line in enumerate(read(path).split("\n"), 1) if holds_credential(line)]
    assert [part.line for part in done.parts if part.action == "rejected"] == masked_lines
    prose = re.sub(r"(?m)^\s*(```.*|- \[.*\]\(#.*)$", "", mask_secrets(read(path)).replace(MASK, ""))
    kept = [*(read(x) for x in project.rglob("*.md")), *(part.reason or "" for part in done.parts)]
    assert words(prose) <= words(" ".join(kept))
    assert set(memory.import_(path, scope="project").counts) <= {"deduped", "skipped", "rejected"}


@needs_data
def test_a_real_knowledge_graph_loses_no_observation(memory):
    path = DATA / "memory-files" / "memory-graph-1.jsonl"
    memory.import_(path)
    observations = {x for line in read(path).split("\n") for x in json.loads(line).get("observations", ())}
    assert observations and observations <= {entry.content for entry in memory.list()}


def test_the_index_line_of_a_personal_note_stays_out_of_the_project(memory, tmp_path):
    write(tmp_path / "cc" / "MEMORY.md", "- [Role](user_role.md) — works nights\n- Tests need Docker.\n")
    write(tmp_path / "cc" / "user_role.md", "---\nname: Role\ndescription: works nights\ntype: user\n---\n")
    memory.import_(tmp_path / "cc")
    assert [entry.content for entry in memory.list("project")] == ["Tests need Docker."]
    assert [entry.content for entry in memory.list("user")] == ["Role: works nights"]


@pytest.mark.parametrize(("scope", "domain"), [("user", "knowledge"), ("project", "persona")])
def test_a_memory_folder_comes_back_whole_in_its_own_scope(scope, domain, memory, tmp_path):
    memory.save("editor", "Uses vim.", scope=scope)
    memory.archive(memory.save("salary", "It is 90k.", scope=scope).id)
    memory.page_save("Health", "Private.", domain, scope=scope)
    (tmp_path / "new").mkdir()
    with Memory(tmp_path / "new", tmp_path / "new-home") as new:
        parts = new.import_(Path(memory.list()[0].path).parent).parts
    assert [part.scope for part in parts if part.scope] == [scope] * 3


def test_an_old_backup_does_not_reverse_a_settled_conflict(memory, tmp_path):
    memory.save("pm", "Use pnpm.")
    memory.save("pm", "Use npm.")
    backup = write(tmp_path / "backup.jsonl", memory.export())
    memory.resolve("m002", "keep-b")
    memory.import_(backup)
    assert [(x.content, x.pending) for x in memory.list()] == [("Use npm.", False), ("Use pnpm.", True)]


def test_repeating_an_import_does_not_bring_back_what_was_corrected(memory, tmp_path):
    notes = write(tmp_path / "CLAUDE.md", "## Testing\n\n- Use jest.\n- Flaky tests get a ticket.\n")
    memory.import_(notes)
    memory.undo()
    first, second = (part.id for part in memory.import_(notes).parts)
    memory.edit(first, content="Use vitest.")
    memory.delete(second)
    assert memory.import_(notes).counts == {"skipped": 2}
    assert [entry.content for entry in memory.list()] == ["Use vitest."]


def test_an_export_never_replaces_the_memory(cli, memory, memory_file):
    memory.save("a", "Kept.")
    before = read(memory_file)
    assert "own files" in cli("export", "-o", ".dsh-memory/MEMORY.md", status=1).stderr
    assert read(memory_file) == before
