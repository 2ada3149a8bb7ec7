"""Prints a benchmark's rows: a table for people, or with --json one object a line."""

import json
import sys

from ticketplan.cli.output import console, table


def say(text):
    print(text, file=sys.stderr, flush=True)


def report(rows):
    if "--json" in sys.argv:
        print("\n".join(map(json.dumps, rows)))
        return
    names = list(dict.fromkeys(name for row in rows for name in row))
    shown = table(*names)
    for row in rows:
        shown.add_row(*("" if row.get(name) is None else str(row[name]) for name in names))
    console().print(shown)
