import psycopg
import pytest

from tests.support.servers import free_ports
from tests.support.shop import EMAIL, REFUND, changed, created
from ticketplan.actions.call_runner import perform
from ticketplan.actions.connections import Connection
from ticketplan.actions.kinds import CallContext
from ticketplan.actions.sql import Sql


@pytest.fixture
def orders(new_database):
    url = new_database()
    with psycopg.connect(url, autocommit=True) as connection:
        connection.execute("CREATE TABLE orders (id text, email text, total numeric, placed date)")
        connection.execute("CREATE TABLE refunds (id text PRIMARY KEY)")
        connection.execute("INSERT INTO orders VALUES ('AB-123456', %s, 40.50, '2026-03-01')", [EMAIL])
        connection.url = url
        yield connection


def run(url, value="AB-123456", *, timeout=5, unknown=False, **arguments):
    kind = Sql.model_validate({"connection": "db", **arguments})
    context = CallContext("default", "T", "act", "key", timeout, Connection(kind="sql", url=url))
    return perform(kind, kind.arguments({"details": {"v": value}}), context, unknown=unknown)


def refunds(orders):
    return orders.execute("SELECT id FROM refunds").fetchall()


def test_a_query_gives_its_first_rows_columns_and_all_its_rows(orders):
    outcome = run(orders.url, query="SELECT total, placed FROM orders WHERE id = {{ details.v }} AND id LIKE 'AB%'")

    row = {"total": 40.5, "placed": "2026-03-01"}
    assert outcome.result == row | {"rows": [row], "row_count": 1}


def test_a_customers_text_is_a_parameter(orders):
    hostile = "'); DROP TABLE orders; --"

    assert run(orders.url, hostile, execute="INSERT INTO refunds VALUES ({{ details.v }})").status == "done"
    assert refunds(orders) == [(hostile,)]


def test_a_value_in_quotes_is_refused_when_the_policy_is_read():
    with pytest.raises(ValueError, match="without quotes"):
        Sql(connection="db", query="SELECT 1 WHERE id = '{{ details.v }}'")


@pytest.mark.parametrize("query", ["INSERT INTO refunds VALUES ('x')", "COMMIT; INSERT INTO refunds VALUES ('x')"])
def test_a_query_cannot_write(orders, query):
    assert (run(orders.url, query=query).status, refunds(orders)) == ("refused", [])


def test_a_statement_that_is_too_slow_or_cannot_connect_certainly_did_not_happen(orders):
    slow = "INSERT INTO refunds SELECT 'x' FROM pg_sleep(30)"

    assert (run(orders.url, timeout=3, execute=slow).status, refunds(orders)) == ("retry", [])
    assert run(f"postgresql://127.0.0.1:{free_ports(1)[0]}/x", execute=slow).status == "retry"


def test_a_connection_lost_during_the_commit_is_unknown(orders):
    orders.execute(
        """CREATE FUNCTION die() RETURNS trigger LANGUAGE plpgsql AS
           'BEGIN PERFORM pg_terminate_backend(pg_backend_pid()), pg_sleep(1); RETURN NULL; END';
           CREATE CONSTRAINT TRIGGER die AFTER INSERT ON refunds INITIALLY DEFERRED
           FOR EACH ROW EXECUTE FUNCTION die()"""
    )

    assert run(orders.url, execute="INSERT INTO refunds VALUES ('x')").status == "unknown"


@pytest.mark.parametrize("value", ["1", "count(*)", "count(*) > 0", "max(id)", "id, NULL AS note"])
def test_a_check_looks_for_the_row_and_writes_nothing(orders, value):
    where = "WHERE id = {{ details.v }}"
    call = {
        "execute": "INSERT INTO refunds VALUES ({{ details.v }})",
        "check": {"query": f"SELECT {value} FROM refunds {where}"},
    }

    assert (run(orders.url, unknown=True, **call).status, refunds(orders)) == ("refused", [])
    run(orders.url, **call)
    assert run(orders.url, unknown=True, **call).status == "done"


def test_a_refund_is_looked_up_and_written_through_a_named_database(bench, orders):
    policy = changed(
        'http: {connection: shop, get: "/orders/{{ details.order_id }}"',
        'sql: {connection: db, query: "SELECT * FROM orders WHERE id = {{ details.order_id }}"',
    )
    policy = changed(
        'http: {connection: shop, post: /refunds, json: {order: "{{ details.order_id }}"}, idempotent: true',
        'sql: {connection: db, execute: "INSERT INTO refunds VALUES ({{ details.order_id }})"',
        policy,
    )
    bench.publish_policy(policy)
    bench.connect(db={"kind": "sql", "url": orders.url})
    bench.work(created("T", "#refund AB-123456"))

    assert (bench.ticket("T").agenda.done, refunds(orders)) == (REFUND, [("AB-123456",)])
