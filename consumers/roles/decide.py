"""The decide role: takes the NLP service's answers, merges the facts and plans."""

import time
from datetime import timedelta
from functools import partial

import structlog

from consumers import tracing, trials
from consumers.attempts import AFTER_FAILURE, AFTER_OUTAGE, Attempts, current_cases
from consumers.desk import Desk
from consumers.engine.consulting import take_advice
from consumers.engine.deciding import advance
from consumers.engine.missions import delivering
from consumers.engine.reading import ask_to_read, give_up_reading, take_extractions
from consumers.lifetime import Lifetime
from consumers.messages import task_arguments, validated
from consumers.metrics import meters
from store import feed, spending, work
from tickets.work import HEARTBEAT, Delivery, Queue, ReadReply

log = structlog.get_logger()

LONGEST_WAIT = timedelta(minutes=15)


class Decide:
    def __init__(self, desk: Desk, lifetime: Lifetime) -> None:
        self._desk = desk
        self._wakings = Attempts(desk, lifetime, Queue.DECIDE, self._plan)
        self._replies = Attempts(desk, lifetime, Queue.NLP, self._take_replies)

    def turn(self) -> None:
        arguments = task_arguments(self._desk.broker.receive(Queue.DECIDE, wait=0.5))
        answers = []
        replies = validated(ReadReply, (one for one in arguments if "status" in one))
        self._note_spending(replies)
        for reply in replies:
            if reply.trial:
                self._replies.in_transaction(reply.tenant, partial(trials.take_answer, reply=reply))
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
        with self._desk.session(tenant, Queue.DECIDE) as session:
            for case, _ in current_cases(session, deliveries):
                advance(case)

    def _take_replies(self, tenant: str, replies: list[ReadReply]) -> None:
        taught = set()
        with self._desk.session(tenant, Queue.NLP) as session:
            # Missions last, since the end of one replaces the ticket's own work.
            for case, reply in current_cases(session, sorted(replies, key=lambda one: bool(one.side)), queued=False):
                if reply.side:
                    delivering.take_reply(case, reply)
                    continue
                if reply.status == "unknown_questions":
                    # One copy of the examples serves a whole batch, unless this request has missed before.
                    teach = reply.missed or case.playbook.hash not in taught
                    taught.add(case.playbook.hash)
                    if ask_to_read(case, missed=True, with_questions=teach):
                        continue
                elif reply.status == "advised":
                    take_advice(case, embedding=reply.embedding, draft=reply.draft, failure=reply.reason or None)
                elif reply.status == "read":
                    take_extractions(case, reply.extractions)
                else:
                    give_up_reading(case, reply.reason)
                advance(case)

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
            replies.count(notice, work.claim_reading)
        if notice.status == "failed":
            replies.delay([notice], AFTER_FAILURE)
        else:
            extra = timedelta(seconds=2 * HEARTBEAT)
            replies.in_transaction(notice.tenant, partial(work.keep_alive, delivery=notice, extra=extra))
        if notice.written:
            replies.in_transaction(notice.tenant, partial(feed.note_writing, notice=notice))
