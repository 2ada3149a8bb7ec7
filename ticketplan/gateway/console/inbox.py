"""The inbox: what needs a person, the most urgent first."""

from collections import Counter
from collections.abc import Iterator
from functools import partial

from fastapi import Response

from ticketplan.domain.needs import NEEDS
from ticketplan.gateway.access.scopes import Scope
from ticketplan.gateway.console.pages import Pages, PageView
from ticketplan.gateway.console.requests_to_staff import asks_of
from ticketplan.gateway.problems import Problem
from ticketplan.store import backlog, controls, feed, read_model, tickets
from ticketplan.store.database import Transaction
from ticketplan.store.pages import START, quarantine

PER_PAGE = 25
_SEARCHED_FOR_AN_APPROVER = 500

pages = Pages()


@pages.get("/", ())
async def inbox(view: PageView) -> Response:
    if view["need"] not in ("", *NEEDS):
        raise Problem(404, "The inbox has no such part.")
    services = view.services
    # Before the cards are brought up to date, so that the page hears of all that they may lack.
    horizon = await view.visit.query(feed.now)
    is_current = await services.cards.refresh(view.caller.tenant)
    return await services.quick.run(partial(_page, view, horizon, is_current), repeatable=True)


def _page(view: PageView, horizon: feed.Horizon, is_current: bool) -> Response:
    may_read, skip = view.may(Scope.READ), view.number("skip")
    need, limit = (view["need"] or None, PER_PAGE) if may_read else ("approval", _SEARCHED_FOR_AN_APPROVER)
    counts: Counter[str] = Counter()
    with view.visit.reading() as transaction:
        rows = read_model.inbox(transaction, need, limit + 1, skip)
        loaded = [(row, tickets.loaded_anyhow(row.source, row.subject, row.state)) for row in rows[:limit]]
        items = [(row, ticket, asks) for row, ticket in loaded if (asks := asks_of(view, transaction, ticket))]
        for needs, count in read_model.needs(transaction) if may_read else ():
            counts.update(dict.fromkeys(("", *needs), count))
        quarantined = quarantine(transaction, START, PER_PAGE) if may_read else []
        if quarantined:
            counts.update(dict.fromkeys(("", "parked"), backlog.quarantined(transaction)))
        has_tickets = bool(items) or tickets.any_exist(transaction)
        stops = list(_stops(transaction)) if may_read else []
    return view.page(
        "inbox.html",
        items=items,
        quarantined=quarantined if need == "parked" or (need is None and len(rows) <= limit) else [],
        counts=counts,
        stops=stops,
        needs=NEEDS,
        skip=skip,
        following=skip + limit if len(rows) > limit else None,
        has_tickets=has_tickets,
        horizon=horizon,
        is_current=is_current,
    )


def _stops(transaction: Transaction) -> Iterator[str]:
    """Without these, the empty inbox of an agent that does nothing would look like a quiet day."""
    now = controls.current(transaction)
    if now.paused:
        yield "The agent is paused, so tickets wait. It is resumed on the overview."
    elif now.paused_actions:
        yield f"Paused on the overview: {', '.join(now.paused_actions)}. Tickets that need such a step wait."
    if now.mode == "shadow":
        yield "The agent is in shadow mode: it plans, and writes nothing."
    # The cause names hosts and settings, which are the operator's business.
    if backlog.is_delayed(transaction):
        yield "Some tickets are put off, as a service is away or the tokens are spent. `ticketplan status` says more."
