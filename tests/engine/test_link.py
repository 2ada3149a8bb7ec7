from datetime import timedelta
from itertools import product

import pytest

from tests.support.shop import AGENT, changed, created, customer, event, updated

POLICY = """
version: 1
name: outages
facts:
  linked: {from: record, expr: ticket.linked}
  duplicate: {from: record, expr: ticket.duplicate_of is defined}
  over: {from: record, expr: ticket.original_solved, default: false}
  paged: {from: agent}
  told: {from: agent}
goals:
  - {name: page_once, want: [{paged: true}, {duplicate: true}]}
  - {name: all_clear, when: {over: true}, want: {told: true}}
actions:
  - {name: link, needs: {linked: false}, gives: {linked: true}, do: {link: {similarity: 0.4, within: 4h}}}
  - name: page
    needs: {linked: true, duplicate: false}
    gives: {paged: true}
    do: {notify: {connection: chat, text: "Outage in {{ ticket.id }}"}}
  - {name: tell, gives: {told: true}, do: {reply: {text: It works again., status: solved}}}
"""
# Model-written.
COMPLAINTS = [
    "The VPN is down.",
    "I cannot connect to the VPN.",
    "VPN keeps timing out when I try to connect.",
    "Nobody in our team can get on the VPN.",
    "The VPN client says that the server is unreachable.",
    "No VPN connection since this morning.",
    "Das VPN funktioniert nicht.",
    "La VPN no funciona, no me puedo conectar.",
    "Impossible de se connecter au VPN.",
    "VPN连不上了。",
]
OPENINGS = ["", "Hello, ", "Good morning. ", "Urgent: "]
CLOSINGS = ["", " Please help.", " Thanks.", " Is this known?", " I have restarted twice."]
OTHERS = {"printer": "The printer on the third floor has a paper jam.", "payslip": "Where do I find my payslip?"}
VPN = COMPLAINTS[0]


def report(name, text):
    return created(name, text, title=None, author=customer(f"{name}@example.test"))


def original(bench, name):
    return bench.ticket(name).agenda.link.original


def test_two_hundred_reports_of_one_outage_page_once_and_all_get_the_all_clear(bench, channels):
    texts = ["".join(parts) for parts in product(OPENINGS, COMPLAINTS, CLOSINGS)]
    names = [f"R{number}" for number in range(len(texts))]
    bench.read_with_the_embedded_model()
    bench.publish_policy(POLICY)
    # One by one, since the outcome depends on the order: a report is compared only with those before it.
    for name, text in (*zip(names, texts, strict=True), *OTHERS.items()):
        bench.work(report(name, text), timeout=120)

    paged = [request.body["text"].removeprefix("Outage in ") for request in channels[1].requests]
    [first] = set(paged) - set(OTHERS)
    assert (len(set(texts)), len(paged)) == (200, 3)
    bench.work(updated(first, status="solved", author=AGENT), timeout=120)
    assert [name for name in names if bench.replies(name) != ["It works again."]] == [first]
    assert [bench.replies(name) for name in OTHERS] == [[], []]
    bench.assert_log_is_sound()


def test_reports_that_are_worked_in_one_batch_page_once(bench, channels):
    bench.publish_policy(POLICY)
    bench.work(*(report(f"R{number}", VPN) for number in range(50)))

    assert len(channels[1].requests) == 1


def test_a_report_after_the_all_clear_or_outside_the_window_is_a_new_outage(bench, channels):
    bench.publish_policy(POLICY)
    bench.work(report("A", VPN))
    bench.work(report("B", VPN))
    bench.work(updated("A", status="solved", author=AGENT))
    bench.work(report("C", VPN))
    bench.uow_factory.ahead = timedelta(hours=5)
    bench.work(report("D", VPN))

    assert [original(bench, name) for name in "ABCD"] == [None, "A", None, None]
    story = bench.cli("audit", "show", "B").stdout
    assert all(line in story for line in ("Linked as a duplicate of A", "Its original, A, is solved"))
    assert "after its original A was solved" in bench.cli("explain", "B").stdout


def test_only_tickets_with_the_same_key_are_compared(bench, channels):
    bench.publish_policy(changed("within: 4h", 'within: 4h, same: "{{ ticket.fields.site }}"', POLICY))
    for name, site in zip("ABC", ("Berlin", "Lisbon", "berlin"), strict=True):
        bench.work(created(name, VPN, fields={"site": site}))

    assert [original(bench, name) for name in "ABC"] == [None, None, "A"]


def test_an_original_that_is_merged_away_hands_its_duplicates_on_and_gives_no_all_clear(bench, channels):
    bench.publish_policy(POLICY)
    for name, text in (("A", VPN), ("B", VPN), ("incident", OTHERS["printer"])):
        bench.work(report(name, text))
    bench.work(event("merged", "A", {"into": "incident"}), updated("A", status="closed"))
    assert (original(bench, "B"), bench.replies("B")) == ("incident", [])

    bench.work(updated("incident", status="solved", author=AGENT))
    assert bench.replies("B") == ["It works again."]


def test_a_live_report_is_no_duplicate_of_one_that_only_paged_in_shadow(bench, channels):
    bench.publish_policy(POLICY)
    bench.controls.set_mode("shadow")
    bench.work(report("A", VPN))
    bench.controls.set_mode("live")
    bench.work(report("B", VPN))

    assert [request.body["text"] for request in channels[1].requests] == ["Outage in B"]


@pytest.mark.parametrize("how", ["the page in shadow", "all in shadow", "cancelled"])
def test_an_original_that_never_paged_does_not_keep_the_next_report_from_paging(bench, channels, how):
    bench.publish_policy(POLICY)
    bench.controls.pause(["page"])
    if how == "the page in shadow":
        bench.controls.set_mode("shadow", actions=["page"])
    bench.work(report("A", VPN))
    if how == "cancelled":
        bench.staff("agent", "A").cancel()
    bench.controls.set_mode("shadow" if how == "all in shadow" else "live")
    bench.controls.resume(["page"])
    bench.work()
    bench.controls.set_mode("live")
    bench.controls.set_mode(None, actions=["page"])
    bench.work(report("B", VPN))

    assert [request.body["text"] for request in channels[1].requests] == ["Outage in B"]


def test_merging_an_original_into_its_duplicate_does_not_page_again(bench, channels):
    bench.publish_policy(POLICY)
    for name in "AB":
        bench.work(report(name, VPN))
    bench.work(event("merged", "A", {"into": "B"}))

    assert (len(channels[1].requests), original(bench, "B")) == (1, None)
