"""JSON lines as pieces: memidx's own export, and the knowledge graph of the MCP memory server."""

import json
from collections.abc import Iterator
from typing import Annotated, Any, Literal, get_type_hints

from pydantic import BaseModel, Field, ValidationError, create_model

from memidx.core.fact import STORED_FIELDS, Fact
from memidx.core.text import topic_key, without_bom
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
    """A line of memidx's own export."""

    kind: Literal["fact", "archived", "page"]
    content: str
    id: Annotated[str, Field(pattern=r"^\S+$")] | None = None
    topic: str | None = None
    at: Annotated[str, Field(pattern=r"^[0-9]{4}-[0-9]{2}-[0-9]{2}$")] | None = None
    scope: Scope | None = None
    project: str | None = None
    text: str | None = None  # a page's whole file

    def pieces(self, source: Source) -> Iterator[Piece]:
        source = source._replace(scope=self.scope, project=self.project)
        if self.kind == "page":
            whole = self.text is not None
            yield FoundPage(
                source, self.topic or "", self.content if self.text is None else self.text, native=whole
            )
        else:
            fact = Fact(**self.model_dump(include=set(STORED_FIELDS)))
            yield FoundFact(source, fact, self.kind == "archived" or fact.obsolete, native=True)


# The rest of a fact's fields need no check but of the type that `Fact` declares.
_OTHER_FACT_FIELDS: dict[str, Any] = {
    name: (annotation, Fact._field_defaults[name])
    for name, annotation in get_type_hints(Fact).items()
    if name in STORED_FIELDS and name not in _Exported.model_fields
}
_EXPORTED_MODEL = create_model("Exported", __base__=_Exported, **_OTHER_FACT_FIELDS)


class _Entity(BaseModel):
    """A node of the knowledge graph. Each observation becomes a fact, or a page if it is long or code."""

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
            # Code in an observation often starts in mid-line, where Markdown would see no fence.
            if len(text) > LONG_CHARS or ("\n" in text.strip() and "```" in text):
                yield FoundPage(source, self.name, text)
            else:
                yield FoundFact(source, Fact(subject + text, topic=topic, section=self.kind or None))


class _Relation(BaseModel):
    """An edge of the knowledge graph, which becomes one fact."""

    start: str = Field(alias="from")
    to: str
    kind: str = Field(alias="relationType")

    def pieces(self, source: Source) -> Iterator[Piece]:
        text = f"{self.start} {self.kind} {self.to}"
        yield FoundFact(source, Fact(text, topic=topic_from(self.start), section=t("transfer.relations")))


def read_jsonl(text: str, file: Source) -> list[Piece]:
    """Return the pieces in JSON lines, reporting each bad line. Raises InputError if no kind is known."""
    pieces: list[Piece] = []
    known = not text.strip()
    for number, line in enumerate(without_bom(text).split("\n"), 1):
        if not line.strip():
            continue
        source, record = file._replace(line=number), _parse_object(line)
        model = _model_for(record)
        known = known or bool(model)
        if model is None:
            is_marker = record.get("type") == "_aim"  # mcp-knowledge-graph's first line
            pieces.append(
                left_out(source, "skipped", t("transfer.marker"))
                if is_marker
                else left_out(source, "rejected", t("transfer.bad_line"))
            )
            continue
        try:
            pieces += model.model_validate(record).pieces(source)
        except ValidationError as error:
            field = next(iter(error.errors()[0]["loc"]), "")
            pieces.append(left_out(source, "rejected", t("transfer.bad_field", field=field)))
    if not known:
        raise InputError(t("transfer.unknown_json", path=file.path))
    return pieces


def _parse_object(line: str) -> dict[str, Any]:
    """Return the JSON object on a line, or an empty one if it holds anything else."""
    try:
        record = json.loads(line)
    except (ValueError, RecursionError):
        return {}
    return record if isinstance(record, dict) else {}


def _model_for(record: dict[str, Any]) -> type[_Exported | _Entity | _Relation] | None:
    """Return the model that validates this kind of record, or None if the kind is unknown."""
    if record.get("type") in ("entity", "relation"):
        return _Entity if record["type"] == "entity" else _Relation
    return _EXPORTED_MODEL if "kind" in record and "content" in record else None
