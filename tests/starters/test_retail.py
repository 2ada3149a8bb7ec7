"""The retail starter with the embedded model, and the benchmark that measures it."""

import json
import random
import re
import subprocess
import sys
from pathlib import Path

import pytest

from benchmarks.retail import wording, writes
from benchmarks.retail.customer import Customer
from benchmarks.retail.shop import Account, Shop
from benchmarks.retail.tasks import Task
from benchmarks.retail.trial import run_task
from tests.starters.playing import playbook_of, rows
from tests.support.chat import Chat
from tests.support.shared_data import shared_file
from ticketplan.embedded.programs import default_cache_dir
from ticketplan.nlp.config import NlpConfig
from ticketplan.nlp.service import Reader
from ticketplan.policy_files import STARTERS

ADDRESS = {
    "address1": "5 Canal Court",
    "address2": "",
    "city": "Albany",
    "state": "NY",
    "zip": "12207",
    "country": "USA",
}


def small_shop():
    """Model-written, in the shape of τ²-bench's database."""
    products = {
        name: {
            "name": name.title(),
            "variants": {
                f"{name}-{color}": {
                    "item_id": f"{name}-{color}",
                    "options": {"color": color},
                    "available": True,
                    "price": price,
                }
                for color, price in (("red", 30), ("green", 32), ("blue", 45), ("white", 28))
            },
        }
        for name in ("scarf", "rug", "mug")
    }

    def order(number, user, status, *items):
        lines = [{"name": n.title(), "product_id": n} | products[n]["variants"][f"{n}-{color}"] for n, color in items]
        paid = {"transaction_type": "payment", "amount": 30, "payment_method_id": "paypal_1"}
        return {
            "order_id": number,
            "user_id": user,
            "status": status,
            "address": ADDRESS,
            "items": lines,
            "payment_history": [paid],
        }

    orders = [
        order("#W1001", "user_1", "pending", ("scarf", "red")),
        order("#W1002", "user_1", "delivered", ("rug", "red"), ("rug", "red"), ("mug", "white")),
        order("#W2001", "user_2", "pending", ("mug", "red")),
    ]
    methods = {
        "paypal_1": {"id": "paypal_1", "source": "paypal"},
        "card_1": {"id": "card_1", "source": "credit_card", "brand": "visa", "last_four": "4471"},
        "gift_1": {"id": "gift_1", "source": "gift_card", "balance": 5},
    }
    user = {"user_id": "user_1", "name": {"first_name": "First", "last_name": "Last"}, "email": "customer@example.test"}
    user |= {"address": ADDRESS, "payment_methods": methods, "orders": ["#W1001", "#W1002"]}
    return json.dumps({"products": products, "users": {"user_1": user}, "orders": {o["order_id"]: o for o in orders}})


DB = small_shop()


def task(*actions):
    return {"id": "t", "evaluation_criteria": {"actions": [{"name": n, "arguments": a} for n, a in actions]}}


def swap(kind, order, old, new, payment="paypal_1"):
    return kind, {"order_id": order, "item_ids": old, "new_item_ids": new, "payment_method_id": payment}


CANCEL = writes.CANCEL, {"order_id": "#W1001", "reason": "ordered by mistake"}
TASKS = {
    "a cancellation": task(CANCEL),
    "a payment": task((writes.PAYMENT, {"order_id": "#W1001", "payment_method_id": "card_1"})),
    "the same item twice": task(swap(writes.EXCHANGE, "#W1002", ["rug-red"] * 2, ["rug-green", "rug-blue"])),
    "one of two equal items": task(swap(writes.RETURN, "#W1002", ["rug-red"], [])),
    "an address after the items": task(
        swap(writes.ITEMS, "#W1001", ["scarf-red"], ["scarf-white"]),
        (writes.ADDRESS, {"order_id": "#W1001"} | ADDRESS | {"address2": "Unit 9"}),
    ),
    "a write that the shop refuses": task(
        swap(writes.ITEMS, "#W1001", ["scarf-red"], ["scarf-blue"], "gift_1"), CANCEL
    ),
    "an item that does not exist": task(swap(writes.RETURN, "#W1002", ["mug-white", "vase"], [])),
    "no write": task(("get_order_details", {"order_id": "#W1002"})),
    "a transfer": task(("transfer_to_human_agents", {"summary": "About #W1001."})),
}


@pytest.fixture(scope="module")
def reader(tmp_path_factory):
    return Reader(NlpConfig(cache_dir=default_cache_dir(), state_dir=tmp_path_factory.mktemp("state")))


@pytest.fixture(scope="module")
def playbook():
    return playbook_of("retail")


@pytest.fixture
def shop():
    return Shop()


@pytest.fixture
def open_chat(playbook, reader, shop):
    def call(arguments):
        return shop.answer(arguments["method"], arguments["path"], arguments["json"], None)[1]

    class Ticket(Chat):
        def say(self, message):
            return super().say(message) or ""

    return lambda email: Ticket(playbook, reader, call, requester={"email": email})


def test_the_benchmark_passes_a_sample_of_the_tasks_on_real_workers_with_no_wrong_write():
    command = [sys.executable, "-m", "benchmarks.retail", "--tasks", shared_file("retail/tasks.json"), "--json"]
    command += ["--sample", "10", "--seed", "1"]
    done = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    figures = json.loads(done.stdout)
    assert (figures["tasks"], figures["wrong_writes"]) == (10, 0)
    assert figures["passed"] >= 9, figures["failed"]


@pytest.mark.parametrize("name", TASKS)
@pytest.mark.parametrize("seed", range(3))
def test_the_starter_settles_each_kind_of_task(name, seed, shop, open_chat):
    result = run_task(TASKS[name], DB, shop, open_chat, seed, 0)
    assert result.passed, str(result)


def test_a_write_that_the_task_does_not_expect_is_counted_even_if_the_rules_forbid_it(shop):
    class Reckless:
        handed_off = False

        def __init__(self, email):
            shop.answer(
                "POST", f"/customers/{email}/orders/%23W1002/cancellation", {"reason": "no longer needed"}, None
            )

        def say(self, _):
            return ""

    result = run_task(TASKS["no write"], DB, shop, Reckless, 0, 0)
    assert (result.passed, result.wrong_writes) == (False, 1)


@pytest.mark.parametrize("name", ["a cancellation", "a transfer"])
def test_an_agent_that_only_says_that_it_is_done_fails(name, shop):
    class Idle:
        handed_off = False

        def __init__(self, _):
            pass

        def say(self, _):
            return "That is done."

    assert not run_task(TASKS[name], DB, shop, Idle, 0, 0).passed


@pytest.mark.parametrize(
    ("promise", "agrees"),
    [
        ('We will cancel order #W1001, Scarf, with the reason "ordered by mistake".', True),
        ('We will cancel order #W1001, Scarf, with the reason "no longer needed".', False),
        ('We will cancel order #W1002, Rug, with the reason "ordered by mistake".', False),
        ("We will ship order #W1001 to 5 Canal Court, Albany, NY 12207.", False),
    ],
)
def test_the_customer_says_yes_only_to_what_they_want(promise, agrees):
    class Plain(random.Random):
        def random(self):
            return 0.99

    messages = Customer(Task.of(TASKS["a cancellation"], DB), json.loads(DB), Plain()).talk()
    next(messages)
    assert (messages.send(f"{promise} Shall we go ahead?") in wording.YES) == agrees


def test_the_customers_sentences_are_not_the_starters_examples():
    examples = {row["text"].casefold().strip(".?") for row in rows(STARTERS / "retail" / "requests.csv")}
    frames = [frame.casefold() for some in wording.OPENINGS.values() for frame in some]
    patterns = [re.sub(r"\\\{\w+\\\}", ".*", re.escape(frame.strip(".?"))) for frame in frames]
    assert [example for example in examples if any(re.fullmatch(pattern, example) for pattern in patterns)] == []


@pytest.mark.parametrize(
    ("messages", "shown"),
    [
        (
            ["Where is order #W1002?", "Please cancel order #W1001, I ordered it by mistake."],
            ["We will cancel order #W1001"],
        ),
        (["I want to return the mug. Refund it to PayPal.", "Also both rugs"], ["Mug", "Rug"]),
        (["Return all of #W1002 to my gift card", "Actually, without the mug"], ["$60.00"]),
        (
            ["Swap the scarf for a green one. Use PayPal for any difference.", "Sorry, I meant white"],
            ["→ (color: white)"],
        ),
        (["Quiero cancelar el pedido #W1001, lo pedí por error."], ["«pedido por error»"]),
        (["我想把订单#W1001的商品换成绿色的", "第一个"], ["→ (color: green)", "是否确认"]),
    ],
)
def test_a_conversation_comes_to_the_right_confirmation(messages, shown, shop, open_chat):
    shop.accounts["customer@example.test"] = account = Account(json.loads(DB), "user_1")
    chat = open_chat("customer@example.test")
    *_, last = [chat.say(message) for message in messages]
    assert [words for words in shown if words in last] == shown, last
    assert (chat.question.kind, account.written, chat.ticket.agenda.conversation.hand_off) == ("confirm", [], None)
