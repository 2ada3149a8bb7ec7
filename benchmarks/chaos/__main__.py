"""The command line of scripts/chaos."""

import argparse
import json
import signal
import sys
import time
from pathlib import Path

from benchmarks.chaos.faults import KINDS
from benchmarks.chaos.report import has_failed, table
from benchmarks.chaos.rig import BROKERS
from benchmarks.chaos.run import Options, run
from benchmarks.chaos.safeguards import SAFEGUARDS
from benchmarks.chaos.supervisor import CannotStart

_TICKETS_PER_FAULT = 100


def parse() -> tuple[argparse.Namespace, Options]:
    parser = argparse.ArgumentParser(
        prog="scripts/chaos",
        description="Works tickets while processes and servers fail. Exits with 1 if a promise was broken.",
    )
    add = parser.add_argument
    add("--tickets", type=int, default=10_000, metavar="N", help="at least so many on each broker (10,000)")
    add("--seed", type=int, default=1, metavar="N", help="chooses the tickets and the order of the faults (1)")
    add("--json", action="store_true", help="print one JSON object for each broker")
    add("--broker", choices=BROKERS, help="only this one")
    add("--faults", type=int, metavar="N", help="one for each 100 tickets, and at least one of each kind")
    add("--only", action="append", choices=KINDS, metavar="KIND", help=f"only these faults: {', '.join(KINDS)}")
    add("--without", action="append", choices=SAFEGUARDS, metavar="SAFEGUARD", help=f"remove: {', '.join(SAFEGUARDS)}")
    add("--quick", action="store_true", help="time no resumption, and give calls less time")
    add(
        "--logs",
        type=Path,
        metavar="FOLDER",
        help="keep the workers' logs there, and the history of an example of each finding",
    )
    given = parser.parse_args()
    kinds = list(dict.fromkeys(given.only or KINDS))
    faults = max(len(kinds), given.tickets // _TICKETS_PER_FAULT) if given.faults is None else given.faults
    if faults < 1:
        parser.error("--faults must be 1 or more")
    if given.tickets < faults:
        parser.error(f"each fault needs a ticket to strike; give --tickets {faults} or more, or fewer --faults")
    return given, Options(given.tickets, faults, given.seed, kinds, given.without or [], given.quick, given.logs)


def main() -> int:
    given, options = parse()
    # So that the servers are stopped and their folders removed.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    results, began = [], time.monotonic()
    for broker in [given.broker] if given.broker else BROKERS:

        def say(text: str, broker: str = broker) -> None:
            print(f"{time.monotonic() - began:5.0f} s  {broker}: {text}", file=sys.stderr)

        say(f"starting, for {options.tickets:,} tickets with seed {options.seed}")
        results.append(run(broker, options, say))
        if given.json:
            print(json.dumps(results[-1]), flush=True)
    print(table(results), file=sys.stderr)
    return int(any(map(has_failed, results)))


if __name__ == "__main__":
    try:
        sys.exit(main())
    except CannotStart as error:
        print(f"scripts/chaos: {error}", file=sys.stderr)
        sys.exit(2)
    except KeyboardInterrupt:
        sys.exit(130)
