"""One ticket's page."""

import re
from functools import cache, partial
from typing import Any

from fastapi import Response

from ticketplan.audit.chain.verification import verify_chain
from ticketplan.audit.explain.account import TicketAccount, account_of, outcomes, why
from ticketplan.audit.explain.call_tree import call_tree
from ticketplan.audit.explain.explanation import Moment, main_moment
from ticketplan.audit.explain.phrases import bars
from ticketplan.audit.explain.progress import strides
from ticketplan.audit.explain.story.paragraphs import is_troubled, told
from ticketplan.audit.explain.why_not import answer_why_not
from ticketplan.audit.explain.wording import Wording
from ticketplan.audit.records.decisions import recorded_facts
from ticketplan.audit.records.payloads import Record
from ticketplan.audit.records.replay import difference_in
from ticketplan.domain.errors import UsageError
from ticketplan.domain.facts import view_of
from ticketplan.domain.jobs import KEY
from ticketplan.domain.read_model import title_of
from ticketplan.domain.summary import runs_json, waiting_for
from ticketplan.domain.ticket import Ticket
from ticketplan.gateway.access.scopes import Scope
from ticketplan.gateway.console.pages import Pages, PageView
from ticketplan.gateway.console.requests_to_staff import asks_of
from ticketplan.gateway.problems import Problem
from ticketplan.store import feed, outbox, terms, ticket_history, tickets
from ticketplan.store.database import Transaction
from ticketplan.store.pages import messages as messages_of

SHOWN = 150
"""Of the newest messages and records, unless all are asked for."""
_REPLAYED = 20

pages = Pages()


def named_ticket(view: PageView, transaction: Transaction) -> Ticket:
    key = view.request.path_params["key"]
    if not re.fullmatch(KEY, key) or (ticket := tickets.read(transaction, [key]).get(key)) is None:
        raise Problem(404, "There is no such ticket here. It may belong to another tenant.")
    return ticket


@pages.get("/tickets/{key}", (Scope.READ,))
def ticket_page(view: PageView) -> Response:
    with view.visit.reading() as transaction:
        ticket = named_ticket(view, transaction)
        playbook, current = cache(partial(view.visit.playbook, transaction)), terms.read(transaction, [ticket])
        account, policy = (
            account_of(transaction, ticket, playbook),
            playbook(ticket.pinned_policy or current.policy).policy,
        )
        messages = messages_of(transaction, ticket.key, private=True)
        writing = feed.being_written(transaction, ticket.key) if ticket.work else ""
        busy = outbox.at_work(transaction, [ticket.key])
        asks, horizon = asks_of(view, transaction, ticket), feed.now(transaction)
        verification = _verification(transaction, account)
    now = view_of(ticket, current.requesters[0], policy, current.now)
    first, wording = 0 if view["all"] else -SHOWN, Wording(policy)
    return view.page(
        "ticket.html",
        ticket=ticket,
        title=title_of(ticket),
        fields=ticket.fields(),
        policy=policy,
        asks=asks,
        horizon=horizon,
        messages=messages[first:],
        writing=writing,
        is_delayed=bool(busy and busy[0].delay_reason),
        facts=wording.own(recorded_facts(now.beliefs)),
        details=now.scope["details"],
        clocks=now.clocks,
        strides=strides(ticket, account.records, wording),
        waiting_for=waiting_for(ticket),
        runs=list(runs_json(ticket)),
        account=account,
        timeline=[_entry(*worded) for worded in account.worded[first:]],
        left_out=0 if view["all"] else max(len(account.records) - SHOWN, 0),
        tree=call_tree(account.records[first:]),
        verification=verification,
        **_why(view, account),
    )


def _why(view: PageView, account: TicketAccount) -> dict[str, Any]:
    moments, number = account.moments, view.number("decision")
    if number > len(moments):
        raise Problem(404, f"There is no decision {number}: this ticket has {len(moments)}.")
    chosen = moments[number - 1] if number else None
    moment: Moment | None = chosen or (main_moment(moments) if moments else None)
    try:
        why_not = answer_why_not(account, view["why_not"], chosen).sentences if view["why_not"] else []
    except UsageError as error:
        why_not = [str(error)]
    reasons = [*why(moment), *bars(moment.data, moment.wording), *outcomes(moment)] if moment else []
    return {"moment": moment, "reasons": reasons, "why_not": why_not}


def _entry(record: Record, wording: Wording) -> dict[str, Any]:
    (headline, *lines), snapshots = told(record, wording), []
    if record["kind"] == "action":
        after = wording.own(record["data"]["after"])
        snapshots = [(name, record["data"]["before"].get(name), new) for name, new in after.items()]
    troubled = is_troubled(record["data"]) or record["kind"] == "parked"
    return {"record": record, "headline": headline, "lines": lines, "snapshots": snapshots, "troubled": troubled}


def _verification(transaction: Transaction, account: TicketAccount) -> dict[str, Any]:
    ticket, records, head = account.ticket, account.records, ticket_history.head(transaction, account.ticket.key)
    claimed = {"source": ticket.source, "ticket": ticket.subject, "records": head.records, "hash": head.hash}
    found = verify_chain(records, claimed, (moment.rulebook.hash for moment in account.moments)).listed
    problems = [f"Record {one['seq']}: {one['problem']}." for one in found]
    replayed = account.moments[-_REPLAYED:]
    for moment in replayed:
        if difference := difference_in(moment.data, moment.rulebook):
            problems.append(f"Record {moment.record['seq']}: {difference}.")
    if head.signed_seq and head.signed_hash not in [one["hash"] for one in records if one["seq"] == head.signed_seq]:
        problems.append(f"Record {head.signed_seq}: it is not the one that was signed.")
    return {"problems": problems, "replayed": len(replayed), "signed": head.signed_seq, "head": head.hash}
