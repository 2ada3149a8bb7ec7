"""The NLP service: reads, embeds and drafts, and answers on the decide queue. It has no database."""

import threading
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from itertools import chain, islice
from typing import Any

import structlog

from ticketplan.consumers.brokers.base import Broker
from ticketplan.consumers.messages import task_arguments, validated
from ticketplan.consumers.worker_loop import describe
from ticketplan.domain.async_steps import SpecialistTurn
from ticketplan.domain.drafts import Brief, Draft
from ticketplan.domain.errors import OutageError, TokenBudgetError, UnreadableError, UsageError
from ticketplan.domain.extraction import Extraction
from ticketplan.domain.jobs import (
    HEARTBEAT,
    NlpRequest,
    Outgoing,
    Queue,
    ReadReply,
    ReadRequest,
    StepRequest,
    TurnRequest,
)
from ticketplan.nlp.service import Reader
from ticketplan.nlp.token_budget import TokenBudget
from ticketplan.telemetry import tracing
from ticketplan.telemetry.metrics import meters

log = structlog.get_logger()

Answer = dict[str, Any]

TELL_OF_A_DRAFT_EVERY = 0.2


class NlpService:
    def __init__(self, broker: Broker, reader: Reader) -> None:
        self._broker = broker
        self._reader = reader
        self._publishing = threading.RLock()

    def turn(self) -> None:
        """As a batch consumer, for a model in this process, which reads many texts faster than one after another."""
        self._serve(task_arguments(self._broker.receive(Queue.NLP, wait=0.5)))

    def handle(self, argument: object) -> None:
        """As a Celery task, for an endpoint, on which several children wait at once."""
        self._serve([argument])

    def _serve(self, arguments: Sequence[object]) -> None:
        groups: dict[object, list[NlpRequest]] = defaultdict(list)
        for one in chain.from_iterable(validated(_model_of(argument), [argument]) for argument in arguments):
            if isinstance(one, ReadRequest):
                # What may have killed a reader is read alone.
                groups[one.tenant, one.questions_hash, one.embed, one.again and one.work].append(one)
            else:
                groups[one.work] = [one]
        for request in chain(*groups.values()):
            meters().queue_wait.labels(Queue.NLP).observe(max(time.time() - request.sent.timestamp(), 0))
        # The first request also loads the model, under the heartbeat like any slow reading.
        with self._heartbeat(waiting := sorted(groups.values(), key=len)):
            while waiting:
                requests, started = waiting[0], time.time_ns()
                if requests[0].again:
                    self._reply(requests[:1], [{"status": "started"}])
                token_budget = TokenBudget(requests[0].tenant, requests[0].allowance)
                answers = self._answers(requests, token_budget)
                answers[0]["spent"] = token_budget.spent if token_budget.spent.tokens else None
                del waiting[0]
                self._reply(requests, answers)
                _tell(requests, answers, started)

    def _answers(self, requests: Sequence[NlpRequest], token_budget: TokenBudget) -> list[Answer]:
        first = requests[0]
        try:
            if isinstance(first, TurnRequest):
                return [{"status": "advised", "turn": self._reader.take_turn(first.turn, token_budget)}]
            if isinstance(first, StepRequest):
                return [self._advise(first, token_budget)]
            return self._read([one for one in requests if isinstance(one, ReadRequest)], token_budget)
        except (OutageError, UsageError) as error:
            wait = {"retry_after": getattr(error, "retry_after", 0), "over_budget": isinstance(error, TokenBudgetError)}
            return [{"status": "outage", "reason": str(error)} | wait for _ in requests]
        except Exception as error:
            if len(requests) > 1:
                return [self._answers([one], token_budget)[0] for one in requests]
            if isinstance(error, UnreadableError):
                return [{"status": "advised" if isinstance(first, StepRequest) else "unreadable", "reason": str(error)}]
            meters().failures.labels(Queue.NLP).inc()
            log.error("reading_failed", **tracing.ids(first.tenant, first.ticket, first.trace), error=describe(error))
            return [{"status": "failed"}]

    def _advise(self, request: StepRequest, token_budget: TokenBudget) -> Answer:
        if not isinstance(request.ask, Brief):
            return {"status": "advised", "embedding": self._reader.embed_query(request.ask)}
        told, next_time = "", 0.0

        def tell(written: str) -> None:
            nonlocal told, next_time
            if written != told and time.monotonic() >= next_time:
                told, next_time = written, time.monotonic() + TELL_OF_A_DRAFT_EVERY
                self._reply([request], [{"status": "working", "written": written}])

        return {"status": "advised", "draft": self._reader.draft(request.ask, token_budget, tell)}

    def _read(self, requests: Sequence[ReadRequest], token_budget: TokenBudget) -> list[Answer]:
        first = requests[0]
        if not self._reader.knows(first.tenant, first.questions_hash):
            questions = next((one.questions for one in requests if one.questions), None)
            if questions is None:
                return [{"status": "unknown_questions", "missed": one.missed} for one in requests]
            self._reader.learn(first.tenant, questions)
        texts = [text for one in requests for text in one.texts]
        times = [at for one in requests for at in one.times or [one.sent] * len(one.texts)]
        read = iter(
            self._reader.read(
                first.tenant, first.questions_hash, texts, times=times, embed=first.embed, token_budget=token_budget
            )
        )
        return [{"status": "read", "extractions": list(islice(read, len(one.texts)))} for one in requests]

    @contextmanager
    def _heartbeat(self, waiting: list[list[NlpRequest]]) -> Iterator[None]:
        """Tells the sweeper that a slow reading is not a lost one, so that no model is paid twice for it."""
        over = threading.Event()

        def beat() -> None:
            while not over.wait(HEARTBEAT):
                with self._publishing:
                    if requests := [one for group in waiting.copy() for one in group]:
                        self._reply(requests, [{"status": "working"}] * len(requests))

        if waiting:
            threading.Thread(target=beat, daemon=True).start()
        try:
            yield
        finally:
            # With the lock, so that no beat is still using the broker afterwards.
            with self._publishing:
                over.set()
                waiting.clear()

    def _reply(self, requests: Sequence[NlpRequest], answers: Sequence[Answer]) -> None:
        now, messages = datetime.now(UTC), []
        for one, answer in zip(requests, answers, strict=True):
            about = one.model_dump(include={"tenant", "ticket", "work", "sent", "trace", "began", "trial", "side"})
            reply = ReadReply(**about, **answer, answered=now)
            messages.append(Outgoing(Queue.DECIDE, reply.model_dump(mode="json", exclude_defaults=True)))
        try:
            with self._publishing:
                self._broker.publish(messages)
        except OutageError as outage:
            log.warning("publish_failed", reason=str(outage))


def _model_of(argument: object) -> type[NlpRequest]:
    keys = argument if isinstance(argument, dict) else ()
    return TurnRequest if "turn" in keys else StepRequest if "ask" in keys else ReadRequest


def _tell(requests: Sequence[NlpRequest], answers: Sequence[Answer], started_ns: int) -> None:
    meters().stage.labels(Queue.NLP).observe((time.time_ns() - started_ns) / 1e9)
    for one, answer in zip(requests, answers, strict=True) if tracing.is_exporting() else ():
        read: list[Extraction | Draft | SpecialistTurn] = [answer[key] for key in ("draft", "turn") if key in answer]
        read += answer.get("extractions", [])
        spent = [made.usage for made in read if made.usage]
        attributes = {
            "ticketplan.reading": answer["status"],
            "ticketplan.specialist.run": one.side,
            "gen_ai.request.model": read[0].model if read else None,
            "gen_ai.usage.input_tokens": sum(usage.input_tokens for usage in spent),
            "gen_ai.usage.output_tokens": sum(usage.output_tokens for usage in spent),
            "ticketplan.model.milliseconds": sum(usage.milliseconds for usage in spent),
        }
        failure = None if answer["status"] in ("read", "advised", "unknown_questions") else answer["status"]
        tracing.record("nlp", one.trace, started_ns, tracing.about(one.tenant, one.ticket) | attributes, failure)
