"""Ticketplan as it is shipped: a `ticketplan worker` process for each role, with metrics on and default settings."""

import sys
import uuid
from contextlib import closing

import amqp
import kombu

from benchmarks.rig.system import System
from tests.support.tenant import ticketplan
from tests.support.waiting import wait_until
from ticketplan.consumers.brokers.factory import open_broker
from ticketplan.settings import Settings
from ticketplan.supervisor import Role

# Most steps are actions, and one process could keep only one of two cores busy with them.
_WORKERS = {role.value: role for role in Role} | {"actions-2": Role.ACTIONS}


class Ticketplan(System):
    name = "ticketplan"

    def __init__(self, postgres, broker, server, policy=None, **settings):
        super().__init__(postgres, policy)
        self.broker = broker
        given = {
            "home": self.folder / "home",
            "database_url": self.url,
            "broker_url": server.url,
            "queue_prefix": f"q{uuid.uuid4().hex[:12]}",
            "embedding_model": "none",
            "signing_key": self.folder / "key.pem",
            "metrics_port": 0,
        } | settings
        self._queues = self.enter_context(closing(open_broker(Settings(**given).consumers(server.url))))
        self._channel = broker == "rabbitmq" and self.enter_context(kombu.Connection(server.url)).channel()
        self.env = {f"TICKETPLAN_{name.upper()}": str(value) for name, value in given.items()}
        ticketplan("audit", "keygen", given["signing_key"])
        for name, role in _WORKERS.items():
            self.spawn(name, [sys.executable, "-P", "-m", "ticketplan", "worker", role], self.env)
        for name in _WORKERS:
            wait_until(lambda n=name: "worker_ready" in (self.folder / f"{n}.log").read_text(), 600, f"{name} to start")

    def sign(self):
        """So that the clock has no checkpoints to catch up with during a measurement."""
        with self.running():
            ticketplan("audit", "checkpoint", env=self.env)

    def deliver(self, raws, tenant):
        if self._channel and len(raws) == 1:
            # As Celery's producer does: on an open channel, with no wait for a confirmation.
            message = amqp.Message(raws[0], delivery_mode=2)
            self._channel.basic_publish(message, routing_key=self._queues.config.events_queue(tenant))
        else:
            self._queues.send_events(tenant, raws)
