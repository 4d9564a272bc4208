"""`doctor`, which prints each check and how to fix what is wrong."""

import sys
from collections.abc import Iterator

import click

from memidx.cli.output import Output, style
from memidx.hosts.doctor import Check, examine
from memidx.store.home import Home
from memidx.texts import t

_COLOURS = {"ok": "green", "warning": "yellow", "problem": "red"}


@click.command(help=t("doctor.help"))
@click.option("--json", "as_json", is_flag=True, help=t("cli.json"))
def doctor(as_json: bool) -> None:
    checks, output = examine(Home().path), Output(as_json, raw=False, scan=True)
    ok = all(check.status != "problem" for check in checks)
    output.show(
        {"ok": ok, "checks": list(map(_as_documented, checks))},
        lambda: "\n".join(_readable_lines(checks, output)),
    )
    if not ok:
        sys.exit(1)


def _as_documented(check: Check) -> dict[str, object]:
    """Return the check with the keys that `--json` promises, where the fix is called `mend`."""
    return {"mend" if key == "fix" else key: value for key, value in check._asdict().items()}


def _readable_lines(checks: list[Check], output: Output) -> Iterator[str]:
    for check in checks:
        subject = f"{check.subject} ({check.project})" if check.project else check.subject
        status = style(t(f"doctor.{check.status}"), fg=_COLOURS[check.status])
        yield f"{status}  {output.mask(f'{subject}: {check.message}')}"
        details = list(check.paths)
        if check.fix:
            details.append(t("doctor.mend", mend=check.fix))
        yield from (f"           {output.mask(detail)}" for detail in details)
