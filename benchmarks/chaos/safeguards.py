"""Takes safeguards out of a worker process, to show that the checker notices. The product has no such switch.

python -m benchmarks.chaos.safeguards NAME[,NAME]... worker ROLE
"""

import json
import pkgutil
import sys
from collections.abc import Callable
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
            f"consumers.brokers.{broker}.receive_events",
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
    from tickets.outcomes import Outcome

    def wrap(perform):
        def careless(*given, **named):
            outcome = perform(*given, **named)
            return Outcome.retry(outcome.reason) if outcome.status == "unknown" else outcome

        return careless

    replace("actions.calling:perform", wrap)


def step_past_unread_text() -> None:
    replace("consumers.engine.reading:ask_to_read", lambda _: lambda *given, **named: False)


def remember_the_head() -> None:
    heads = {}

    def wrap(append):
        def from_memory(locked, tenant, *given, **named):
            locked.audit_head = heads.get((tenant, locked.key), locked.audit_head)
            append(locked, tenant, *given, **named)
            heads[tenant, locked.key] = locked.audit_head

        return from_memory

    replace("audit.records:append", wrap)


class Safeguard(NamedTuple):
    role: str
    remove: Callable[[], None]


SAFEGUARDS = {
    "commit-before-ack": Safeguard("ingest", acknowledge_at_once),
    "no-blind-retry": Safeguard("effects", retry_when_in_doubt),
    "read-before-step": Safeguard("effects", step_past_unread_text),
    "tenant-from-queue": Safeguard("ingest", believe_the_body),
    "head-under-lock": Safeguard("actions", remember_the_head),
}


def main() -> None:
    for name in sys.argv.pop(1).split(","):
        SAFEGUARDS[name].remove()
    import_module("ticketplan.cli.main").main()


if __name__ == "__main__":
    main()
