"""Has the NLP service read a text that belongs to no ticket. Decide puts the answer into a row, where it is awaited."""

import uuid
from typing import Any

from consumers.desk import Desk
from store.database import Transaction
from tickets.extraction import Questions
from tickets.work import NlpRequest, Outgoing, Queue, ReadReply, ReadRequest, StepRequest


def ask(desk: Desk, tenant: str, questions: Questions, text: str, *, teach: bool = False) -> str:
    """Gives the trial's id. Nothing sends it again if it is lost: whoever waits gives up."""
    examples = questions if teach else None
    return _send(desk, tenant, ReadRequest, questions_hash=questions.hash, texts=[text], questions=examples)


def ask_meaning(desk: Desk, tenant: str, query: str) -> str:
    """The same, for the embedding of a query."""
    return _send(desk, tenant, StepRequest, ask=query)


def _send(desk: Desk, tenant: str, shape: type[NlpRequest], **asked: Any) -> str:
    key = str(uuid.uuid4())
    with desk.database.transaction(tenant) as transaction:
        sent = transaction.row("trials.begin", id=key).asked_at
    request = shape(tenant=tenant, ticket=key, work=key, sent=sent, trial=True, **asked)
    desk.publish([Outgoing(Queue.NLP, request.model_dump(mode="json", exclude_none=True))])
    return key


def take_answer(transaction: Transaction, reply: ReadReply) -> None:
    if reply.status not in ("started", "working"):
        transaction.rows("trials.answer", id=reply.work, answer=reply.model_dump_json())


def collect(transaction: Transaction, key: str) -> ReadReply | None:
    """None while there is no answer. One is given once, and then forgotten."""
    row = transaction.row("trials.collect", id=key)
    return ReadReply.model_validate_json(row.answer) if row else None
