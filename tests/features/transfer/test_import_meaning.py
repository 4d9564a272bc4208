"""An import keeps what its input meant: whose a note is, what a rule is for, and what was switched off."""

import csv
import io
import os
from datetime import datetime

import pytest

from memidx.agent.tools import call
from tests.support import git, read, write

NOTE = "---\nname: {}\ndescription: {}\nmetadata:\n  type: {}\n---\n\n{}\n".format


@pytest.fixture
def bring(memory, tmp_path):
    return lambda text, name="CLAUDE.md": memory.import_(write(tmp_path / name, text))


def contents(memory, scope="both", **options):
    return [entry.content for entry in memory.list(scope, **options)]


def bullets(count, text="Module {} holds a parser."):
    return "".join(f"- {text.format(number)}\n" for number in range(count))


def as_older_import(memory, tmp_path, *entries):
    """Store entries as the released version's import did, by way of a backup."""
    import_lines = (
        f'{{"kind":"{kind}","id":"m{n:03}","topic":"{topic}","content":"{text}"}}\n'
        for n, (kind, topic, text) in enumerate(entries, 1)
    )
    memory.import_(write(tmp_path / "old.jsonl", "".join(import_lines)))


def test_room_is_left_for_the_next_saves(memory, bring):
    bring(bullets(180))
    assert all(
        memory.save(f"new-{n}", f"Fact {n} of ordinary length. " * 4).action == "created" for n in range(10)
    )
    assert {entry.overflow for entry in memory.list(archived=True)} == {True}


def test_a_backup_may_fill_the_whole_budget(memory, tmp_path):
    as_older_import(memory, tmp_path, *(("fact", f"t{n}", "x" * 60) for n in range(105)))
    assert len(memory.list()) == 105


def test_rules_stay_in_use_before_notes_and_finished_tasks_are_plainly_archived(memory, bring):
    bring(
        f"## Tasks\n{bullets(5, '[x] Ticket {}')}## Completed work\n- The login page.\n"
        f"## Layout\n{bullets(200)}"
        "## Misc\n- Never push to main.\n- 提交前必须跑测试。\n## Preferences\n- Short answers.\n"
    )
    assert contents(memory)[-3:] == ["Never push to main.", "提交前必须跑测试。", "Short answers."]
    plain = [entry.content for entry in memory.list(archived=True) if not entry.overflow]
    assert plain == [*(f"[x] Ticket {n}" for n in range(5)), "The login page."]


@pytest.mark.parametrize("target", ["", "MEMORY.md"])
def test_feedback_comes_once_stays_personal_and_every_link_opens(memory, project, tmp_path, target):
    notes = tmp_path / "memory"
    memory.page_save("debugging", "Another page.", "knowledge")
    write(
        notes / "MEMORY.md",
        "- [Terse](feedback_terse.md) — no summaries\n- [Tone](feedback_tone.md) — blunt is fine\n"
        "- Flaky tests: see [the notes](./debugging.md#top).\n",
    )
    write(notes / "feedback_terse.md", NOTE("feedback-terse", "No summaries", "feedback", "They read diffs."))
    write(notes / "feedback_tone.md", "Blunt is fine.\n")
    write(notes / "debugging.md", "# Flaky\n\n- Retry with -x.\n")
    memory.import_(notes / target)
    assert contents(memory, "user") == [
        "Tone [[feedback_tone]] — blunt is fine",
        "No summaries — They read diffs.",
    ]
    assert contents(memory, "project") == ["Flaky tests: see the notes [[debugging (2)]]."]
    assert "Retry with -x." in memory.page_show("[[debugging (2)]]").content
    assert memory.page_show("feedback_tone").scope == "user"
    committed = "".join(read(path) for path in project.rglob("*") if path.is_file()).lower()
    assert "blunt" not in committed and "summaries" not in committed
    assert set(memory.import_(notes / target).counts) <= {"deduped", "skipped"}


def test_a_local_instruction_file_is_personal(memory, bring):
    bring("- My sandbox is box 7.\n", "CLAUDE.local.md")
    assert contents(memory, "user") == ["My sandbox is box 7."]


@pytest.mark.parametrize(
    ("front", "globs"),
    [
        ("description: Web: style\nglobs: *.ts,src/**/*.tsx\nalwaysApply: false", ("*.ts", "src/**/*.tsx")),
        (
            'paths:\n  - "src/**/*.{ts,tsx}" # web\n  - lib/**\nowner: me',
            ("src/**/*.ts", "src/**/*.tsx", "lib/**"),
        ),
        ('name: a\ndescription: b\nglobs: ["app/[id].tsx", "my docs/*"]', ("app/[id].tsx", "my docs/*")),
        ("applyTo: '**/*.py'", ("**/*.py",)),
        ("globs: *.ts\nalwaysApply: true", ()),
        ("description:\nglobs:\nalwaysApply: false", ()),
    ],
)
def test_a_rule_files_globs_are_its_rules_files(memory, bring, front, globs):
    bring(f"---\n{front}\n---\n- Use named exports.\n", "web.mdc")
    assert [(entry.content, entry.files) for entry in memory.list()] == [("Use named exports.", globs)]


def test_a_rule_in_two_files_gets_both_globs_and_exports_show_them(memory, tmp_path):
    for kind in ("py", "go"):
        write(tmp_path / "rules" / f"{kind}.mdc", f"---\nglobs: *.{kind}\n---\n## Style\n- Short names.\n")
    memory.import_(tmp_path / "rules")
    assert [row["files"] for row in csv.DictReader(io.StringIO(memory.export("csv")))] == ["*.go\n*.py"]
    assert "files:*.go,*.py" in memory.export("markdown")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("## Don't\n- Use npm\n- Mock it\n## Do\n- Test\n", ["Don't: Use npm", "Don't: Mock it", "Test"]),
        ("## Anti-patterns\n### SQL\n- Joins in loops\n", ["Anti-patterns: Joins in loops"]),
        ("## 禁止事项\n- 直接推送\n", ["禁止事项: 直接推送"]),
        ("## Before a release\n- Freeze main\n", ["Before a release: Freeze main"]),
        ("## Dos and Don'ts\n- Test\n", ["Test"]),
        ("Don't\n- Use npm\n- Mock it\n", ["Don't: Use npm; Mock it"]),
        ("Never do the following.\n\n- Use npm\n", ["Never do the following. — Use npm"]),
        ("Do not be shy here.\n\n- Ask\n", ["Do not be shy here.", "Ask"]),
        ("<never_do>\n- Use npm\n</never_do>\n- Test\n", ["never do: Use npm", "Test"]),
        ("## Release\n1. Tag\n2. Push it\n", ["Release: 1. Tag; 2. Push it"]),
        (
            f"## Release\n1. {'a' * 400}\n2. {'b' * 400}\n",
            [f"Release: 1. {'a' * 400}", f"Release: 2. {'b' * 400}"],
        ),
    ],
)
def test_items_keep_what_gives_them_meaning(memory, bring, text, expected):
    bring(text)
    assert contents(memory) == expected


def test_a_repeat_replaces_the_bare_items_of_an_older_import(memory, bring, tmp_path):
    old = [("fact", "don-t", "Use npm"), ("fact", "release", "1. Tag"), ("fact", "release", "2. Push")]
    as_older_import(memory, tmp_path, *old, ("fact", "don-t", "Mock it"))
    memory.delete("m004")
    bring("## Don't\n- Use npm\n- Mock it\n## Release\n1. Tag\n2. Push\n")
    assert contents(memory) == ["Don't: Use npm", "Release: 1. Tag; 2. Push"]
    assert memory.verify().ok
    memory.undo()
    assert contents(memory) == [text for _, _, text in old]


@pytest.mark.parametrize("tag", ["<rules>", '<rules for="all">', "<details><summary>Rules</summary>"])
def test_a_heading_right_under_a_tag_is_a_heading(memory, bring, tag):
    bring(f"{tag}\n## Testing\n- Run make.\n- Then lint.\n</rules>\n")
    assert [x.content for x in memory.list() if x.topic == "testing"] == ["Run make.", "Then lint."]


def test_facts_and_pages_take_their_files_date(memory, tmp_path):
    path = write(tmp_path / "old.md", "- Old.\n\n## Build\n```\na\nb\n```\n")
    os.utime(path, (0, datetime(2021, 3, 4, 12).timestamp()))
    memory.import_(path)
    memory.import_(write(tmp_path / "b.md", "---\nmodified: 2022-05-06T10:00:00Z\n---\n- Stated.\n"))
    assert [entry.at for entry in memory.list()] == ["2021-03-04", "2022-05-06"]
    assert memory.page_show("Build").updated == "2021-03-04"


def test_in_a_clone_the_date_is_the_last_commits_unless_the_file_was_edited(memory, tmp_path):
    for name in ("a", "规则"):
        write(tmp_path / "repo" / "rules" / f"{name}.md", f"- Rule {name}.\n")
    for command in (["init"], ["add", "."], ["commit", "-m", "x", "--date", "2020-02-03T12:00:00"]):
        git(tmp_path / "repo", *command)
    write(tmp_path / "repo" / "rules" / "a.md", "- Edited.\n")
    memory.import_(tmp_path / "repo" / "rules")
    assert [entry.at for entry in memory.list()] == [datetime.now().date().isoformat(), "2020-02-03"]


@pytest.mark.parametrize(
    "text",
    [
        "<!-- Deploy the quokka. -->\n",
        "- Deploy daily. <!-- Deploy the quokka. -->\n",
        "<!--\n## Deploy\n\n- the quokka\n-->Text.\n",
        f"<!-- Deploy the quokka. {'Long. ' * 300}-->\n",
        "- Deploy:\n  <!-- the quokka -->\n  ```\n  a\n  b\n  ```\n",
        "<!-- Never closed.\n\n- Deploy the quokka.\n",
        NOTE("n", "Deploy", "project", "<!-- the quokka -->\nDaily."),
        "---\npermalink: a\n---\n<!--\n- [rule] Deploy the quokka\n-->\nText.\n",
    ],
    ids=range(8),
)
def test_what_was_commented_out_never_reaches_a_model(memory, bring, text):
    bring(text)
    assert "quokka" in contents(memory, archived=True)[0]
    assert not any("quokka" in page.content for page in memory.page_list())
    model = memory.as_model()
    assert not model.search("quokka") and not model.find("quokka")
    assert "quokka" not in call(model, "memory_read", {}).text
    assert set(bring(text).counts) <= {"deduped", "skipped"}


def test_a_comment_in_code_is_text_and_an_uncommented_rule_comes_into_use(memory, bring):
    bring("- Mark it with `<!-- x -->`.\n\n<!-- Use tabs. -->\n")
    bring("Use tabs.\n")
    assert contents(memory) == ["Mark it with `<!-- x -->`.", "Use tabs."]


def test_a_repeat_switches_off_the_comments_of_an_older_import(memory, bring, tmp_path):
    as_older_import(
        memory,
        tmp_path,
        ("archived", "ops", "Feed the quokka."),
        ("fact", "ops", "Daily. <!-- quokka too -->"),
    )
    assert len(memory.as_model().search("quokka")) == 2
    bring("## Ops\n<!-- Feed the quokka. -->\n- Daily. <!-- quokka too -->\n")
    assert not memory.as_model().search("quokka")
    assert contents(memory) == ["Daily."]
    assert contents(memory, archived=True) == ["Feed the quokka.", "quokka too"]
    assert memory.verify().ok


@pytest.mark.parametrize(
    "shape",
    [
        "- Set AWS_SECRET_ACCESS_KEY={}\n",
        "```\ncurl -H 'Authorization: Bearer {}'\nmake  all\n```\n",
        "## api_key: {}\n- Text.\n",
        "<!-- password: {} -->\n",
        "## DB password\n- {}\n",
    ],
)
def test_what_would_be_masked_reaches_no_file(bring, project, shape):
    secret = "q7Zk2LmV9xTb4RwN8pYc3HdF6sJa1GuE5oKi0BvM"
    assert "rejected" in bring(shape.format(secret)).counts
    assert secret.lower() not in "".join(read(x) for x in project.rglob("*") if x.is_file()).lower()
