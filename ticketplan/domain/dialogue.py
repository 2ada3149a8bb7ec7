"""What the NLP service is asked to read for a policy's requests and languages."""

from ticketplan.domain.extraction import Dialogue, Meaning, TextDetail
from ticketplan.planner.expressions.names import names_in
from ticketplan.planner.policy.model import Policy
from ticketplan.planner.policy.result_uses import templates_of
from ticketplan.planner.policy.texts import Text, versions
from ticketplan.planner.policy.values import spell


def dialogue_of(policy: Policy) -> Dialogue | None:
    if not (policy.requests or policy.languages[1:] or _names_the_language(policy)):
        return None
    return Dialogue(
        languages=policy.languages,
        requests={name: _meaning(one.describe, one.examples) for name, one in policy.requests.items()},
        counter_examples=tuple(dict.fromkeys(t for one in policy.requests.values() for t in one.counter_examples)),
        values={
            f"{name}.{key}": {
                spell(value): _meaning(wanted.label_of(value), wanted.examples.get(spell(value), ()))
                for value in wanted.values
            }
            for name, request in policy.requests.items()
            for key, wanted in request.collect.items()
            if wanted.values
        },
    )


def wanted_details(policy: Policy) -> dict[str, TextDetail]:
    details = {}
    for wanted in (one for request in policy.requests.values() for one in request.collect.values()):
        if wanted.detail:
            details[wanted.detail] = TextDetail(**wanted.model_dump(include={"pattern", "type", "prefer"}), many=True)
    return details


def _meaning(describe: Text, examples: tuple[str, ...]) -> Meaning:
    first, *translated = versions(describe)
    return Meaning(describe=first, examples=(*examples, *translated))


def _names_the_language(policy: Policy) -> bool:
    uses = names_in([fact.expr for fact in policy.facts.values()], expression=True)
    uses += names_in([templates_of(action) for action in policy.actions])
    return any(use.path[:2] == ("message", "language") for use in uses)
