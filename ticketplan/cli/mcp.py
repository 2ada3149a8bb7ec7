"""`ticketplan mcp`."""

import os

from ticketplan.cli import options
from tickets.errors import Unusable

# An argument would show in the list of processes.
VARIABLE = "TICKETPLAN_API_KEY"


def mcp() -> None:
    """Be an MCP server on standard input and output, with the tenant and scopes of the key in TICKETPLAN_API_KEY."""
    if not (credential := os.environ.get(VARIABLE, "").strip()):
        raise Unusable(f"Set {VARIABLE} to an API key. `ticketplan key create --scope read` makes one.")
    import asyncio

    from gateway.mcp.stdio import serve
    from ticketplan.logs import configure_logs
    from ticketplan.serving import wiring

    with options.installation() as here:
        configure_logs(here.settings.log_level, "mcp")
        asyncio.run(serve(wiring(here), credential, VARIABLE))
