"""JSON lines as pieces: memidx's own export, and the knowledge graph of the MCP memory server."""

import json
from collections.abc import Iterator
from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field, ValidationError

from memidx.core.fact import Fact
from memidx.core.text import topic_key
from memidx.errors import InputError
from memidx.features.transfer.pieces import (
    LONG_CHARS,
    FoundFact,
    FoundPage,
    Piece,
    Source,
    left_out,
    topic_from,
)
from memidx.texts import t
from memidx.types import Scope


class _Exported(BaseModel):
    kind: Literal["fact", "archived", "page"]
    content: str
    id: Annotated[str, Field(pattern=r"^\S+$")] | None = None
    topic: str | None = None
    at: Annotated[str, Field(pattern=r"^[0-9]{4}-[0-9]{2}-[0-9]{2}$")] | None = None
    section: str | None = None
    area: str | None = None
    pending: bool = False
    conflict_with: tuple[str, ...] = ()
    was_id: str | None = None
    obsolete: bool = False
    extra: str = ""
    scope: Scope | None = None
    project: str | None = None
    text: str | None = None  # a page's whole file

    def pieces(self, source: Source) -> Iterator[Piece]:
        source = source._replace(scope=self.scope, project=self.project)
        if self.kind == "page":
            whole = self.text is not None
            yield FoundPage(
                source, self.topic or "", self.content if self.text is None else self.text, filed=whole
            )
        else:
            fact = Fact(**self.model_dump(include=set(Fact._fields)))
            yield FoundFact(source, fact, self.kind == "archived" or self.obsolete, filed=True)


class _Entity(BaseModel):
    name: str
    kind: str = Field("", alias="entityType")
    observations: list[str] = []

    def pieces(self, source: Source) -> Iterator[Piece]:
        topic = topic_from(self.name)
        # The topic says whom an observation is about, unless it had to leave part of the name out.
        subject = (
            "" if topic_key(topic) == topic_key(self.name) and "#" not in self.name else f"{self.name}: "
        )
        for text in self.observations or [f"{self.name} ({self.kind})"]:
            if len(text) > LONG_CHARS or ("\n" in text.strip() and "```" in text):
                yield FoundPage(source, self.name, text)
            else:
                yield FoundFact(source, Fact(subject + text, topic=topic, section=self.kind or None))


class _Relation(BaseModel):
    start: str = Field(alias="from")
    to: str
    kind: str = Field(alias="relationType")

    def pieces(self, source: Source) -> Iterator[Piece]:
        text = f"{self.start} {self.kind} {self.to}"
        yield FoundFact(source, Fact(text, topic=topic_from(self.start), section=t("transfer.relations")))


def read_jsonl(text: str, path: str) -> list[Piece]:
    """A line that cannot be used is reported. Raises InputError if none is of a known kind."""
    pieces: list[Piece] = []
    known = not text.strip()
    for number, line in enumerate(text.removeprefix("\ufeff").split("\n"), 1):
        if not line.strip():
            continue
        source, record = Source(path, number), _object_in(line)
        shape = _shape_of(record)
        known = known or bool(shape)
        if shape is None:
            is_marker = record.get("type") == "_aim"  # mcp-knowledge-graph's first line
            pieces.append(
                left_out(source, "skipped", t("transfer.marker"))
                if is_marker
                else left_out(source, "rejected", t("transfer.bad_line"))
            )
            continue
        try:
            pieces += shape.model_validate(record).pieces(source)
        except ValidationError as error:
            field = next(iter(error.errors()[0]["loc"]), "")
            pieces.append(left_out(source, "rejected", t("transfer.bad_field", field=field)))
    if not known:
        raise InputError(t("transfer.unknown_json", path=path))
    return pieces


def _object_in(line: str) -> dict[str, Any]:
    try:
        record = json.loads(line)
    except (ValueError, RecursionError):
        return {}
    return record if isinstance(record, dict) else {}


def _shape_of(record: dict[str, Any]) -> type[_Exported | _Entity | _Relation] | None:
    if record.get("type") in ("entity", "relation"):
        return _Entity if record["type"] == "entity" else _Relation
    return _Exported if "kind" in record and "content" in record else None
