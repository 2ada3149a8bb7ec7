"""Holds what the model read against a case's expected facts, and finds the errors that changed the plan."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial

from ticketplan.domain.extraction import Extraction, Reading
from ticketplan.domain.readings import current_reading, detail_words
from ticketplan.domain.stored import Stored
from ticketplan.evaluation.agent import Agent, LiveStage
from ticketplan.evaluation.cases import Case
from ticketplan.evaluation.scenarios.conversation_checks import differences, shown
from ticketplan.nlp.details import with_mentions
from ticketplan.planner.policy.values import Value, match, same


class Read(Stored):
    """One fact or detail of one case."""

    fact: str
    expected: Value
    value: Value | None
    unsure: bool = False
    changed_plan: bool = False
    """With this one read rightly and surely, other steps would have been taken."""

    @property
    def right(self) -> bool:
        return same(self.value, self.expected)


def compare(agent: Agent, case: Case, stage: LiveStage) -> list[Read]:
    if stage.error:
        return []
    policy, ticket, reads = agent.playbook.policy, stage.ticket, []
    for name, written in case.expect.facts.items():
        if name in policy.facts and (expected := match(written, (fact := policy.facts[name]).values)) is not None:
            reading = current_reading(ticket, name, fact) if fact.source == "text" else None
            value = reading.value if reading else stage.facts().get(name)
            unsure = reading is not None and len(reading.plausible) > 1
            reads.append(Read(fact=name, expected=expected, value=value, unsure=unsure))
    details = {name: text for name, text in case.expect.details.items() if name in policy.details}
    said = {name: ", ".join(words) for name, words in detail_words(ticket).items()}
    reads += [Read(fact=name, expected=text, value=said.get(name)) for name, text in details.items()]
    readable = {*agent.playbook.questions.facts, *details}
    suspects = [read for read in reads if read.fact in readable and (read.unsure or not read.right)]

    def plan_with(mended: Iterable[Read]) -> object:
        return _plan(agent.play(case, partial(_mend, agent, list(mended))))

    if suspects and (best := plan_with(suspects)) != (real := _plan(stage)):
        for read in suspects:
            # The second test finds each of two errors that would both, alone, have spoilt the plan.
            others = [other for other in suspects if other is not read]
            read.changed_plan = plan_with([read]) != real or plan_with(others) != best
    return [*reads, *_of_requests(case, stage)]


def _of_requests(case: Case, stage: LiveStage) -> Iterator[Read]:
    """Another request, or another answer, always leads to other steps or another call."""
    talk, expect = stage.ticket.agenda.conversation, case.expect
    if expect.requests is not None and stage.playbook.policy.requests:
        wanted, opened = (
            ", ".join(sorted(some)) or "none" for some in (expect.requests, (one.label for one in talk.requests))
        )
        yield Read(
            fact="requests", expected=wanted, value=opened, unsure=bool(talk.unclear), changed_plan=wanted != opened
        )
    wrong = {keys[1]: actual for keys, _, actual in differences(expect, stage) if keys[0] == "answers"}
    for key, expected in expect.answers.items():
        value = wrong.get(key, shown(expected))
        yield Read(fact=f"answers.{key}", expected=shown(expected), value=value, changed_plan=key in wrong)


def _plan(stage: LiveStage) -> object:
    return [step.action for step in stage.steps()], stage.asks


def _mend(agent: Agent, reads: Sequence[Read], extraction: Extraction, text: str, is_last: bool) -> Extraction:
    facts, details = dict(extraction.facts), {}
    for read in reads:
        if read.fact not in facts:
            if str(read.expected) in text:
                details[read.fact] = (str(read.expected),)
        # A sticky fact may rest on an earlier message.
        elif is_last or (agent.playbook.policy.facts[read.fact].sticky and same(facts[read.fact].value, read.value)):
            facts[read.fact] = Reading(value=read.expected, confidence=1, plausible=(read.expected,))
    pointed = extraction.model_copy(update={"facts": facts, "details": details})
    return with_mentions(pointed, agent.playbook.questions, text, extraction.found)
