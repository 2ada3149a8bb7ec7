"""The examples in a stored policy. They are the one part of it that erasure can change, and its hash then stays."""

import json
from collections.abc import Collection

from ticketplan.planner.policy.model import Policy


def examples_in(document: str) -> set[str]:
    facts = json.loads(document).get("facts", {}).values()
    return {text for fact in facts for texts in fact.get("examples", {}).values() for text in texts}


def without_examples(document: str, erased: Collection[str]) -> str:
    """Nothing else changes, not even the order of its keys."""
    policy = json.loads(document)
    for fact in policy.get("facts", {}).values():
        for label, texts in fact.get("examples", {}).items():
            fact["examples"][label] = [text for text in texts if text not in erased]
    return json.dumps(policy, ensure_ascii=False, separators=(",", ":"))


def stored_policy(document: str, policy_hash: str) -> Policy:
    """With the hash by which decisions, approvals and tickets name it."""
    policy = Policy.from_canonical(document)
    vars(policy)["hash"] = policy_hash
    return policy
