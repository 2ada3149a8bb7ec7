"""`mcp`: one call of a tool on an MCP server."""

from typing import Any, ClassVar

from pydantic import Field

from ticketplan.actions.kinds import Call, CallContext, Scope
from ticketplan.domain.outcomes import Outcome
from ticketplan.planner.expressions.evaluator import render_tree


class Mcp(Call):
    kind_name = "mcp"
    connection_kinds: ClassVar[tuple[str, ...]] = ("mcp",)
    keeps_time: ClassVar[bool] = True

    connection: str = Field(description="The name of an `mcp` connection.")
    tool: str = Field(min_length=1, description="The tool to call.")
    given: dict[str, Any] | None = Field(None, alias="arguments", description="The tool's arguments.")
    read_only: bool = Field(False, description="It changes nothing, so a dry run makes it and it may be repeated.")

    @property
    def writes(self) -> bool:
        return not self.read_only

    def arguments(self, scope: Scope) -> dict[str, Any]:
        """A specialist's tool that names no arguments passes its parameters on."""
        given = dict(scope.get("args", {})) if self.given is None else render_tree(self.given, scope)
        return {"tool": self.tool, "arguments": given}

    def send(self, arguments: Any, context: CallContext) -> Outcome:
        from ticketplan.actions.clients.mcp import call_tool

        return call_tool(arguments["tool"], arguments["arguments"], context, read_only=self.read_only)
