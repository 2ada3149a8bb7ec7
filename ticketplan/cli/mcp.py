"""`ticketplan mcp`."""

import os

from ticketplan.cli import options
from ticketplan.domain.errors import UsageError

# An argument would show in the list of processes.
VARIABLE = "TICKETPLAN_API_KEY"


def mcp() -> None:
    """Be an MCP server on standard input and output, with the tenant and scopes of the key in TICKETPLAN_API_KEY."""
    if not (credential := os.environ.get(VARIABLE, "").strip()):
        raise UsageError(f"Set {VARIABLE} to an API key. `ticketplan key create --scope read` makes one.")
    import asyncio

    from ticketplan.gateway.mcp.stdio import serve
    from ticketplan.gateway_setup import wiring
    from ticketplan.telemetry.logs import configure_logs

    with options.installation() as here:
        configure_logs(here.settings.log_level, "mcp")
        asyncio.run(serve(wiring(here), credential, VARIABLE))
