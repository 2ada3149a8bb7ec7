"""The limits that a tenant's tickets share, and that guards consult: pauses, caps, bounces and outages."""

from datetime import datetime, timedelta
from typing import Literal

from ticketplan.domain.assignment import PLENTY, Pool
from ticketplan.domain.breakers import Breaker
from ticketplan.domain.controls import Controls
from ticketplan.domain.guard_results import Fail, ReachedCap, WaitInQueue
from ticketplan.domain.keys import key_of
from ticketplan.domain.outcomes import Outcome
from ticketplan.domain.strangers import name_key
from ticketplan.domain.wait_queues import EVERY_STEP, WaitQueue
from ticketplan.engine.context import Step, TicketContext
from ticketplan.engine.conversation.passages import gathers
from ticketplan.engine.ports import TenantState
from ticketplan.planner.expressions.addresses import fold_address
from ticketplan.planner.policy.model import Action


def room(line: WaitQueue, controls: Controls, tenant_state: TenantState, now: datetime) -> int:
    """How many steps of a line could start now."""
    if line.reason == "paused":
        return 0 if (controls.paused if line.about == EVERY_STEP else line.about in controls.paused_actions) else PLENTY
    if line.reason == "outage":
        breaker = tenant_state.breaker(line.about)
        return int(now >= breaker.probe_at) if breaker and breaker.probe_at else PLENTY
    if line.reason == "capacity":
        loads = tenant_state.loads(Pool.from_text(line.about))
        # With nobody left in the pool, each is called to find that out.
        return min(PLENTY, sum(load.room for load in loads)) if loads else PLENTY
    cap = controls.action_cap(line.about, from_helpdesk=line.reason == "helpdesk_cap")
    return PLENTY if cap is None else max(0, cap - tenant_state.uses(key_of("action", line.about)))


def pause_on(ctx: TicketContext, action: Action) -> WaitQueue | None:
    if ctx.controls.paused:
        return WaitQueue("paused", EVERY_STEP)
    return WaitQueue("paused", name) if (name := ctx.control_name(action)) in ctx.controls.paused_actions else None


def check_action_cap(step: Step) -> WaitInQueue | None:
    """Notes on the step what it counts towards."""
    ctx, name = step.ctx, step.ctx.control_name(step.action)
    from_helpdesk = ctx.ticket.source in ctx.controls.helpdesks
    if (cap := ctx.controls.action_cap(name, from_helpdesk=from_helpdesk)) is None:
        return None
    queue, counter = WaitQueue("helpdesk_cap" if from_helpdesk else "cap", name), key_of("action", name)
    if _is_full(ctx, counter, cap):
        text = f"{name} has reached its cap of {cap:,} an hour; further tickets wait"
        return WaitInQueue(queue, ReachedCap(counter, text))
    step.counters.append(counter)
    return WaitInQueue(queue) if step.would_jump(queue) else None


def check_recipient(step: Step) -> Fail | None:
    """A capped reply goes to a person rather than wait, since waiting would only slow a mail loop down."""
    ctx, ticket = step.ctx, step.ctx.ticket
    if not (step.kind.speaks_to_customer and ctx.mode_of(step.action) == "live"):
        return None
    author = ticket.message.author if ticket.message else {}
    address = fold_address(str(author.get("email") or ticket.requester_email or ctx.requester.get("email") or ""))
    if address and ctx.tenant_state.bounces(address):
        return Fail("bounced")
    # A mail loop answers no question, and a request may well take more turns than the cap allows.
    if (turn := ctx.conversation.turn) and turn.answered:
        return None
    targets: dict[Literal["recipient", "domain"], str] = {
        "recipient": address or f"{ticket.source} {author.get('id') or ticket.requester_id or ticket.subject}",
        "domain": address.rpartition("@")[2],
    }
    for name, target in targets.items():
        # Whoever can forge a sender could otherwise have us flood that address.
        by_default = ticket.source in ctx.controls.helpdesks or (name == "recipient" and not author.get("verified"))
        cap = ctx.controls.cap(name, by_default=by_default)
        if cap and target:
            counter = key_of(name, name_key(target))
            text = f"replies to this ticket's {name} have reached the cap of {cap:,} an hour; it may be a mail loop"
            if _is_full(ctx, counter, cap):
                return Fail("capped", cap=ReachedCap(counter, text))
            step.counters += [] if gathers(step) else [counter]
    return None


def outage_on(ctx: TicketContext, connection: str) -> WaitQueue | None:
    """While a breaker is open, only a probe gets through."""
    tenant_state = ctx.tenant_state
    if not ctx.ticket.live or (breaker := tenant_state.breaker(connection)) is None or breaker.probe_at is None:
        return None
    tenant_state.lock()
    if (breaker := tenant_state.breaker(connection)) and breaker.probe_at:
        if ctx.now < breaker.probe_at:
            return WaitQueue("outage", connection)
        breaker.note_probe(ctx.now)
        tenant_state.set_breaker(connection, breaker)
    return None


def is_outage(ctx: TicketContext, connection: str, outcome: Outcome) -> bool:
    """Tell the breaker how a call went. A refusal is an answer, and so a sign of life."""
    tenant_state, answered = ctx.tenant_state, outcome.status in ("done", "refused", "pending")
    # A dry run may have other connections of the same names.
    if not ctx.ticket.live or (answered and tenant_state.breaker(connection) is None):
        return False
    tenant_state.lock()
    breaker = tenant_state.breaker(connection) or Breaker()
    was_open = breaker.opened_at is not None
    if answered:
        tenant_state.set_breaker(connection, None)
        if was_open:
            ctx.alert("outage_over", f"the connection {connection} answers again")
        return False
    breaker.note_failure(ctx.ticket.key, ctx.now, timedelta(seconds=min(outcome.retry_after, 3600)))
    tenant_state.set_breaker(connection, breaker)
    if breaker.opened_at and not was_open:
        ctx.alert("outage", f"the connection {connection} is failing; its calls wait until it answers again")
    return breaker.opened_at is not None


def alert_once(ctx: TicketContext, cap: ReachedCap | None) -> None:
    if cap and not ctx.tenant_state.uses(alerts := key_of("alerts", cap.counter)):
        ctx.tenant_state.use([alerts])
        ctx.alert("cap", cap.alert)


def _is_full(ctx: TicketContext, counter: str, cap: int) -> bool:
    ctx.tenant_state.lock()
    return ctx.tenant_state.uses(counter) >= cap
