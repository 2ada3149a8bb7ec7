"""MCP on standard input and output, for one credential."""

from contextlib import closing

from ticketplan.domain.errors import UsageError
from ticketplan.gateway.guard import Visit, admitted
from ticketplan.gateway.mcp.server import create_server
from ticketplan.gateway.problems import Problem
from ticketplan.gateway.services import Services, Wiring


async def serve(wiring: Wiring, credential: str, origin: str) -> None:
    """Until the input ends. `origin` is where the credential came from, for the error if it is wrong."""
    with closing(Services(wiring)) as services:

        async def visitor(_context: object = None) -> Visit:
            return Visit(services, await admitted(services, f"Bearer {credential}"))

        try:
            await visitor()
        except Problem as problem:
            raise UsageError(f"{origin}: {problem.detail}") from None
        await create_server(visitor).run_stdio_async()
