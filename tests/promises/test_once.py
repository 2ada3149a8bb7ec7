"""An outside write is made once, and nothing is told as done that was not."""

import hashlib
import uuid
from datetime import timedelta

import psycopg
import pytest

from tests.promises.shops import ASK, LARGE, NO_ONCE, SMALL, dated, needs
from tests.support.remote import DROP, Answer
from tests.support.shop import AGENT, CUSTOMER, EMAIL, REFUND, SHOP, changed, created, customer, event, message, updated
from tests.support.stock import HANDED_OFF
from ticketplan.actions.checks import is_found
from ticketplan.domain.keys import key_of
from ticketplan.domain.outcomes import Outcome
from ticketplan.domain.strangers import name_key
from ticketplan.engine.driver import begin_call, take_answer
from ticketplan.policy_files import STARTERS, load_to_run
from ticketplan.store import policies

CHECK = 'check: {get: /refunds, query: {order: "{{ details.order_id }}"}}'
WITH_AN_AMOUNT = changed(
    '{order: "{{ details.order_id }}"}',
    '{order: "{{ details.order_id }}", amount: "{{ results.look_up_order.total }}"}',
    NO_ONCE,
)
TELLS_THE_STATUS = changed(
    """    gives: {tracked: true}
    do: {reply: {text: "It is on its way."}}""",
    """    needs: {order_is_theirs: true}
    gives: {tracked: true}
    do: {reply: {text: "It is {{ results.look_up_order.status }}."}}""",
    changed(", keep: [email, total]", "", changed("    fresh_for: 10m\n", "")),
)


def on_posts(answer):
    return lambda request: answer(request) if request.method == "POST" else None


def keys_sent(shop):
    return [post.headers["Idempotency-Key"] for post in shop.posts()]


def test_the_starter_pays_once_although_the_shop_ignores_keys_and_answers_504(starter, shop):
    shop.fault = on_posts(lambda request: shop.serve(request) and Answer(504))
    starter.work(created("T", ASK))

    assert (shop.refunds, starter.ticket("T").standing) == ([SMALL], "done")


def test_the_starter_claims_no_refund_that_the_shop_does_not_show(starter, shop):
    shop.fault = on_posts(lambda _: Answer(502))
    starter.work(created("T", ASK))

    assert (len(shop.posts()), starter.replies("T"), needs(starter, "T")) == (1, [], ["parked"])


@pytest.mark.parametrize("answer", [Answer(500), Answer(200, {"error": "try later"}), Answer(200, "<html>"), DROP])
def test_an_idempotent_write_is_not_sent_again_while_its_check_gives_no_clear_answer(bench, shop, answer):
    bench.publish_policy(changed("idempotent: true", f"idempotent: true, {CHECK}"))
    shop.fault = lambda request: (
        (shop.serve(request) and Answer(504)) if request.method == "POST" else "refunds" in request.path and answer
    )
    bench.work(created("T", ASK))

    assert (shop.refunds, bench.ticket("T").standing) == ([SMALL], "parked")


@pytest.mark.parametrize(
    ("answer", "verdict"),
    [
        *(
            (empty, "absent")
            for empty in (None, [], {"refunds": []}, {"data": {"items": []}, "count": 0}, {"a": False})
        ),
        ({"refunds": [], "page": 1}, "unclear"),
        ({"order": SMALL, "refunded": False}, "unclear"),
        ({"order": SMALL, "refund": None}, "unclear"),
        ({"id": "R-1", "status": "failed"}, "unclear"),
        ({"refunds": [{"order": LARGE}]}, "unclear"),
        ({"message": "Not found"}, "unclear"),
        ("OK", "unclear"),
        ({"data": {"order": SMALL, "refunds": []}}, "unclear"),
        ({"refund": {"order": SMALL, "status": "failed"}}, "unclear"),
        ({"refund": {"order": LARGE, "id": 1}}, "unclear"),
        ({"order": SMALL, "total": 40, "status": "paid"}, "unclear"),
        ({"id": "R-1", "order": SMALL}, "found"),
        ({"refunds": [{"order": LARGE}, {"order": SMALL, "amount": 24.9}]}, "found"),
    ],
)
def test_a_check_with_no_found_counts_only_the_writes_own_record(answer, verdict):
    outcome = is_found(Outcome.done(answer), None, {"order": SMALL, "amount": "24.90"})

    assert ("found" if outcome.status == "done" else "absent" if outcome.not_there else "unclear") == verdict


@pytest.mark.parametrize("together", [True, False])
def test_two_tickets_for_one_order_pay_it_once_with_no_once_key(bench, shop, together):
    bench.publish_policy(NO_ONCE)
    tickets = created("A", ASK), created("B", ASK)
    for some in [tickets] if together else zip(tickets):
        bench.work(*some)

    assert shop.refunds == [SMALL]
    assert [len(bench.replies(name)) for name in "AB"] == [1, 1]
    assert sorted(outcome for name in "AB" for action, outcome in bench.outcomes(name) if action == "refund") == [
        "already_done",
        "done",
    ]
    bench.assert_log_is_sound()


def test_a_person_decides_if_the_second_ticket_would_pay_another_amount(bench, shop):
    bench.publish_policy(WITH_AN_AMOUNT)
    bench.work(created("A", ASK))
    shop.totals[SMALL] = "10.00"
    bench.work(created("B", ASK))

    assert (shop.refunds, bench.replies("B"), needs(bench, "B")) == ([SMALL], [HANDED_OFF], ["hand_off"])


def test_a_write_in_doubt_on_one_ticket_is_not_told_as_done_on_another(bench, shop, monkeypatch):
    monkeypatch.setattr("ticketplan.engine.once._PATIENCE", timedelta())
    bench.publish_policy(NO_ONCE)
    shop.fault = on_posts(lambda _: DROP)
    bench.work(created("A", ASK))
    bench.work(created("B", ASK))

    assert (len(shop.posts()), bench.replies("B"), needs(bench, "B")) == (1, [HANDED_OFF], ["hand_off"])


def test_actions_that_give_the_same_fact_share_it_even_across_policies(bench, shop):
    bench.work(created("A", ASK))
    bench.publish_policy(NO_ONCE.replace("name: refund\n", "name: pay\n").replace("never: refund,", "never: pay,"))
    bench.work(created("B", ASK))

    assert shop.refunds == [SMALL]


@pytest.mark.parametrize(
    "policy",
    [
        changed("    gives: {refunded: true}\n", "    gives: {refunded: true}\n    once: false\n", NO_ONCE),
        changed(
            "refunded: {from: agent, per: order_id}",
            "refunded: {from: agent, per: order_id, reset: on_message}",
            NO_ONCE,
        ),
    ],
)
def test_a_policy_can_ask_for_the_write_on_every_ticket_and_each_has_its_own_key(bench, shop, policy):
    bench.publish_policy(policy)
    bench.work(created("A", ASK), created("B", ASK))

    assert (shop.refunds, len(set(keys_sent(shop)))) == ([SMALL, SMALL], 2)


def test_a_write_that_undoes_another_frees_it_and_the_repeat_has_a_new_key(bench, shop):
    bench.publish_policy("""
version: 1
name: cards
facts:
  intent: {from: text, values: [refund, delivery, other], default: other}
  state: {from: agent, per: card, values: [unknown, frozen, thawed], default: unknown}
details: {card: {pattern: 'AB-\\d{6}'}}
goals:
  - {name: freeze, when: {intent: refund}, want: {state: frozen}}
  - {name: thaw, when: {intent: delivery}, want: {state: thawed}}
actions:
  - {name: freeze, gives: {state: frozen}, do: {http: {connection: shop, post: /freeze, json: {order: freeze}}}}
  - {name: thaw, gives: {state: thawed}, do: {http: {connection: shop, post: /thaw, json: {order: thaw}}}}
""")
    for name, tag in zip("ABCD", ("refund", "refund", "delivery", "refund"), strict=True):
        bench.work(created(name, f"#{tag} {SMALL}"))

    assert (shop.refunds, len(set(keys_sent(shop)))) == (["freeze", "thaw", "freeze"], 3)


@pytest.mark.parametrize("policy", [SHOP, NO_ONCE, changed('"refund {{ details.order_id }}"', "false")])
def test_a_database_that_has_forgotten_a_write_comes_to_the_same_key(bench, shop, database_url, policy):
    bench.publish_policy(policy)
    bench.work(asked := created("T", ASK))
    with psycopg.connect(database_url) as admin:
        for table in ("audit_attachments", "audit_records", "messages", "events", "once_keys", "tickets"):
            admin.execute(f"DELETE FROM ticketplan.{table} WHERE tenant_id = %s", [bench.name])
    bench.work(asked)

    first, again = keys_sent(shop)
    assert first == again and first.strip('"') in str(bench.records("T", "intent")[-1]["attached"])


def test_two_tenants_never_share_a_key(bench, neighbour, remote):
    for tenant in (bench, neighbour):
        tenant.work(created("T", ASK))

    assert len(set(keys_sent(remote))) == 2


@pytest.mark.parametrize("once", ["", "    once: false\n"])
@pytest.mark.parametrize(
    ("answer", "reply", "need"), [(None, f"We have refunded order {SMALL}.", []), (DROP, HANDED_OFF, ["hand_off"])]
)
def test_a_write_that_is_out_goes_with_the_merge(bench, shop, once, answer, reply, need):
    bench.publish_policy(changed("    gives: {refunded: true}\n", "    gives: {refunded: true}\n" + once, NO_ONCE))

    def merge_meanwhile(request):
        shop.fault = lambda _: None
        bench.ingest(created("B", ASK), event("merged", "A", {"into": "B", "author": AGENT}))
        return shop.serve(request) and DROP if answer else None

    shop.fault = on_posts(merge_meanwhile)
    bench.work(created("A", ASK))

    assert (shop.refunds, bench.replies("B"), needs(bench, "B")) == ([SMALL], [reply], need)


def test_the_target_of_a_merge_starts_nothing_while_the_write_is_out(bench, shop):
    bench.publish_policy(changed('"refund {{ details.order_id }}"', "false"))
    bench.ingest(created("A", ASK))
    bench.run_until(lambda: bench.ticket("A").agenda.done)

    def on_a(step):
        with bench.uow_factory.begin(bench.name) as uow:
            step(*uow.open([key_of("shop", "A")]).values())

    on_a(begin_call)
    bench.ingest(created("B", ASK), event("merged", "A", {"into": "B", "author": AGENT}))
    bench.run_until(lambda: len(bench.records("B", "decision")) > 2)
    assert bench.outcomes("B") == []

    on_a(lambda ctx: take_answer(ctx, Outcome.done()))
    bench.work()
    assert (shop.posts(), bench.ticket("B").agenda.done) == ([], ["confirm_refund"])


def test_a_status_is_looked_up_again_when_the_customer_asks_again(bench, shop):
    bench.publish_policy(TELLS_THE_STATUS)
    shop.status = "packed"
    bench.work(created("T", f"#delivery {SMALL}"))
    shop.status = "delivered"
    bench.work(message("T", "#delivery"))

    assert bench.replies("T") == ["It is packed.", "It is delivered."]


def test_a_read_that_only_the_agents_memory_stands_for_is_made_again_too(bench, shop):
    policy = changed("gives: {order_is_theirs: true}", "gives: {noted: true}", TELLS_THE_STATUS)
    bench.publish_policy(changed("needs: {order_is_theirs: true}\n", "needs: {noted: true}\n", policy))
    bench.work(created("T", f"#delivery {SMALL}"))
    shop.status = "lost"
    bench.work(message("T", "#delivery"))

    assert bench.replies("T")[-1] == "It is lost."


def test_a_write_outdates_the_reads_of_its_connection_and_is_not_repeated_for_what_they_then_say(bench, shop):
    policy = changed(
        "We have refunded order {{ details.order_id }}.", "Left: {{ results.look_up_order.total }}", WITH_AN_AMOUNT
    )
    policy = changed(
        "refunded: {from: agent, per: order_id}", "refunded: {from: record, expr: results.refund.id is defined}", policy
    )
    bench.publish_policy(changed("    fresh_for: 10m\n", "", policy))
    shop.fault = on_posts(lambda _: shop.totals.update({SMALL: "0.00"}))
    bench.work(created("T", ASK))

    assert (shop.refunds, bench.replies("T")) == ([SMALL], ["Left: 0.00"])


def test_a_read_that_no_later_step_rests_on_is_not_made_again(bench, shop):
    bench.publish_policy(changed("    fresh_for: 10m\n", ""))
    bench.work(created("T", ASK))

    assert bench.ticket("T").agenda.done == REFUND


@pytest.mark.parametrize("later", [False, True])
def test_a_ticket_that_others_solved_gets_no_write_and_no_reply_until_the_customer_writes(starter, shop, later):
    opened = created("T", ASK, **({} if later else {"status": "solved"}))
    note = message("T", "Fraud. Do not pay.", author=AGENT, public=False)
    starter.work(opened, note, *[updated("T", status="solved", author=AGENT)] * later)
    assert (shop.posts(), starter.replies("T"), starter.ticket("T").standing, needs(starter, "T")) == (
        [],
        [],
        "done",
        [],
    )

    starter.work(message("T", "#refund please"))
    assert shop.refunds == [SMALL]


def test_a_policy_may_let_an_action_run_on_a_solved_ticket(bench):
    bench.publish_policy(changed("    gives: {tracked: true}\n", "    gives: {tracked: true}\n    when_solved: true\n"))
    bench.work(created("T", "#delivery", status="solved"))

    assert bench.replies("T") == ["It is on its way."]


def test_only_the_fields_that_the_policy_names_are_stored(bench, shop):
    policy = changed(", keep: [email, total]", "", WITH_AN_AMOUNT)
    bench.publish_policy(changed("We have refunded order", "{{ results.refund.get('id') }} pays", policy))
    bench.work(created("T", ASK))

    results = {name: result.data for name, result in bench.ticket("T").agenda.results.items()}
    assert results == {"look_up_order": {"email": EMAIL, "total": "24.90"}, "refund": {"id": "R-1"}}
    assert not {"4111111111111111", "tok_secret"} & set(str(bench.export()).split('"'))


def test_no_plain_hash_of_an_erased_customers_address_or_order_is_left(bench, shop, database_url):
    other = {"role": "customer", "email": "other@example.test"}
    bounce = message("T", "", author={"role": "system"}, bounces=[{"address": EMAIL}])
    bench.work(created("T", ASK, cc=[EMAIL]), created("theirs", "#delivery", author=other, cc=[EMAIL]))
    bench.work(bounce, message("theirs", "#delivery"))
    slot = hashlib.sha256(f'["shop","T","{SMALL}"]'.encode()).hexdigest()[:32]
    plain = [name_key(EMAIL), key_of("once", f"refund {SMALL}"), key_of("per", "refunded", "true", SMALL), slot]
    plain += [str(uuid.UUID(key.strip('"'))) for key in keys_sent(shop)]

    bench.cli("audit", "erase", "--customer", EMAIL)

    with psycopg.connect(database_url) as admin:
        tables = admin.execute("SELECT table_name FROM information_schema.columns WHERE column_name = 'tenant_id'")
        rows = "SELECT t::text FROM ticketplan.{} t WHERE tenant_id = %s"
        stored = str([admin.execute(rows.format(name), [bench.name]).fetchall() for (name,) in tables.fetchall()])
    assert [one for one in plain if one in stored] == []
    assert bench.cli("bounce", "check", EMAIL, "--json", status=0).json[0]["bounced_at"]

    bench.work(message("T", ASK, author=CUSTOMER), created("again", ASK))
    assert (shop.refunds, bench.ticket("T").facts["refunded"]) == ([SMALL], True)


def test_a_repeatable_write_for_a_late_message_has_a_key_of_its_own(bench, shop):
    bench.publish_policy(NO_ONCE.replace("per: order_id}", "per: order_id, reset: on_message}"))
    bench.work(dated(created("T", "Hello"), hours=-1), dated(message("T", ASK)))
    bench.work(dated(message("T", ASK), seconds=-5))

    assert len(set(keys_sent(shop))) == len(shop.posts()) == 2


def test_a_field_that_only_a_new_policy_reads_is_looked_up_and_not_taken_for_missing(bench, shop):
    policy = changed(", keep: [email, total]", "")
    bench.publish_policy(policy)
    bench.ingest(created("T", ASK))
    bench.run_until(lambda: bench.ticket("T").agenda.done)
    fact = "  shipped: {from: record, expr: results.look_up_order.status == 'delivered', default: false}\n  noted:"
    bench.publish_policy(
        changed("refunded: false}", "refunded: false, shipped: false}", changed("  noted:", fact, policy))
    )
    bench.work()

    assert (shop.posts(), bench.ticket("T").facts["shipped"]) == ([], True)


@pytest.mark.parametrize("policy", [SHOP, NO_ONCE])
def test_a_refund_that_a_person_made_by_hand_is_not_made_again_for_another_ticket(bench, shop, policy):
    bench.publish_policy(policy)
    shop.fault = on_posts(lambda _: Answer(400))
    bench.work(created("A", ASK))
    bench.staff("lead", "A").correct({"refunded": "true"})
    shop.fault = lambda _: None
    bench.work(created("B", ASK))

    assert (shop.refunds, needs(bench, "B")) == ([], ["hand_off"])


def test_reopening_a_ticket_that_others_solved_pays_nothing_until_it_is_handed_back(starter, shop):
    starter.work(created("T", ASK), updated("T", status="solved", author=AGENT))
    starter.work(updated("T", status="open", author={"role": "system"}))
    assert shop.posts() == []

    starter.staff("lead", "T").hand_back()
    starter.work()
    assert shop.refunds == [SMALL]


def test_an_order_is_the_same_in_either_letter_case(bench, shop):
    bench.publish_policy(changed("[A-Z]", "[A-Za-z]", NO_ONCE))
    for name, text in (("A", ASK), ("B", ASK.lower())):
        bench.work(created(name, text))

    assert shop.refunds == [SMALL]


def test_the_it_desk_starter_grants_one_app_to_two_employees(bench, remote):
    policy = load_to_run(STARTERS / "it-desk")
    bench.read_with_the_embedded_model()
    remote.fault = lambda _: Answer(201, {"id": 1})
    bench.connect(directory={"kind": "http", "url": remote.url})
    with bench.transaction() as transaction:
        policies.publish(transaction, policy, note="", by="test")
    for name in "AB":
        author = customer(f"{name}@example.test")
        bench.work(dated(created(name, "I need access to jira", author=author, requester={"manager": "boss"})))
        bench.work(dated(message(name, "Yes", author=author)))
        bench.staff("boss", name).answer_approval(bench.approval(name), granted=True)
        bench.work()

    assert len(remote.posts()) == 2
