import json
from datetime import timedelta

import psycopg
import pytest

from tests.actions.specialists.scripts import FINISH, call, changed, complaint, events, script, situations
from tests.knowledge.helping import QUESTION, load
from ticketplan.service.wakeups import fire_due
from ticketplan.settings import Settings


def with_tool(declaration):
    return changed("    tools:\n      order:", f"    tools:\n      find: {declaration}\n      order:")


@pytest.mark.parametrize("method", ["text", "vector", "fused"])
def test_a_specialist_searches_the_knowledge_base(bench, model, method):
    bench.publish_policy(with_tool(f"{{do: {{search: {{by: {method}, top: 1, min_score: 0}}}}}}"))
    load(bench, config=Settings(home=bench.settings.home).nlp)
    model.answer = script(call("find", query=QUESTION), FINISH)
    bench.work(complaint(), timeout=120)

    [article] = situations(model)[1]["steps"][0]["result"]
    assert (article["title"], "five working days" in article["text"]) == ("Delivery", True)


def test_the_doctor_says_that_a_specialist_has_no_articles_to_search(bench):
    bench.publish_policy(with_tool("{do: {search: {sources: [prices]}}}"))

    said = " ".join(bench.cli("doctor", status=1).stdout.split())
    assert "there are no articles" in said and "'prices', which is not imported" in said


def test_a_search_has_its_own_time_limit(bench, model):
    bench.publish_policy(with_tool("{do: {search: }, timeout: 5s, retry: {attempts: 1}}"))
    model.answer = script(call("find", query=QUESTION), FINISH)
    bench.ingest(complaint())
    bench.run_until(lambda: events(bench, "call"))
    assert len(bench.broker.receive("nlp", wait=1)) == 1

    bench.uow_factory.ahead = timedelta(seconds=6)
    bench.sql("UPDATE alarms SET due_at = now()")
    fire_due(bench.uow_factory, bench.name)
    bench.work()
    assert situations(model)[1]["steps"][0]["error"] == "the search took too long"


def test_what_the_model_gives_an_sql_tool_stays_a_value_and_nothing_can_be_written(bench, model, new_database):
    url, attack = new_database(), "x'; DELETE FROM orders; --"
    tools = {
        "find": "SELECT count(*) AS found FROM orders WHERE id = {{ args.id }}",
        "sneak": "WITH gone AS (DELETE FROM orders RETURNING id) SELECT {{ args.id }}::text FROM gone",
    }
    declared = (
        json.dumps({"parameters": {"id": "text"}, "do": {"sql": {"connection": "db", "query": query}}})
        for query in tools.values()
    )
    bench.publish_policy(with_tool("\n      sneak: ".join(declared)))
    bench.connect(db={"kind": "sql", "url": url})
    model.answer = script(call("find", id=attack), call("find", id="A"), call("sneak", id="A"), FINISH)
    with psycopg.connect(url, autocommit=True) as database:
        database.execute("CREATE TABLE orders AS SELECT 'A' AS id")
        bench.work(complaint())
        assert database.execute("SELECT id FROM orders").fetchall() == [("A",)]

    first, second, third = situations(model)[-1]["steps"]
    assert (first["result"]["found"], second["result"]["found"]) == (0, 1)
    assert "read-only transaction" in third["error"]


def test_a_specialist_finds_no_source_that_is_for_staff(bench, model):
    bench.publish_policy(with_tool("{do: {search: {by: text, min_score: 0, sources: [help]}}}"))
    load(bench, public=False)
    model.answer = script(call("find", query=QUESTION), FINISH)
    bench.work(complaint())
    assert situations(model)[1]["steps"][0]["result"] == []
