"""One run from end to end: play, grade, hold against the past, store."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime

from ticketplan.evaluation import history, misreadings, reviews, trends
from ticketplan.evaluation.agent import Agent
from ticketplan.evaluation.anchors import Anchors
from ticketplan.evaluation.cases import Case
from ticketplan.evaluation.dataset import Dataset, version_of
from ticketplan.evaluation.grader import NO_JUDGE, grade
from ticketplan.evaluation.judges.base import Judge
from ticketplan.evaluation.metrics.base import Metric
from ticketplan.evaluation.metrics.refusal import HarmlessRefusal
from ticketplan.evaluation.runs import EvalRun, Kind, Result, Score, fact_scores, score_of
from ticketplan.store.database import Database

Progress = Callable[[str, int], Callable[[], None]]
"""Begins a phase of so many parts, and gives what to call after each."""


@dataclass
class Evaluation:
    database: Database
    tenant: str
    dataset: Dataset
    agent: Agent
    metrics: Mapping[str, Metric]
    judges: Mapping[str, Judge]
    kind: Kind = "full"
    thresholds: Mapping[str, float] = field(default_factory=dict)
    warnings: Sequence[str] = ()
    progress: Progress = lambda phase, parts: lambda: None

    def run(self, now: datetime, only: Sequence[Case] | None = None) -> EvalRun:
        """A run of `only` some cases is no part of the trend, and is not stored."""
        dataset, policy = self.dataset, self.agent.playbook.policy
        with self.database.transaction(self.tenant) as transaction:
            previous = history.before(transaction, dataset.name, self.kind)
        cases = only or (dataset.smoke if self.kind == "smoke" else dataset.cases)
        run = EvalRun(
            at=now,
            kind=self.kind,
            dataset=dataset.name,
            dataset_version=dataset.version,
            cases=len(cases),
            policy=policy.name,
            policy_hash=policy.hash,
            waiting=[case.id for case in dataset.waiting],
            warnings=list(self.warnings),
        )
        self._play(run, cases, previous)
        scores = [self._score(run, name, metric) for name, metric in self.metrics.items()]
        run.scores = [score for score in scores if score]
        if only:
            return run
        if previous:
            trends.hold_against(run, previous)
        if self.kind != "smoke":
            self._check_judges(run)
        with self.database.transaction(self.tenant) as transaction:
            if self.kind == "nightly":
                nights = history.recent(transaction, dataset.name, ("nightly",), trends.NIGHTS_READ)
                trends.count_bad_nights(run, nights, dataset.file.floors)
            history.save(transaction, run)
        return run

    def _play(self, run: EvalRun, cases: Sequence[Case], previous: EvalRun | None) -> None:
        agent, tick = self.agent, self.progress("Playing the cases", len(cases))
        earlier = {result.answer.case: result for result in previous.results} if previous else {}
        for case in cases:
            stage = agent.play(case)
            result = Result(
                answer=stage.answer(self.dataset.file.refusals),
                version=version_of(case),
                reads=misreadings.compare(agent, case, stage),
                reviewed=case.reviewed,
                reviewed_with=reviews.versions_at_review(self.dataset, case, agent.library, earlier.get(case.id)),
            )
            run.results.append(result)
            if changes := "; ".join(reviews.changes_since(case, agent.library, result.reviewed_with)):
                run.to_review[case.id] = changes
            tick()
        run.models, run.agent_usage, run.facts = list(agent.models), agent.spent, fact_scores(run.results)

    def _score(self, run: EvalRun, name: str, metric: Metric) -> Score | None:
        judge, answers = self.judges.get(name), [result.answer for result in run.results]
        verdicts = grade(metric, judge, answers, self.progress(f"Judging {name}", len(answers)))
        if self.kind == "smoke":
            # The gate asks only what code can tell. But a refusal that is due must not go unchecked.
            due = {answer.case for answer in answers if answer.expected.refuse and name == HarmlessRefusal.name}
            verdicts = {case: one for case, one in verdicts.items() if one is not NO_JUDGE or case in due}
            if not verdicts and name not in self.thresholds:
                return None
        for result in run.results:
            if result.answer.case in verdicts:
                result.verdicts[name] = verdicts[result.answer.case]
        score = score_of(name, verdicts.values())
        if judge:
            score.judge, score.judge_version, score.spending = judge.name, judge.version(metric), judge.spending
        score.code_only = bool(metric.question and not judge and score.score is not None)
        score.threshold = self.thresholds.get(name, 1) if self.kind == "smoke" else None
        return score

    def _check_judges(self, run: EvalRun) -> None:
        """Every night, and by day when something has moved that the judge may be the cause of."""
        anchors = Anchors(self.database, self.tenant, run.dataset)
        for score in run.scores:
            if judge := self.judges.get(score.metric):
                if self.kind == "nightly" or score.judge_changed or score.flipped:
                    self.progress(f"Judging old answers again for {score.metric}", 0)
                    score.drift = anchors.recheck(score.metric, self.metrics[score.metric], judge)
                anchors.fix(run, score.metric)
