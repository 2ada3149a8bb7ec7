"""Wires up one role and runs it in this process. Each imports only what it needs: the NLP service, no database code."""

import gc
from collections.abc import Callable
from contextlib import ExitStack, closing, suppress
from functools import partial
from importlib import import_module
from typing import TYPE_CHECKING

import structlog

from consumers import tracing
from consumers.brokers.opening import open_broker, owned
from consumers.lifetime import Lifetime
from consumers.metrics import meters
from ticketplan.crew import Role
from ticketplan.exposing import counting, exposing
from ticketplan.logs import configure_logs
from ticketplan.settings import Settings
from tickets.errors import Outage, Unusable
from tickets.work import Queue

if TYPE_CHECKING:
    from consumers.celery_worker import Handler
    from ticketplan.installation import Installation

log = structlog.get_logger()

Run = Callable[[], int]


def run_role(role: Role, settings: Settings, *, supervised: bool = False) -> int:
    """Returns the exit status after SIGTERM. Raises Outage or Unusable if the role cannot start."""
    configure_logs(settings.log_level, role)
    lifetime, collectors = Lifetime(), []
    with counting(settings, supervised=supervised), ExitStack() as stack:
        meters()
        tracing.export_spans(role)
        if role is Role.NLP:
            run = _nlp(settings, stack, lifetime, supervised=supervised)
        else:
            installation = _installation(settings, stack)
            run = _effects(installation, lifetime) if role is Role.EFFECTS else _loop(role, installation, lifetime)
            collectors = [installation.gauges()] if role is Role.CLOCK else []
        if not supervised:
            lifetime.pulse()
            stack.enter_context(exposing(settings, lifetime, *collectors))
        return run()


def _installation(settings: Settings, stack: ExitStack) -> "Installation":
    if (settings.database_url is None) != (settings.broker_url is None):
        raise Unusable("A worker needs both TICKETPLAN_DATABASE_URL and TICKETPLAN_BROKER_URL, or neither.")
    from ticketplan.installation import Installation

    installation = stack.enter_context(Installation(settings, _say))
    installation.check_durable()
    installation.desk.broker.depth(Queue.DECIDE)
    return installation


def _loop(role: Role, installation: "Installation", lifetime: Lifetime) -> Run:
    from actions.registry import installed_kinds
    from consumers.roles.actions import Actions
    from consumers.roles.clock import Clock
    from consumers.roles.decide import Decide
    from consumers.roles.ingest import Ingest

    loops: dict[Role, type[Ingest | Decide | Actions | Clock]]
    loops = {Role.INGEST: Ingest, Role.DECIDE: Decide, Role.ACTIONS: Actions, Role.CLOCK: Clock}
    if role is Role.CLOCK and not installation.settings.run:
        from ticketplan.chores import start_chores

        start_chores(installation)
        _start_polling(installation)
    elif role is Role.ACTIONS:
        meters().expect_actions(installed_kinds())
    desk = installation.intake_desk() if role is Role.INGEST else installation.desk
    return partial(_repeat, lifetime, loops[role](desk, lifetime).turn)


def _repeat(lifetime: Lifetime, turn: Callable[[], None]) -> int:
    # All that start-up made lives for good, and the collector would walk it again and again.
    gc.freeze()
    # A batch is freed as a whole when it is done. At the default, the collector would walk it several times first.
    gc.set_threshold(50_000)
    lifetime.run(turn, ready=partial(log.info, "worker_ready"))
    return 0


def _start_polling(installation: "Installation") -> None:
    from consumers.pollers import Pollers

    helpdesks = installation.connections.helpdesks.values()
    installation.enter_context(Pollers(installation.database, installation.intake_desk, helpdesks).in_background())


def _nlp(settings: Settings, stack: ExitStack, lifetime: Lifetime, *, supervised: bool) -> Run:
    from consumers.roles.nlp import NlpService
    from nlp import metrics
    from nlp.preparing import prepare
    from nlp.service import Reader
    from nlp.slate import Slate
    from ticketplan.embedded.servers import servers

    if settings.broker_url:
        url = settings.broker_url.get_secret_value()
    else:
        url = stack.enter_context(servers(settings.home, settings.cache_dir, _say)).broker_url
    config = settings.consumers(url)
    if settings.database_url:
        from store.database import Database

        # It needs no database. But one that it was given all the same tells whose queues it may read.
        with closing(Database(settings.database_url.get_secret_value())) as database, suppress(Outage):
            database.check()
            config = owned(config, database)
    with closing(open_broker(config)) as broker:
        broker.depth(Queue.NLP)
    # A supervisor has made this check already.
    if not supervised:
        prepare(settings.nlp, _say)
    metrics.meters()
    slate = Slate()

    def service() -> NlpService:
        return NlpService(open_broker(config), Reader(settings.nlp, slate))

    # In a cascade each child holds the embedded model.
    concurrency = settings.nlp_concurrency or (2 if settings.llm_cascade else 4 if settings.llm_base_url else 1)
    if concurrency == 1 and not settings.llm_base_url:
        return partial(_repeat, lifetime, service().turn)
    from consumers.celery_worker import run_celery

    if settings.llm_base_url:
        import_module("nlp.chat.extractor")  # Before the fork, so that the children share it.
    return partial(run_celery, config, Queue.NLP, concurrency, lifetime, lambda: service().handle)


def _effects(installation: "Installation", lifetime: Lifetime) -> Run:
    from actions.registry import installed_kinds
    from consumers.celery_worker import run_celery
    from consumers.desk import Desk
    from consumers.roles.effects import Effects
    from ticketplan import checkpoints

    connections, kinds = installation.connections, installed_kinds()
    database, config = installation.database, installation.broker.config
    meters().expect_actions(kinds)
    # The parent forks for as long as it lives, so it keeps no connection.
    database.close()
    installation.broker.close()

    def start() -> "Handler":
        desk = Desk(database, open_broker(config), kinds)
        return Effects(desk, Lifetime(), connections, checkpoints.folder(installation.settings)).handle

    return partial(run_celery, config, Queue.EFFECTS, installation.settings.effects_concurrency, lifetime, start)


def _say(message: str) -> None:
    log.info("notice", message=message)
