"""One workload through Ticketplan, plain Celery, DBOS and LangGraph. With --tune, each peer's settings are compared.

The systems take turns, round after round, so that a slow minute of the machine falls on all. Figures are medians.
A peer gets the best throughput and the best latency of its settings, even if they are not of the same one.
"""

import sys
from collections import defaultdict
from contextlib import ExitStack

from benchmarks.pipeline.peers import Celery, Dbos, LangGraph
from benchmarks.rig import system
from benchmarks.rig.report import report, say
from benchmarks.rig.shipped import Ticketplan
from tests.support import servers

ROUNDS = 3
SECONDS = 6
IDLE_TICKETS = 10


def warmed(one):
    """Gives how many tickets keep it busy for a round."""
    return round(one.tickets_per_s(round(one.tickets_per_s(30) * 2)) * SECONDS)


def peers_on(brokers):
    return [(Celery, name, server) for name, server in brokers.items()] + [(Dbos, None, None), (LangGraph, None, None)]


def compare(postgres, brokers, stack):
    starts = [(Ticketplan, name, server) for name, server in brokers.items()]
    starts += [(peer, name, server, how) for peer, name, server in peers_on(brokers) for how in peer.TUNINGS[:2]]
    sizes, rates, idle = {}, defaultdict(list), defaultdict(list)
    for kind, *arguments in starts:
        say(f"Starting {kind.name} {arguments[0] or ''}")
        one = stack.enter_context(kind(postgres, *arguments))
        sizes[one] = warmed(one)
    for number in range(ROUNDS):
        say(f"Round {number + 1} of {ROUNDS}")
        for one, size in sizes.items():
            rates[one].append(one.tickets_per_s(size))
            idle[one] += one.idle_ms(IDLE_TICKETS)
    fastest = max(system.median(rates[one]) for one in sizes if not isinstance(one, Ticketplan))
    alike = defaultdict(list)
    for one in sizes:
        one.check_writes()
        alike[one.name, one.broker].append(one)
    for (name, broker), tuned in alike.items():
        rounds = max((rates[one] for one in tuned), key=system.median)
        rate, latency = system.median(rounds), min(system.median(idle[one]) for one in tuned)
        row = {"system": name, "broker": broker, "tickets_per_s": rate, "idle_p50_ms": latency}
        yield row | {"times_fastest_peer": round(rate / fastest, 2), "rounds": list(map(round, rounds))}


def tune(postgres, brokers, _):
    for peer, name, server in peers_on(brokers):
        for tuning in peer.TUNINGS:
            with peer(postgres, name, server, tuning) as one:
                rate, idle = one.tickets_per_s(warmed(one)), one.idle_ms(IDLE_TICKETS)
            row = {
                "system": peer.name,
                "broker": name,
                "tickets_per_s": round(rate),
                "idle_p50_ms": system.median(idle),
            }
            say(row := row | tuning)
            yield row


def main():
    with ExitStack() as stack:
        postgres = stack.enter_context(system.postgres())
        brokers = {"redis": stack.enter_context(servers.redis()), "rabbitmq": stack.enter_context(servers.rabbitmq())}
        report(list((tune if "--tune" in sys.argv else compare)(postgres, brokers, stack)))


main()
