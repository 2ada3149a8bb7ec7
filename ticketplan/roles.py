"""Wires up one role and runs it in this process. Each imports only what it needs: the NLP service, no database code."""

import gc
from collections.abc import Callable
from contextlib import ExitStack, closing, suppress
from functools import partial
from importlib import import_module
from typing import TYPE_CHECKING

import structlog

from ticketplan.consumers.brokers.factory import open_broker, owned
from ticketplan.consumers.worker_loop import WorkerLoop
from ticketplan.domain.errors import OutageError, UsageError
from ticketplan.domain.jobs import Queue
from ticketplan.probes import counting, exposing
from ticketplan.settings import Settings
from ticketplan.supervisor import Role
from ticketplan.telemetry import tracing
from ticketplan.telemetry.logs import configure_logs
from ticketplan.telemetry.metrics import meters

if TYPE_CHECKING:
    from ticketplan.consumers.celery_worker import Handler
    from ticketplan.installation import Installation

log = structlog.get_logger()

Run = Callable[[], int]


def run_role(role: Role, settings: Settings, *, supervised: bool = False) -> int:
    """Returns the exit status after SIGTERM. Raises OutageError or Unusable if the role cannot start."""
    configure_logs(settings.log_level, role)
    reading = settings.llm_timeout if role is Role.NLP and settings.llm_base_url else 0
    worker_loop, collectors = WorkerLoop(grace=reading + settings.stuck_after), []
    with counting(settings, supervised=supervised), ExitStack() as stack:
        meters()
        tracing.export_spans(role)
        if role is Role.NLP:
            run = _nlp(settings, stack, worker_loop, supervised=supervised)
        else:
            installation = _installation(settings, stack)
            run = (
                _effects(installation, worker_loop) if role is Role.EFFECTS else _loop(role, installation, worker_loop)
            )
            collectors = [installation.gauges()] if role is Role.CLOCK else []
        if not supervised:
            worker_loop.heartbeat()
            stack.enter_context(exposing(settings, worker_loop, *collectors))
        return run()


def _installation(settings: Settings, stack: ExitStack) -> "Installation":
    if (settings.database_url is None) != (settings.broker_url is None):
        raise UsageError("A worker needs both TICKETPLAN_DATABASE_URL and TICKETPLAN_BROKER_URL, or neither.")
    from ticketplan.installation import Installation

    installation = stack.enter_context(Installation(settings, _say))
    installation.check_durable()
    installation.uow_factory.broker.depth(Queue.DECIDE)
    return installation


def _loop(role: Role, installation: "Installation", worker_loop: WorkerLoop) -> Run:
    from ticketplan.actions.registry import installed_kinds
    from ticketplan.consumers.roles.actions import Actions
    from ticketplan.consumers.roles.clock import Clock
    from ticketplan.consumers.roles.decide import Decide
    from ticketplan.consumers.roles.ingest import Ingest

    loops: dict[Role, type[Ingest | Decide | Actions | Clock]]
    loops = {Role.INGEST: Ingest, Role.DECIDE: Decide, Role.ACTIONS: Actions, Role.CLOCK: Clock}
    if role is Role.CLOCK and not installation.settings.run:
        from ticketplan.maintenance_setup import start_maintenance

        start_maintenance(installation)
        _start_polling(installation)
    elif role is Role.ACTIONS:
        meters().expect_actions(installed_kinds())
    uow_factory = installation.intake_uow_factory() if role is Role.INGEST else installation.uow_factory
    return partial(_repeat, worker_loop, loops[role](uow_factory, worker_loop).turn)


def _repeat(worker_loop: WorkerLoop, turn: Callable[[], None]) -> int:
    # All that start-up made lives for good, and the collector would walk it again and again.
    gc.freeze()
    # A batch is freed as a whole when it is done. At the default, the collector would walk it several times first.
    gc.set_threshold(50_000)
    worker_loop.run(turn, ready=partial(log.info, "worker_ready"))
    return 0


def _start_polling(installation: "Installation") -> None:
    from ticketplan.service.pollers import Pollers

    helpdesks = installation.connections.helpdesks.values()
    installation.enter_context(
        Pollers(installation.database, installation.intake_uow_factory, helpdesks).in_background()
    )


def _nlp(settings: Settings, stack: ExitStack, worker_loop: WorkerLoop, *, supervised: bool) -> Run:
    from ticketplan.consumers.roles.nlp import NlpService
    from ticketplan.embedded.servers import servers
    from ticketplan.nlp import metrics
    from ticketplan.nlp.service import Reader
    from ticketplan.nlp.shared_state import SharedState
    from ticketplan.nlp.startup import prepare

    if settings.broker_url:
        url = settings.broker_url.get_secret_value()
    else:
        url = stack.enter_context(servers(settings.home, settings.cache_dir, _say)).broker_url
    config = settings.consumers(url)
    if settings.database_url:
        from ticketplan.store.database import Database

        # It needs no database. But one that it was given all the same tells whose queues it may read.
        with closing(Database(settings.database_url.get_secret_value())) as database, suppress(OutageError):
            database.check()
            config = owned(config, database)
    with closing(open_broker(config)) as broker:
        broker.depth(Queue.NLP)
    # A supervisor has made this check already.
    if not supervised:
        prepare(settings.nlp, _say)
    metrics.meters()
    shared_state = SharedState()

    def service() -> NlpService:
        return NlpService(open_broker(config), Reader(settings.nlp, shared_state))

    # In a cascade each child holds the embedded model.
    concurrency = settings.nlp_concurrency or (2 if settings.llm_cascade else 4 if settings.llm_base_url else 1)
    if concurrency == 1 and not settings.llm_base_url:
        return partial(_repeat, worker_loop, service().turn)
    from ticketplan.consumers.celery_worker import run_celery

    if settings.llm_base_url:
        import_module("ticketplan.nlp.chat.extractor")  # Before the fork, so that the children share it.
    return partial(run_celery, config, Queue.NLP, concurrency, worker_loop, lambda: service().handle)


def _effects(installation: "Installation", worker_loop: WorkerLoop) -> Run:
    from ticketplan import checkpoints
    from ticketplan.actions.registry import installed_kinds
    from ticketplan.consumers.celery_worker import run_celery
    from ticketplan.consumers.roles.effects import Effects
    from ticketplan.service.unit_of_work import UnitOfWorkFactory

    connections, kinds = installation.connections, installed_kinds()
    database, config = installation.database, installation.broker.config
    meters().expect_actions(kinds)
    # The parent forks for as long as it lives, so it keeps no connection.
    database.close()
    installation.broker.close()

    def start() -> "Handler":
        uow_factory = UnitOfWorkFactory(database, open_broker(config), kinds)
        return Effects(uow_factory, WorkerLoop(), connections, checkpoints.folder(installation.settings)).handle

    return partial(run_celery, config, Queue.EFFECTS, installation.settings.effects_concurrency, worker_loop, start)


def _say(message: str) -> None:
    log.info("notice", message=message)
