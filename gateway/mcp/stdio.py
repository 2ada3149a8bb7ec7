"""MCP on standard input and output, for one credential."""

from contextlib import closing

from gateway.guard import Visit, admitted
from gateway.mcp.server import create_server
from gateway.problems import Problem
from gateway.services import Services, Wiring
from tickets.errors import Unusable


async def serve(wiring: Wiring, credential: str, origin: str) -> None:
    """Until the input ends. `origin` is where the credential came from, for the error if it is wrong."""
    with closing(Services(wiring)) as services:

        async def visitor(_context: object = None) -> Visit:
            return Visit(services, await admitted(services, f"Bearer {credential}"))

        try:
            await visitor()
        except Problem as problem:
            raise Unusable(f"{origin}: {problem.detail}") from None
        await create_server(visitor).run_stdio_async()
