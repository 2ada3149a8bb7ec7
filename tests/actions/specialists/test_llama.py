"""The model is tiny, so this shows the protocol: a real server takes each turn's schema, and keeps to it."""

from tests.actions.specialists.scripts import PARTIAL, changed, complaint, endings, events, refusals, results
from tests.support.bench import Bench
from tests.support.llama import llama_server

SMALL = changed("{id: text}", "{id: [AB-123456]}", changed("total: number", "total: [40, 50]", PARTIAL))


def test_a_specialist_runs_through_a_real_llama_server(database_url, redis, remote, tmp_path):
    with llama_server() as url, Bench(database_url, redis.url, url, remote.url, tmp_path) as bench:
        bench.publish_policy(changed("    calls: [clerk]\n    tools:\n      order:", "    tools:\n      order:", SMALL))
        bench.work(complaint(), timeout=240)

        assert set(refusals(bench)) == {None} and endings(bench) == [("auditor", "done")]
        assert all(turn["usage"]["input_tokens"] > 100 for turn in events(bench, "turn"))
        assert results(bench)["auditor"]["total"] in (40, 50)
        assert bench.outcomes("T-1") == [("investigate", "done"), ("note", "done")]
        bench.assert_log_is_sound()
