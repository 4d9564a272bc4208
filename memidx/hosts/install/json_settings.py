"""memidx's parts of a host's JSON settings: its MCP server and its hooks."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any, NamedTuple

from memidx.hosts.install import commands, jsonc
from memidx.hosts.install.installer import SERVER_NAME, Edit, Obstacle, Probe, turned_off_by
from memidx.hosts.registry import hooks_of
from memidx.store import files
from memidx.texts import t


class _HandlerLocation(NamedTuple):
    """Where one of memidx's hook handlers is in a settings file."""

    event: str
    item: jsonc.Path  # the item of the event's list: the handler's group, or the handler itself
    path: jsonc.Path  # the handler


def server_edit(path: str, group: str, fields: Mapping[str, Any]) -> Edit:
    """Return the edit that puts memidx's MCP server under `group`. Keys that the person added to it stay."""
    key_path = (group, SERVER_NAME)

    def remove(text: str) -> str:
        return text if jsonc.get(text, key_path) is None else jsonc.delete(text, key_path)

    return Edit(
        path,
        lambda text: _merge(text, key_path, fields),
        remove,
        lambda text: commands.server_probes(jsonc.get(text, key_path, dict)),
    )


def hooks_edit(path: str, host: str, handler: Mapping[str, Any], grouped: bool = True) -> Edit:
    """Return the edit that registers the handler for each of the host's subscriptions.

    An event's list holds groups of handlers or, if not `grouped`, the handlers themselves.
    """
    wanted: dict[str, dict[str, Any]] = {}
    for subscription in hooks_of(host).subscriptions:
        matcher = {"matcher": subscription.matcher} if subscription.matcher else {}
        body = {"hooks": [handler]} if grouped else handler
        wanted[subscription.event] = {**matcher, **body}

    def remove(text: str, events: set[str] | None = None) -> str:
        for ours in reversed(list(_our_handlers(text, host))):
            if events is None or ours.event in events:
                is_whole_item = ours.path == ours.item or len(jsonc.get(text, (*ours.item, "hooks"))) == 1
                text = jsonc.delete(text, ours.item if is_whole_item else ours.path)
        return text

    def without_additions(item: dict[str, Any]) -> dict[str, Any]:
        """Drop what a person may add to an up-to-date handler: a further command, or more time."""
        if isinstance(inner := item.get("hooks"), list):
            return item | {"hooks": [without_additions(x) if isinstance(x, dict) else x for x in inner]}
        is_current = str(item.get("command")).startswith(handler["command"])
        return item | {key: handler[key] for key in ("command", "timeout")} if is_current else item

    def add(text: str) -> str:
        found: dict[str, list[Any]] = {}
        for ours in _our_handlers(text, host):
            found.setdefault(ours.event, []).append(without_additions(jsonc.get(text, ours.item)))
        outdated = {event for event, items in found.items() if items != [wanted.get(event)]}
        text = remove(text, outdated)
        for event, item in wanted.items():
            if event in outdated or event not in found:
                text = jsonc.append(text, ("hooks", event), item)
        return text

    def probes(text: str) -> list[Probe]:
        lines = dict.fromkeys(jsonc.get(text, (*ours.path, "command")) for ours in _our_handlers(text, host))
        return [probe for line in lines for probe in commands.hook_line_probes(host, line)]

    return Edit(path, add, remove, probes)


def flat_hooks_edit(path: str, host: str, handler: Mapping[str, Any]) -> Edit:
    """Return the edit of a file of ungrouped hooks. Its `version` goes when nothing else is left."""
    hooks = hooks_edit(path, host, handler, grouped=False)

    def add(text: str) -> str:
        if not jsonc.get(text, ("version",)):
            text = jsonc.put(text, ("version",), 1)
        return hooks.add(text)

    def remove(text: str) -> str:
        left = hooks.remove(text)
        if left != text and jsonc.get(left, ()) == {"version": 1}:
            return jsonc.delete(left, ("version",))
        return left

    return hooks._replace(add=add, remove=remove)


def server_turned_off(path: str, group: str) -> list[Obstacle]:
    """Return an obstacle if the file disables memidx's MCP server. Raises ReadError."""
    return _obstacle_if_set(path, (group, SERVER_NAME, "enabled"), False, t("install.off"))


def hooks_turned_off(path: str, key: tuple[str, ...], off_value: bool) -> list[Obstacle]:
    """Return an obstacle if the file's key has the value that disables all hooks. Raises ReadError."""
    return _obstacle_if_set(path, key, off_value, t("install.hooks_off"))


def _obstacle_if_set(path: str, key: tuple[str, ...], value: bool, message: str) -> list[Obstacle]:
    with suppress(ValueError):
        if jsonc.get(files.read_plain(path), key) is value:
            return [turned_off_by(path, ".".join(key), message)]
    return []


def _merge(text: str, key_path: jsonc.Path, fields: Mapping[str, Any]) -> str:
    """Set these fields of the object at the path, at any depth, and keep its others."""
    if jsonc.get(text, key_path, dict) is None:
        return jsonc.put(text, key_path, fields)
    for key, value in fields.items():
        if isinstance(value, dict):
            text = _merge(text, (*key_path, key), value)
        else:
            text = jsonc.put(text, (*key_path, key), value)
    return text


def _our_handlers(text: str, host: str) -> Iterator[_HandlerLocation]:
    """Yield where memidx's handlers are. The person may have moved them into a group of their own."""
    for event, items in (jsonc.get(text, ("hooks",), dict) or {}).items():
        for number, item in _numbered_objects(items):
            item_path = ("hooks", event, number)
            if commands.is_hook_line(host, item.get("command")):
                yield _HandlerLocation(event, item_path, item_path)
            for inner_number, handler in _numbered_objects(item.get("hooks")):
                if commands.is_hook_line(host, handler.get("command")):
                    yield _HandlerLocation(event, item_path, (*item_path, "hooks", inner_number))


def _numbered_objects(items: object) -> list[tuple[int, dict[str, Any]]]:
    """Return the objects in a JSON list, each with its index; none if it is no list."""
    return [(n, x) for n, x in enumerate(items) if isinstance(x, dict)] if isinstance(items, list) else []
