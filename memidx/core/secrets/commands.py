"""Finds passwords that only the command around them gives away, as in `mysql -pX`."""

from memidx.core.secrets.scanning import Rule, Span, compiled
from memidx.core.secrets.values import Value, find_value, is_password_like

_COMMAND_CHARS = 300
# Each option with the programs for which it takes a password. For `mysql`, `-p shop` names a database.
_PASSWORD_OPTIONS = {
    "-p": "mysql mariadb sshpass 7z rar",
    "-p ": "login sshpass mongo useradd",
    "-P ": "sqlcmd bcp zip ipmitool mosquitto_",
    "-a ": "redis-cli valkey-cli",
    "-w ": "ldap -password",
    "-k ": "openssl",
    "-N ": "ssh-keygen",
    "-b ": "secret",
    "--body ": "secret",
}
# The same for `user:password`.
_PAIR_OPTIONS = {
    "-u": "curl",
    "--user": "curl",
    "--proxy-user": "curl",
    "-U": "curl smbclient rpcclient",
    "-a ": "http xh",
    "--auth": "http xh",
}
_OPTIONS = tuple(_PASSWORD_OPTIONS | _PAIR_OPTIONS)
_PASSWORD_READERS = (
    r"\| ?(?:sudo -S|(?:sudo )?(?:chpasswd|passwd)|[^|\n]{0,200}--(?:password-stdin|with-token))"
)


def _find_option_value(text: str, at: int) -> Span | None:
    """Return the span of the password in the option that follows the space at the position."""
    at += 1
    if not text.startswith(_OPTIONS, at):
        return None
    command = _command_before(text, at)
    for option in _options_at(text, at, command, _PASSWORD_OPTIONS):
        if span := find_value(text, at + len(option), _is_argument):
            return span
    if text.startswith("-p ", at) and compiled(r" (?:-[uU]|--user(?:name)?) \S+ $").search(command):
        return find_value(text, at + len("-p "), _is_chosen_argument)
    for option in _options_at(text, at, command, _PAIR_OPTIONS):
        if user := compiled(r"""[ =]?["']?[\w.@\\/${}-]{0,80}[:%](?!//)""").match(text, at + len(option)):
            return find_value(text, user.end(), lambda value: len(value.text) >= 4)
    return None


def _options_at(text: str, at: int, command: str, options: dict[str, str]) -> list[str]:
    """Return those of the options that stand at the position and belong to the command's program."""
    return [option for option in options if text.startswith(option, at) and _runs(command, options[option])]


def _command_before(text: str, at: int) -> str:
    """Return the command up to the position, with the lines that it continues."""
    command = text[max(at - _COMMAND_CHARS, 0) : at].replace("\\\n", " ")
    for separator in ("\n", "&&", "| ", "; ", "`"):
        command = command.rpartition(separator)[2]
    return command


def _runs(command: str, programs: str) -> bool:
    """Return whether a word of the command names one of the programs, or a relative such as `mysqldump`."""
    return any(
        program in command and compiled(rf"{program}[\w.-]* ").search(command) for program in programs.split()
    )


def _is_argument(value: Value) -> bool:
    is_ports = compiled(r"\d+:\d+").fullmatch(value.text)
    return len(value.text) >= 4 and not is_ports


def _is_chosen_argument(value: Value) -> bool:
    """Judge an argument of an unknown program, for which `-p` may as well be a port or a path."""
    return is_password_like(value.text) and not compiled(r"[\d:.,-]+(?:/\w+)?$").match(value.text)


def _find_piped(text: str, at: int) -> Span | None:
    """Return the span of what `echo` hands to a program that reads a password."""
    lead = compiled(r"echo (?:-[ne] )?").match(text, at)
    if not lead or not compiled(rf"[^|\n]{{1,200}}{_PASSWORD_READERS}").match(text, at):
        return None
    return find_value(text, lead.end(), _is_argument)


RULES = (
    Rule((" -",), _find_option_value),
    Rule(("echo ",), _find_piped, needs=("sudo -s", "passw", "with-token")),
)
