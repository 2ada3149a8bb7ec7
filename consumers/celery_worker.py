"""Runs a role as a Celery prefork worker."""

import os
import socket
import threading
import time
import warnings
from collections.abc import Callable
from functools import cache
from typing import Any

import structlog
from celery import Celery, bootsteps, signals
from celery.concurrency import asynpool, prefork
from celery.exceptions import SecurityWarning
from celery.utils.threads import bound_open_broker_sockets
from kombu import Exchange
from kombu import Queue as KombuQueue

from ticketplan.consumers.brokers.amqp_connection import CLOSE_TIMEOUT
from ticketplan.consumers.brokers.base import task_name
from ticketplan.consumers.brokers.rabbitmq import work_queue_arguments
from ticketplan.consumers.brokers.tls import address_of
from ticketplan.consumers.config import ConsumerConfig
from ticketplan.consumers.worker_loop import WorkerLoop, describe
from ticketplan.domain.jobs import Queue
from ticketplan.telemetry import tracing

log = structlog.get_logger()

Handler = Callable[[object], None]

_PULSE_EVERY = 0.5
_REDIS_OPTIONS = {
    # The sweeper does this job. And a worker whose acknowledgements all fail in an outage never takes work again.
    "ack_emulation": False,
    "socket_timeout": 30,
    "socket_connect_timeout": 5,
    "socket_keepalive": True,
}


class _Child(asynpool.Worker):  # type: ignore[misc]
    def _ensure_messages_consumed(self, completed: int) -> bool:
        """A child would wait 30 s at its exit for the parent to read its results, and the parent for that exit.

        A parent that stops forgets each task that it has handed over and not yet heard of, so it reads no result
        of those. The wait serves nothing, since a result stays in its pipe.
        """
        return True


class _Children(asynpool.AsynPool):  # type: ignore[misc]
    Worker = _Child


class _Pool(prefork.TaskPool):  # type: ignore[misc]
    Pool = _Children


class _CloseTimeout(bootsteps.StartStopStep):  # type: ignore[misc]
    """Celery would wait for good for a silent broker to answer its goodbye. A lost acknowledgement does no harm."""

    def close(self, worker: Any) -> None:
        if worker.consumer.connection:
            bound_open_broker_sockets(worker.consumer.connection, CLOSE_TIMEOUT)


def run_celery(
    config: ConsumerConfig, queue: Queue, concurrency: int, worker_loop: WorkerLoop, start: Callable[[], Handler]
) -> int:
    """`start` runs in each child, at its first task, so that they share no connection. Gives the exit status."""
    app = _app(config, queue)
    handler = cache(start)

    def handle(argument: object = None) -> None:
        # The whole worker died with it, perhaps of it.
        if isinstance(argument, dict) and app.current_task.request.delivery_info.get("redelivered"):
            argument["again"] = True
        try:
            handler()(argument)
        except Exception as error:
            # Celery would log the message, which could quote a customer. The sweeper sends the work again.
            log.error("task_failed", queue=queue, error=describe(error))

    app.task(name=task_name(queue), ignore_result=True)(handle)
    signals.worker_ready.connect(lambda **_: log.info("worker_ready", role=queue), weak=False)
    signals.task_received.connect(lambda request, **_: worker_loop.expect_work(request.time_limits[0] or 0), weak=False)
    signals.worker_shutting_down.connect(lambda **_: worker_loop.stop(), weak=False)
    signals.worker_process_shutdown.connect(lambda **_: tracing.flush(), weak=False)
    signals.setup_logging.connect(lambda **_: None, weak=False)
    # Celery warns root about pickle, which this app does not accept.
    warnings.filterwarnings("ignore", category=SecurityWarning)
    worker = app.Worker(
        hostname=f"{queue}-{os.getpid()}@{socket.gethostname()}",
        pool_cls=_Pool,
        concurrency=concurrency,
        quiet=True,
        without_gossip=True,
        without_mingle=True,
        without_heartbeat=True,
    )
    signals.worker_ready.connect(lambda **_: _keep_heartbeat(worker, worker_loop), weak=False)
    worker.start()
    return int(worker.exitcode or 0)


def _keep_heartbeat(worker: Any, worker_loop: WorkerLoop) -> None:
    """The heartbeat goes through Celery's event loop. That rests while the broker is away."""

    def beat() -> None:
        while not worker_loop.is_stopping:
            worker_loop.is_in_outage = worker.consumer.connection is None
            if worker_loop.is_in_outage:
                worker_loop.heartbeat()
            else:
                worker.hub.call_soon(worker_loop.heartbeat)
            time.sleep(_PULSE_EVERY)

    threading.Thread(target=beat, name="heartbeat", daemon=True).start()


def _app(config: ConsumerConfig, queue: Queue) -> Celery:
    address, name = address_of(config.broker_url.get_secret_value()), config.queue_name(queue)
    # Celery lets these outrank its configuration, and they may belong to another program.
    for foreign in [variable for variable in os.environ if variable.startswith("CELERY_")]:
        del os.environ[foreign]
    app = Celery("ticketplan", broker=address.url, fixups=[])
    app.steps["worker"].add(_CloseTimeout)
    app.conf.update(
        accept_content=["json"],
        task_queues=[KombuQueue(name, Exchange(""), routing_key=name, queue_arguments=work_queue_arguments(config))],
        task_default_queue=name,
        # Together these take a message only when a child is free for it, so none waits unseen by the sweeper.
        task_acks_late=True,
        worker_prefetch_multiplier=1,
        worker_enable_remote_control=False,
        worker_redirect_stdouts=False,
        worker_proc_alive_timeout=60,
        worker_lost_wait=1,
        broker_connection_retry_on_startup=True,
        broker_connection_max_retries=None,
        broker_channel_error_retry=True,
        broker_transport_options=_REDIS_OPTIONS if address.url.startswith("redis") else {},
        broker_use_ssl=address.tls or False,
        # RabbitMQ takes back what a frozen worker holds after two or three of these.
        broker_heartbeat=10,
    )
    return app
