"""The old server stays up as a replica, with its connections, while the address comes to mean another."""

import json
import select
import socket
import socketserver
import threading
from contextlib import closing, contextmanager, suppress

import httpx2
import psycopg
import pytest
from redis import Redis

from tests.actions.test_sql import run
from tests.support import servers, shop
from tests.support.deployment import Deployment
from tests.support.waiting import wait_until
from ticketplan.domain.errors import OutageError
from ticketplan.store.database import Database
from ticketplan.store.migrator import migrate
from ticketplan.supervisor import Role


class _Relay(socketserver.BaseRequestHandler):
    def handle(self):
        with socket.create_connection(("127.0.0.1", self.server.leads_to)) as far, suppress(OSError):
            other = {far: self.request, self.request: far}
            while data := (ready := select.select(list(other), [], [])[0][0]).recv(65536):
                other[ready].sendall(data)


@contextmanager
def address_of(redis):
    """As a name in DNS: a change of `.leads_to` reaches only new connections."""
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), _Relay) as relay:
        relay.daemon_threads, relay.leads_to = True, redis.port
        relay.url = f"redis://127.0.0.1:{relay.server_address[1]}/0"
        threading.Thread(target=relay.serve_forever, daemon=True).start()
        yield relay
        relay.shutdown()


def probes(deployment, path):
    def url(role):
        return next(json.loads(line)["url"] for line in deployment.log(role).splitlines() if "metrics_served" in line)

    return {role: httpx2.get(url(role).replace("/metrics", path), trust_env=False) for role in Role}


def test_every_role_finds_the_new_redis_and_none_is_ready_until_then(new_database, tmp_path):
    with (
        servers.redis() as old,
        servers.redis() as new,
        address_of(old) as address,
        Deployment(new_database(), address, tmp_path, env={"TICKETPLAN_METRICS_PORT": "0"}) as deployment,
    ):
        tenant, workers = deployment.tenant(), dict(deployment.workers)
        tenant.send(shop.created("before", "#refund AB-000001"))
        deployment.at_rest(tenant, 1)

        def unready():
            return {role for role, answer in probes(deployment, "/readyz").items() if answer.status_code == 503}

        with Redis(port=old.port) as demoted:
            demoted.replicaof("127.0.0.1", new.port)
        wait_until(lambda: unready() >= set(Role) - {Role.CLOCK}, what="the probes to show it")
        assert {answer.status_code for answer in probes(deployment, "/healthz").values()} == {200}
        wait_until(lambda: 'reachable{server="broker"} 0' in probes(deployment, "/metrics")[Role.CLOCK].text)

        address.leads_to = new.port
        deployment.broker.close()
        tenant.send(shop.created("after", "#refund AB-000002"))
        deployment.at_rest(tenant, 2)

        assert (deployment.remote.refunds, deployment.workers) == (["AB-000001", "AB-000002"], workers)
        wait_until(lambda: not unready(), what="the probes to recover")


@pytest.mark.parametrize("demotion", ["standby", "read-only"])
def test_a_demoted_postgres_is_an_outage_even_for_reads_and_is_left_for_the_primary(new_database, postgres, demotion):
    with servers.postgres() as old:
        migrate(old.url)
        migrate(new := new_database())
        # Both servers must have a database of one name.
        name = new.rpartition("/")[2]
        with psycopg.connect(old.url.rpartition("/")[0] + "/postgres", autocommit=True) as admin:
            admin.execute(f"ALTER DATABASE ticketplan RENAME TO {name}")
        only_old = f"{old.url.rpartition('/')[0]}/{name}"
        both = only_old.replace(f":{old.port}/", f":{old.port},127.0.0.1:{postgres.port}/")

        with closing(Database(only_old)) as stranded, closing(Database(both)) as following:

            def port():
                with suppress(OutageError):
                    return following.run("", lambda transaction: transaction.connection.info.port)

            stranded.check()
            assert port() == old.port
            if demotion == "standby":
                old.stop()
                (old.server.folder / "data" / "standby.signal").touch()
                old.server.is_ready = lambda: b"read-only connections" in old.server.log.read_bytes()
                old.start()
            else:
                with psycopg.connect(only_old, autocommit=True) as admin:
                    admin.execute("ALTER SYSTEM SET default_transaction_read_only = on")
                    admin.execute("SELECT pg_reload_conf()")

            wait_until(lambda: port() == postgres.port, 10, "the primary")
            for _ in range(2):
                with pytest.raises(OutageError):
                    stranded.check()
            assert run(only_old, execute="CREATE TABLE refunds ()").status == "retry"
            assert run(only_old, query="SELECT 1").status == "done"
