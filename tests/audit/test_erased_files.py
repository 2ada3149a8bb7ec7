"""What is left in an embedded home's files."""

import base64

import redis

from tests.support.fake_llm import FakeLlm
from tests.support.shop import SHOP, created, read_tags, write_events
from tests.support.tenant import ticketplan
from tests.support.waiting import wait_until
from ticketplan.installation import Installation
from ticketplan.leftovers import journal_maintenance_task
from ticketplan.settings import Settings

ZOE = {"role": "customer", "email": "quillfeather@example.test"}
WORDS = b"Quillfeather"
# Messages between the roles are in base64, which has three spellings for a text.
SPELLINGS = [WORDS, WORDS.lower(), *(base64.b64encode(WORDS[cut:])[:12] for cut in range(3))]


def holding(home):
    contents = ((file, file.read_bytes()) for file in home.rglob("*") if file.is_file())
    return {file.relative_to(home).as_posix() for file, content in contents if any(one in content for one in SPELLINGS)}


def test_no_file_of_the_home_holds_an_erased_customers_text_once_the_servers_have_stopped(tmp_path):
    home = tmp_path / "home"
    (tmp_path / "shop.yaml").write_text(SHOP)
    events = created("T", "#delivery for Quillfeather", author=ZOE), created("other", "#delivery for Bob")
    with FakeLlm(read_tags) as llm:
        env = {"TICKETPLAN_HOME": home, "TICKETPLAN_LLM_BASE_URL": llm.url, "TICKETPLAN_LLM_MODEL": "fake"}
        ticketplan("run", write_events(tmp_path / "a.jsonl", *events), "--policy", "shop.yaml", env=env, cwd=tmp_path)
    before = " ".join(holding(home))
    assert "appendonly" in before and "pg_wal" in before and "data/base" in before

    ticketplan("audit", "erase", "--customer", ZOE["email"], env=env)
    assert holding(home) == set()
    assert "for Bob" in ticketplan("audit", "export", env=env).stdout
    ticketplan("audit", "verify", env=env)


def test_the_clocks_chore_takes_events_that_have_passed_out_of_the_journal(tmp_path):
    with Installation(Settings(home=tmp_path), lambda text: None, may_migrate=True) as here:
        here.broker.declare("default")
        here.broker.send_events("default", [WORDS, b"still waiting"])
        server = redis.Redis(unix_socket_path=here.broker_url.removeprefix("redis+socket://"))
        [stream] = server.scan_iter(_type="stream")
        server.xdel(stream, server.xrange(stream)[0][0])
        assert holding(tmp_path)

        list(journal_maintenance_task(here.broker_url).pieces("default"))
        wait_until(lambda: not holding(tmp_path))
        assert server.xlen(stream) == 1
