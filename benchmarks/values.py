"""Amounts and dates on NLU++ banking, read as `nlp extract` reads them, and how long that takes.

A hash splits the texts in two. The rules were written with only the first half in view.
"""

import hashlib
import json
import statistics
import sys
import tempfile
import time
from datetime import UTC, date, datetime
from decimal import Decimal
from pathlib import Path

from benchmarks.rig.report import report
from ticketplan import offline_reader
from ticketplan.actions.registry import installed_kinds
from ticketplan.domain.events import event_from
from ticketplan.domain.rulebook import Rulebook
from ticketplan.nlp.config import NlpConfig
from ticketplan.nlp.service import Reader
from ticketplan.planner.policy.parser import parse_policy

DATA = Path(__file__).resolve().parents[2] / "shared" / "data" / "labelled" / "nlupp_banking.jsonl"
WRITTEN_AT = datetime(2022, 3, 15, 9, tzinfo=UTC)
POLICY = "{version: 1, name: values, details: {money: {type: money}, date: {type: date}}}"
SLOTS = {"money": ["amount_of_money"], "date": ["date", "date_from", "date_to"]}


def read(texts, folder):
    """Each text's sure values, and the milliseconds that it took."""
    rulebook = Rulebook(parse_policy(POLICY, "policy.yaml", kinds=installed_kinds()))
    reader = Reader(NlpConfig(embedding_model="none", cache_dir=folder, state_dir=folder))
    reader.learn("bench", rulebook.questions)
    envelope = {"specversion": "1.0", "id": "1", "source": "bench", "subject": "T", "type": "ticket.created"}
    for text in texts:
        tickets = offline_reader.tickets_of([event_from(envelope | {"data": {"body": text}})], rulebook, WRITTEN_AT)
        began = time.process_time()
        [result] = offline_reader.extract(reader, "bench", rulebook, tickets)
        yield result["values"], 1000 * (time.process_time() - began)


def labels(row, slots):
    """The set calls a value "ambiguous" where the text gives none, as in "some months ago"."""
    values = (row.get("slots", {}).get(slot, {}).get("value") for slot in slots)
    return [value for value in values if isinstance(value, dict)]


def is_same(found, label):
    if "year" in label:
        return found == date(label["year"], label["month"], label["day"]).isoformat()
    amount, currency = label.values()
    return (Decimal(found["value"]), found.get("currency", "ambiguous")) == (Decimal(str(amount)), currency)


def score(kind, rows_with_values):
    """`right` counts among the `labelled` texts. `wrong` and `unlabelled` count among the `sure` values."""
    tally = dict.fromkeys(("labelled", "right", "sure", "wrong", "unlabelled"), 0)
    for row, values in rows_with_values:
        found, own, every = values.get(kind), labels(row, SLOTS[kind][:1]), labels(row, SLOTS[kind])
        tally["labelled"] += bool(own)
        if found:
            tally["sure"] += 1
            tally["right"] += any(is_same(found, label) for label in own)
            tally["wrong"] += bool(every) and not any(is_same(found, label) for label in every)
            tally["unlabelled"] += not every
    return tally


def half_of(row):
    return "second half" if hashlib.sha256(row["text"].encode()).digest()[0] % 2 else "first half"


def measure(path, folder):
    rows = [json.loads(line) for line in path.read_text().splitlines()]
    values, times = zip(*read([row["text"] for row in rows], folder), strict=True)
    both = list(zip(rows, values, strict=True))
    scores = [
        {"type": kind, "texts": half, **score(kind, [one for one in both if half in ("all", half_of(one[0]))])}
        for kind in SLOTS
        for half in ("first half", "second half", "all")
    ]
    return scores, times


def main():
    if not DATA.exists():
        sys.exit(f"This benchmark needs {DATA.name} in {DATA.parent}.")
    with tempfile.TemporaryDirectory() as folder:
        scores, times = measure(DATA, Path(folder))
        sentence = "I paid 20 euros on Friday for the lamp, and it has not come. "
        [(_, long)] = read([(sentence * 2000)[:100_000]], Path(folder))
    timed = {"the first": times[0], "the median": statistics.median(times), "100,000 characters": long}
    report([*scores, *({"type": "both", "texts": texts, "cpu_ms": round(ms, 1)} for texts, ms in timed.items())])


if __name__ == "__main__":
    main()
