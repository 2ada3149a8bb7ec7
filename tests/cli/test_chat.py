"""`ticketplan chat`, with its input piped, the embedded model and a shop on a loopback port."""

import json

import pytest

from tests.engine.conversation.returns import POLICY
from tests.support.returns_desk import BOOTS, KETTLE, serve_orders
from tests.support.tenant import ticketplan

BOOKED = "Your return of AB-1001 is booked."
EMBEDDED_MODEL = {"TICKETPLAN_LLM_BASE_URL": "", "TICKETPLAN_LLM_MODEL": ""}


@pytest.fixture
def policy(tmp_path, remote):
    serve_orders(remote)
    (file := tmp_path / "policy.yaml").write_text(POLICY)
    return file


@pytest.fixture
def chat(tmp_path, remote, policy):
    (file := tmp_path / "shop.yaml").write_text(
        json.dumps({"connections": {"shop": {"kind": "http", "url": remote.url}}})
    )

    def talk(lines, *flags, **more):
        command, env = ["chat", "--policy", policy, "--connections", file], {"TICKETPLAN_HOME": tmp_path / "home"}
        return ticketplan(*command, *flags, input="\n".join(lines), env=env, **more)

    return talk


def test_a_trial_reads_shows_its_write_without_making_it_and_starts_no_server(chat, remote, tmp_path):
    shown = chat([KETTLE, "", "tomorrow", "Yes"], "--email", "kim@example.test").stdout

    assert (
        f"agent> {BOOKED}" in shown
        and "return_items opened" in shown
        and "plan     orders →" in shown
        and "read     It asks for: return_items." in shown
    )
    assert 'not sent POST /returns {"order": "AB-1001", "lines": ["kettle"]' in shown
    assert {(one.method, one.path) for one in remote.requests} == {("GET", "/orders?email=kim%40example.test")}
    assert not (tmp_path / "home").exists()


def test_time_passes_staff_approve_and_a_new_ticket_begins(chat):
    turns = chat([BOOTS, "/wait 2d", "tomorrow", "Yes", "/approve", "/new", KETTLE], "--json").json

    asked, reminded, _, waiting, approved, anew = turns
    assert reminded["reply"].endswith(asked["reply"]) and reminded["reply"] != asked["reply"]
    assert (waiting["needs"], approved["reply"]) == (["approval"], "Your return of AB-1002 is booked.")
    assert (len(approved["replies"]), approved["resolved"], len(anew["replies"])) == (5, False, 1)


def test_a_wrong_command_is_refused_the_chat_goes_on_and_text_stays_text(chat, remote):
    lines = ["/approve", "/wiat 1d", "/wait", "//x \x1b[2J[bold]", "/wait soon", "/wait 99999999d", KETTLE]
    done = chat(lines, "--unverified", status=1)

    assert all(words in done.stderr for words in ("no ticket yet", "Did you mean '/wait'?", "/wait soon: it"))
    assert "\x1b" not in done.stdout and "[2J[bold]" in done.stdout
    assert "Please write to us from your account." in done.stdout and not remote.posts()


def test_a_live_chat_is_a_stored_ticket_so_a_second_one_repeats_no_write(bench, remote, policy):
    bench.staff("kim", "any", "lead")
    command = ["chat", "--policy", policy, "--live", "--json"]
    assert "--email" in bench.cli(*command, input="", status=2).stderr

    lines = [BOOTS, "tomorrow", "Yes", "/approve", "/wait 1d", "/new", KETTLE, "tomorrow", "Yes"]
    who = ["--email", "pat@example.test", "--verified", "--as", "kim"]
    first = bench.cli(*command, *who, input="\n".join(lines), env=EMBEDDED_MODEL, status=1)
    serve_orders(remote)
    again = bench.cli(*command, *who, input="\n".join(lines[-3:]), env=EMBEDDED_MODEL)

    assert "real clock" in first.stderr and first.json[-1]["reply"] == BOOKED
    assert again.json[-1]["reason"] == "unmet_goal"
    assert [one.body["order"] for one in remote.posts()] == ["AB-1002", "AB-1001"]
    bench.assert_log_is_sound()
