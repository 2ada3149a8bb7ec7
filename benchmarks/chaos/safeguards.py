"""Takes safeguards out of a worker process, to show that the checker notices. The product has no such switch.

python -m benchmarks.chaos.safeguards NAME[,NAME]... worker ROLE
"""

import json
import pkgutil
import sys
from collections.abc import Callable
from functools import partial
from importlib import import_module
from typing import NamedTuple


def replace(target: str, wrap: Callable[[Callable], Callable]) -> None:
    """`target` is `module:name` or `module:Class.name`. Modules that have imported it get the new one too."""
    module, _, path = target.partition(":")
    inner, _, name = path.rpartition(".")
    try:
        owner = pkgutil.resolve_name(f"{module}:{inner}") if inner else import_module(module)
        old = getattr(owner, name)
    except (ImportError, AttributeError):
        sys.exit(f"Cannot remove a safeguard: {target} is gone. Mend benchmarks/chaos/safeguards.py.")
    new = wrap(old)
    for holder in [
        owner,
        *(one for one in list(sys.modules.values()) if getattr(one, "__dict__", {}).get(name) is old),
    ]:
        setattr(holder, name, new)


def _on_receiving(change: Callable) -> None:
    for broker in ("redis:RedisBroker", "rabbitmq:RabbitBroker"):
        replace(
            f"ticketplan.consumers.brokers.{broker}.receive_events",
            lambda receive: lambda self, *given, **named: change(self, receive(self, *given, **named)),
        )


def acknowledge_at_once() -> None:
    def acknowledged(broker, events):
        broker.acknowledge()
        return events

    _on_receiving(acknowledged)


def believe_the_body() -> None:
    _on_receiving(lambda _, events: [e._replace(tenant=json.loads(e.raw).get("tenant", e.tenant)) for e in events])


def retry_when_in_doubt() -> None:
    from ticketplan.domain.outcomes import Outcome

    def wrap(perform):
        def careless(*given, **named):
            outcome = perform(*given, **named)
            return Outcome.retry(outcome.reason) if outcome.status == "unknown" else outcome

        return careless

    replace("ticketplan.actions.call_runner:perform", wrap)


def remember_the_head() -> None:
    heads = {}

    def wrap(append):
        def from_memory(locked, tenant, *given, **named):
            locked.audit_head = heads.get((tenant, locked.key), locked.audit_head)
            append(locked, tenant, *given, **named)
            heads[tenant, locked.key] = locked.audit_head

        return from_memory

    replace("ticketplan.audit.records.entries:append", wrap)


def always(answers: dict[str, object]) -> Callable[[], None]:
    """Each target gives its answer, and does nothing."""

    def remove() -> None:
        for target, answer in answers.items():
            replace(target, partial(_constant, answer))

    return remove


def _constant(answer: object, old: object) -> object:
    def constant(*_given, **_named):
        return answer

    return property(constant) if isinstance(old, property) else constant


def step_past_the_inbox() -> None:
    replace(
        "ticketplan.engine.context:TicketContext.behind",
        lambda _: property(lambda self: False, lambda self, value: None),
    )


def keep_the_state() -> None:
    replace("ticketplan.audit.erasure.redaction:redact", lambda _: lambda ticket, scope: ticket)


def give_up_in_an_outage() -> None:
    replace(
        "ticketplan.consumers.worker_loop:WorkerLoop.retry_during_outage", lambda _: lambda self, attempt: attempt()
    )


class Safeguard(NamedTuple):
    roles: tuple[str, ...]
    """The processes that get the patch. `command` stands for the operator's commands."""
    remove: Callable[[], None]


SAFEGUARDS = {
    "commit-before-ack": Safeguard(("ingest",), acknowledge_at_once),
    "no-blind-retry": Safeguard(("effects",), retry_when_in_doubt),
    "read-before-step": Safeguard(("effects",), always({"ticketplan.engine.extraction:ask_to_read": False})),
    "tenant-from-queue": Safeguard(("ingest",), believe_the_body),
    "head-under-lock": Safeguard(("actions",), remember_the_head),
    "notice-restore": Safeguard(("effects",), always({"ticketplan.engine.restores:doubt_about": None})),
    "once-for-each-order": Safeguard(
        ("ingest", "gateway", "effects"),
        always({"ticketplan.engine.once:per_keys": [], "ticketplan.domain.ticket:Ticket.has_open_write": False}),
    ),
    "list-before-step": Safeguard(("effects",), step_past_the_inbox),
    "doubt-the-clock": Safeguard(
        ("ingest", "gateway"),
        always({"ticketplan.domain.stamps:_is_wrong": False, "ticketplan.domain.stamps:may_be_later": False}),
    ),
    "list-the-unanswered": Safeguard(("decide", "actions"), always({"ticketplan.domain.needs:needs_of": ()})),
    "right-to-correct": Safeguard(("gateway",), always({"ticketplan.engine.authority:check_corrections": None})),
    "denial-holds": Safeguard(("effects",), always({"ticketplan.engine.approvals:is_denied": False})),
    "read-back": Safeguard(("effects",), always({"ticketplan.actions.http:Http.can_read_back": False})),
    "erase-state": Safeguard(("command",), keep_the_state),
    "outlast-outage": Safeguard(("ingest", "decide", "actions"), give_up_in_an_outage),
}


def main() -> None:
    for name in sys.argv.pop(1).split(","):
        SAFEGUARDS[name].remove()
    import_module("ticketplan.cli.main").main()


if __name__ == "__main__":
    main()
