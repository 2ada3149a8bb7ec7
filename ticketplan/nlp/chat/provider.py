"""Asks the first endpoint that is not paused, and pauses the one that fails."""

from collections.abc import Callable, Sequence
from typing import Generic, NamedTuple, TypeVar

import structlog

from ticketplan.domain.errors import AccountError, OutageError, UnreadableError
from ticketplan.domain.extraction import Usage
from ticketplan.nlp.chat.endpoint import Endpoint
from ticketplan.nlp.chat.prompts import Prompt
from ticketplan.nlp.chat.replies import NoCompletion, ServerFault
from ticketplan.nlp.config import NlpSettings, Use
from ticketplan.nlp.masking import Mask
from ticketplan.nlp.metrics import Backend, Bill, metered
from ticketplan.nlp.shared_state import SharedState
from ticketplan.nlp.token_budget import TokenBudget

log = structlog.get_logger()

T = TypeVar("T")

# Seconds, at first and at most. A pause doubles each time that the call after it fails too.
AFTER_OUTAGE = (1, 30)
AFTER_ACCOUNT_TROUBLE = (5, 60)
# So many that an endpoint which merely fails often hardly ever gets there.
FAILURES_ALONE = 8
_SUSPECTS_KEPT = 200

_BACKENDS: dict[str, Backend] = {"llm": "endpoint", "llm_fallback": "fallback", "judge": "judge"}


class Answered(NamedTuple, Generic[T]):
    answer: T
    model: str
    usage: Usage


class Provider:
    def __init__(
        self, config: NlpSettings, shared_state: SharedState, uses: Sequence[Use] = ("llm", "llm_fallback")
    ) -> None:
        given = (config.endpoint(use) for use in uses)
        self._endpoints = [Endpoint(one, config) for one in given if one.base_url]
        self._shared_state = shared_state

    def ask(self, write: Callable[[Mask], Prompt[T]], token_budget: TokenBudget) -> Answered[T]:
        """`write` makes the prompt anew for each endpoint, with that endpoint's mask.

        Raises UnreadableError for what is wrong with this one text, and Outage if no endpoint is there.
        """
        token_budget.check(self._shared_state)
        troubles: list[OutageError | NoCompletion] = []
        for endpoint in self._endpoints:
            if pause := self._pause_of(endpoint):
                troubles.append(pause)
                continue
            prompt = write(endpoint.mask())
            try:
                return self._ask(endpoint, prompt, token_budget)
            except OutageError as outage:
                if isinstance(outage, ServerFault) and self._fails_alone(endpoint, prompt):
                    raise UnreadableError(
                        f"{endpoint.model} fails on this text each time, while it answers others"
                    ) from None
                troubles.append(self._pause(endpoint, outage))
            except NoCompletion as odd:
                troubles.append(odd)
        outages = [trouble for trouble in troubles if isinstance(trouble, OutageError)]
        raise _together(outages) if outages else troubles[0]

    def ensure_there(self) -> None:
        """Raises OutageError if every endpoint is paused."""
        pauses = [pause for endpoint in self._endpoints if (pause := self._pause_of(endpoint))]
        if len(pauses) == len(self._endpoints):
            raise _together(pauses)

    def _ask(self, endpoint: Endpoint, prompt: Prompt[T], token_budget: TokenBudget) -> Answered[T]:
        bill, there = Bill(), True
        try:
            with metered(_BACKENDS[endpoint.config.use]) as bill:
                answer = endpoint.ask(prompt, bill)
        except OutageError:
            there = False
            raise
        finally:
            token_budget.pay(self._shared_state, bill.usage)
            if there:
                self._note_life(endpoint, prompt)
        return Answered(answer, endpoint.model_for(prompt), bill.usage)

    def _fails_alone(self, endpoint: Endpoint, prompt: Prompt[T]) -> bool:
        """Such a text would pause the endpoint for ever. A failure counts only if the call before it was answered."""
        with self._shared_state.notes() as notes:
            if endpoint.config.use in notes:
                return False
            suspects = notes.get("suspects", {})
            times = suspects.pop(key := prompt.fingerprint, 0) + 1
            notes["suspects"] = dict([*suspects.items(), (key, times)][-_SUSPECTS_KEPT:])
        return bool(times >= FAILURES_ALONE)

    def _pause_of(self, endpoint: Endpoint) -> OutageError | None:
        with self._shared_state.notes() as notes:
            pause = notes.get(endpoint.config.use)
        left = pause["until"] - self._shared_state.clock() if pause else 0
        return OutageError(pause["reason"], left) if pause and left > 0 else None

    def _pause(self, endpoint: Endpoint, outage: OutageError) -> OutageError:
        first, most = AFTER_ACCOUNT_TROUBLE if isinstance(outage, AccountError) else AFTER_OUTAGE
        now = self._shared_state.clock()
        with self._shared_state.notes() as notes:
            before = notes.get(endpoint.config.use, {"until": now, "seconds": 0})
            # Calls that were out together fail together, and count as one.
            seconds = max(first, min(most, before["seconds"] * (2 if before["until"] <= now else 1)))
            until = max(before["until"], now + max(seconds, outage.retry_after))
            notes[endpoint.config.use] = {"until": until, "seconds": seconds, "reason": str(outage)}
        log.warning("endpoint_paused", endpoint=endpoint.config.use, seconds=round(until - now), reason=str(outage))
        outage.retry_after = until - now
        return outage

    def _note_life(self, endpoint: Endpoint, prompt: Prompt[T]) -> None:
        with self._shared_state.notes() as notes:
            notes.get("suspects", {}).pop(prompt.fingerprint, None)
            # A call that was out before the pause began does not end it.
            if (pause := notes.get(endpoint.config.use)) and pause["until"] <= self._shared_state.clock():
                del notes[endpoint.config.use]


def _together(outages: Sequence[OutageError]) -> OutageError:
    if len(outages) == 1:
        return outages[0]
    return OutageError("; and ".join(map(str, outages)), min(outage.retry_after for outage in outages))
