"""Sets up a whole installation: servers, tenants, stand-ins, workers and the producer."""

import json
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from string import Template

import psycopg

from benchmarks.chaos import tripwires
from benchmarks.chaos.backlog import Backlog
from benchmarks.chaos.evidence import TENANTS, mark_of
from benchmarks.chaos.lanes import GatewayLane, RabbitLane, RedisLane
from benchmarks.chaos.producer import Producer
from benchmarks.chaos.stand_ins import Shop, read
from benchmarks.chaos.supervisor import Supervisor
from gateway.access.scopes import Scope
from store.database import Database
from store.migrating import migrate
from tests.support import servers
from tests.support.fake_llm import FakeLlm
from tests.support.tenant import Tenant
from tests.support.waiting import wait_until

BROKERS = {
    # By default Redis may hold back a confirmed write while the disk is busy. A kill would then lose it, and
    # Ticketplan would get the blame.
    "redis": (partial(servers.redis, appendfsync="no"), RedisLane),
    "rabbitmq": (servers.rabbitmq, RabbitLane),
}

_CALL_TIMEOUT, _QUICK_CALL_TIMEOUT = 10, 2  # The first is the product's default.


@dataclass
class Rig:
    postgres: servers.Running
    broker: servers.Running
    lane: RedisLane | RabbitLane
    model: FakeLlm
    shop: Shop
    supervisor: Supervisor
    producer: Producer
    backlog: Backlog
    call_timeout: int
    quick: bool


@contextmanager
def rig(broker_name: str, without: Sequence[str], logs: Path | None, *, quick: bool) -> Iterator[Rig]:
    start_broker, new_lane = BROKERS[broker_name]
    timeout = _QUICK_CALL_TIMEOUT if quick else _CALL_TIMEOUT
    with ExitStack() as stack:
        enter = stack.enter_context
        folder = Path(enter(tempfile.TemporaryDirectory(prefix="ticketplan-chaos-")))
        postgres, broker = enter(servers.postgres()), enter(start_broker())
        model, shop = enter(FakeLlm(read)), enter(Shop())
        database_url = _migrated(postgres.url)
        keys = _create_tenants(database_url, timeout)
        connections = {name: {"kind": "http", "url": f"{shop.url}/{name}", "tenants": [name]} for name in TENANTS}
        (folder / "connections.yaml").write_text(json.dumps({"connections": connections}))
        settings = {
            "home": str(folder),
            "database_url": database_url,
            "broker_url": broker.url,
            "llm_base_url": model.url,
            "llm_model": "fake",
        }
        supervisor = enter(Supervisor(settings, logs or folder, without, fork=quick))
        wait_until(supervisor.all_ready, 180, "the workers to start")
        lane = enter(closing(new_lane(broker.url)))
        producer = enter(Producer(lane, GatewayLane(supervisor.gateway_url, keys)))
        shop.on_call = partial(producer.cue, patience=1.5)
        backlog = enter(closing(Backlog(postgres.url, producer.ledger)))
        yield Rig(postgres, broker, lane, model, shop, supervisor, producer, backlog, timeout, quick)


def _migrated(admin_url: str) -> str:
    """With the roles of docs/operations.md. Gives the workers' URL."""
    place = admin_url.partition("@")[2]
    with psycopg.connect(admin_url, autocommit=True) as admin:
        admin.execute("CREATE ROLE ticketplan_app")
        for role in ("owner", "worker"):
            admin.execute(f"CREATE ROLE ticketplan_{role} LOGIN IN ROLE ticketplan_app")
        admin.execute(f"ALTER DATABASE {admin.info.dbname} OWNER TO ticketplan_owner")
        migrate(f"postgresql://ticketplan_owner@{place}")
        tripwires.install(admin)
    return f"postgresql://ticketplan_worker@{place}"


def _create_tenants(database_url: str, timeout: int) -> dict[str, str]:
    """Gives each one's key to the gateway."""
    template, keys = Template(Path(__file__).with_name("policy.yaml").read_text()), {}
    with closing(Database(database_url)) as database:
        for name in TENANTS:
            policy = template.substitute(connection=name, mark=mark_of(name), timeout=f"{timeout}s")
            keys[name] = Tenant(database, None, {}, policy, name).key(Scope.EVENTS)
    return keys
