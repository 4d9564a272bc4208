"""The seven tools and the rules that a model is given, whatever the host."""

from collections.abc import Mapping
from typing import Annotated, Any, ClassVar, NamedTuple

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError
from pydantic.json_schema import SkipJsonSchema

from memidx import limits
from memidx.agent.warnings import collect_warnings
from memidx.api import Memory
from memidx.core import rendering
from memidx.core.pages.page import Domain
from memidx.core.search_reply import render_search
from memidx.errors import InputError, MemidxError, NotFoundError, ProjectError
from memidx.texts import t
from memidx.types import Host, Kind, Mode, ReadScope, Result, Scope

MOST_HITS = 50
_MOST_FAULTS = 5
_MOST_SKIPPED = 1000
_LAST_LINE = 10**9
_LAST_PART = 9999

# Models often send a list where one text is asked for, and the reverse. What they mean is plain.
Words = Annotated[str, BeforeValidator(lambda x: " ".join(map(str, x)) if isinstance(x, list) else x)]
Names = Annotated[list[str], BeforeValidator(lambda x: [x] if isinstance(x, str) else x)]
Ids = Annotated[
    list[str],
    BeforeValidator(lambda x: x.replace(",", " ").split() if isinstance(x, str) else x),
    Field(min_length=1, max_length=MOST_HITS),
]
Absent = SkipJsonSchema[None]


class Reply(NamedTuple):
    text: str
    is_error: bool = False


class Tool(BaseModel):
    """One tool, whose fields are its arguments. Its texts are `tools.<name>[.<argument>]`."""

    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True, defer_build=True)
    name: ClassVar[str]
    read_only: ClassVar[bool] = False

    def run(self, memory: Memory) -> str | Result:
        """Do the call. A text that is returned is masked and cut already; a result's message is not."""
        raise NotImplementedError

    @classmethod
    def description(cls) -> str:
        return t(f"tools.{cls.name}")

    @classmethod
    def parameters(cls) -> dict[str, Any]:
        """Return the JSON Schema, without keys that tell a model nothing and cost tokens in every request."""
        schema = cls.model_json_schema()
        del schema["title"]
        for argument, spec in schema["properties"].items():
            del spec["title"]
            if not spec.get("default"):
                spec.pop("default", None)
            spec["description"] = t(f"tools.{cls.name}.{argument}")
        return schema


class Read(Tool):
    name = "memory_read"
    read_only = True

    scope: ReadScope = "both"
    topic: str | Absent = None
    keywords: Words | Absent = None

    def run(self, memory: Memory) -> str:
        memory.refresh_marks(self.scope)
        text = memory.read(self.scope, topic=self.topic, keywords=self.keywords)
        return "\n".join([text, *_no_project(memory, self.scope)])


class Save(Tool):
    name = "memory_save"

    topic: str
    content: str
    scope: Scope | Absent = None
    mode: Mode = "new"
    id: str | Absent = None
    section: str | Absent = None
    area: str | Absent = None
    files: Names = []
    reason: str | Absent = None

    def run(self, memory: Memory) -> Result:
        return memory.save(**self.model_dump())


class Search(Tool):
    name = "memory_search"
    read_only = True

    query: Words
    scope: ReadScope = "both"
    kind: Kind | Absent = None
    limit: int = Field(20, ge=1, le=MOST_HITS)
    offset: int = Field(0, ge=0, le=_MOST_SKIPPED)
    since: str | Absent = None
    until: str | Absent = None
    host: Host | Absent = None
    file: str | Absent = None

    def run(self, memory: Memory) -> str:
        memory.refresh_marks(self.scope)
        with collect_warnings() as faults:
            hits = memory.search(**self.model_dump())
        notes = [t("reading.incomplete", cause=fault) for fault in faults[:_MOST_FAULTS]]
        if left_out := memory.left_out(self.scope):
            notes.append(t("reading.left_out", count=left_out))
        notes += _no_project(memory, self.scope)
        return render_search(hits, notes, self.scope == "all", memory.settings.sensitive_scan)


class Archive(Tool):
    name = "memory_archive"

    id: Ids
    scope: Scope | Absent = None
    obsolete: bool = False
    reason: str | Absent = None

    def run(self, memory: Memory) -> Result:
        """Archive each fact that can be. The call is an error only if none could."""
        options, messages, done = self.model_dump(exclude={"id"}), [], False
        for entry_id in dict.fromkeys(self.id):
            try:
                result = memory.archive(entry_id, **options)
            except MemidxError as error:
                result = Result("rejected", None, str(error))
            messages.append(result.message)
            done = done or result.action != "rejected"
        return Result("archived" if done else "rejected", None, "\n".join(messages))


class SavePage(Tool):
    name = "memory_save_page"

    title: str
    content: str
    domain: Domain
    aliases: Names = []
    scope: Scope | Absent = None

    def run(self, memory: Memory) -> Result:
        return memory.page_save(**self.model_dump())


class ReadPage(Tool):
    name = "memory_read_page"
    read_only = True

    title: str
    part: int = Field(1, ge=1, le=_LAST_PART)

    def run(self, memory: Memory) -> str:
        try:
            page = memory.page_show(self.title)
        except NotFoundError:  # a search of `all` also names the pages of shared projects
            page = memory.page_show(self.title, "all")
        return rendering.render_page(page, memory.settings.sensitive_scan, memory.project, self.part)


class ReadConversation(Tool):
    name = "memory_read_conversation"
    read_only = True

    id: str
    line: int = Field(0, ge=0, le=_LAST_LINE)

    def run(self, memory: Memory) -> str:
        return memory.conversation_excerpt(self.id, self.line)


TOOLS: dict[str, type[Tool]] = {
    x.name: x for x in (Read, Save, Search, Archive, SavePage, ReadPage, ReadConversation)
}


def rules() -> str:
    """Return the rules, which depend on neither settings nor memory, so that prompt caches stay warm."""
    return t("tools.rules")


def call(memory: Memory, name: str, arguments: object) -> Reply:
    """Run a tool under a model's limits. A MemidxError becomes a reply that says what to do instead."""
    with memory.context.speaking():
        return _call(memory if memory.actor.is_model else memory.as_model(), name, arguments)


def _call(memory: Memory, name: str, arguments: object) -> Reply:
    scan = True
    try:
        scan = memory.settings.sensitive_scan
        if memory.ignored:
            raise ProjectError(t("projects.is_ignored", path=memory.project))
        outcome = _parse(name, arguments).run(memory)
    except MemidxError as error:
        return failure(str(error), scan)
    if isinstance(outcome, str):
        return Reply(outcome)
    if outcome.action == "rejected":
        return failure(outcome.message, scan)
    return Reply(rendering.render_message(outcome.message, scan))


def failure(message: str, scan: bool = True) -> Reply:
    """Return an error reply, masked and cut."""
    return Reply(rendering.render_message(message, scan), is_error=True)


def _no_project(memory: Memory, scope: ReadScope) -> list[str]:
    return [t("projects.none")] if memory.project is None and scope != "user" else []


def _parse(name: str, arguments: object) -> Tool:
    """Return the named tool with its arguments checked. Raises InputError."""
    if name not in TOOLS:
        raise InputError(t("tools.no_such_tool", name=name, tools=", ".join(TOOLS)))
    tool = TOOLS[name]
    limits.check("request", len(str(arguments)), limits.REQUEST_BYTES)
    if isinstance(arguments, Mapping):
        # Some models fill in every argument, with null or "" for those that they do not mean.
        arguments = {
            key: value
            for key, value in arguments.items()
            if value is not None and not (isinstance(value, str) and not value.strip())
        }
    try:
        return tool.model_validate({} if arguments is None else arguments)
    except ValidationError as error:
        faults = dict.fromkeys(_fault(tool, x["loc"], x["type"]) for x in error.errors())
        usage = ", ".join(key if x.is_required() else f"{key}?" for key, x in tool.model_fields.items())
        text = t(
            "tools.bad_arguments", faults=" ".join(list(faults)[:_MOST_FAULTS]), usage=f"{name}({usage})"
        )
        raise InputError(text) from None


def _fault(tool: type[Tool], place: tuple[int | str, ...], kind: str) -> str:
    """Word one of pydantic's validation errors for the model."""
    if not place:
        return t("tools.not_an_object")
    argument = str(place[0])
    if argument not in tool.model_fields:
        return t("tools.unknown_argument", name=argument)
    if kind == "missing":
        return t("tools.missing", name=argument)
    spec = tool.parameters()["properties"][argument]
    if "enum" in spec:
        return t("tools.not_a_choice", name=argument, choices=", ".join(spec["enum"]))
    return t(f"tools.not_{spec['type']}", name=argument, low=spec.get("minimum"), high=spec.get("maximum"))
