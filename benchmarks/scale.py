"""Whether Ticketplan keeps its pace under a long backlog and with many tickets stored, and stays fair and small."""

import time
from collections import defaultdict
from contextlib import ExitStack

from benchmarks.rig import system
from benchmarks.rig.report import report, say
from benchmarks.rig.shipped import Ticketplan
from tests.support import servers

BACKLOG = 1000
IMPORT = 20_000
STORED = 100_000
ROUNDS = 2

_UNFINISHED = (
    "SELECT EXISTS (SELECT FROM work) OR NOT EXISTS (SELECT FROM tickets WHERE tenant_id = 'default' AND id = %s)"
)


def fairness(one):
    """A quiet tenant sends one ticket after another for as long as the import lasts."""
    one.add_tenant("quiet")
    one.tickets_per_s(200)
    one.tickets_per_s(2, tenant="quiet")
    last, waits = one.send(IMPORT)[-1], []
    with one.running():
        while one.admin.execute(_UNFINISHED, [last]).fetchone()[0]:
            began = time.time()
            waits.append(one.finished_at(one.send(1, "quiet"), "quiet") - began)
    name = f"quiet tenant's ticket beside an import of {IMPORT:,}, s"
    for which, value in (("median", sorted(waits)[len(waits) // 2]), (f"worst of {len(waits)}", max(waits))):
        yield {"broker": one.broker, "measure": f"{name}, {which}", "value": round(value, 2)}


def pace(full, fresh, swamped):
    """The three take turns, so that a slow minute of the machine falls on all."""
    say(f"Working tickets until {STORED:,} are stored")
    yield {"measure": "tickets/s on the way there", "value": round(full.tickets_per_s(STORED - full.sent))}
    full.sign()
    rates = defaultdict(list)
    for one in (fresh, swamped):
        one.tickets_per_s(200)
    for number in range(ROUNDS):
        say(f"Round {number + 1} of {ROUNDS}")
        for one in (fresh, full, fresh, full, swamped, fresh, full):
            rates[one].append(one.tickets_per_s(BACKLOG * (10 if one is swamped else 1)))
    base = system.median(rates[fresh])
    yield {"measure": f"tickets/s with a backlog of {BACKLOG:,}", "value": round(base)}
    for one, name in ((swamped, "ten times the backlog"), (full, f"{STORED:,} stored")):
        yield {"measure": f"share of that with {name}", "value": round(system.median(rates[one]) / base, 2)}
    [(size,)] = full.admin.execute("SELECT pg_database_size(current_database())")
    yield {"measure": "kB stored for each ticket", "value": round(size / full.sent / 1000, 1)}
    yield {"measure": "MB of the largest worker", "value": max(max(one.peak_mb().values()) for one in rates)}
    for one in rates:
        one.check_writes()


def main():
    with ExitStack() as stack:
        postgres = stack.enter_context(system.postgres())
        with servers.rabbitmq() as rabbitmq, Ticketplan(postgres, "rabbitmq", rabbitmq) as one:
            say("Importing on RabbitMQ")
            rows = list(fairness(one))
        redis = stack.enter_context(servers.redis())
        three = [stack.enter_context(Ticketplan(postgres, "redis", redis)) for _ in range(3)]
        for one in three:
            one.freeze()
        say("Importing on Redis")
        rows += fairness(three[0])
        report(rows + [{"broker": "redis"} | row for row in pace(*three)])


if __name__ == "__main__":
    main()
