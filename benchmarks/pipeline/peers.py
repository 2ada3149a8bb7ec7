"""Starts the peers' workers, and sends them events. `TUNINGS` lists the settings tried, the fastest first.

Which of the first two is faster depends on the machine, so the comparison runs both.
"""

import socket
import sys
import uuid
from concurrent.futures import ThreadPoolExecutor

from dbos import DBOSClient

from benchmarks.pipeline.on_celery import celery_app
from benchmarks.rig.system import System
from tests.support.waiting import wait_until


class Peer(System):
    def start(self, tuning, env=None, **how):
        env = {name.upper(): str(value) for name, value in tuning.items()} | {"DATABASE_URL": self.url} | (env or {})
        for number in range(tuning["workers"]):
            self.spawn(str(number), [sys.executable, "-m", f"benchmarks.pipeline.on_{self.name}"], env, **how)
            # One after the other, since the first makes the engine's tables.
            log = self.folder / f"{number}.log"
            wait_until(lambda log=log: self.ready in log.read_text(), 120, f"{self.name} to start")


class Celery(Peer):
    name, ready = "celery", "[queues]"
    TUNINGS = (
        {"workers": 3, "pool": "solo", "concurrency": 1, "prefetch": 16},
        {"workers": 1, "pool": "prefork", "concurrency": 4, "prefetch": 4},
        {"workers": 2, "pool": "solo", "concurrency": 1, "prefetch": 16},
        {"workers": 1, "pool": "prefork", "concurrency": 2, "prefetch": 16},
        {"workers": 2, "pool": "threads", "concurrency": 4, "prefetch": 4},
    )

    def __init__(self, postgres, broker, server, tuning):
        super().__init__(postgres)
        self.broker, prefix = broker, uuid.uuid4().hex[:12]
        self._app = self.enter_context(celery_app(server.url, prefix))
        self.start(tuning, {"BROKER_URL": server.url, "PREFIX": prefix, "PYTHONUNBUFFERED": "1"})

    def deliver(self, raws, tenant):
        for raw in raws:
            self._app.send_task("ingest", [raw.decode()], ignore_result=True)


class Dbos(Peer):
    name, ready = "dbos", "ready"
    TUNINGS = (
        {"workers": 2, "concurrency": 4, "polling": 0.02},
        {"workers": 3, "concurrency": 8, "polling": 0.05},
        {"workers": 2, "concurrency": 16, "polling": 0.02},
        {"workers": 2, "concurrency": 16, "polling": 0.005},
    )

    def __init__(self, postgres, broker, server, tuning):
        super().__init__(postgres)
        self.start(tuning)
        self._client = DBOSClient(system_database_url=self.url)
        self.callback(self._client.destroy)

    def deliver(self, raws, tenant):
        for raw in raws:
            self._client.enqueue({"queue_name": "tickets", "workflow_name": "ticket", "app_version": "1"}, raw.decode())


class LangGraph(Peer):
    name, ready = "langgraph", "ready"
    TUNINGS = (
        {"workers": 3, "concurrency": 1},
        {"workers": 2, "concurrency": 4},
        {"workers": 2, "concurrency": 1},
    )

    def __init__(self, postgres, broker, server, tuning):
        super().__init__(postgres)
        self._events, theirs = map(self.enter_context, socket.socketpair(type=socket.SOCK_SEQPACKET))
        # The socket holds only a few events while the workers are frozen.
        self._sender = ThreadPoolExecutor(1)
        self.callback(self._sender.shutdown, wait=False, cancel_futures=True)
        self.start(tuning, stdin=theirs)

    def deliver(self, raws, tenant):
        for raw in raws:
            self._sender.submit(self._events.send, raw)
