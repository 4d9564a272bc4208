"""`rebuild`, `watch`, `config` and `completion`."""

import json
import sys
import time
import warnings
from contextlib import suppress

import click
from click.shell_completion import get_completion_class

from memidx.agent.timer import start_timer
from memidx.api import Memory
from memidx.cli.common import with_memory
from memidx.cli.output import Output, complain
from memidx.errors import MemidxError, MemidxWarning, SettingsError
from memidx.store import settings
from memidx.store.home import Home
from memidx.texts import t

_BAR_STEPS = 100


@click.command(help=t("commands.rebuild"))
@with_memory
def rebuild(memory: Memory, output: Output) -> None:
    hidden = not sys.stderr.isatty()
    with click.progressbar(
        length=_BAR_STEPS, label=t("commands.indexing"), file=sys.stderr, hidden=hidden
    ) as bar:
        done = memory.rebuild(lambda step, steps: bar.update(step * _BAR_STEPS // steps - bar.pos))
    output.show(done, lambda: t("commands.rebuilt", **done._asdict()))


@click.command(help=t("commands.watch"))
def watch() -> None:
    with Memory(watch=True) as memory, suppress(KeyboardInterrupt):
        complain(t("commands.watching", count=memory.sync()))
        start_timer(memory)
        while True:
            time.sleep(5)
            try:
                memory.sync()  # takes up new projects, and a deleted index
            except MemidxError as error:  # a half-typed setting, say; a warning is shown only once
                warnings.warn(str(error), MemidxWarning, stacklevel=1)


class _ConfigGroup(click.Group):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """`config`, `config KEY` and `config KEY VALUE` are short for `list`, `get` and `set`."""
        if not args or args[0] not in (*self.commands, *ctx.help_option_names):
            words = [arg for arg in args if not arg.startswith("--")]
            if words and words[0] in self.commands:
                args = [args.pop(args.index(words[0])), *args]
            else:
                args = [("list", "get", "set")[min(len(words), 2)], *args]
        return super().parse_args(ctx, args)


@click.group(cls=_ConfigGroup, help=t("commands.config"))
def config() -> None:
    pass


def _complete_key(_: click.Context, __: click.Parameter, start: str) -> list[str]:
    return [key for key in map(settings.key_of, settings.Settings._fields) if key.startswith(start)]


_key = click.argument("key", shell_complete=_complete_key)


@config.command("list", help=t("commands.config_list"))
@with_memory
def list_settings(memory: Memory, output: Output) -> None:
    values = memory.config()
    lines = (f"{key} = {json.dumps(value, ensure_ascii=False)}" for key, value in values.items())
    output.show(values, lambda: output.mask("\n".join(lines)))


@config.command(help=t("commands.config_get"))
@_key
@with_memory
def get(memory: Memory, output: Output, key: str) -> None:
    field = settings.field_of(key)
    if field is None:
        raise SettingsError(t("settings.no_such", key=key))
    value = memory.config()[settings.key_of(field)]
    output.show(value, lambda: output.mask(value if isinstance(value, str) else json.dumps(value)))


# These two need no `Memory`: they must work while a wrong setting stops everything else.
@config.command("set", help=t("commands.config_set"))
@_key
@click.argument("value")
def set_setting(key: str, value: str) -> None:
    settings.store(Home().path, key, value)
    if settings.field_of(key) == "project_max_bytes":
        with suppress(MemidxError), Memory() as memory:
            if (in_effect := memory.config()["projectMaxBytes"]) != int(value):
                complain(t("commands.team_budget", limit=in_effect))


@config.command(help=t("commands.config_unset"))
@_key
def unset(key: str) -> None:
    settings.store(Home().path, key, None)


@click.command(help=t("commands.completion"))
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
@click.pass_context
def completion(context: click.Context, shell: str) -> None:
    script = get_completion_class(shell)
    assert script is not None
    click.echo(script(context.find_root().command, {}, "memidx", "_MEMIDX_COMPLETE").source())
