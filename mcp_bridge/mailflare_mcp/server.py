"""The registry as an MCP server, for either transport."""

import threading
from collections.abc import Callable, Mapping
from functools import cache
from importlib.metadata import version
from typing import Any

import anyio
from mcp import MCPError, types
from mcp.server import Server, ServerRequestContext
from pydantic_core import to_json

from mailflare_mcp import prompts, resources
from mailflare_services.model import cancellation
from mailflare_services.model.callers import Caller, Scope, ToolGroup
from mailflare_services.model.errors import MailflareError
from mailflare_services.tools.guidance import INSTRUCTIONS
from mailflare_services.tools.registry import Effect, Tool, tool_named
from mailflare_services.tools.schemas import input_schema, output_schema
from mailflare_services.tools.toolbox import Toolbox, failure

CALLS_AT_ONCE = 8
WAITS_AT_ONCE = 64
"""Calls that wait for the person or for mail count apart, so that they hold up no others."""
_WAITING_TOOLS = ("get_send_request", "check_mail")

Context = ServerRequestContext[Any, Any]
Page = types.PaginatedRequestParams | None


def build_server(toolbox: Toolbox, caller_of: Callable[[Context], Caller]) -> Server[Any]:
    """`caller_of` says who made a request, or refuses it with a MailflareError."""
    workers = anyio.CapacityLimiter(CALLS_AT_ONCE)
    waiters = anyio.CapacityLimiter(WAITS_AT_ONCE)

    async def run(caller: Caller, name: str, arguments: Mapping[str, Any]) -> dict[str, Any]:
        abandoned = threading.Event()

        def call() -> dict[str, Any]:
            cancellation.signal.set(abandoned)
            return toolbox.call(caller, name, arguments).data

        waits = name in _WAITING_TOOLS and (arguments.get("seconds") or arguments.get("until"))
        limiter = waiters if waits else workers
        try:
            return await anyio.to_thread.run_sync(call, abandon_on_cancel=True, limiter=limiter)
        finally:
            abandoned.set()

    async def run_or_raise(caller: Caller, name: str, **arguments: Any) -> dict[str, Any]:
        try:
            return await run(caller, name, arguments)
        except MailflareError as error:
            raise MCPError(types.INVALID_PARAMS, str(error), failure(error)) from error

    def scopes_of(context: Context) -> set[Scope]:
        """Prompts and resources are about mail, so they need the mail tools."""
        tools = toolbox.tools_for(caller_of(context))
        return {tool.scope for tool in tools if tool.scope and tool.group == ToolGroup.MAIL}

    async def list_tools(context: Context, _: Page) -> types.ListToolsResult:
        return types.ListToolsResult(
            tools=[_described(tool) for tool in toolbox.tools_for(caller_of(context))]
        )

    async def call_tool(
        context: Context, params: types.CallToolRequestParams
    ) -> types.CallToolResult:
        try:
            data = await run(caller_of(context), params.name, params.arguments or {})
        except MailflareError as error:
            if not tool_named(params.name):
                raise MCPError(types.INVALID_PARAMS, str(error), failure(error)) from error
            refusal = types.TextContent(type="text", text=_json(failure(error)))
            return types.CallToolResult(content=[refusal], is_error=True)
        text = types.TextContent(type="text", text=_json(data))
        return types.CallToolResult(content=[text], structured_content=data, is_error=False)

    async def list_prompts(context: Context, _: Page) -> types.ListPromptsResult:
        return types.ListPromptsResult(prompts=prompts.offered(scopes_of(context)))

    async def get_prompt(
        context: Context, params: types.GetPromptRequestParams
    ) -> types.GetPromptResult:
        return prompts.filled(scopes_of(context), params.name, params.arguments or {})

    async def list_templates(context: Context, _: Page) -> types.ListResourceTemplatesResult:
        templates = [resources.THREAD] if Scope.READ in scopes_of(context) else []
        return types.ListResourceTemplatesResult(resource_templates=templates)

    async def list_resources(context: Context, page: Page) -> types.ListResourcesResult:
        if Scope.READ not in scopes_of(context):
            return types.ListResourcesResult(resources=[])
        caller = resources.without_bodies(caller_of(context))
        cursor = page.cursor if page else None
        found = await run_or_raise(caller, "search_emails", query="in:inbox", cursor=cursor)
        return resources.listed(found)

    async def read_resource(
        context: Context, params: types.ReadResourceRequestParams
    ) -> types.ReadResourceResult:
        email_id = resources.email_id_in(params.uri)
        thread = await run_or_raise(caller_of(context), "get_thread", email_id=email_id)
        return resources.read(params.uri, _json(thread))

    return Server(
        "mailflare",
        title="Mailflare",
        version=version("mailflare"),
        instructions=INSTRUCTIONS,
        get_tool_input_schema=_input_schema,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
        on_list_prompts=list_prompts,
        on_get_prompt=get_prompt,
        on_list_resources=list_resources,
        on_list_resource_templates=list_templates,
        on_read_resource=read_resource,
    )


@cache
def _described(tool: Tool) -> types.Tool:
    return types.Tool(
        name=tool.name,
        title=tool.title,
        description=tool.description,
        input_schema=input_schema(tool, "client"),
        output_schema=output_schema(tool),
        annotations=types.ToolAnnotations(
            title=tool.title,
            read_only_hint=not tool.effect.writes,
            # A proposal counts, since an account can be set to apply proposals at once.
            destructive_hint=tool.effect in (Effect.EDITS, Effect.PROPOSES),
            idempotent_hint=not tool.effect.writes,
            open_world_hint=tool.effect == Effect.FETCHES,
        ),
    )


def _input_schema(name: str) -> Mapping[str, Any] | None:
    tool = tool_named(name)
    return input_schema(tool, "client") if tool else None


def _json(data: Mapping[str, Any]) -> str:
    return to_json(data).decode()
