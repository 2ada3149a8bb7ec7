"""A system under test: its own database, its worker processes, and how it is timed."""

import os
import signal
import statistics
import subprocess
import tempfile
import time
import uuid
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import psutil
import psycopg

from benchmarks.rig import workload
from tests.support import servers
from ticketplan.domain.keys import key_of
from ticketplan.embedded.process import die_with_parent
from ticketplan.store import tenants
from ticketplan.store.database import Database
from ticketplan.store.migrator import migrate

TENANT = "default"
_PATIENCE = 120


def postgres():
    """As shipped, with fsync on. Times are those of the commits, so that no system is timed by our polling."""
    return servers.postgres(track_commit_timestamp="on", max_wal_size="4GB")


class System(ExitStack):
    name: str
    broker = None

    def __init__(self, postgres, policy=None):
        super().__init__()
        database = f"bench_{uuid.uuid4().hex[:12]}"
        with psycopg.connect(postgres.url, autocommit=True) as admin:
            admin.execute(f"CREATE DATABASE {database}")
        self.url = f"{postgres.url.rpartition('/')[0]}/{database}"
        migrate(self.url)
        self.add_tenant(TENANT, policy)
        self.admin = self.enter_context(psycopg.connect(self.url, autocommit=True, options="-c search_path=ticketplan"))
        self.folder = Path(self.enter_context(tempfile.TemporaryDirectory()))
        self.workers = {}
        self.sent = 0

    def add_tenant(self, name, policy=None):
        database = Database(self.url)
        tenants.create(database, name, policy or workload.policy())
        database.close()

    def deliver(self, raws, tenant):
        raise NotImplementedError

    def spawn(self, name, command, env, **how):
        with (self.folder / f"{name}.log").open("ab") as log:
            how = {"stdout": log, "stderr": log, "start_new_session": True} | how
            worker = subprocess.Popen(command, env=os.environ | env, preexec_fn=die_with_parent(signal.SIGKILL), **how)
        self.workers[name] = worker
        self.callback(_end, worker)
        return worker

    def signal(self, number):
        for worker in self.workers.values():
            os.killpg(worker.pid, number)

    def freeze(self):
        self.signal(signal.SIGSTOP)

    @contextmanager
    def running(self):
        """Between measurements a system is frozen, so that its polling costs the others nothing."""
        self.signal(signal.SIGCONT)
        try:
            yield
        finally:
            self.freeze()

    def send(self, count, tenant=TENANT, texts=(workload.TEXT,)):
        """Gives the tickets' keys."""
        made = [workload.event(texts[number % len(texts)]) for number in range(count)]
        for start in range(0, count, 1000):
            self.deliver([raw for _, raw in made[start : start + 1000]], tenant)
        self.sent += count
        return [key_of("shop", name) for name, _ in made]

    def finished_at(self, keys, tenant=TENANT, pause=0.25):
        """Waits for the tickets, looking only at the last few that are left, and gives the time of the last commit."""
        left, progress = list(keys), time.monotonic()
        done = """
            SELECT t.id::text FROM unnest(%s::uuid[]) AS key, LATERAL (
                SELECT * FROM tickets WHERE tenant_id = %s AND id = ANY (ARRAY[key]) ORDER BY id) t
            WHERE standing <> 'working'"""
        while left:
            last = left[-200:]
            found = {key for (key,) in self.admin.execute(done, [last, tenant], prepare=False)}
            left[-200:] = [key for key in last if key not in found]
            if len(found) < len(last):
                progress = self._check_progress(progress)
                time.sleep(pause)
        latest = (
            "SELECT max(pg_xact_commit_timestamp(xmin)) FROM tickets WHERE tenant_id = %s AND id = ANY (%s::uuid[])"
        )
        return self.admin.execute(latest, [tenant, keys], prepare=False).fetchone()[0].timestamp()

    def _check_progress(self, since):
        if time.monotonic() < since + _PATIENCE:
            return since
        recent = "SELECT FROM tickets WHERE updated_at > now() - interval '1 minute' LIMIT 1"
        if not self.admin.execute(recent).rowcount:
            logs = "\n".join(path.read_text()[-2000:] for path in self.folder.glob("*.log"))
            raise SystemExit(f"{self.name} has stopped working.\n{logs}")
        return time.monotonic()

    def tickets_per_s(self, count, tenant=TENANT, texts=(workload.TEXT,)):
        """Drains a backlog that was sent while the system was frozen, so that the sender costs nothing."""
        self.freeze()
        keys = self.send(count, tenant, texts)
        began = time.time()
        with self.running():
            return count / (self.finished_at(keys, tenant) - began)

    def idle_ms(self, count):
        """One ticket at a time, from just before it is sent to the commit of its last action."""
        times = []
        with self.running():
            for _ in range(count):
                name, raw = workload.event()
                began = time.time()
                self.deliver([raw], TENANT)
                self.sent += 1
                time.sleep(0.1)
                times.append(1000 * (self.finished_at([key_of("shop", name)], pause=0.05) - began))
        return times

    def peak_mb(self):
        """The largest process of each worker."""
        peaks = {}
        for name, worker in self.workers.items():
            family = [parent := psutil.Process(worker.pid), *parent.children(recursive=True)]
            status = [Path(f"/proc/{one.pid}/status").read_text() for one in family]
            peaks[name] = round(max(int(text.partition("VmHWM:")[2].split()[0]) for text in status) / 1024)
        return peaks

    def check_writes(self):
        """No system may be quick by leaving something out."""
        counts = {
            "events": 1,
            "customers": 1,
            "messages": 1,
            "tickets WHERE standing = 'done'": 1,
            "audit_records WHERE hash = encode(sha256(convert_to(body, 'UTF8')), 'hex')": workload.STEPS,
            "audit_records WHERE kind = 'action' AND body::json -> 'data' ->> 'outcome' = 'done'": 4,
        }
        for rows, each in counts.items():
            [(found,)] = self.admin.execute(f"SELECT count(*) FROM {rows}")
            if found != each * self.sent:
                raise SystemExit(f"{self.name} wrote {found:,} {rows}, and not {each * self.sent:,}.")


def median(values):
    return round(statistics.median(values), 1)


def _end(worker):
    with suppress(ProcessLookupError):
        os.killpg(worker.pid, signal.SIGKILL)
    worker.wait()
