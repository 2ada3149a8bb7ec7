"""The metrics of this installation."""

import re
from importlib.metadata import entry_points

from ticketplan.domain.errors import UsageError
from ticketplan.evaluation.metrics.base import Metric
from ticketplan.evaluation.metrics.correctness import AnswerCorrectness
from ticketplan.evaluation.metrics.discipline import ToolDiscipline
from ticketplan.evaluation.metrics.factuality import Factuality
from ticketplan.evaluation.metrics.format import FormatCompliance
from ticketplan.evaluation.metrics.refusal import HarmlessRefusal

ENTRY_POINT = "ticketplan.metrics"

_BUILT_IN = (AnswerCorrectness, Factuality, ToolDiscipline, FormatCompliance, HarmlessRefusal)


def installed_metrics() -> dict[str, Metric]:
    metrics: dict[str, Metric] = {metric.name: metric() for metric in _BUILT_IN}
    for entry in sorted(entry_points(group=ENTRY_POINT), key=lambda entry: entry.name):
        plug_in = f"The plug-in {entry.name} ({entry.value})"
        # The name becomes part of a setting's, and a label in Prometheus.
        if entry.name in metrics or not re.fullmatch("[a-z][a-z0-9_]{0,62}", entry.name):
            raise UsageError(f"{plug_in} needs a name that no other metric has, of lower-case letters, digits and _.")
        try:
            metric = entry.load()()
        except Exception as error:
            raise UsageError(f"{plug_in} cannot be loaded: {error!r}. Mend or uninstall it.") from error
        if not isinstance(metric, Metric) or not (metric.question or checks_by_code(metric)):
            raise UsageError(f"{plug_in} must be a subclass of ticketplan.Metric, with a `check` or a `question`.")
        metrics[entry.name] = metric
    return metrics


def checks_by_code(metric: Metric) -> bool:
    return type(metric).check is not Metric.check
