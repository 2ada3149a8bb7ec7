"""`policy check` warns of outside writes that can rest on a model's reading alone."""

import pytest

from tests.support import shop
from tests.support.tenant import ticketplan
from ticketplan.policy_warnings import warnings_about

POLICY = """
version: 1
name: writes
details: {order_id: {pattern: 'A[0-9]+'}}
facts:
  wants: {from: text, default: false}
  vip: {from: record, expr: requester.vip, default: false}
  found: {from: record, expr: results.look.ok, default: false}
  pay.confirmed: {from: record, expr: requester.yes, default: false}
  own.confirmed: {from: agent}
  agreed: {from: agent}
  noted: {from: agent}
  paid: {from: agent}
goals:
  - {name: pay, when: WHEN, want: {paid: true}}
  - {name: note, when: {wants: true}, want: {noted: true}}
actions:
  - {name: look, gives: {found: true}, do: {http: {connection: shop, get: "/{{ details.order_id }}"}}}
  - {name: ask, gives: {pay.confirmed: true, own.confirmed: true}, wait: {}, do: {reply: "Pay {{ details.order_id }}?"}}
  - {name: agree, gives: {agreed: true}, approval: {role: lead}}
  - {name: note, gives: {noted: true}, do: {notify: {connection: staff, text: "{{ facts.wants }}"}}}
  - {name: pay, gives: {paid: true}, MORE do: {http: {connection: shop, post: /pay, json: {what: "SENT"}}}}
"""
WANTS, ORDER = "the text fact wants", "the detail order_id"


@pytest.mark.parametrize(
    ("when", "more", "sent", "source"),
    [
        ("{wants: true}", "", "x", WANTS),
        ("{vip: true}", "needs: {wants: false},", "x", WANTS),
        ("{noted: true}", "", "x", WANTS),
        ("{vip: true}", "", "{{ facts.wants }}", WANTS),
        ("{vip: true}", "", "{{ details.order_id }}", ORDER),
        ("{vip: true}", "", "{{ results.look.total }}", ORDER),
        ("{found: true}", "", "x", ORDER),
        ("{wants: true}", "needs: [{pay.confirmed: true}, {vip: true}],", "x", WANTS),
        ("{wants: true}", "needs: {pay.confirmed: false},", "x", WANTS),
        ("{wants: true}", "needs: {own.confirmed: true},", "x", f"{ORDER} and {WANTS}"),
        ("{wants: true}", "needs: {agreed: false},", "x", WANTS),
        ("{vip: true}", "", "{{ requester.email }}", None),
        ("{wants: true}", "approval: {},", "{{ details.order_id }}", None),
        ("{wants: true}", "needs: {agreed: true},", "{{ details.order_id }}", None),
        ("{wants: true}", "needs: {pay.confirmed: true},", "{{ details.order_id }}", f"{ORDER} and {WANTS}"),
    ],
)
def test_a_write_is_warned_of_if_a_reading_is_behind_it_and_nobody_says_yes(when, more, sent, source):
    text = POLICY.replace("WHEN", when).replace("MORE", more).replace("SENT", sent)
    found = [one for one in warnings_about(shop.policy(text), text, "p.yaml") if "reading alone" in one.message]
    assert [(one.line, one.message.split("rests on ")[1].split(". ")[0]) for one in found] == (
        [(22, source)] if source else []
    )


def test_the_command_gives_the_file_and_line_and_still_passes(tmp_path):
    file = tmp_path / "policy.yaml"
    file.write_text(shop.SHOP)
    line = shop.SHOP.splitlines().index("  - name: refund") + 1
    [report] = ticketplan("policy", "check", tmp_path, "--json").json
    [warning] = [one for one in report["warnings"] if "reading alone" in one]
    assert warning.startswith(f"{file}:{line}: 'refund' can write to another system on a model's reading alone")
    assert f"policy.yaml:{line}:" in ticketplan("policy", "check", file).stdout
