"""Wires the evaluation to an installation: its cases, articles, agent and judges."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from ticketplan.actions.registry import installed_kinds
from ticketplan.domain.errors import UsageError
from ticketplan.domain.keys import digest
from ticketplan.engine.context import Playbook
from ticketplan.evaluation.agent import Agent
from ticketplan.evaluation.dataset import FILE_NAME, Dataset, parse_dataset
from ticketplan.evaluation.judges.base import Judge
from ticketplan.evaluation.judges.llm import Courtroom
from ticketplan.evaluation.judges.selection import choose_judges
from ticketplan.evaluation.library import Library
from ticketplan.evaluation.metrics.base import Metric
from ticketplan.evaluation.metrics.registry import installed_metrics
from ticketplan.importers.articles import read_articles
from ticketplan.importers.input_files import ReadOptions
from ticketplan.installation import Installation
from ticketplan.knowledge import import_source
from ticketplan.nlp.config import NlpConfig
from ticketplan.nlp.local.cache import converted_model
from ticketplan.nlp.service import Reader
from ticketplan.nlp.startup import prepare
from ticketplan.planner.errors import unknown
from ticketplan.planner.policy.model import Policy
from ticketplan.policy_files import STARTER, load_policy, policy_file, read_text, unreadable_facts
from ticketplan.store import policies

STARTER_CASES = STARTER.with_name(FILE_NAME)


@dataclass
class Workshop:
    here: Installation
    tenant_name: str

    @cached_property
    def tenant(self) -> str:
        return self.here.tenant(self.tenant_name)

    @cached_property
    def metrics(self) -> dict[str, Metric]:
        return installed_metrics()

    def playbook(self, path: Path | None) -> Playbook:
        """It need not be proved: nothing is executed, and the rules are checked before each step."""
        settings = self.here.settings
        policy = load_policy(path, lambda it: unreadable_facts(settings, it))
        return Playbook(policy, installed_kinds())

    def published(self) -> Playbook:
        with self.here.database.transaction(self.tenant) as transaction:
            return Playbook(policies.published(transaction), installed_kinds())

    def dataset(self, given: Path | None, policy: Path | None, playbooks: Sequence[Playbook]) -> Dataset:
        path = cases_file(given, policy)
        if given is None and policy and path == STARTER_CASES and policy_file(policy) != STARTER:
            self.here.say(f"There is no {FILE_NAME} beside {policy}, so these are the shop starter's cases.")
        # Where the cases are not the user's own, a name that the policy lacks is a failure and no typing mistake.
        dataset = parse_dataset(read_text(path), path, () if path == STARTER_CASES else playbooks, self.metrics)
        if not dataset.cases:
            raise UsageError(f"Every case in {path} waits for its ground_truth. Fill one in.")
        return dataset

    def library(self, dataset: Dataset, policies: Iterable[Policy] = ()) -> Library:
        database, nlp = self.here.database, self.here.settings.nlp
        searches = any(action.kind == "search" for policy in policies for action in policy.actions)
        if searches and nlp.has_embedding_model:
            converted_model(nlp, self.here.say)
        if dataset.file.knowledge is None:
            return Library(database, self.tenant)
        path = (dataset.path.parent / dataset.file.knowledge).resolve()
        if not path.exists():
            line = dataset.document.lines["knowledge",]
            raise UsageError(f"{dataset.path}:{line}: there is no {path}. Name a folder or a file of articles.")
        nlp = nlp if searches else nlp.model_copy(update={"embedding_model": "none"})
        shelf = f"{self.tenant}.eval.{digest(ascii([str(path), nlp.embedding_name]))[:12]}"
        articles = read_articles(path, ReadOptions(remark=self.here.say))
        # The source has the name that `kb import` would give it, so that a search's `sources` finds it.
        if problems := import_source(database, shelf, nlp, path.name, articles, replace=True).problems:
            raise UsageError("\n".join(problems))
        return Library(database, shelf)

    def agent(self, playbook: Playbook, library: Library, nlp: NlpConfig | None = None) -> Agent:
        nlp = nlp or self.here.settings.nlp
        # A judge that is away leaves its metrics not scored, and does not end the run.
        prepare(nlp.model_copy(update={"judge_base_url": None, "judge_model": None}), self.here.say)
        if not nlp.judge_model:
            nlp = nlp.model_copy(update={"judge_base_url": None})
        return Agent(playbook, Reader(nlp), library, self.tenant)

    def room(self, jobs: int, use_cache: bool) -> Courtroom:
        return Courtroom(self.here.database, self.tenant, self.here.settings, jobs, use_cache)

    def judges(self, room: Courtroom, models: Mapping[str, str], only: Iterable[str] | None = None) -> dict[str, Judge]:
        judged = [name for name, metric in self.metrics.items() if metric.question]
        for name in models.keys() - judged:
            raise UsageError(f"--judge: {unknown('metric with a judge', name, judged)}")
        wanted = [name for name in judged if only is None or name in only]
        return choose_judges(wanted, models, room, self.here.settings.nlp, self.here.say)


def cases_file(given: Path | None, policy: Path | None) -> Path:
    if given:
        return given / FILE_NAME if given.is_dir() else given
    beside = policy_file(policy).with_name(FILE_NAME)
    return beside if beside.is_file() else STARTER_CASES
