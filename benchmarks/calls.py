"""The pipeline's workload with four `http` writes in place of its updates. A loopback server answers at once."""

import json
import tempfile
from pathlib import Path

from benchmarks.rig import system, workload
from benchmarks.rig.beside import compared
from benchmarks.rig.report import report
from benchmarks.rig.shipped import Ticketplan
from tests.support import servers
from tests.support.remote import Answer, Remote


def policy():
    document = workload.document()
    for action in document["actions"]:
        document["facts"] |= {name: {"from": "agent"} for name in action["gives"]}
        action["do"] = {"http": {"connection": "shop", "post": "/orders/{{ details.order_id }}", "json": action["do"]}}
    return workload.policy(document)


def measure(postgres, broker, folder):
    with getattr(servers, broker)() as server, Remote() as remote:
        remote.fault = lambda _: Answer(201, {})
        (folder / "connections").write_text(json.dumps({"connections": {"shop": {"kind": "http", "url": remote.url}}}))
        with (
            Ticketplan(postgres, broker, server, policy(), connections=folder / "connections") as calling,
            Ticketplan(postgres, broker, server) as plain,
        ):
            row = compared(calling, plain)
            if len(remote.requests) != 4 * calling.sent:
                raise SystemExit(f"{len(remote.requests):,} calls were made for {calling.sent:,} tickets.")
            return row | {"calls_per_s": round(4 * row["tickets_per_s"]), "effects_mb": calling.peak_mb()["effects"]}


if __name__ == "__main__":
    with system.postgres() as database, tempfile.TemporaryDirectory() as scratch:
        report([measure(database, name, Path(scratch)) for name in ("redis", "rabbitmq")])
