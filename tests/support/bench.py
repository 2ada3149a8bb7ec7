"""The roles, turned by hand in the test's own process, on real Postgres and Redis.

For what depends on the order of things. Tests of processes and their deaths use `deployment` instead.
"""

import json
import uuid

from tests.support.tenant import Tenant
from tests.support.waiting import wait_until
from ticketplan.actions.registry import installed_kinds
from ticketplan.connection_file import load_connections
from ticketplan.consumers.brokers.factory import open_broker
from ticketplan.consumers.messages import task_arguments
from ticketplan.consumers.roles.actions import Actions
from ticketplan.consumers.roles.decide import Decide
from ticketplan.consumers.roles.effects import Effects
from ticketplan.consumers.roles.ingest import Ingest
from ticketplan.consumers.roles.nlp import NlpService
from ticketplan.consumers.worker_loop import WorkerLoop
from ticketplan.domain.jobs import Queue
from ticketplan.nlp.service import Reader
from ticketplan.service.controller import register
from ticketplan.service.unit_of_work import UnitOfWorkFactory
from ticketplan.service.wait_queues import call_next
from ticketplan.settings import Settings
from ticketplan.store import outbox
from ticketplan.store.database import Database


class Bench(Tenant):
    def __init__(self, database_url, broker_url, llm_url, remote_url, folder):
        given = {
            "home": folder / "home",
            "database_url": database_url,
            "broker_url": broker_url,
            "llm_base_url": llm_url,
            "llm_model": "fake",
            "queue_prefix": f"q{uuid.uuid4().hex[:12]}",
            "connections": folder / "connections.yaml",
        }
        self.settings = Settings(**given)
        env = {f"TICKETPLAN_{name.upper()}": value for name, value in given.items()}
        super().__init__(Database(database_url), open_broker(self.settings.consumers(broker_url)), env)
        self.uow_factory = UnitOfWorkFactory(self.database, self.broker, installed_kinds())
        self.connect(shop={"kind": "http", "url": remote_url})
        self._ingest = Ingest(self.uow_factory, WorkerLoop())
        self._loops = {
            Queue.DECIDE: Decide(self.uow_factory, WorkerLoop()),
            Queue.ACTIONS: Actions(self.uow_factory, WorkerLoop()),
        }
        self._nlp = NlpService(self.broker, Reader(self.settings.nlp))

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.broker.close()
        self.database.close()

    def read_with_the_embedded_model(self):
        self.read_with(Reader(Settings(home=self.settings.home).nlp))

    def read_with(self, reader):
        self._nlp = NlpService(self.broker, reader)

    def connect(self, **connections):
        named = {name: {"tenants": [self.name]} | connection for name, connection in connections.items()}
        self.settings.connections.write_text(json.dumps({"connections": named}))
        self._listen()

    def connect_helpdesk(self, name, **settings):
        """It starts in shadow, with this moment as its cut-over."""
        file = json.loads(self.settings.connections.read_text())
        file.setdefault("helpdesks", {})[name] = {"kind": "native", "tenant": self.name} | settings
        self.settings.connections.write_text(json.dumps(file))
        self._listen()

    def _listen(self):
        connections = load_connections(self.settings)
        self._effects = Effects(self.uow_factory, WorkerLoop(), connections, self.settings.home / "checkpoints")
        register(self.database, connections.helpdesks.values())

    def ingest(self, *events, run=None):
        """Take the events in, and do nothing more."""
        self.send(*events, run=run)
        wait_until(
            lambda: self._ingest.turn() or not (self.broker.events_waiting(self.name) or self.count("inbox")),
            what="ingest",
        )

    def turn(self, queue):
        """One batch of one queue."""
        assert self.broker.depth(queue), f"nothing is on the {queue} queue"
        if queue in self._loops:
            self._loops[queue].turn()
            return
        for argument in task_arguments(self.broker.receive(queue, wait=1)):
            (self._nlp if queue == Queue.NLP else self._effects).handle(argument)

    def run_until(self, condition, timeout=30):
        def step():
            call_next(self.uow_factory, self.name)
            if self.uow_factory.ahead:
                self.sql(
                    "UPDATE work SET due_at = now() WHERE due_at BETWEEN now() AND now() + %s", [self.uow_factory.ahead]
                )
            with self.transaction() as transaction:
                due = outbox.release(transaction, Queue, self.settings.tenant_cap)
            self.uow_factory.publish(due)
            while not condition():
                waiting = next((queue for queue in Queue if self.broker.depth(queue)), None)
                if waiting is None:
                    return False
                self.turn(waiting)
            return True

        wait_until(step, timeout, "the bench")

    def work(self, *events, run=None, timeout=30):
        """Take the events in, and go on until every ticket is at rest."""
        if events:
            self.ingest(*events, run=run)
        self.run_until(lambda: not self.count("work") and not self._calls_someone(), timeout)

    def _calls_someone(self):
        call_next(self.uow_factory, self.name)
        return self.count("work")
