"""One task: the conversation, and whether the shop's database ends as it should."""

import json
import random
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass

from benchmarks.retail.customer import Customer
from benchmarks.retail.shop import Account
from benchmarks.retail.tasks import Task


@dataclass
class Result:
    task: str
    passed: bool
    wrong_writes: int
    handed_off: bool  # though the customer did not ask for a person
    counts: Counter
    transcript: list

    def __str__(self):
        turns = "".join(f"> {said}\n{reply}\n\n" for said, reply in self.transcript)
        return f"## Task {self.task}: {'passed' if self.passed else 'failed'}\n\n{turns}"


def run_task(written, db_text, shop, open_ticket, seed, number):
    """`open_ticket(email)` gives a ticket, whose `say(text)` gives the reply and which knows if it is `handed_off`."""
    task, db = Task.of(written, db_text), json.loads(db_text)
    rng = random.Random(f"{seed} {task.id}")
    task.user_id = task.user_id or rng.choice(list(db["users"]))
    # Tasks share users and run side by side, so each has its own address, which leads to its own database.
    email = db["users"][task.user_id]["email"].replace("@", f"+{number}@")
    account = shop.accounts[email] = Account(json.loads(db_text), task.user_id)
    customer, ticket, transcript = Customer(task, db, rng), open_ticket(email), []
    messages, reply, asked_for_person = customer.talk(), None, False
    with suppress(StopIteration):
        while not ticket.handed_off:
            said = messages.send(reply)
            reply = ticket.say(said)
            transcript.append((said, reply))
            asked_for_person = customer.has_finished and task.wants_person
    del shop.accounts[email]
    wrong = (Counter(account.written) - Counter(task.expected)).total()
    passed = not wrong and account.db == task.final_db(db_text) and (ticket.handed_off or not task.wants_person)
    return Result(task.id, passed, wrong, ticket.handed_off and not asked_for_person, customer.counts, transcript)
