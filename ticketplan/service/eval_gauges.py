"""The nightly evaluation's gauges. Its job is gone before any scrape, so the clock reads them from the stored runs."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from prometheus_client.core import GaugeMetricFamily

from ticketplan.store.evaluations import Night

_BY_METRIC = {
    "score": ("The share of cases that passed. None while it is not scored.", min),
    "threshold": ("The score below which a night is bad.", min),
    "bad_nights": ("Bad nights in a row.", max),
    "judge_drift": ("The share of the fixed old answers that the judge now rules on otherwise.", max),
    "not_scored": ("Cases that an error kept from being scored.", sum),
}


def eval_gauges(nights: Sequence[Night]) -> Iterator[GaugeMetricFamily]:
    """`nights` has the newest nightly run of each tenant's each dataset. Of several, the worst shows."""
    values: dict[str, dict[str, list[float]]] = {name: defaultdict(list) for name in _BY_METRIC}
    for score in (score for night in nights for score in night.summary["scores"]):
        drift = (
            score["drift"] and score["drift"]["judged"] and len(score["drift"]["changed"]) / score["drift"]["judged"]
        )
        for name, value in (score | {"judge_drift": drift, "not_scored": score["errors"]}).items():
            if name in values and value is not None:
                values[name][score["metric"]].append(value)
    for name, (meaning, worst) in _BY_METRIC.items():
        gauge = GaugeMetricFamily(f"ticketplan_eval_{name}", meaning, labels=["metric"])
        for metric, found in values[name].items():
            gauge.add_metric([metric], worst(found))  # type: ignore[operator]
        yield gauge
    age = GaugeMetricFamily("ticketplan_eval_age_seconds", "Since the nightly run that is longest ago.")
    to_review = GaugeMetricFamily("ticketplan_eval_cases_to_review", "Cases that wait, or whose articles changed.")
    if nights:
        age.add_metric([], max(night.age for night in nights))
        to_review.add_metric([], sum(len(night.summary[key]) for night in nights for key in ("to_review", "waiting")))
    yield from (age, to_review)
