"""The `config` commands, which show and change settings."""

import json
from contextlib import suppress

import click

from memidx.api import Memory
from memidx.cli.options import with_memory
from memidx.cli.output import Output, print_to_stderr
from memidx.errors import MemidxError, SettingsError
from memidx.store import settings
from memidx.store.home import Home
from memidx.texts import t


class _ConfigGroup(click.Group):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """Read `config`, `config KEY` and `config KEY VALUE` as short for `list`, `get` and `set`."""
        if not args or args[0] not in (*self.commands, *ctx.help_option_names):
            words = [arg for arg in args if not arg.startswith("--")]
            if words and words[0] in self.commands:
                args = [args.pop(args.index(words[0])), *args]
            elif not words:
                args = ["list", *args]
            elif len(words) == 1:
                args = ["get", *args]
            else:
                args = ["set", *args]
        return super().parse_args(ctx, args)


@click.group(cls=_ConfigGroup, help=t("commands.config"))
def config() -> None:
    pass


def _complete_key(_: click.Context, __: click.Parameter, start: str) -> list[str]:
    return [key for key in map(settings.key_of, settings.Settings._fields) if key.startswith(start)]


_key_argument = click.argument("key", shell_complete=_complete_key)


@config.command("list", help=t("commands.config_list"))
@with_memory
def list_settings(memory: Memory, output: Output) -> None:
    values = memory.config()
    lines = (f"{key} = {json.dumps(value, ensure_ascii=False)}" for key, value in values.items())
    output.show(values, lambda: output.mask("\n".join(lines)))


@config.command(help=t("commands.config_get"))
@_key_argument
@with_memory
def get(memory: Memory, output: Output, key: str) -> None:
    field = settings.field_of(key)
    if field is None:
        raise SettingsError(t("settings.no_such", key=key))
    value = memory.config()[settings.key_of(field)]
    output.show(value, lambda: output.mask(value if isinstance(value, str) else json.dumps(value)))


# These two need no `Memory`: they must work while a wrong setting stops everything else.
@config.command("set", help=t("commands.config_set"))
@_key_argument
@click.argument("value")
def set_setting(key: str, value: str) -> None:
    settings.store(Home().path, key, value)
    if settings.field_of(key) == "project_max_bytes":
        with suppress(MemidxError), Memory() as memory:
            if (in_effect := memory.config()["projectMaxBytes"]) != int(value):
                print_to_stderr(t("commands.team_budget", limit=in_effect))


@config.command(help=t("commands.config_unset"))
@_key_argument
def unset(key: str) -> None:
    settings.store(Home().path, key, None)
