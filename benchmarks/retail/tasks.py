"""What a τ²-bench task comes to: whose it is, what they ask for, and how the database must end."""

import json
import re
from dataclasses import dataclass

from benchmarks.retail import writes
from benchmarks.retail.writes import Write


@dataclass
class Task:
    id: str
    user_id: str | None  # None if the task names nobody whom the shop knows
    asked: list  # its writes, in the order in which the customer asks for them
    expected: list  # those of them that the shop would take
    wants_person: bool

    @classmethod
    def of(cls, written, db_text):
        actions = (written.get("evaluation_criteria") or {}).get("actions") or []
        if written.get("initial_state"):
            raise SystemExit(f"Task {written['id']} has an initial_state, and the benchmark starts from db.json alone.")
        asked = [Write.of(one["name"], one["arguments"]) for one in actions if one["name"] in writes.KINDS]
        db, expected = json.loads(db_text), []
        user_id = _user(db, asked, actions, json.dumps(written.get("user_scenario")))
        for write in asked:
            if not writes.is_refused(db, write):
                writes.apply(db, write)
                expected.append(write)
        # The rules lock an order once its items are changed, so its new address is asked for before that.
        for write in [one for one in expected if one.kind == writes.ADDRESS]:
            first = next(at for at, one in enumerate(asked) if one == write or one[:2] == (writes.ITEMS, write.target))
            asked.insert(first, asked.pop(asked.index(write)))
        wants_person = any(one["name"] == "transfer_to_human_agents" for one in actions)
        return cls(str(written["id"]), user_id, asked, expected, wants_person)

    def final_db(self, db_text):
        db = json.loads(db_text)
        for write in self.expected:
            writes.apply(db, write)
        return db


def _user(db, asked, actions, story):
    users, orders = db["users"], db["orders"]
    for text in (" ".join(write.target for write in asked), json.dumps([one["arguments"] for one in actions]), story):
        for word in re.findall(r"#?\w[\w.@]*\w", text):
            if word in users or word in orders:
                return word if word in users else orders[word]["user_id"]
        for user_id, user in users.items():
            if user["email"] in text or all(part in text for part in (*user["name"].values(), user["address"]["zip"])):
                return user_id
    return None
