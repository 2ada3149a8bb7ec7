"""The decide role: takes the NLP service's answers, merges the facts and plans."""

import time
from datetime import timedelta
from functools import partial

import structlog

from ticketplan.consumers.attempts import AFTER_FAILURE, AFTER_OUTAGE, Attempts, current_contexts
from ticketplan.consumers.messages import task_arguments, validated
from ticketplan.consumers.worker_loop import WorkerLoop
from ticketplan.domain.jobs import HEARTBEAT, Delivery, Queue, ReadReply
from ticketplan.engine.async_steps import child_jobs
from ticketplan.engine.driver import advance
from ticketplan.engine.extraction import ask_to_read, give_up_reading, take_extractions
from ticketplan.engine.model_requests import take_advice
from ticketplan.service import playground
from ticketplan.service.unit_of_work import UnitOfWorkFactory
from ticketplan.store import feed, outbox, spending
from ticketplan.telemetry import tracing
from ticketplan.telemetry.metrics import meters

log = structlog.get_logger()

LONGEST_WAIT = timedelta(minutes=15)


class Decide:
    def __init__(self, uow_factory: UnitOfWorkFactory, worker_loop: WorkerLoop) -> None:
        self._uow_factory = uow_factory
        self._wakings = Attempts(uow_factory, worker_loop, Queue.DECIDE, self._plan)
        self._replies = Attempts(uow_factory, worker_loop, Queue.NLP, self._take_replies)

    def turn(self) -> None:
        arguments = task_arguments(self._uow_factory.broker.receive(Queue.DECIDE, wait=0.5))
        answers = []
        replies = validated(ReadReply, (one for one in arguments if "status" in one))
        self._note_spending(replies)
        for reply in replies:
            if reply.trial:
                self._replies.in_transaction(reply.tenant, partial(playground.take_answer, reply=reply))
            elif reply.status in ("read", "advised", "unreadable", "unknown_questions"):
                answers.append(reply)
            else:
                self._take_notice(reply)
        for reply in answers:
            meters().queue_wait.labels(Queue.DECIDE).observe(max(time.time() - reply.answered.timestamp(), 0))
        self._replies.run(answers)
        self._wakings.run(validated(Delivery, (one for one in arguments if "status" not in one)))
        if answers:
            self._wakings.note_progress(max(reply.answered for reply in answers))

    def _note_spending(self, replies: list[ReadReply]) -> None:
        """Apart from the tickets' own work, since an answer that comes too late or is of no use was paid for too."""
        for tenant in {reply.tenant for reply in replies if reply.spent}:
            spent = [reply.spent for reply in replies if reply.spent and reply.tenant == tenant]
            self._replies.in_transaction(tenant, partial(spending.add, spent=spent))

    def _plan(self, tenant: str, deliveries: list[Delivery]) -> None:
        with self._uow_factory.begin(tenant, Queue.DECIDE) as uow:
            for ctx, _ in current_contexts(uow, deliveries):
                advance(ctx)

    def _take_replies(self, tenant: str, replies: list[ReadReply]) -> None:
        taught = set()
        with self._uow_factory.begin(tenant, Queue.NLP) as uow:
            # Asynchronous steps last, since the end of one replaces the ticket's own work.
            for ctx, reply in current_contexts(uow, sorted(replies, key=lambda one: bool(one.side)), queued=False):
                if reply.side:
                    child_jobs.take_reply(ctx, reply)
                    continue
                if reply.status == "unknown_questions":
                    # One copy of the examples serves a whole batch, unless this request has missed before.
                    teach = reply.missed or ctx.playbook.hash not in taught
                    taught.add(ctx.playbook.hash)
                    if ask_to_read(ctx, missed=True, with_questions=teach):
                        continue
                elif reply.status == "advised":
                    take_advice(ctx, embedding=reply.embedding, draft=reply.draft, failure=reply.reason or None)
                elif reply.status == "read":
                    take_extractions(ctx, reply.extractions)
                else:
                    give_up_reading(ctx, reply.reason)
                advance(ctx)

    def _take_notice(self, notice: ReadReply) -> None:
        """The NLP service has no database, so its attempts are counted here."""
        replies = self._replies
        if notice.status == "outage":
            log.warning(
                "outage",
                queue=Queue.NLP,
                reason=notice.reason,
                **tracing.ids(notice.tenant, notice.ticket, notice.trace),
            )
            wait = timedelta(seconds=notice.retry_after)
            if notice.over_budget:
                wait = replies.in_transaction(notice.tenant, spending.time_without_tokens)
            words = "The token budget is spent." if notice.over_budget else "The model is away."
            replies.in_transaction(notice.tenant, partial(feed.note_delay, delivery=notice, words=words))
            replies.delay([notice], min(max(wait, AFTER_OUTAGE), LONGEST_WAIT), notice.reason)
            return
        if notice.status != "working":
            replies.count(notice, outbox.claim_reading)
        if notice.status == "failed":
            replies.delay([notice], AFTER_FAILURE)
        else:
            extra = timedelta(seconds=2 * HEARTBEAT)
            replies.in_transaction(notice.tenant, partial(outbox.keep_alive, delivery=notice, extra=extra))
        if notice.written:
            replies.in_transaction(notice.tenant, partial(feed.note_writing, notice=notice))
