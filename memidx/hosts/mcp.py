"""The MCP server, on stdio."""

import os
from collections.abc import Iterable
from functools import partial
from typing import Any
from urllib.parse import urlsplit
from urllib.request import url2pathname

import anyio
from anyio.to_thread import run_sync
from mcp import MCPError, types
from mcp.server import Server, ServerRequestContext
from mcp.server.stdio import stdio_server
from mcp.types.version import MODERN_PROTOCOL_VERSIONS
from pydantic import ValidationError

from memidx import __version__
from memidx.agent import tools
from memidx.errors import MemidxError
from memidx.hosts.registry import HOOK_HOSTS, hooks_of
from memidx.hosts.service import Service
from memidx.texts import t

_PROJECT_VARIABLES = [name for host in HOOK_HOSTS if (name := hooks_of(host).project_variable)]
_ROOTS_SECONDS = 5.0
_COMPILE_PROMPT = "compile"

RequestContext = ServerRequestContext[Any]


def serve(directory: str | None = None) -> None:
    """Serve MCP until standard input closes. `directory` fixes the project, whatever the client says."""

    async def run(server: Server[Any]) -> None:
        async with stdio_server() as (incoming, outgoing):
            await server.run(incoming, outgoing, server.create_initialization_options())

    with Service() as service:
        anyio.run(run, _Handlers(service, directory).server())


class _Handlers:
    """Answers the requests of one MCP client."""

    def __init__(self, service: Service, directory: str | None) -> None:
        self._service, self._fixed_directory = service, directory
        self._session = f"mcp-{os.urandom(6).hex()}"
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
        # A read is over before a thread could take it up; the others may wait for a lock or a model.
        reply = call() if params.name == "memory_read" else await run_sync(call)
        return types.CallToolResult(content=[types.TextContent(text=reply.text)], is_error=reply.is_error)

    async def _list_prompts(self, *_: object) -> types.ListPromptsResult:
        prompt = types.Prompt(name=_COMPILE_PROMPT, description=t("sessions.compile_prompt"))
        return types.ListPromptsResult(prompts=[prompt])

    async def _get_prompt(
        self, context: RequestContext, params: types.GetPromptRequestParams
    ) -> types.GetPromptResult | types.InputRequiredResult:
        if params.name != _COMPILE_PROMPT:
            raise MCPError(types.INVALID_PARAMS, t("tools.no_such_prompt", name=params.name))
        directory = await self._client_directory(context, params)
        if isinstance(directory, types.InputRequiredResult):
            return directory
        try:
            text = await run_sync(lambda: self._service.at(directory).as_model(self._session).compile().text)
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
            return _starting_directory()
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
    """Return the root in which the server was started, else the first; None if none is on this machine."""
    own, paths = _starting_directory(), [_path_of_uri(str(root.uri)) for root in roots]
    if not paths:
        return own
    folders = [os.path.realpath(path) for path in paths if os.path.isdir(path)]
    return own if own and os.path.realpath(own) in folders else next(iter(folders), None)


def _path_of_uri(uri: str) -> str:
    url = urlsplit(uri)
    return url2pathname(f"//{url.netloc}{url.path}" if url.netloc else url.path)


def _starting_directory() -> str | None:
    """Return the project folder that the host named in a variable, else the working directory, if any."""
    named = (os.environ.get(name, "") for name in _PROJECT_VARIABLES)
    try:
        return next(filter(os.path.isdir, named), None) or os.getcwd()
    except FileNotFoundError:
        return None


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
