"""What `mode`, `pause`, `resume`, `caps` and `status` have in common."""

import getpass
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from ticketplan.cli import options
from ticketplan.cli.output import count, emit, show

if TYPE_CHECKING:
    from ticketplan.installation import Installation
    from ticketplan.service.controller import Controller

_MODES = {
    "shadow": "in shadow: it decides and records, and writes nothing",
    "draft": "in draft: replies become private notes",
    "live": "live",
}
_CAPS = {"each_action": "Each action", "recipient": "Replies to one recipient", "domain": "Replies to one domain"}


@contextmanager
def at_the_controls(
    tenant: str, user: str | None, note: str | None, as_json: bool, *, of_a_helpdesk: bool = False
) -> Iterator["Controller"]:
    """Afterwards, shows how they stand."""
    from ticketplan.service.controller import Controller, register
    from ticketplan.store import users

    with options.installation() as here:
        with here.database.transaction(here.tenant(tenant)) as transaction:
            by = users.find(transaction, user).name if user else getpass.getuser()
        # Only then, so that a broken connections file or a missing secret never stands in the way of `pause`.
        if of_a_helpdesk:
            register(here.database, here.connections.helpdesks.values())
        yield Controller(here.database, tenant, by, note)
        show_controls(here, tenant, as_json)


def show_controls(here: "Installation", tenant: str, as_json: bool) -> None:
    from ticketplan.service.overview import overview

    with here.database.transaction(here.tenant(tenant)) as transaction:
        state = overview(transaction)
    if as_json:
        emit(state)
    else:
        in_words(state)


def in_words(state: dict[str, Any]) -> None:
    show(f"Tenant {state['tenant']} is {_MODES[state['mode']]}.", "bold")
    for action, mode in state["action_modes"].items():
        show(f"  The action {action} is {_MODES[mode].partition(':')[0]}.")
    for name, helpdesk in state["helpdesks"].items():
        mode = _MODES[helpdesk["mode"]].partition(":")[0]
        show(f"  The helpdesk {name} is {mode}, for what customers write from {_when(helpdesk['cut_over'])}.")
    if paused := ["everything"] * state["paused"] + state["paused_actions"]:
        show(f"Paused: {', '.join(paused)}. Events are still taken in.", "yellow")
    if state["restored_at"] and not state["caught_up"]:
        show(f"Writes are checked against the restore of {_when(state['restored_at'])}.", "yellow")
    for line in _caps(state):
        show(line)
    for line in state["waiting"]:
        show(f"{count(line['tickets'], 'ticket')} waiting for {line['awaited']}, since {_when(line['since'])}.", "cyan")


def _caps(state: dict[str, Any]) -> Iterator[str]:
    caps, lines = state["caps"], []
    for name, words in _CAPS.items():
        if caps[name]:
            lines.append(f"  {words}: {_per_hour(caps[name])}")
        elif state["helpdesks"]:
            lines.append(f"  {words}: {_per_hour(state['helpdesk_caps'][name])} on helpdesks' tickets, by default")
    lines += [f"  {action}: {_per_hour(cap)}" for action, cap in caps["actions"].items()]
    lines += [f"  Steps in one turn of a ticket: {caps['steps']:,}"] if caps["steps"] else []
    lines += [f"  Tokens: {caps['tokens']:,} a day"] if caps["tokens"] else []
    yield "Caps:" if lines else "No caps are set."
    yield from lines
    if spent := state["tokens_today"]["spent"]:
        guessed = state["tokens_today"]["estimated"]
        estimated = f", {guessed:,} of them estimated" * bool(guessed)
        yield f"Spent today at model endpoints: {count(spent, 'token')}{estimated}."


def _per_hour(cap: int | str) -> str:
    return "no cap" if cap == "off" else f"{cap:,} an hour"


def _when(time: str) -> str:
    return f"{time[:16].replace('T', ' ')} UTC"
