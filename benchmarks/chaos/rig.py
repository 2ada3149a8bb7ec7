"""Sets up a whole installation: servers, tenants, stand-ins, workers and the producer."""

import json
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from string import Template

import psycopg

from benchmarks.chaos import tripwires
from benchmarks.chaos.backlog import Backlog
from benchmarks.chaos.evidence import AGENT, LEAD, TENANTS, Cause, mark_of
from benchmarks.chaos.lanes import GatewayLane, RabbitLane, RedisLane
from benchmarks.chaos.peers import peers
from benchmarks.chaos.producer import Producer
from benchmarks.chaos.staff import Staff
from benchmarks.chaos.stand_ins import Shop, think
from benchmarks.chaos.supervisor import Supervisor
from tests.support import servers
from tests.support.fake_llm import FakeLlm
from tests.support.waiting import wait_until

BROKERS = {
    # By default Redis may hold back a confirmed write while the disk is busy. A kill would then lose it, and
    # Ticketplan would get the blame.
    "redis": (partial(servers.redis, appendfsync="always"), RedisLane),
    "rabbitmq": (servers.rabbitmq, RabbitLane),
}

_CALL_TIMEOUT, _QUICK_CALL_TIMEOUT = 10, 5  # The first is the product's default.


@dataclass
class Rig:
    postgres: servers.Running
    broker: servers.Running
    lane: RedisLane | RabbitLane
    model: FakeLlm
    shop: Shop
    supervisor: Supervisor
    producer: Producer
    staff: Staff
    backlog: Backlog
    call_timeout: int
    quick: bool
    causes: list[Cause] = field(default_factory=list)


@contextmanager
def rig(broker_name: str, without: Sequence[str], logs: Path | None, *, quick: bool) -> Iterator[Rig]:
    start_broker, new_lane = BROKERS[broker_name]
    timeout = _QUICK_CALL_TIMEOUT if quick else _CALL_TIMEOUT
    with ExitStack() as stack:
        enter = stack.enter_context
        folder = Path(enter(tempfile.TemporaryDirectory(prefix="ticketplan-chaos-")))
        postgres, broker = enter(servers.postgres()), enter(start_broker())
        model, shop = enter(FakeLlm(think)), enter(Shop())
        connections = {name: {"kind": "http", "url": f"{shop.url}/{name}", "tenants": [name]} for name in TENANTS}
        (folder / "connections.yaml").write_text(json.dumps({"connections": connections | enter(peers(shop))}))
        settings = {
            "home": str(folder),
            "database_url": _url_of("worker", postgres),
            "broker_url": broker.url,
            "llm_base_url": model.url,
            "llm_model": "fake",
            "embedding_model": "none",
        }
        supervisor = Supervisor(settings, logs or folder, without)
        _migrate(postgres, supervisor)
        keys = {(name, user): key for name in TENANTS for user, key in _tenant(supervisor, folder, name, timeout)}
        wait_until(enter(supervisor).all_ready, 180, "the workers to start")
        lane, gateway = enter(closing(new_lane(broker.url))), GatewayLane(supervisor.gateway_url, keys)
        producer = enter(Producer(lane, gateway))
        shop.on_call = partial(producer.cue, patience=1.5)
        staff, backlog = enter(Staff(gateway, producer)), enter(closing(Backlog(postgres.url, producer.ledger)))
        yield Rig(postgres, broker, lane, model, shop, supervisor, producer, staff, backlog, timeout, quick)


def _url_of(role: str, postgres: servers.Running) -> str:
    return f"postgresql://ticketplan_{role}@{postgres.url.partition('@')[2]}"


def _migrate(postgres: servers.Running, supervisor: Supervisor) -> None:
    """With the roles of docs/operations.md."""
    with psycopg.connect(postgres.url, autocommit=True) as admin:
        admin.execute("CREATE ROLE ticketplan_app")
        for role in ("owner", "worker"):
            admin.execute(f"CREATE ROLE ticketplan_{role} LOGIN IN ROLE ticketplan_app")
        admin.execute(f"ALTER DATABASE {admin.info.dbname} OWNER TO ticketplan_owner")
        supervisor.command("migrate", database_url=_url_of("owner", postgres))
        tripwires.install(admin)


def _tenant(supervisor: Supervisor, folder: Path, name: str, timeout: int) -> Iterator[tuple[str, str]]:
    """Makes it, with its policy, its article and its staff. Gives each user's key to the gateway."""
    template, policy = Template(Path(__file__).with_name("policy.yaml").read_text()), folder / f"{name}.yaml"
    policy.write_text(template.substitute(connection=name, mark=mark_of(name), timeout=f"{timeout}s"))
    supervisor.command("tenant", "create", name, "--policy", str(policy))
    command = partial(supervisor.command, tenant=name)
    (article := folder / "parcels.txt").write_text(f"Parcels from {mark_of(name)} travel by barge.")
    command("kb", "import", str(article))
    for user, roles in {LEAD: ["--role=lead", "--role=admin"], AGENT: ["--role=agent"]}.items():
        command("user", "create", user, *roles)
        yield user, command("key", "create", "--scope=all", f"--user={user}")[0]["key"]
