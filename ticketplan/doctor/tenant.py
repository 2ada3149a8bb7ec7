"""Checks that a tenant's policy can run in this installation, and that its work is moving."""

from collections.abc import Iterator

from ticketplan import checkpoints
from ticketplan.actions.connections import Connections
from ticketplan.actions.kinds import Call
from ticketplan.actions.notify import Notify
from ticketplan.actions.registry import installed_kinds
from ticketplan.actions.reply import Reply
from ticketplan.actions.search import Search
from ticketplan.audit.chain.files import OutsideCopy
from ticketplan.audit.chain.signer import AHEAD, is_ahead
from ticketplan.doctor.findings import Finding, warning, wrong
from ticketplan.domain.errors import OutageError
from ticketplan.installation import Installation
from ticketplan.planner.policy.model import Action, Policy
from ticketplan.planner.policy.specialists import Tool
from ticketplan.policy_files import beyond_the_models
from ticketplan.service.backlog import in_broker, sources
from ticketplan.store import articles, controls, outbox, policies, users
from ticketplan.store.backlog import EVENTS, backlog
from ticketplan.store.database import Transaction

_STALLED_AFTER = 60


def tenant(here: Installation, name: str, connections: Connections | None, *, with_broker: bool) -> Iterator[Finding]:
    with here.database.transaction(name) as transaction:
        policy = policies.published(transaction)
        yield from _policy(here, transaction, policy, connections)
        yield from _knowledge(here, transaction, policy)
        yield from _work(here, transaction, with_broker=with_broker)
        for source in sources(transaction, connections.helpdesks.values() if connections else ()):
            if source.silent:
                yield warning(f"The helpdesk {source.name} has fallen silent. Check its webhook, or `silent_after`.")
        if controls.current(transaction).catching_up:
            yield warning(
                "Writes are still checked against a restore. Once caught up, run `ticketplan restored --over`."
            )
        if is_ahead(copy := OutsideCopy(checkpoints.folder(here.settings), name), transaction):
            yield wrong(f"{copy.folder} {AHEAD}")


def _policy(
    here: Installation, transaction: Transaction, policy: Policy, connections: Connections | None
) -> Iterator[Finding]:
    kinds, needed = installed_kinds(), {(name, Notify.connection_kinds) for name in policy.notify}
    roles = {role for user in users.everyone(transaction) for role in user.roles}
    for action in policy.actions:
        if action.kind and action.kind not in kinds:
            yield wrong(f"{action.name} needs a plug-in for the kind {action.kind!r}. Install it on every worker.")
        elif action.kind:
            kind = kinds[action.kind].model_validate(action.arguments)
            if isinstance(kind, Call) and kind.connection:
                needed.add((kind.connection, kind.connection_kinds))
        if action.approval and (role := action.approval.role) and role not in roles:
            yield warning(f"Nobody may approve {action.name}. Run `ticketplan user create NAME --role {role}`.")
    for tool in policy.tools:
        if isinstance(kind := kinds[tool.kind].model_validate(tool.arguments), Call) and kind.connection:
            needed.add((kind.connection, kind.connection_kinds))
    for _, why in beyond_the_models(here.settings, policy):
        yield wrong(f"In the published policy, {why}")
    if connections is None:
        return
    for name, suitable in sorted(needed):
        try:
            connections.find(transaction.tenant, name, suitable)
        except OutageError as missing:
            yield wrong(str(missing))


def _knowledge(here: Installation, transaction: Transaction, policy: Policy) -> Iterator[Finding]:
    config, kinds = here.settings.nlp, [action.arguments for action in policy.actions if action.kind == "reply"]
    if (
        any(Reply.model_validate(reply).draft for reply in kinds)
        and config.llm_base_url
        and not (config.judge_base_url or config.fact_check_model)
    ):
        yield warning("The model checks its own drafts. Set TICKETPLAN_JUDGE_BASE_URL or TICKETPLAN_FACT_CHECK_MODEL.")
    steps: list[Action | Tool] = [*policy.actions, *policy.tools]
    if not (searches := [Search.model_validate(one.arguments) for one in steps if one.kind == "search"]):
        return
    imported = {row.source: row.models for row in articles.sources(transaction)}
    if not imported:
        yield warning("The policy searches, and there are no articles. Run `ticketplan kb import FOLDER`.")
    named = {name for search in searches for name in search.sources}
    for name in sorted(named - imported.keys()):
        yield wrong(
            f"The policy searches the source {name!r}, which is not imported. `ticketplan kb list` shows what is."
        )
    private = {row.source for row in articles.sources(transaction) if not row.public}
    for name in sorted(private if private == imported.keys() else private & named):
        yield warning(f"{name} {articles.NOT_PUBLIC}")
    if config.has_embedding_model and not articles.has_vectors(transaction):
        yield warning(articles.NO_VECTORS)
    elif config.has_embedding_model:
        for name in [name for name, models in imported.items() if models != [config.embedding_name]]:
            yield warning(f"{name} {articles.OTHER_MODEL}")


def _work(here: Installation, transaction: Transaction, *, with_broker: bool) -> Iterator[Finding]:
    queues, reached = backlog(transaction).queues, outbox.progress(transaction)
    now = transaction.now()
    if with_broker:
        queues[EVENTS] = queues[EVENTS].plus(in_broker(here.broker, transaction.tenant))
    for queue, pile in queues.items():
        moving = queue in reached and (now - reached[queue]).total_seconds() < _STALLED_AFTER
        if pile.reason:
            yield warning(f"Work in the {queue} queue is put off: {pile.reason}")
        elif (pile.seconds or 0) > _STALLED_AFTER and not moving:
            role = "ingest" if queue == EVENTS else queue
            yield warning(
                f"Work has waited {pile.seconds:,.0f} s in the {queue} queue. See that `ticketplan worker {role}` and "
                "`ticketplan worker clock` run, with this broker and TICKETPLAN_QUEUE_PREFIX, or start more of them."
            )
