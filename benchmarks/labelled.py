"""The public labelled sets, and their splits. Nothing was tuned on the part of each that is held out."""

import csv
import random
import sys
from pathlib import Path

from sklearn.model_selection import train_test_split

from ticketplan.domain.extraction import Example

FOLDER = Path(__file__).resolve().parents[2] / "shared" / "data" / "labelled"


def rows(path: Path) -> list[dict[str, str]]:
    if not path.exists():
        sys.exit(f"This benchmark needs {path.name} in {path.parent}.")
    with path.open(newline="", encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def banking() -> tuple[list[Example], list[Example]]:
    """Four fifths of BANKING77's training set, and the fifth that is held out."""
    examples = [Example(text=row["text"], label=row["category"]) for row in rows(FOLDER / "banking77_train.csv")]
    return train_test_split(examples, test_size=0.2, stratify=[one.label for one in examples], random_state=77)


def few(examples: list[Example], each: int, seed: int) -> list[Example]:
    by_label: dict[object, list[Example]] = {}
    for example in random.Random(seed).sample(examples, len(examples)):
        by_label.setdefault(example.label, []).append(example)
    return [example for some in by_label.values() for example in some[:each]]


def tweets() -> list[dict[str, str]]:
    return rows(FOLDER / "xci_complaints_severity.csv")


def support_tweets() -> tuple[list[Example], list[Example]]:
    """A third of the tweets to support accounts, and the rest, which is held out. True is negative, false positive."""
    examples = [
        Example(text=row["tweet"], label=tone == "negative")
        for row in tweets()
        if not row["domain"].startswith("random_") and (tone := row["sentiment"].lower()) != "neutral"
    ]
    return train_test_split(examples, test_size=2 / 3, stratify=[one.label for one in examples], random_state=77)


def complaints() -> set[str]:
    """The tweets that the set's other label calls complaints. Some of them have a positive tone all the same."""
    return {row["tweet"] for row in tweets() if row["label"] == "1"}


def chatter(count: int) -> list[str]:
    """Tweets about anything, sent to nobody's support."""
    return random.Random(0).sample([row["tweet"] for row in tweets() if row["domain"].startswith("random_")], count)
