"""The MCP server, on stdio."""

import os
from asyncio import CancelledError
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any, TypeVar

import anyio
from anyio.from_thread import check_cancelled
from anyio.to_thread import run_sync
from mcp import MCPError, types
from mcp.server import Server, ServerRequestContext
from mcp.server.stdio import stdio_server
from mcp.shared.message import SessionMessage
from mcp.types.version import MODERN_PROTOCOL_VERSIONS
from pydantic import ValidationError

from memidx import __version__
from memidx.agent import tools
from memidx.errors import MemidxError
from memidx.hosts.first_briefing import SESSION_PREFIX, FirstBriefing
from memidx.hosts.mcp_input import LINE_BYTES, ClientLines, RequestId
from memidx.hosts.mcp_roots import choose_root, starting_directory
from memidx.hosts.service import Service
from memidx.store import files
from memidx.texts import t

_ROOTS_SECONDS = 5.0
_PROMPT_DESCRIPTIONS = {"compile": "sessions.compile_prompt", "review": "review.prompt_description"}

T = TypeVar("T")
RequestContext = ServerRequestContext[Any]


def serve(directory: str | None = None) -> None:
    """Serve MCP until standard input closes. `directory` fixes the project, whatever the client says."""

    async def run(server: Server[Any]) -> None:
        async def refuse(id: RequestId) -> None:
            message = t("limits.request", limit=f"{LINE_BYTES:,}")
            error = types.ErrorData(code=types.INVALID_REQUEST, message=message)
            await outgoing.send(SessionMessage(types.JSONRPCError(jsonrpc="2.0", id=id, error=error)))

        lines = ClientLines(refuse)
        while True:
            async with stdio_server(lines) as (incoming, outgoing):
                await server.run(incoming, outgoing, server.create_initialization_options())
            if not lines.is_starting_over:
                return

    with Service() as service:
        anyio.run(run, _Handlers(service, directory).server())


class _Handlers:
    """Answers the requests of one MCP client."""

    def __init__(self, service: Service, directory: str | None) -> None:
        self._service, self._fixed_directory = service, directory
        self._session = SESSION_PREFIX + os.urandom(6).hex()
        self._briefing = FirstBriefing(service, self._session)
        self._roots: list[types.Root] | None = None

    def server(self) -> Server[Any]:
        """Return an MCP server that sends its requests to these handlers."""
        server: Server[Any] = Server(
            "memidx",
            version=__version__,
            instructions=tools.rules(),
            on_list_tools=self._list_tools,
            on_call_tool=self._call_tool,
            on_list_prompts=self._list_prompts,
            on_get_prompt=self._get_prompt,
        )
        server.add_notification_handler(
            "notifications/roots/list_changed", types.NotificationParams, self._forget_roots
        )
        return server

    async def _list_tools(self, *_: object) -> types.ListToolsResult:
        return types.ListToolsResult(tools=list(map(_to_mcp_tool, tools.TOOLS.values())))

    async def _call_tool(
        self, context: RequestContext, params: types.CallToolRequestParams
    ) -> types.CallToolResult | types.InputRequiredResult:
        directory = await self._client_directory(context, params)
        if isinstance(directory, types.InputRequiredResult):
            return directory
        call = partial(self._service.call, directory, self._session, params.name, params.arguments)
        # A read of the files is over before a thread starts. The rest may wait for a lock or the index.
        is_quick = params.name == "memory_read" and (params.arguments or {}).get("scope") != "all"
        reply = call() if is_quick else await _in_thread(call)
        content: list[types.ContentBlock] = [types.TextContent(text=reply.text)]
        if not reply.is_error and self._briefing.claim(directory):
            greeting = context.session.client_params
            client = greeting.client_info.name if greeting else ""
            about = (client, directory, params.name, params.arguments, reply.text)
            if briefing := await run_sync(self._briefing.text, *about):
                content.append(types.TextContent(text=briefing))
        return types.CallToolResult(content=content, is_error=reply.is_error)

    async def _list_prompts(self, *_: object) -> types.ListPromptsResult:
        prompts = [types.Prompt(name=name, description=t(key)) for name, key in _PROMPT_DESCRIPTIONS.items()]
        return types.ListPromptsResult(prompts=prompts)

    async def _get_prompt(
        self, context: RequestContext, params: types.GetPromptRequestParams
    ) -> types.GetPromptResult | types.InputRequiredResult:
        if params.name not in _PROMPT_DESCRIPTIONS:
            raise MCPError(types.INVALID_PARAMS, t("tools.no_such_prompt", name=params.name))
        directory = await self._client_directory(context, params)
        if isinstance(directory, types.InputRequiredResult):
            return directory

        def write_prompt() -> str:
            memory = self._service.at(directory).as_model(self._session)
            return memory.review_prompt() if params.name == "review" else memory.compile().text

        try:
            text = await _in_thread(write_prompt)
        except MemidxError as error:
            raise MCPError(types.INTERNAL_ERROR, tools.failure(str(error)).text) from error
        message = types.PromptMessage(role="user", content=types.TextContent(text=text))
        return types.GetPromptResult(messages=[message])

    async def _forget_roots(self, *_: object) -> None:
        self._roots = None

    async def _client_directory(
        self, context: RequestContext, params: types.InputResponseRequestParams
    ) -> str | types.InputRequiredResult | None:
        """Return the folder that the client works in, or the question that it must answer first."""
        if self._fixed_directory:
            return self._fixed_directory
        capabilities = context.session.client_capabilities
        if not capabilities or capabilities.roots is None:
            return starting_directory()
        if context.protocol_version in MODERN_PROTOCOL_VERSIONS:
            if params.input_responses is None:
                return types.InputRequiredResult(input_requests={"roots": types.ListRootsRequest()})
            answer = params.input_responses.get("roots")
            return _choose_root(answer.roots if isinstance(answer, types.ListRootsResult) else [])
        if self._roots is None:
            self._roots = await _ask_for_roots(context)
        return _choose_root(self._roots)


async def _ask_for_roots(context: RequestContext) -> list[types.Root]:
    """Return the client's workspace roots, or none if it does not answer properly in time."""
    try:
        request = types.ListRootsRequest()
        return (await context.session.send_request(request, types.ListRootsResult, _ROOTS_SECONDS)).roots
    except (MCPError, ValidationError):
        return []


def _choose_root(roots: Iterable[types.Root]) -> str | None:
    return choose_root(str(root.uri) for root in roots)


async def _in_thread(work: Callable[[], T]) -> T:
    """Run the work on a thread. If the call is cancelled, it stops waiting for a lock, but never halfway."""

    def is_cancelled() -> bool:
        try:
            check_cancelled()
        except CancelledError:
            return True
        return False

    def run() -> T:
        files.is_cancelled.set(is_cancelled)  # the thread has its own copy of the context
        return work()

    return await run_sync(run)


def _to_mcp_tool(tool: type[tools.Tool]) -> types.Tool:
    """Return the description of a tool that MCP clients are given."""
    # Nothing is destructive: what a save replaces stays in the journal, and archiving can be undone.
    hints = {"readOnlyHint": True} if tool.read_only else {"destructiveHint": False}
    return types.Tool(
        name=tool.name,
        description=tool.description(),
        input_schema=tool.parameters(),
        annotations=types.ToolAnnotations.model_validate(hints | {"openWorldHint": False}),
    )
