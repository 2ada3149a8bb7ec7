"""All the console's pages."""

from fastapi import Request, Response
from fastapi.responses import RedirectResponse
from starlette.routing import Route

from gateway.console import acts, entrance, inbox, overview, policy, sessions, ticket, tickets, trying
from gateway.console.pages import Pages, View
from gateway.problems import Problem

_last = Pages()


@_last.get("/{rest:path}", ())
async def nowhere(view: View) -> Response:
    raise Problem(404, "There is no such page.")


async def _to_the_console(request: Request) -> Response:
    return RedirectResponse(sessions.inside(request, "/"), 303)


_MODULES = entrance, inbox, tickets, ticket, acts, trying, policy, overview
PAGES = [*(page for module in _MODULES for page in module.pages), *_last]
front_door = Route("/", _to_the_console)
