"""Gives each metric its judge."""

from collections.abc import Callable, Iterable, Mapping

from ticketplan.evaluation.judges.base import Judge
from ticketplan.evaluation.judges.config import judge_config
from ticketplan.evaluation.judges.llm import Courtroom, LlmJudge
from ticketplan.evaluation.metrics.factuality import Factuality
from ticketplan.nlp.config import NlpConfig


def choose_judges(
    metrics: Iterable[str], models: Mapping[str, str], room: Courtroom, nlp: NlpConfig, say: Callable[[str], None]
) -> dict[str, Judge]:
    """`models` overrules the settings, by metric. A metric with no judge is left out."""
    judges: dict[str, Judge] = {}
    for name in metrics:
        if config := judge_config(name, models.get(name)):
            judges[name] = LlmJudge(config, room)
        elif name == Factuality.name and nlp.fact_check_model:
            from ticketplan.evaluation.judges.fact_checker import FactChecker

            judges[name] = FactChecker(nlp, say)
    return judges


def own_model_warnings(judges: Mapping[str, Judge], agents_models: Iterable[str | None]) -> list[str]:
    own = {_bare(model) for model in agents_models if model}
    biased: dict[str, list[str]] = {}
    for metric, judge in judges.items():
        if _bare(judge.name) in own:
            biased.setdefault(judge.name, []).append(metric)
    return [
        f"The judge of {', '.join(metrics)} is {model}, the agent's own model. A model favours its own answers; "
        "name another in TICKETPLAN_JUDGE_MODEL."
        for model, metrics in biased.items()
    ]


def _bare(model: str) -> str:
    """A router puts the provider before the name."""
    return model.rpartition("/")[2].strip().casefold()
