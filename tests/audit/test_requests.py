"""What staff read of conversations with requests, on a real database and with the real embedded model."""

import re
from datetime import UTC, datetime

import pytest

from tests.engine.conversation.returns import POLICY, Shop
from tests.gateway.console.visiting import Visitor, link_for, place_of
from tests.support.api import gateway
from tests.support.bench import Bench
from tests.support.remote import Answer, Remote
from tests.support.shop import AGENT, changed, created, message, now

KETTLE = "I want to send back the kettle of AB-1001 tomorrow."
CONVERSATIONS = {
    "two": ["Where is AB-1002? I also want to send back the lamp of AB-1001.", "Tomorrow"],
    "corrected": [KETTLE, "Sorry, I meant the blue mug.", "Yes"],
    "large": ["I want to send back the jacket and the boots of AB-1002 tomorrow.", "Yes"],
    "late": ["I want to send back the tent of AB-1003."],
    "withdrawn": ["I want to return something.", "Never mind."],
    "person": ["I want to return something.", "I want to speak to a person."],
    "status": ["Where is my parcel AB-1002?"],
    "uncovered": ["Please delete my account."],
}
REASON = "      reason: {type: text, ask: 'What is wrong with it?'}\n"
COMPILED = re.compile(r"\.(check|ask|refuse|answers|require)\.|\.(obstacle|open|ended|read|confirm|reply)\b")


def serve(remote):
    shop = Shop()
    for order in shop.orders[:2]:
        order["delivered_on"] = datetime.now(UTC).date().isoformat()
    remote.fault = lambda request: Answer(200, shop({"method": request.method, "json": request.body}))
    return shop


def talk(bench, subject, *texts):
    for text in texts:
        bench.work(*now(message(subject, text) if bench.ticket(subject) else created(subject, text, title="")))


@pytest.fixture(scope="module")
def desk(database_url, redis, tag_reader, tmp_path_factory):
    folder = tmp_path_factory.mktemp("desk")
    with Remote() as remote, Bench(database_url, redis.url, tag_reader.url, remote.url, folder) as bench:
        serve(remote)
        bench.read_with_the_embedded_model()
        bench.publish_policy(POLICY)
        bench.staff("lead", "large", "lead")
        for subject, texts in CONVERSATIONS.items():
            talk(bench, subject, *texts)
        yield bench


def said(bench, *arguments):
    return " ".join(bench.cli(*arguments).stdout.split())


@pytest.mark.parametrize(
    ("subject", "sentences"),
    [
        ("two", ["know where an order is (order_status). Done.", "order: AB-1001, from the customer's words."]),
        ("corrected", ["lines: blue_mug, as the customer corrected it. - The customer said yes to exactly this."]),
        ("large", ["Not run yet, as it waits for an approval.", "Asked a user with the role lead to approve"]),
        ("late", ["Refused, as `answers.order.delivered_on | days_ago <= 30` does not hold.", "Decision 2 of 2"]),
        ("withdrawn", ["Withdrawn, as the customer took it back."]),
        ("person", ["Left to a person, as the customer asked for a person."]),
    ],
)
def test_a_request_is_told_as_its_author_wrote_it(desk, subject, sentences):
    explained, story = said(desk, "explain", subject), said(desk, "audit", "show", subject)
    assert [sentence for sentence in sentences if sentence not in explained] == [], explained
    assert "The customer asked to send back items of an order (return_items)." in story
    assert COMPILED.findall(explained + story) == [], story


@pytest.mark.parametrize(
    ("subject", "answer"),
    [
        ("two", "Not run, as the customer has not confirmed."),
        ("corrected", "'return_items' did run."),
        ("large", "Not run, as it waits for an approval."),
        ("status", "Not run, as no message was read as asking to send back items of an order."),
    ],
)
def test_why_not_says_what_a_request_lacks(desk, subject, answer):
    [line] = desk.cli("explain", subject, "--why-not", "return_items", "--json").json
    assert line["words"].startswith(answer)
    assert line["ran"] == (subject == "corrected")


def test_the_log_of_conversations_verifies_and_replays(desk):
    desk.assert_log_is_sound()


def without(pattern):
    return re.sub(pattern, "", POLICY, count=1)


@pytest.mark.parametrize(
    ("policy", "sentences"),
    [
        (POLICY, ["No decision would change."]),
        (
            changed("<= 30", "<= 14", POLICY),
            [
                "return_items now requires `answers.order.delivered_on | days_ago <= 14`.",
                "None of the decisions that can be judged would change.",
                "4 tickets: the requirement `answers.order.delivered_on | days_ago <= 14` of return_items is new",
            ],
        ),
        (
            without(r".*days_ago.*\n"),
            ["1 ticket would go differently.", "1 ticket would no longer get the refusal of return_items late"],
        ),
        (
            without(r"    confirm: >-\n.*\n.*\n"),
            ["no longer asks the customer to confirm.", "would no longer get the confirmation of return_items"],
        ),
        (
            without(r', when: "answers.lines.*"'),
            ["now needs an approval by the role lead.", "1 ticket would now wait for an approval corrected"],
        ),
        (
            POLICY[: POLICY.index("  order_status:")],
            ["order_status is removed.", "1 ticket would now be handed off: the customer's message led to no step"],
        ),
        (
            POLICY + "  delete_account: {describe: delete their account, hand_off: true}\n",
            ["delete_account is new", "1 ticket: the message was never read for the new delete_account (uncovered)"],
        ),
    ],
    ids=["same", "new requirement", "dropped requirement", "no confirmation", "approval", "removed", "new"],
)
def test_a_diff_tells_how_requests_change_and_what_that_would_have_done(desk, tmp_path, policy, sentences):
    (tmp_path / "policy.yaml").write_text(policy)
    shown = said(desk, "policy", "diff", tmp_path / "policy.yaml")
    assert [sentence for sentence in sentences if sentence not in shown] == [], shown


def test_the_console_tells_a_request_in_the_same_words(desk):
    with gateway(desk) as api:
        page = Visitor(api, link_for(desk, api)).open(place_of("large"), why_not="return_items")
    for words in (
        "The customer said yes to exactly this",
        "Not run, as it waits for an approval.",
        "Verified just now",
    ):
        assert words in page


def test_a_denial_and_a_second_request_of_a_kind_are_told_apart(desk):
    talk(desk, "denied", "I want to send back the tent of AB-1003.", *CONVERSATIONS["large"])
    desk.staff("lead", "denied", "lead").answer_approval(desk.approval("denied"), granted=False)
    desk.work()

    [line] = desk.cli("explain", "denied", "--why-not", "return_items", "--json").json
    assert line["words"] == (
        "Not run for return_items, as `answers.order.delivered_on | days_ago <= 30` does not hold."
        " Not run for return_items#2, as its approval was denied."
    )
    assert "lead denied return_items.approved#2" in said(desk, "explain", "denied")
    desk.assert_log_is_sound()


def test_a_request_that_staff_take_over_says_so(desk):
    talk(desk, "taken", "I want to return something.")
    desk.work(*now(message("taken", "I will see to it.", author=AGENT)))
    assert "Left to a person, as a member of staff stepped in." in said(desk, "explain", "taken")


def test_an_erasure_leaves_no_answer_and_lets_no_request_write_again(desk):
    desk.publish_policy(without(r"    once: .*\n").replace("    require:\n", REASON + "    require:\n", 1))
    jacket = "I want to send back the jacket of AB-1002 tomorrow."
    talk(desk, "erased", jacket, "It smells of quillfeather.", "Yes", "I want to send back the tent, says Zoltan.")
    talk(desk, "erased", "I want to send back something else, says Zoltan.")
    assert [one.status for one in desk.ticket("erased").agenda.conversation.requests] == ["done", "refused", "open"]
    key = [desk.ticket("erased").key]

    desk.cli("audit", "erase", "--ticket", "erased")

    tables = ("tickets WHERE id", "messages WHERE ticket_id", "audit_attachments WHERE ticket_id")
    kept = str([desk.records("erased"), *(desk.sql(f"SELECT * FROM {table} = %s", key) for table in tables)])
    assert [word for word in ("quillfeather", "Zoltan", "jacket", "AB-100") if word in kept] == []
    readable = """SELECT DISTINCT table_name FROM information_schema.table_privileges
        WHERE table_schema = current_schema AND privilege_type = 'SELECT' AND grantee = current_user"""
    everything = str([desk.sql(f"SELECT * FROM {table}") for (table,) in desk.sql(readable)])
    assert ("blue mug" in everything, "quillfeather" in everything, "Zoltan" in everything) == (True, False, False)
    assert "reason: (erased), from the customer's words." in said(desk, "explain", "erased")
    talk(desk, "erased", jacket)
    assert desk.ticket("erased").agenda.handed_off == "unmet_goal"
    assert "return_items#4 is barred, as it ran before" in said(desk, "explain", "erased")
    desk.assert_log_is_sound()
    desk.publish_policy(POLICY)
