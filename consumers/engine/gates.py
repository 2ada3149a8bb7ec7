"""What can keep a step that the policy allows from starting: a pause, a cap, a bounce or an outage."""

from datetime import datetime, timedelta
from typing import Literal

from consumers.engine.case import Case
from consumers.engine.commons import Commons
from planner.addresses import fold_address
from planner.policy import Action
from tickets.assigning import PLENTY, Pool
from tickets.breakers import Breaker
from tickets.controls import Controls
from tickets.keys import key_of
from tickets.lines import EVERY_STEP, Line
from tickets.outcomes import Outcome
from tickets.strangers import name_key


def room(line: Line, controls: Controls, commons: Commons, now: datetime) -> int:
    """How many steps of a line could start now."""
    if line.reason == "paused":
        return 0 if (controls.paused if line.about == EVERY_STEP else line.about in controls.paused_actions) else PLENTY
    if line.reason == "outage":
        breaker = commons.breaker(line.about)
        return int(now >= breaker.probe_at) if breaker and breaker.probe_at else PLENTY
    if line.reason == "capacity":
        loads = commons.loads(Pool.from_text(line.about))
        # With nobody left in the pool, each is called to find that out.
        return min(PLENTY, sum(load.room for load in loads)) if loads else PLENTY
    cap = controls.action_cap(line.about, from_helpdesk=line.reason == "helpdesk_cap")
    return PLENTY if cap is None else max(0, cap - commons.uses(key_of("action", line.about)))


def would_jump(case: Case, action: Action, line: Line) -> bool:
    """Whether others have waited for this room and the ticket's own turn has not come."""
    hold = case.ticket.holds.get(action.name)
    return not (hold and hold.called and hold.line == line) and case.commons.others_wait(line, case.ticket.key)


def pause_on(case: Case, action: Action) -> Line | None:
    if case.controls.paused:
        return Line("paused", EVERY_STEP)
    return Line("paused", action.name) if action.name in case.controls.paused_actions else None


def cap_on(case: Case, action: Action, counters: list[str]) -> Line | None:
    """Adds what the step counts towards to `counters`."""
    from_helpdesk = case.ticket.source in case.controls.helpdesks
    cap = case.controls.action_cap(action.name, from_helpdesk=from_helpdesk)
    if cap is None:
        return None
    line, counter = Line("helpdesk_cap" if from_helpdesk else "cap", action.name), key_of("action", action.name)
    text = f"{action.name} has reached its cap of {cap:,} an hour; further tickets wait"
    if _is_full(case, counter, cap, text) or would_jump(case, action, line):
        return line
    counters.append(counter)
    return None


def why_no_reply(case: Case, counters: list[str]) -> Literal["bounced", "capped"] | None:
    """A capped reply goes to a person rather than wait, since waiting would only slow a mail loop down."""
    ticket = case.ticket
    author = ticket.message.author if ticket.message else {}
    address = fold_address(str(author.get("email") or ticket.requester_email or case.requester.get("email") or ""))
    if address and case.commons.bounces(address):
        return "bounced"
    targets: dict[Literal["recipient", "domain"], str] = {
        "recipient": address or f"{ticket.source} {author.get('id') or ticket.requester_id or ticket.subject}",
        "domain": address.rpartition("@")[2],
    }
    for name, target in targets.items():
        # Whoever can forge a sender could otherwise have us flood that address.
        by_default = ticket.source in case.controls.helpdesks or (name == "recipient" and not author.get("verified"))
        cap = case.controls.cap(name, by_default=by_default)
        if cap and target:
            counter = key_of(name, name_key(target))
            text = f"replies to this ticket's {name} have reached the cap of {cap:,} an hour; it may be a mail loop"
            if _is_full(case, counter, cap, text):
                return "capped"
            counters.append(counter)
    return None


def outage_on(case: Case, connection: str) -> Line | None:
    """While a breaker is open, only a probe gets through."""
    commons = case.commons
    if not case.ticket.live or (breaker := commons.breaker(connection)) is None or breaker.probe_at is None:
        return None
    commons.lock()
    if (breaker := commons.breaker(connection)) and breaker.probe_at:
        if case.now < breaker.probe_at:
            return Line("outage", connection)
        breaker.note_probe(case.now)
        commons.set_breaker(connection, breaker)
    return None


def is_outage(case: Case, connection: str, outcome: Outcome) -> bool:
    """Tell the breaker how a call went. A refusal is an answer, and so a sign of life."""
    commons, answered = case.commons, outcome.status in ("done", "refused", "pending")
    # A dry run may have other connections of the same names.
    if not case.ticket.live or (answered and commons.breaker(connection) is None):
        return False
    commons.lock()
    breaker = commons.breaker(connection) or Breaker()
    was_open = breaker.opened_at is not None
    if answered:
        commons.set_breaker(connection, None)
        if was_open:
            case.alert("outage_over", f"the connection {connection} answers again")
        return False
    breaker.note_failure(case.ticket.key, case.now, timedelta(seconds=min(outcome.retry_after, 3600)))
    commons.set_breaker(connection, breaker)
    if breaker.opened_at and not was_open:
        case.alert("outage", f"the connection {connection} is failing; its calls wait until it answers again")
    return breaker.opened_at is not None


def _is_full(case: Case, counter: str, cap: int, alert: str) -> bool:
    commons = case.commons
    commons.lock()
    if commons.uses(counter) < cap:
        return False
    if not commons.uses(alerts := key_of("alerts", counter)):
        commons.use([alerts])
        case.alert("cap", alert)
    return True
