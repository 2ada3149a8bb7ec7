"""Has the NLP service read a text that belongs to no ticket. Decide puts the answer into a row, where it is awaited."""

import uuid
from typing import Any

from ticketplan.domain.extraction import Questions
from ticketplan.domain.jobs import NlpRequest, Outgoing, Queue, ReadReply, ReadRequest, StepRequest
from ticketplan.service.unit_of_work import UnitOfWorkFactory
from ticketplan.store import trials
from ticketplan.store.database import Transaction


def ask(uow_factory: UnitOfWorkFactory, tenant: str, questions: Questions, text: str, *, teach: bool = False) -> str:
    """Gives the trial's id. Nothing sends it again if it is lost: whoever waits gives up."""
    examples = questions if teach else None
    return _send(uow_factory, tenant, ReadRequest, questions_hash=questions.hash, texts=[text], questions=examples)


def ask_meaning(uow_factory: UnitOfWorkFactory, tenant: str, query: str) -> str:
    """The same, for the embedding of a query."""
    return _send(uow_factory, tenant, StepRequest, ask=query)


def _send(uow_factory: UnitOfWorkFactory, tenant: str, shape: type[NlpRequest], **asked: Any) -> str:
    key = str(uuid.uuid4())
    with uow_factory.database.transaction(tenant) as transaction:
        sent = trials.begin(transaction, key)
    request = shape(tenant=tenant, ticket=key, work=key, sent=sent, trial=True, **asked)
    uow_factory.publish([Outgoing(Queue.NLP, request.model_dump(mode="json", exclude_none=True))])
    return key


def take_answer(transaction: Transaction, reply: ReadReply) -> None:
    if reply.status not in ("started", "working"):
        trials.answer(transaction, reply)
