"""Plays a case through the workers' own decision code, with the real models and with outside calls canned."""

import time
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, TypeVar

from ticketplan.actions.call_runner import storable
from ticketplan.actions.kinds import Call
from ticketplan.domain.drafts import LONGEST_MESSAGE, MOST_MESSAGES, Brief, Draft, Spoken
from ticketplan.domain.errors import OutageError, UnreadableError
from ticketplan.domain.extraction import Extraction, Usage
from ticketplan.domain.knowledge import Hit, Query
from ticketplan.domain.outcomes import Outcome
from ticketplan.domain.readings import detail_words
from ticketplan.engine.context import Playbook
from ticketplan.engine.context import TicketContext as Engagement
from ticketplan.engine.extraction import give_up_reading, take_extractions
from ticketplan.engine.leased_calls import LeasedCall
from ticketplan.engine.model_requests import take_advice
from ticketplan.evaluation.answers import Answer, Expected, Source, Step
from ticketplan.evaluation.cases import Case
from ticketplan.evaluation.dataset import split_hint
from ticketplan.evaluation.library import Library
from ticketplan.evaluation.scenarios.conversation_checks import differences
from ticketplan.evaluation.scenarios.format import ExpectedConversation, Fields, Setting, Staff, Turn
from ticketplan.evaluation.scenarios.stage import Stage, Stuck
from ticketplan.evaluation.scenarios.stand_ins import ScenarioTenantState
from ticketplan.nlp.service import Reader
from ticketplan.nlp.token_budget import TokenBudget
from ticketplan.planner.policy.model import HAND_OFF
from ticketplan.planner.policy.requests.step_names import is_built_in, names_of

T = TypeVar("T")

# Seconds for which a model that is away is waited for, before the rest of the run gives up on it.
PATIENCE = 30

Amend = Callable[[Extraction, str, bool], Extraction]
"""Gets what was read, the text, and whether that is the last."""


class Agent:
    def __init__(self, playbook: Playbook, reader: Reader, library: Library, tenant: str) -> None:
        self.playbook, self.library = playbook, library
        self.spent = Usage()
        self.models: dict[str, None] = {}
        self._reader, self._tenant = reader, tenant
        self._read: dict[tuple[str, ...], list[Extraction]] = {}
        self._drafted: dict[str, Draft] = {}
        self._away: OutageError | None = None

    def learn(self) -> None:
        if self.playbook.reads_text:
            self._reader.learn(self._tenant, self.playbook.questions)

    def play(self, case: Case, amend: Amend | None = None) -> "LiveStage":
        """With `amend`, only the plan is of interest, and no new reply is paid for."""
        stage = LiveStage(self, case, amend)
        try:
            stage.play_all()
        except (Stuck, OutageError) as error:
            stage.error = str(error)
        return stage

    def read(self, texts: Sequence[str], times: Sequence[datetime] = ()) -> list[Extraction]:
        if (key := (*texts, *map(str, times))) not in self._read:
            questions, embed = self.playbook.questions.hash, self.playbook.embeds_text
            read = self._ask(
                lambda token_budget: self._reader.read(
                    self._tenant, questions, texts, times=times, embed=embed, token_budget=token_budget
                )
            )
            self._read[key] = read
            self.models |= dict.fromkeys(one.model for one in read)
        return self._read[key]

    def advise(self, ask: str | Brief, *, pay: bool) -> dict[str, Any]:
        if isinstance(ask, str):
            return {"embedding": self._reader.embed_query(ask)}
        if (key := ask.model_dump_json()) not in self._drafted:
            if not pay:
                return {"draft": Draft(verdict="supported", text="Not written.")}
            draft = self._drafted[key] = self._ask(lambda token_budget: self._reader.draft(ask, token_budget))
            self.models |= dict.fromkeys(filter(None, [draft.model]))
        return {"draft": self._drafted[key]}

    def _ask(self, request: Callable[[TokenBudget], T]) -> T:
        waited = 0.0
        while not self._away:
            token_budget = TokenBudget(self._tenant)
            try:
                return request(token_budget)
            except OutageError as outage:
                if (waited := waited + (pause := max(outage.retry_after, 1))) > PATIENCE:
                    self._away = outage
                else:
                    time.sleep(pause)
            finally:
                self.spent = self.spent.plus(token_budget.spent)
        raise self._away


@dataclass
class _Around(ScenarioTenantState):
    library: Library | None = None
    said: list[Spoken] = field(default_factory=list)

    def search(self, query: Query) -> list[Hit]:
        assert self.library is not None
        return self.library.search(query)

    def are_current(self, hits: Sequence[Hit]) -> bool:
        return True

    def conversation(self, ticket: str) -> list[Spoken]:
        return [Spoken(role=one.role, text=one.text[:LONGEST_MESSAGE]) for one in self.said[-MOST_MESSAGES:]]


class LiveStage(Stage):
    def __init__(self, agent: Agent, case: Case, amend: Amend | None) -> None:
        self._agent, self._golden, self._amend = agent, case, amend
        self._surroundings = _Around(library=agent.library)
        self._is_last = False
        self._seen: dict[str, Source] = {}
        self._results: dict[str, Any] = {}
        self.error: str | None = None
        given = {key: getattr(case, key) for key in ("author", "calls", "staffed", "users", "taken")}
        setting = Setting.model_construct(requester=case.record, **given)
        super().__init__(agent.playbook, setting, start=case.start, around=self._surroundings)

    def play_all(self) -> None:
        case, said = self._golden, self._surroundings.said
        fields = case.ticket or Fields()
        opening = fields.model_copy(update={"title": case.title}) if case.title else fields
        for at, message in enumerate(case.messages):
            self._is_last = at == len(case.messages) - 1
            if message.agent:
                # What was answered then stands for what the agent has answered now.
                if at and case.messages[at - 1].customer and said[-1].role == "ticketplan":
                    said.pop()
                said.append(Spoken(role="ticketplan", text=message.agent))
            elif message.staff:
                said.append(Spoken(role="agent", text=message.staff))
                self.play(Turn(staff=Staff(reply=message.staff)))
            else:
                said.append(Spoken(role="customer", text=message.customer))
                self._hear(
                    Turn(message=message.customer, attachments=message.attachments, ticket=None if at else opening)
                )
                if (reply := self._reply()) and not self._is_last:
                    said.append(Spoken(role="ticketplan", text=reply))

    def _hear(self, turn: Turn) -> None:
        self.play(turn)
        policy, approve = self.playbook.policy, set(self._golden.approve)
        if granted := tuple(step for step in self.ticket.approvals if approve & set(names_of(step, policy))):
            before = self.happened
            self.play(Turn(approve=granted))
            self.happened.entries[:0] = before.entries
            self.happened.calls = before.calls | self.happened.calls
        for step in self.steps():
            if step.kind == "search" and step.result:
                self._seen |= {hit["article"]: _source(Hit.model_validate(hit)) for hit in step.result["articles"]}
            elif step.result is not None:
                self._results[step.action] = step.result

    def read(self, case: Engagement, texts: list[str], times: list[str], turn: Turn) -> None:
        try:
            read = self._agent.read(texts, [datetime.fromisoformat(at) for at in times])
        except UnreadableError as error:
            give_up_reading(case, str(error))
            return
        if amend := self._amend:
            read = [amend(one, text, self._is_last) for one, text in zip(read, texts, strict=True)]
        take_extractions(case, read)

    def advise(self, case: Engagement, asked: object, turn: Turn) -> None:
        ask = asked if isinstance(asked, str) else Brief.model_validate(asked)
        try:
            take_advice(case, **self._agent.advise(ask, pay=self._amend is None))
        except UnreadableError as error:
            take_advice(case, failure=str(error))

    def uncanned(self, leased_call: LeasedCall, why: str) -> Outcome:
        """A call that the case did not foresee is for the metrics to judge."""
        return storable(Outcome.done(), leased_call.kind)

    def steps(self, also: Collection[str] = ()) -> list[Step]:
        """A built-in step, other than the hand-off, is left out unless it is among `also`."""
        shown = {HAND_OFF, *also}
        return [
            one for one in self._steps() if one.is_among(shown) or not is_built_in(one.action, self.playbook.policy)
        ]

    def _steps(self) -> Iterator[Step]:
        for entry in self.happened.entries:
            data, attached = entry.data, entry.attached or {}
            if entry.kind != "action" or data["outcome"] == "retry":
                continue
            name = data["action"]
            kind = None if name == HAND_OFF else self.playbook.kind(self.playbook.action(name))
            if isinstance(kind, Call):
                arguments = attached.get("arguments", (self.happened.calls.get(name) or [None])[-1])
            else:
                # The record leaves out a field that was set to what it already held.
                named = kind.model_fields_set if kind else ()
                arguments = {field: value for field, value in self.ticket.fields().items() if field in named}
                arguments |= attached.get("fields", {}) | {k: attached[k] for k in ("query",) if k in attached}
                arguments |= {"reason": data["reason"]} if name == HAND_OFF else {}
            writes = bool(kind and kind.writes_outside and not kind.tells_staff)
            about = {
                "action": name,
                "kind": data["do"],
                "outcome": data["outcome"],
                "calls_out": isinstance(kind, Call),
                "also": names_of(name, self.playbook.policy)[1:],
            }
            yield Step(**about, arguments=arguments, result=attached.get("result"), writes=writes)

    def _reply(self) -> str | None:
        return "\n\n".join(self.happened.posted(public=True)) or None

    def _asks_as_expected(self) -> list[str]:
        """Each under the name by which the case knows it, if it does."""
        expected, policy = self._golden.expect.asks or (), self.playbook.policy
        return [next((name for name in names_of(one, policy) if name in expected), one) for one in self.asks]

    def _differences(self) -> list[str] | None:
        expect = self._golden.expect
        if expect.model_fields_set.isdisjoint(ExpectedConversation.model_fields):
            return None
        found = differences(expect, self)
        return [f"Expected {'.'.join(keys)} to be {expected}, and found {actual}." for keys, expected, actual in found]

    def answer(self, refusals: Sequence[str]) -> Answer:
        case, said = self._golden, list(self._surroundings.said)
        if case.title and said:
            said[0] = Spoken(role="customer", text=f"{case.title}\n\n{said[0].text}")
        named: Mapping[str, Source | None] = self._agent.library.articles(split_hint(one)[0] for one in case.articles)
        expected = case.expect.model_dump(include=set(Expected.model_fields)) | {"refusals": refusals}
        named_steps = [*(one.action for one in case.expect.actions or ()), *case.expect.never, *refusals]
        return Answer(
            case=case.id,
            conversation=said,
            reply=self._reply(),
            steps=self.steps(also=named_steps),
            asks=self._asks_as_expected(),
            answers={label: {key: one.shown for key, one in some.items()} for label, some in self.answers.items()},
            differences=self._differences(),
            seen=list(self._seen.values()),
            results=self._results,
            record=case.record,
            details={name: ", ".join(words) for name, words in detail_words(self.ticket).items()},
            error=self.error,
            ground_truth=case.ground_truth,
            context=list(case.context),
            articles=list(filter(None, named.values())),
            expected=Expected.model_validate(expected),
            channel=case.channel or "plain",
            languages=[case.expect.language] if case.expect.language else list(case.language),
        )


def _source(hit: Hit) -> Source:
    return Source(name=hit.article, version=hit.version, title=hit.title, url=hit.url, text=hit.text)
