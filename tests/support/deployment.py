"""Every role as a real process, started as an operator would, on real Postgres and a real broker."""

import json
import os
import signal
import subprocess
import threading
import uuid
from contextlib import contextmanager, suppress
from pathlib import Path

import psycopg

from tests.support import forking, shop
from tests.support.fake_llm import FakeLlm
from tests.support.remote import Remote
from tests.support.tenant import Tenant, ticketplan
from tests.support.waiting import wait_until
from ticketplan.consumers.brokers.factory import open_broker
from ticketplan.embedded.process import die_with_parent
from ticketplan.settings import Settings
from ticketplan.store.database import Database
from ticketplan.supervisor import Role

PLUGINS = Path(__file__).parent / "plugin"


class Deployment:
    def __init__(self, admin_url, broker, folder, helpdesks=None, env=None):
        self._helpdesks, self._more = helpdesks or {}, env or {}
        self.admin_url, self.broker_server, self.folder = admin_url, broker, folder
        self.llm, self.remote = FakeLlm(shop.read_tags), Remote()
        self.workers = {}
        self._names = [f"t{number}" for number in range(100)]

    def __enter__(self):
        self.llm.__enter__()
        self.remote.__enter__()
        connections = {"shop": {"kind": "http", "url": self.remote.url, "tenants": self._names}}
        (self.folder / "connections.yaml").write_text(
            json.dumps({"connections": connections, "helpdesks": self._helpdesks})
        )
        given = {
            "home": self.folder / "home",
            "database_url": self._migrate(),
            "broker_url": self.broker_server.url,
            "llm_base_url": self.llm.url,
            "llm_model": "fake",
            "queue_prefix": f"q{uuid.uuid4().hex[:12]}",
            "connections": self.folder / "connections.yaml",
            "sweep_after": 2,
            "effects_concurrency": 2,
            "nlp_concurrency": 2,
        }
        self.env = {f"TICKETPLAN_{name.upper()}": str(value) for name, value in given.items()}
        self.env |= {"PYTHONPATH": str(PLUGINS)} | self._more
        self.database = Database(given["database_url"])
        self.broker = open_broker(Settings(**given).consumers(self.broker_server.url))
        self.start(*Role)
        return self

    def __exit__(self, *_):
        for role in list(self.workers):
            self.kill(role)
        self.llm.__exit__()
        self.remote.__exit__()
        self.broker.close()
        self.database.close()

    def _migrate(self):
        """As the operations guide has it: an owner who is no superuser migrates, and workers sign in as another."""
        owner, worker = (f"{kind}_{uuid.uuid4().hex[:8]}" for kind in ("owner", "worker"))
        place = self.admin_url.partition("@")[2]
        with self.admin() as admin:
            if not admin.execute("SELECT FROM pg_roles WHERE rolname = 'ticketplan_app'").rowcount:
                admin.execute("CREATE ROLE ticketplan_app")
            admin.execute(f"CREATE ROLE {owner} LOGIN IN ROLE ticketplan_app")
            admin.execute(f"CREATE ROLE {worker} LOGIN IN ROLE ticketplan_app")
            admin.execute(f"ALTER DATABASE {admin.info.dbname} OWNER TO {owner}")
        ticketplan("migrate", env={"TICKETPLAN_DATABASE_URL": f"postgresql://{owner}@{place}"})
        return f"postgresql://{worker}@{place}"

    def admin(self):
        return psycopg.connect(self.admin_url, autocommit=True)

    def tenant(self, policy=shop.SHOP, name=None):
        """A new tenant, with the stand-ins put back as they were and every role running."""
        self.llm.answer, self.remote.fault = shop.read_tags, lambda _: None
        for seen in (self.llm.requests, self.remote.requests, self.remote.refunds):
            seen.clear()
        self.revive()
        tenant = Tenant(self.database, self.broker, self.env, policy, name or self._names.pop())
        self.broker.declare(tenant.name)
        return tenant

    def log(self, role):
        return (self.folder / f"{role}.log").read_text()

    def start(self, *roles, cold=False):
        """Forks, unless `cold` asks for the installed command."""
        ready = {}
        for role in roles:
            environment = os.environ | self.env
            if role == Role.NLP:
                del environment["TICKETPLAN_DATABASE_URL"]
            with (self.folder / f"{role}.log").open("ab") as log:
                ready[role] = self.log(role).count("worker_ready")
                how = {"env": environment, "stdout": log, "stderr": log, "start_new_session": True}
                if cold:
                    how["preexec_fn"] = die_with_parent(signal.SIGKILL)
                self.workers[role] = forking.popen([*(forking.COLD if cold else forking.WARM), "worker", role], **how)
        for role, before in ready.items():
            wait_until(lambda r=role, b=before: self.log(r).count("worker_ready") > b, 90, f"{role} to start")

    def serve(self):
        """Starts the gateway, and gives its address."""
        with (self.folder / "gateway.log").open("ab") as log:
            how = {"env": os.environ | self.env, "stdout": subprocess.PIPE, "stderr": log, "start_new_session": True}
            command = [*forking.COLD, "serve", "--port", "0", "--json"]
            self.workers["gateway"] = subprocess.Popen(command, preexec_fn=die_with_parent(signal.SIGKILL), **how)
        with self.workers["gateway"].stdout as said:
            return json.loads(said.readline())["url"]

    def revive(self):
        self.start(*[role for role in Role if role not in self.workers or self.workers[role].poll() is not None])

    def signal(self, role, number):
        with suppress(ProcessLookupError):
            os.killpg(self.workers[role].pid, number)

    def kill(self, role):
        self.signal(role, signal.SIGKILL)
        self.workers.pop(role).wait()

    @contextmanager
    def paused(self, role):
        self.signal(role, signal.SIGSTOP)
        try:
            yield
        finally:
            self.signal(role, signal.SIGCONT)

    def at_rest(self, tenant, tickets, timeout=90):
        """Wait for that many tickets to be at rest, restarting whatever dies, as a supervisor would."""

        def rested():
            self.revive()
            statement = "SELECT count(*) FROM tickets WHERE standing <> 'working'"
            return not self.broker.events_waiting(tenant.name) and tenant.sql(statement) == [(tickets,)]

        wait_until(rested, timeout, "the tickets to come to rest")


class Gate:
    """Holds whoever passes until it is opened."""

    def __init__(self):
        self.reached, self._open = threading.Event(), threading.Event()

    def hold(self):
        self.reached.set()
        self._open.wait(60)

    def open(self):
        self._open.set()
