"""Rules about readings that hold for every extractor."""

from ticketplan.domain.extraction import Reading, TextFact


def no_idea(fact: TextFact) -> Reading:
    value = fact.default if fact.default is not None and fact.default in fact.values else fact.values[0]
    return Reading(value=value, confidence=1 / len(fact.values), plausible=fact.values)


def why_unlearnable(fact: TextFact) -> str | None:
    """Why no head can be trained for this fact, if so."""
    labels = {example.label for example in fact.examples}
    if len(labels) >= 2:
        return None
    problem = "has examples for only one value" if labels else "has no examples"
    return f"it {problem}; give examples for at least two values, or set TICKETPLAN_LLM_BASE_URL"
