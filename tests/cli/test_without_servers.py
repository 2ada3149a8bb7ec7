import pytest

from tests.support.servers import free_ports
from tests.support.shop import SHOP, changed, created, write_events
from tests.support.tenant import ticketplan


@pytest.fixture
def offline(tmp_path):
    """Runs a command where any use of a server would fail."""
    [port] = free_ports(1)
    env = {
        "TICKETPLAN_HOME": tmp_path / "home",
        "TICKETPLAN_DATABASE_URL": f"postgresql://user:s3cret@127.0.0.1:{port}/x",
        "TICKETPLAN_BROKER_URL": f"redis://:s3cret@127.0.0.1:{port}/0",
    }
    (tmp_path / "shop.yaml").write_text(SHOP)
    return lambda *arguments, **more: ticketplan(*arguments, env=env, cwd=tmp_path, **more)


def plan(offline, *facts, more=()):
    flags = [word for fact in facts for word in ("--set", fact)]
    return offline("plan", "--policy", "shop.yaml", *flags, *more, "--json").json[0]


def test_plan_gives_the_steps_their_cost_and_the_goals(offline):
    found = plan(offline, "intent=Refund", "has_order_id=yes")

    assert (found["status"], found["cost"], found["goals"]) == ("found", 3, ["settle_refund"])
    assert found["steps"] == ["look_up_order", "refund", "confirm_refund"]


def test_plan_never_passes_off_a_partial_plan_as_whole(offline):
    found = plan(offline, "intent=refund", "has_order_id=false", "angry=true", "escalated=false")

    assert (found["status"], found["steps"]) == ("partial", ["escalate", "note_why"])
    assert [(unmet["goal"], unmet["blocked_by"]) for unmet in found["unmet"]] == [("settle_refund", ["has_order_id"])]


def test_plan_tells_unreachable_from_over_budget_and_from_nothing_to_do(offline):
    assert plan(offline, "intent=refund")["status"] == "unreachable"
    assert plan(offline, "intent=refund", "has_order_id=true", more=["--budget", "1"])["status"] == "over_budget"
    assert plan(offline)["status"] == "nothing_to_do"


def test_plan_uses_the_starter_unless_told_otherwise(offline):
    assert "escalate" in offline("plan", "--set", "sentiment=angry").stdout


@pytest.mark.parametrize(
    ("given", "hint"), [("intnet=refund", "'intent'"), ("intent=refnud", "'refund'"), ("x", "FACT=VALUE")]
)
def test_a_mistyped_fact_names_the_nearest_valid_one(offline, given, hint):
    assert hint in offline("plan", "--policy", "shop.yaml", "--set", given, status=2).stderr


@pytest.mark.parametrize(
    ("old", "new", "hint"),
    [
        ("needs: {refunded: true}", "needs: {refundd: true}", "Did you mean 'refunded'?"),
        ("{priority: urgent,", "{priority: urgnt,", "Did you mean 'urgent'?"),
        ("idempotent: true", "idempotnet: true", "Did you mean 'idempotent'?"),
        ("do: {note:", "do: {noet:", "Did you mean 'note'?"),
        ("do: {note:", "do: {mcp:", "'mcp' needs the key 'tool'"),
    ],
)
def test_a_policy_error_names_the_file_the_line_and_the_nearest_name(offline, tmp_path, old, new, hint):
    text = changed(old, new)
    (tmp_path / "bad.yaml").write_text(text)
    line = text[: text.index(new)].count("\n") + 1

    said = offline("run", "any.csv", "--policy", "bad.yaml", status=2).stderr
    assert any(one.startswith(f"bad.yaml:{line}: ") and hint in one for one in said.splitlines()), said


def test_a_policy_that_can_break_its_rule_is_not_run(offline, tmp_path):
    (tmp_path / "bad.yaml").write_text(changed("needs: {order_is_theirs: true, ", "needs: {"))

    assert "only_their_own_orders" in offline("run", "any.csv", "--policy", "bad.yaml", "--no-workers", status=1).stderr


def test_read_prints_native_events_and_names_the_line_of_a_broken_one(offline, tmp_path):
    first, last = created("A", "one"), created("B", "two \x1b[2J [bold]")
    write_events(tmp_path / "events.jsonl", first, b"{broken", last)

    done = offline("read", "events.jsonl", "--json", status=1)
    assert [(event["subject"], event["data"]) for event in done.json] == [("A", first["data"]), ("B", last["data"])]
    assert done.stderr.startswith("events.jsonl:2: ")
    assert "two \ufffd[2J [bold]" in offline("read", "events.jsonl", status=1).stdout


def test_flags_name_the_columns(offline, tmp_path):
    (tmp_path / "odd.csv").write_text("nr,was,wer\n7,Hallo,kunde@example.test\n")

    assert "--body-column" in offline("read", "odd.csv", status=2).stderr
    [event] = offline(
        "read", "odd.csv", "--id-column", "nr", "--body-column", "was", "--column", "email=wer", "--json"
    ).json
    assert (event["subject"], event["data"]["body"], event["data"]["author"]["email"]) == (
        "7",
        "Hallo",
        "kunde@example.test",
    )


def test_a_setting_that_cannot_be_used_is_named():
    assert "TICKETPLAN_BATCH_SIZE" in ticketplan("migrate", env={"TICKETPLAN_BATCH_SIZE": "many"}, status=2).stderr
