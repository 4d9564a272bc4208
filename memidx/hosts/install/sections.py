"""memidx's parts of a host's JSON settings: its MCP server and its hooks."""

from collections.abc import Iterator, Mapping
from functools import reduce
from typing import Any

from memidx.hosts.hook_events import SUBSCRIPTIONS
from memidx.hosts.install import commands, jsonc
from memidx.hosts.install.parts import Edit, Probe, Target

SERVER_NAME = "memidx"


def server_fields(target: Target) -> dict[str, Any]:
    """In the shape that most hosts share."""
    command, *arguments = commands.program(target)
    env = commands.environment(target)
    return {"command": command, "args": [*arguments, "mcp"], **({"env": env} if env else {})}


def server_probes(server: Mapping[str, Any] | None) -> list[Probe]:
    if not server:
        return []
    parts = (server.get("command", ""), server.get("args", []))
    words = [word for part in parts for word in (part if isinstance(part, list) else [part])]
    return [commands.server_probe(words, server.get("env") or server.get("environment"))]


def server(path: str, group: str, fields: Mapping[str, Any]) -> Edit:
    """Keys that the person has added to our entry, such as a timeout, survive installing again."""
    place = (group, SERVER_NAME)

    def remove(text: str) -> str:
        return text if jsonc.get(text, place) is None else jsonc.delete(text, place)

    return Edit(
        path,
        lambda text: _merge(text, place, fields),
        remove,
        lambda text: server_probes(jsonc.get(text, place, dict)),
    )


def hooks(path: str, host: str, handler: Mapping[str, Any], grouped: bool = True) -> Edit:
    """An event's list holds groups of handlers or, if not `grouped`, the handlers themselves."""
    wanted = {
        event: ({"matcher": matcher} if matcher else {}) | ({"hooks": [handler]} if grouped else {**handler})
        for event, matcher in SUBSCRIPTIONS[host]
    }

    def remove(text: str, events: set[str | int] | None = None) -> str:
        for place in reversed(list(_handlers(text, host))):
            if events is None or place[1] in events:
                alone = len(place) > 3 and len(jsonc.get(text, place[:4])) == 1
                text = jsonc.delete(text, place[:3] if alone else place)
        return text

    def as_installed(item: dict[str, Any]) -> dict[str, Any]:
        """Without what a person may add to a handler that is up to date: a further command, or more time."""
        if isinstance(inner := item.get("hooks"), list):
            return item | {"hooks": [as_installed(x) if isinstance(x, dict) else x for x in inner]}
        is_current = str(item.get("command")).startswith(handler["command"])
        return item | {key: handler[key] for key in ("command", "timeout")} if is_current else item

    def add(text: str) -> str:
        found: dict[str | int, list[Any]] = {}
        for place in _handlers(text, host):
            found.setdefault(place[1], []).append(as_installed(jsonc.get(text, place[:3])))
        outdated = {event for event, items in found.items() if items != [wanted.get(str(event))]}
        text = remove(text, outdated)
        for event, item in wanted.items():
            if event in outdated or event not in found:
                text = jsonc.append(text, ("hooks", event), item)
        return text

    def probes(text: str) -> list[Probe]:
        lines = dict.fromkeys(jsonc.get(text, (*place, "command")) for place in _handlers(text, host))
        return [commands.hook_line_probe(host, line) for line in lines]

    return Edit(path, add, remove, probes)


def together(*edits: Edit) -> Edit:
    """Several parts of one file."""
    return Edit(
        edits[0].path,
        lambda text: reduce(lambda so_far, edit: edit.add(so_far), edits, text),
        lambda text: reduce(lambda so_far, edit: edit.remove(so_far), reversed(edits), text),
        lambda text: [probe for edit in edits for probe in edit.probes(text)],
    )


def _merge(text: str, place: jsonc.Path, fields: Mapping[str, Any]) -> str:
    if jsonc.get(text, place, dict) is None:
        return jsonc.put(text, place, fields)
    for key, value in fields.items():
        text = (_merge if isinstance(value, dict) else jsonc.put)(text, (*place, key), value)
    return text


def _handlers(text: str, host: str) -> Iterator[jsonc.Path]:
    """The places of our handlers, which the person may have moved into a group of their own."""
    for event, items in (jsonc.get(text, ("hooks",), dict) or {}).items():
        for number, item in _objects(items):
            place: jsonc.Path = ("hooks", event, number)
            inner = [((*place, "hooks", n), handler) for n, handler in _objects(item.get("hooks"))]
            yield from (
                at for at, x in [(place, item), *inner] if commands.is_hook_line(host, x.get("command"))
            )


def _objects(items: object) -> list[tuple[int, dict[str, Any]]]:
    return [(n, x) for n, x in enumerate(items) if isinstance(x, dict)] if isinstance(items, list) else []
