"""The examples in a stored policy. They are the one part of it that erasure can change, and its hash then stays."""

import json
from collections.abc import Collection, Iterator
from typing import Any

from ticketplan.planner.policy.model import Policy


def places_of_examples(policy: dict[str, Any]) -> Iterator[tuple[dict[str, Any], str]]:
    """In a policy as data: each map that has examples, with their key."""
    requests = policy.get("requests", {}).values()
    answers = (answer for request in requests for answer in request.get("collect", {}).values())
    for holder in (*policy.get("facts", {}).values(), *requests, *answers):
        yield from ((holder, key) for key in ("examples", "counter_examples") if key in holder)


def _lists(policy: dict[str, Any]) -> Iterator[list[str]]:
    for holder, key in places_of_examples(policy):
        yield from holder[key].values() if isinstance(holder[key], dict) else [holder[key]]


def examples_in(document: str) -> set[str]:
    return {text for texts in _lists(json.loads(document)) for text in texts}


def without_examples(document: str, erased: Collection[str]) -> str:
    """Nothing else changes, not even the order of its keys."""
    policy = json.loads(document)
    for texts in _lists(policy):
        texts[:] = [text for text in texts if text not in erased]
    return json.dumps(policy, ensure_ascii=False, separators=(",", ":"))


def stored_policy(document: str, policy_hash: str) -> Policy:
    """With the hash by which decisions, approvals and tickets name it."""
    policy = Policy.from_canonical(document)
    vars(policy)["hash"] = policy_hash
    return policy
