"""A fixed set of old answers with their verdicts. If these change, it is the judge that has, and not the agent."""

from collections.abc import Sequence
from itertools import chain, zip_longest

from ticketplan.domain.stored import Stored
from ticketplan.evaluation.answers import Answer, Verdict
from ticketplan.evaluation.judges.base import Judge
from ticketplan.evaluation.metrics.base import Metric
from ticketplan.evaluation.runs import Drift, EvalRun
from ticketplan.store import evaluations
from ticketplan.store.database import Database

ANCHORS = 10
"""For each metric."""


class Anchor(Stored):
    answer: Answer
    verdict: Verdict


class Anchors:
    def __init__(self, database: Database, tenant: str, dataset: str) -> None:
        self._database, self._tenant, self._dataset = database, tenant, dataset
        with database.transaction(tenant) as transaction:
            kept = evaluations.anchors(transaction, dataset)
        self.by_metric = {metric: list(map(Anchor.model_validate, anchors)) for metric, anchors in kept.items()}

    def fix(self, run: EvalRun, metric: str) -> None:
        """From the first run with a judge: its passes and its fails in turn, so that drift shows either way."""
        judged = [Anchor(answer=one.answer, verdict=said) for one, said in run.verdicts(metric) if said.by != "code"]
        sides = ([anchor for anchor in judged if anchor.verdict.passed is truth] for truth in (True, False))
        chosen = list(filter(None, chain(*zip_longest(*sides))))[:ANCHORS]
        kept = self.by_metric.get(metric, [])
        # A first run that was cut short is filled up later.
        fresh = [anchor for anchor in chosen if all(anchor.answer.case != old.answer.case for old in kept)]
        if fresh and len(kept) < ANCHORS:
            self._keep(metric, [*kept, *fresh][:ANCHORS])

    def recheck(self, name: str, metric: Metric, judge: Judge, *, accept: bool = False) -> Drift | None:
        """With `accept`, the new verdicts are the ones to hold later ones against."""
        if not (anchors := self.by_metric.get(name)):
            return None
        verdicts = list(judge.verdicts(metric, [anchor.answer for anchor in anchors], afresh=True))
        pairs = [(old, new) for old, new in zip(anchors, verdicts, strict=True) if new.passed is not None]
        changed = [old.answer.case for old, new in pairs if old.verdict.passed != new.passed]
        if accept:
            for old, new in pairs:
                old.verdict = new
            self._keep(name, anchors)
        return Drift(judged=len(pairs), changed=changed, errors=len(anchors) - len(pairs))

    def _keep(self, metric: str, anchors: Sequence[Anchor]) -> None:
        self.by_metric[metric] = list(anchors)
        with self._database.transaction(self._tenant) as transaction:
            evaluations.keep_anchors(transaction, self._dataset, metric, anchors)
