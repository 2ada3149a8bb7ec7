"""With no endpoint a reply quotes an article, which may not answer the question."""

import pytest

from tests.knowledge.helping import POLICY, QUESTION
from tests.support.shop import changed, created, message
from tests.support.stock import HANDED_OFF

CUSTOMS = "Do I have to pay customs on a delivery to Switzerland, and how long does that delivery take?"
UNSET = changed(", status: solved", "", POLICY)
CLOSING = changed(
    "hand_off:",
    "  - {name: close, needs: {answered: true}, gives: {closed: true}, do: {update: {status: closed}}}\nhand_off:",
    changed(
        "want: {answered: true}", "want: {closed: true}", changed("goals:", "  closed: {from: agent}\ngoals:", UNSET)
    ),
)


@pytest.mark.parametrize("policy", [POLICY, UNSET, CLOSING], ids=["solving", "no status", "a later step"])
def test_a_quotation_leaves_the_ticket_waiting_for_the_customer(desk, policy):
    desk.publish_policy(policy)
    desk.read_with_the_embedded_model()
    desk.work(created("T", CUSTOMS))

    [reply], ticket = desk.replies("T"), desk.ticket("T")
    assert "Standard delivery" in reply
    assert (ticket.fields()["status"], ticket.standing) == ("pending", "waiting")


def test_a_customer_who_asks_on_gets_a_person_and_not_the_same_quotation(desk):
    desk.read_with_the_embedded_model()
    desk.work(created("T", CUSTOMS))
    desk.work(message("T", f"That was not my question. {CUSTOMS}"))
    assert (desk.replies("T")[1:], desk.ticket("T").standing) == ([HANDED_OFF], "handed_off")


def test_a_quotation_that_a_person_has_approved_solves_the_ticket(desk):
    desk.publish_policy(changed("    do: {reply", "    approval: {role: lead}\n    do: {reply", POLICY))
    desk.read_with_the_embedded_model()
    desk.work(created("T", QUESTION))
    desk.staff("lead", "T", "lead").answer_approval(desk.approval("T"), granted=True)
    desk.work()
    assert desk.ticket("T").fields()["status"] == "solved"
