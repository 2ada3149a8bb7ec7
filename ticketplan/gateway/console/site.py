"""All the console's pages."""

from fastapi import Request, Response
from fastapi.responses import RedirectResponse
from starlette.routing import Route

from ticketplan.gateway.console import acts, inbox, login, overview, playground, policy, sessions, ticket, tickets
from ticketplan.gateway.console.pages import Pages, PageView
from ticketplan.gateway.problems import Problem

_last = Pages()


@_last.get("/{rest:path}", ())
async def nowhere(view: PageView) -> Response:
    raise Problem(404, "There is no such page.")


async def _to_the_console(request: Request) -> Response:
    return RedirectResponse(sessions.inside(request, "/"), 303)


_MODULES = login, inbox, tickets, ticket, acts, playground, policy, overview
PAGES = [*(page for module in _MODULES for page in module.pages), *_last]
front_door = Route("/", _to_the_console)
