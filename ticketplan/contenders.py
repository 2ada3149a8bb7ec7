"""The two sides of `eval compare`."""

import os
from dataclasses import dataclass
from pathlib import Path

from ticketplan.actions.registry import installed_kinds
from ticketplan.domain.errors import UsageError
from ticketplan.engine.context import Playbook
from ticketplan.evaluation import history
from ticketplan.evaluation.runs import EvalRun
from ticketplan.evaluation_setup import Workshop
from ticketplan.nlp.config import NlpConfig
from ticketplan.planner.expressions.evaluator import is_template
from ticketplan.policy_files import read_text


@dataclass
class Contender:
    nlp: NlpConfig
    playbook: Playbook | None = None
    path: Path | None = None
    run: EvalRun | None = None
    """In place of a playbook: answers that are already there."""


def contender(workshop: Workshop, written: str, policy: Path | None) -> Contender:
    """`policy` is what a side that names only a model or a prompt runs."""
    nlp = workshop.here.settings.nlp
    kind, _, rest = ("", "", "") if os.path.exists(written) else written.partition(":")  # noqa: PTH110
    match kind.lower():
        case "published":
            return Contender(nlp, workshop.published())
        case "starter":
            return Contender(nlp, workshop.playbook(None))
        case "run" if rest.isascii() and rest.isdigit():
            with workshop.here.database.transaction(workshop.tenant) as transaction:
                run = history.load(transaction, int(rest))
            if not run.results:
                raise UsageError(
                    f"Run {rest} is too old: only the last {history.RUNS_WITH_ANSWERS} keep their answers."
                )
            return Contender(nlp, run=run)
        case "model" if rest:
            return Contender(_with_model(nlp, rest), workshop.playbook(policy), policy)
        case "prompt" if rest:
            if not nlp.llm_base_url:
                raise UsageError(f"{written}: with no TICKETPLAN_LLM_BASE_URL no model writes, so no prompt is used.")
            return Contender(nlp, _with_prompt(workshop.playbook(policy), Path(rest)), policy)
    return Contender(nlp, workshop.playbook(Path(written)), Path(written))


def _with_model(nlp: NlpConfig, model: str) -> NlpConfig:
    alone = {"llm_fallback_base_url": None, "llm_fallback_model": None}
    if model.lower() == "embedded":
        embedded = {"llm_base_url": None, "llm_model": None, "llm_cascade": False, "state_dir": nlp.cache_dir}
        return nlp.model_copy(update=alone | embedded)
    if not nlp.llm_base_url:
        raise UsageError(f"model:{model} needs an endpoint that serves it. Set TICKETPLAN_LLM_BASE_URL.")
    return nlp.model_copy(update=alone | {"llm_model": model})


def _with_prompt(playbook: Playbook, file: Path) -> Playbook:
    """The file's text in place of each drafted reply's `instructions`."""
    if is_template(text := read_text(file).strip()):
        raise UsageError(f"{file} cannot be a template, or a customer's words could instruct the model.")
    actions = list(playbook.policy.actions)
    drafts = [at for at, one in enumerate(actions) if (kind := playbook.kind(one)) and kind.drafting]
    if not drafts:
        raise UsageError(
            f"The policy {playbook.policy.name} drafts no reply, so it has no prompt. Name one with --policy."
        )
    for at in drafts:
        reply = actions[at].arguments
        draft = (reply["draft"] if isinstance(reply["draft"], dict) else {}) | {"instructions": text}
        actions[at] = actions[at].model_copy(update={"do": {"reply": reply | {"draft": draft}}})
    return Playbook(playbook.policy.model_copy(update={"actions": tuple(actions)}), installed_kinds())
