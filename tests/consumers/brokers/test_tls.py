"""Real servers with a test authority's certificate, which is for localhost. So 127.0.0.1 is a wrong name."""

import os
import socket
import ssl
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from types import SimpleNamespace

import psycopg
import pytest
from kombu.exceptions import OperationalError

from tests.actions.test_sql import run
from tests.support import authority, servers, shop
from tests.support.deployment import Deployment
from tests.support.waiting import wait_until
from ticketplan.actions.connections import Connection
from ticketplan.actions.probes import probe
from ticketplan.consumers.celery_worker import _app
from ticketplan.domain.errors import OutageError, UsageError
from ticketplan.domain.jobs import Queue
from ticketplan.store import database


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    return authority.issue(tmp_path_factory.mktemp("authority"))


@pytest.fixture(scope="module", params=["rediss", "amqps"])
def secure_url(request, files):
    [port] = servers.free_ports(1)
    if request.param == "rediss":
        settings = {"port": port, "cert-file": files.certificate, "key-file": files.key, "auth-clients": "no"}
        with servers.redis(**{f"tls-{name}": value for name, value in settings.items()}):
            yield f"rediss://localhost:{port}/0"
    else:
        lines = f"ssl_options.certfile = {files.certificate}\nssl_options.keyfile = {files.key}\n"
        with servers.rabbitmq(configuration=f"listeners.ssl.1 = 127.0.0.1:{port}\n{lines}"):
            yield f"amqps://guest:guest@localhost:{port}//"


@pytest.fixture(params=["ours", "Celery's"])
def reach(request, connect):
    def as_celery(url):
        with _app(connect(url).config, Queue.EFFECTS).connection_for_read() as connection:
            connection.ensure_connection(max_retries=0)

    return as_celery if request.param == "Celery's" else lambda url: connect(url).depth(Queue.EFFECTS)


def test_a_broker_is_believed_only_with_its_authority_and_its_name_or_with_a_waiver(secure_url, files, reach):
    misnamed, trust = secure_url.replace("localhost", "127.0.0.1"), f"?ssl_ca_certs={files.authority}"

    with pytest.raises((OutageError, OperationalError), match="unable to get local issuer"):
        reach(secure_url)
    with pytest.raises((OutageError, OperationalError), match="mismatch"):
        reach(misnamed + trust)
    reach(secure_url + trust)
    reach(f"{misnamed}{trust}&ssl_check_hostname=false")
    reach(f"{misnamed}?ssl_cert_reqs=none")


def test_every_role_works_through_tls(secure_url, files, new_database, tmp_path):
    broker = SimpleNamespace(url=f"{secure_url}?ssl_ca_certs={files.authority}")
    with Deployment(new_database(), broker, tmp_path) as deployment:
        tenant = deployment.tenant()
        tenant.send(shop.created("T", "#refund AB-123456", original="x" * 500_000))
        deployment.at_rest(tenant, 1)

        assert deployment.remote.refunds == ["AB-123456"]


@pytest.mark.parametrize("scheme", ["rediss", "amqps"])
def test_the_brokers_name_is_sent_with_the_greeting(scheme, reach):
    names, context = [], ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.sni_callback = lambda _, name, __: names.append(name)

    def greet():
        with listener, listener.accept()[0] as client, suppress(ssl.SSLError):
            context.wrap_socket(client, server_side=True)

    with socket.create_server(("127.0.0.1", 0)) as listener, ThreadPoolExecutor(1) as pool:
        url = f"{scheme}://localhost:{listener.getsockname()[1]}"
        pool.submit(greet)
        with pytest.raises((OutageError, OperationalError)):
            reach(url)

    assert names == ["localhost"]


@pytest.mark.parametrize(
    ("url", "words"), [("amqp://b?ssl_ca_certs=x", "amqps://"), ("rediss://b?ssl_ca_certs=/none", "no such file")]
)
def test_tls_parameters_that_cannot_work_are_named(connect, url, words):
    with pytest.raises(UsageError, match=words):
        connect(url)


@pytest.fixture(scope="module")
def secure_postgres(files):
    with servers.postgres() as server, psycopg.connect(server.url, autocommit=True) as admin:
        data = server.server.folder / "data"
        for source, name in ((files.certificate, "server.crt"), (files.key, "server.key")):
            (data / name).touch(0o600)
            (data / name).write_bytes(source.read_bytes())
            os.chown(data / name, data.stat().st_uid, -1)
        admin.execute("ALTER SYSTEM SET ssl = on")
        admin.execute("SELECT pg_reload_conf()")
        wait_until(lambda: admin.execute("SHOW ssl").fetchone() == ("on",))
        yield server


# `hostaddr` keeps the connection on this machine, whatever the name.
ELSEWHERE = "host=db.example.test&hostaddr=127.0.0.1"


def who_connects(url):
    try:
        database.connect(url).close()
        ours = True
    except OutageError as outage:
        ours = "sslrootcert=FILE" not in str(outage) and outage
    return (
        ours,
        run(url, query="SELECT 1").status == "done",
        all(one.ok for one in probe(Connection(kind="sql", url=url))),
    )


@pytest.mark.parametrize(
    ("query", "believed"),
    [
        ("host=localhost", True),
        ("host=localhost&sslmode=require", False),
        ("host=localhost&sslmode=require&sslrootcert={}", True),
        ("host=localhost&sslmode=verify-full&sslrootcert={}", True),
        ("host=127.0.0.1&sslmode=require&sslrootcert={}", False),
        (ELSEWHERE, False),
        (ELSEWHERE + "&sslmode=prefer", False),
        (ELSEWHERE + "&sslrootcert={}", False),
        (ELSEWHERE + "&sslmode=verify-ca&sslrootcert={}", True),
        (ELSEWHERE + "&sslmode=require&sslrootcert=none", True),
        (ELSEWHERE + "&sslmode=disable", True),
    ],
)
def test_postgres_is_believed_only_with_its_authority_and_its_name_or_here_or_with_a_waiver(
    secure_postgres, files, query, believed
):
    assert who_connects(f"{secure_postgres.url}?{query.format(files.authority)}") == (believed,) * 3


def test_a_postgres_on_another_machine_that_offers_no_tls_is_refused(postgres):
    assert who_connects(f"{postgres.url}?{ELSEWHERE}") == (False,) * 3


def test_the_machines_own_authorities_are_believed(secure_postgres, secure_url, files, connect, monkeypatch):
    monkeypatch.setenv("SSL_CERT_FILE", str(files.authority))

    assert who_connects(f"{secure_postgres.url}?host=localhost&sslmode=require") == (True,) * 3
    assert connect(secure_url).depth(Queue.DECIDE) == 0
