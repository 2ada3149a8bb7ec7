"""The list of tickets, with search and filters."""

from functools import partial
from typing import get_args
from urllib.parse import urlencode

from fastapi import Response

from ticketplan.domain.events import PRIORITIES, STATUSES
from ticketplan.domain.ticket import TicketState
from ticketplan.gateway.access.scopes import Scope
from ticketplan.gateway.console.pages import Pages, PageView
from ticketplan.gateway.pagination import Paging, cursor_of
from ticketplan.store import feed, read_model

PER_PAGE = 50
_CHOICES = {"standing": get_args(TicketState), "status": STATUSES, "priority": PRIORITIES[::-1]}

pages = Pages()


@pages.get("/tickets", (Scope.READ,))
async def tickets(view: PageView) -> Response:
    horizon = await view.visit.query(feed.now)
    is_current = await view.services.cards.refresh(view.caller.tenant)
    return await view.services.quick.run(partial(_page, view, horizon, is_current), repeatable=True)


def _page(view: PageView, horizon: feed.Horizon, is_current: bool) -> Response:
    asked = {name: view[name][:500] for name in ("q", *read_model.FILTERS) if view[name]}
    with view.visit.reading() as transaction:
        rows = read_model.search(
            transaction, asked.get("q", ""), asked, Paging(PER_PAGE, view["cursor"][:200]).after_time(), PER_PAGE + 1
        )
        teams = read_model.teams(transaction)
    older = urlencode(asked | {"cursor": cursor_of(rows[PER_PAGE - 1][:2])}) if len(rows) > PER_PAGE else None
    found = {"rows": rows[:PER_PAGE], "asked": asked, "older": older, "teams": teams, "choices": _CHOICES}
    return view.page("tickets.html", horizon=horizon, is_current=is_current, **found)
