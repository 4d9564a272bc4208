"""What the `import` command does with the hosts' transcripts."""

import os
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

import click

from memidx.api import Memory
from memidx.cli.output import Mask, Output, short_path
from memidx.features.conversations.importing import ImportedConversations
from memidx.hosts.transcripts import transcripts_at
from memidx.texts import t

_BAR_STEPS = 100


def wants_conversations(path: str | None, asked: bool, since: str | None, scope: str | None) -> bool:
    """Tell whether the command is to import conversations, not facts. Raises click's UsageError."""
    if path is None and not asked:
        raise click.UsageError(t("talks.path_or_conversations"))
    if scope and (asked or since):
        raise click.UsageError(t("talks.no_scope"))
    if path is None or asked or since:
        return True
    return not scope and any(transcripts_at(Path(os.path.expanduser(path))))


def import_conversations(
    memory: Memory, output: Output, path: str | None, since: str | None, dry_run: bool
) -> None:
    """Import with a progress bar, and print what came of it. Exit with 1 if a transcript was unreadable."""
    done = import_with_progress(memory, path, since=since, dry_run=dry_run)
    output.show(done, lambda: "\n".join(_report(done, output.mask)))
    if "unreadable" in done.left_out:
        sys.exit(1)


def import_with_progress(
    memory: Memory,
    path: str | None = None,
    *,
    since: str | None = None,
    without: Sequence[str] = (),
    dry_run: bool,
) -> ImportedConversations:
    """Import conversations, with a progress bar if standard error is a terminal. Raises MemidxError."""
    hidden = not sys.stderr.isatty()
    with click.progressbar(
        length=_BAR_STEPS, label=t("talks.reading"), file=sys.stderr, hidden=hidden
    ) as bar:
        return memory.import_conversations(
            path,
            since=since,
            without=without,
            dry_run=dry_run,
            progress=lambda step, steps: bar.update(step * _BAR_STEPS // steps - bar.pos),
        )


def _report(done: ImportedConversations, mask: Mask) -> Iterator[str]:
    """Yield a line for each project, a summary, and what was left out."""
    for project in done.projects:
        name = mask(short_path(project.project)) if project.project else t("talks.no_project")
        counts = {"conversations": project.conversations, "turns": project.turns}
        yield t("talks.project_line", project=name, hosts=", ".join(project.hosts), **counts)
    yield from closing_lines(done, mask)


def closing_lines(done: ImportedConversations, mask: Mask) -> Iterator[str]:
    """Yield an import's totals, and what it left out."""
    if done.projects:
        counts = {"conversations": done.conversations, "turns": done.turns}
        yield t("talks.would_import" if done.dry_run else "talks.imported", **counts)
    else:
        yield t("talks.nothing_new", count=done.transcripts) if done.transcripts else t("talks.none_found")
    if gone := [short_path(x.project) for x in done.projects if x.project and x.gone]:
        yield t("talks.gone", projects=mask(", ".join(gone)))
    yield from (t(f"talks.left_{reason}", count=count) for reason, count in done.left_out.items())
    if done.skipped_records:
        yield t("talks.skipped", count=done.skipped_records)
