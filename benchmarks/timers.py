"""The clock's tick with 1,000 and with 100,000 waiting timers, and how late a timer fires, in one run."""

import json
import statistics
import sys
import tempfile
import time
from datetime import datetime
from pathlib import Path

from tests.support import servers
from tests.support.bench import Bench
from tests.support.deployment import Deployment
from tests.support.shop import created
from tests.support.waiting import wait_until
from ticketplan.consumers.roles.clock import Clock
from ticketplan.consumers.worker_loop import WorkerLoop
from ticketplan.store.migrator import migrate

SIZES = (1_000, 100_000)
TICKS = 300
FIRINGS = 50
POLICY = """
version: 1
name: timers
facts: {idle: {from: record, expr: timers.idle}, noted: {from: agent}}
goals: [{name: note, when: {idle: true}, want: {noted: true}}]
actions: [{name: note, gives: {noted: true}}]
timers: {idle: {after: 3s, since: created}}
"""
# Waiting timers are only ever reached through this table's index, so their tickets need not exist.
FILL = """
INSERT INTO alarms SELECT %s, gen_random_uuid(), now() + interval '1 day' + random() * interval '30 days'
FROM generate_series(1, %s)
"""


class Hurried(WorkerLoop):
    def pause(self, seconds: float) -> None:
        """The pause between ticks is not part of one."""


def tick_ms(bench: Bench, waiting: int) -> dict[str, float]:
    """Idle, and with a timer to fire in each tick."""
    bench.sql(FILL, [bench.name, waiting - bench.count("alarms")])
    clock, times = Clock(bench.uow_factory, Hurried()), {"idle": [], "firing": []}
    for _ in range(TICKS):
        for kind, samples in times.items():
            if kind == "firing":
                bench.sql("INSERT INTO alarms SELECT tenant_id, id, now() FROM tickets")
            began = time.perf_counter()
            clock.turn()
            samples.append(time.perf_counter() - began)
        bench.work()
    return {kind: round(1000 * statistics.median(samples), 2) for kind, samples in times.items()}


def lateness(deployment: Deployment) -> list[float]:
    """From each timer's due time to its action, through real workers, with the others waiting."""
    tenant = deployment.tenant(POLICY)
    tenant.sql(FILL, [tenant.name, SIZES[-1]])
    for number in range(FIRINGS):
        tenant.send(created(f"T{number}", "hello") | {"time": None})
        time.sleep(0.03)
    seconds = []
    for number in range(FIRINGS):
        records = wait_until(lambda n=number: [r for r in tenant.records(f"T{n}", "action") if r["data"]["do"] is None])
        opened = datetime.fromisoformat(tenant.ticket(f"T{number}").created[0])
        seconds.append((datetime.fromisoformat(records[0]["time"]) - opened).total_seconds() - 3)
    return seconds


def main() -> None:
    with servers.postgres() as postgres, servers.redis() as redis, tempfile.TemporaryDirectory() as folder:
        migrate(postgres.url)
        with Bench(postgres.url, redis.url, "http://127.0.0.1:9/v1", "http://127.0.0.1:9", Path(folder)) as bench:
            bench.publish_policy("version: 1\nname: empty")
            bench.work(created("T", "hello"))
            few, many = (tick_ms(bench, size) for size in SIZES)
        with servers.postgres() as other, Deployment(other.url, redis, Path(folder)) as deployment:
            late = lateness(deployment)
    figures = {f"{kind}_tick_ms_{size}": ms[kind] for kind in few for size, ms in zip(SIZES, (few, many), strict=True)}
    figures |= {f"{kind}_ratio": round(many[kind] / few[kind], 2) for kind in few}
    figures |= {"late_median_s": round(statistics.median(late), 2), "late_max_s": round(max(late), 2)}
    print(json.dumps(figures) if "--json" in sys.argv else "\n".join(f"{k:24} {v}" for k, v in figures.items()))


if __name__ == "__main__":
    main()
