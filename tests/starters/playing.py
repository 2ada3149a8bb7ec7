"""Plays what a real model read through the workers' decision code, as a scenario would."""

import csv
from functools import cache
from pathlib import Path

from ticketplan.actions.registry import installed_kinds
from ticketplan.engine.context import Playbook
from ticketplan.evaluation.scenarios.format import Turn
from ticketplan.evaluation.scenarios.stage import Stage
from ticketplan.policy_files import STARTERS, load_to_run

RELEASED_REFUNDS = Path(__file__).parent / "released" / "refunds"
"""The refunds starter from before requests. Users have copies of it, and those must go on working."""


def rows(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


@cache
def playbook_of(starter):
    return Playbook(load_to_run(STARTERS / starter), installed_kinds())


def examples_of(starter):
    policy = playbook_of(starter).policy
    texts = {text for fact in policy.facts.values() for text, _ in fact.labelled()}
    return texts.union(*(one.examples + one.counter_examples for one in policy.requests.values()))


def played(playbook, text, extraction, **setting):
    """The stage after a ticket's first message."""
    facts = {name: list(reading.plausible) for name, reading in extraction.facts.items()}
    stage = Stage(playbook)
    stage.play(Turn.model_validate({"message": text, "facts": facts} | setting))
    return stage


def steps(stage):
    return [step["action"] for step in stage.happened.of_kind("action") if step["outcome"] == "done"]
