"""What scenarios and golden cases can expect of a conversation, and how it is compared."""

from collections.abc import Iterator, Mapping
from decimal import Decimal, InvalidOperation
from typing import Any

from ticketplan.domain.conversation import Answer
from ticketplan.domain.extraction import spelled
from ticketplan.domain.keys import canonical
from ticketplan.evaluation.scenarios.format import ExpectedConversation
from ticketplan.evaluation.scenarios.stage import Stage
from ticketplan.planner.errors import Finding, Location, quoted, unknown
from ticketplan.planner.policy.model import Policy
from ticketplan.planner.policy.requests.clusters import unnumbered
from ticketplan.planner.policy.values import match, spell

Difference = tuple[tuple[str, ...], str, str]
"""The keys under `expect`, what was expected, and what was found."""


def questions_of(policy: Policy) -> list[str]:
    """What `asks` can name of the questions to the customer."""
    answers = [name for request in policy.requests.values() for name in request.collect]
    return [*dict.fromkeys(answers), "confirm", "clarify"] if policy.requests else []


def mistakes_in(place: Location, expect: ExpectedConversation, policy: Policy) -> Iterator[Finding]:
    for label in expect.requests or ():
        if not _is_label(label, policy):
            yield (*place, "requests", label), unknown("request", label, policy.requests)
    for key in expect.answers:
        label, _, name = key.rpartition(".")
        if label and not _is_label(label, policy):
            yield (*place, "answers", key), unknown("request", label, policy.requests)
            continue
        requests = [policy.requests[unnumbered(label)[0]]] if label else policy.requests.values()
        if name not in (known := [one for request in requests for one in request.collect]):
            yield (*place, "answers", key), unknown("answer", name, dict.fromkeys(known))
    if expect.language and policy.languages and expect.language not in policy.languages:
        yield (*place, "language"), f"{quoted(expect.language)} is not among the policy's 'languages'"


def differences(expect: ExpectedConversation, stage: Stage) -> Iterator[Difference]:
    ticket, talk = stage.ticket, stage.ticket.agenda.conversation
    statuses = {one.label: one.status for one in talk.requests}
    if expect.requests is not None and expect.requests != statuses:
        yield ("requests",), _listed(expect.requests), _listed(statuses)
    for key, expected in expect.answers.items():
        given = _given(key, stage)
        if not _are(expected, given):
            actual = "; ".join(answer.shown for answer in given.values())
            yield ("answers", key), shown(expected), actual or "no answer"
    options = talk.question.listed.labels if talk.question and talk.question.listed else []
    if expect.options is not None and not (
        len(options) == len(expect.options) and all(map(str.__contains__, options, expect.options))
    ):
        yield ("options",), "; ".join(expect.options) or "none", "; ".join(options) or "none"
    if expect.language and expect.language != stage.language:
        yield ("language",), expect.language, stage.language
    if expect.resolved is not None and expect.resolved != ticket.is_resolved:
        yield ("resolved",), spell(expect.resolved), spell(not expect.resolved)


def _is_label(label: str, policy: Policy) -> bool:
    name, sign, number = label.partition("#")
    return name in policy.requests and (not sign or (number.isdecimal() and int(number) > 1))


def _listed(statuses: Mapping[str, str]) -> str:
    return ", ".join(f"{label}: {status}" for label, status in statuses.items()) or "none"


def shown(expected: Any) -> str:
    if expected is None:
        return "no answer"
    return expected if isinstance(expected, str) else canonical(expected)


def _given(key: str, stage: Stage) -> dict[str, Answer]:
    """By the item of a `for_each`, or by "". An answer's bare name is that of the newest request to collect it."""
    label, _, name = key.rpartition(".")
    requests = stage.playbook.policy.requests
    states = reversed(stage.ticket.agenda.conversation.requests)
    label = label or next((one.label for one in states if name in requests[one.name].collect), "")
    answers = stage.answers.get(label, {}).items()
    return {key.partition("@")[2]: answer for key, answer in answers if key.partition("@")[0] == name}


def _are(expected: Any, given: dict[str, Answer]) -> bool:
    if expected is None or not given:
        return expected is None and not given
    if "" in given:
        return _is(expected, given[""])
    if isinstance(expected, dict):
        return all(str(item) in given and _is(one, given[str(item)]) for item, one in expected.items())
    each = expected if isinstance(expected, list) else [expected]
    return len(each) == len(given) and all(map(_is, each, given.values()))


def _is(expected: Any, answer: Answer) -> bool:
    """An option is known by its id or its label, and several stand in any order."""
    wanted, left = (one if isinstance(one, list) else [one] for one in (expected, answer.value))
    if ", ".join(map(str, wanted)) == answer.shown:
        return True
    left = list(left)
    for one in wanted:
        if (at := next((at for at, value in enumerate(left) if _equals(one, value)), None)) is None:
            return False
        del left[at]
    return not left


def _equals(expected: Any, value: Any) -> bool:
    if isinstance(value, bool):
        return match(expected, (False, True)) is value
    if isinstance(value, dict) and "value" in value:
        amount, _, currency = (
            spelled(expected) if isinstance(expected, dict) and "value" in expected else str(expected)
        ).partition(" ")
        return _same_number(amount, value["value"]) and currency in ("", value.get("currency"))
    if isinstance(value, dict):
        return expected in (value, value.get("name"))
    is_number = not isinstance(expected, str) or not isinstance(value, str)
    return (
        str(expected) == str(value).partition("~")[0]
        or expected == value
        or (is_number and _same_number(expected, value))
    )


def _same_number(one: object, other: object) -> bool:
    try:
        return Decimal(str(one)) == Decimal(str(other))
    except InvalidOperation:
        return False
