"""What `policy check` finds in the expressions and templates of a policy that loads."""

import json

import pytest

from tests.support import shop
from tests.support.tenant import ticketplan
from ticketplan.planner.errors import PolicyError
from ticketplan.policy_files import STARTERS, load_policy
from ticketplan.policy_warnings import errors_in, warnings_about

POLICY = """\
version: 1
name: mistakes
details: {order_id: {pattern: 'A[0-9]+'}, amount: {type: money}, day: {type: date}, ids: {pattern: B., many: true}}
facts:
  judged: {from: record, expr: EXPR}
  has_id: {from: record, expr: details.order_id is defined}
  found: {from: record, expr: results.look.ok, default: false}
  tier: {from: record, expr: requester.tier, values: [free, pro]}
  paid: {from: agent}
  told: {from: agent}
goals:
  - {name: tell, when: WHEN, want: {told: true}}
actions:
  - name: look
    gives: {found: true}
    do: {http: {connection: shop, get: "/{{ details.order_id }}", keep: [ok, lines, customer.email]}}
  - {name: pay, gives: {paid: true}, approval: {}, do: {http: {connection: shop, post: "/{{ details.order_id }}"}}}
  - name: tell
    needs: NEEDS
    gives: {told: true}
    do:
      reply:
        text: REPLY
"""
EXPR_LINE, REPLY_LINE = 5, 23


def written(expr="requester.vip", reply="Hello", needs="{told: false}", when="{told: false}"):
    parts = {"EXPR": json.dumps(expr), "REPLY": json.dumps(reply), "NEEDS": needs, "WHEN": when}
    text = POLICY
    for name, part in parts.items():
        text = text.replace(name, part)
    return text


def found(find, text):
    return [(one.line, one.message) for one in find(shop.policy(text), text, "p.yaml")]


@pytest.mark.parametrize(
    ("expr", "words"),
    [
        ("message.time - requester.delivered_at <= 30", "Name the unit"),
        ("(message.time - ticket.created_at).day <= 30", "Did you mean 'days'?"),
        ("(message.time - requester.delivered_at).weeks <= 4", "unknown field 'weeks'"),
        ("message.time.days <= 30", "message.time is a time, so it has no field 'days'"),
        ("details.day.days_ago <= 30", "Write `details.day | days_ago`"),
        ("message.time - 30 < requester.delivered_at", "'-' never works on message.time (a time) and a number"),
        ("details.day > 30", "days_ago"),
        ("details.order_id > 100", "use `| int`"),
        ("ticket.tags >= 2", "ticket.tags (a list) never compares with a number"),
        ("ticket.tags.length > 2", "Write `ticket.tags | length`"),
        ("ticket.title + 1 == 'x'", "'+' never works"),
        ("ticket.tags | days_ago > 1", "the filter 'days_ago' never works on ticket.tags (a list)"),
        ("'last Friday' | days_ago > 1", "never works on text"),
        ("requester.since | days_ago(30)", "with these arguments"),
        ("details.day | date('%d.%m.%Y') == 'x'", "with these arguments"),
        ("message.author.verified | length > 0", "(true or false)"),
        ("ticket.tags.lower() == 'vip'", "the method 'lower' never works"),
        ("'vip' in ticket.tags | length", "cannot be looked for in"),
        ("details.amount * details.amount > 1", "'*' never works"),
        ("details.amount.amount > 1", "unknown field 'amount' in details.amount.amount"),
        ("details.amount < details.day", "never compares"),
        ("details.ids > 1", "(a list)"),
        ("results.look.total > 1", "lists under 'keep'"),
        ("results.look.customer.name == 'x'", "lists under 'keep'"),
        ("message.author['emial'] == 'x'", "Did you mean 'email'?"),
        ("message.get('tiem') == 'x'", "Did you mean 'time'?"),
        ("results.look.lines | map('lowr') | length > 0", "Did you mean 'lower'?"),
        ("results.look.lines | map(atribute='id') | length > 0", "map(attribute='id')"),
        ("results.look.lines | selectattr('id', 'equals', 1) | length > 0", "unknown test 'equals'"),
        ("details.order_id", "this gives text, and so never a value of 'judged': false, true"),
        ("ticket.tags | length", "this gives a number"),
        ("requester.since | days_ago", "this gives a number"),
    ],
)
def test_what_can_never_be_computed_is_an_error_on_its_line(expr, words):
    [(line, message)] = found(errors_in, written(expr))
    assert line == EXPR_LINE and words in message


@pytest.mark.parametrize(
    "expr",
    [
        *("(message.time - requester.delivered_at).days <= 30", "details.day | days_ago <= 30", "requester.a.b[0].c"),
        *("(results.look.lines | max(attribute='a.b')).id == 1", "ticket.tags | sort(attribute='a') | length > 0"),
        *("details.amount * 2 > 10", "details.amount <= results.look.lines | sum(attribute='price')"),
        *("details.order_id[1:] | int > 5", "ticket.title.split('-')[3].lower() == 'x'", "ticket.tags | first > 'a'"),
        *("ticket.fields.due < message.time", "(results.look.lines | sum(attribute='paid')).currency == 'EUR'"),
        *("results.look.lines | selectattr('a.b', 'in', [1]) | map(attribute='x') | join(', ') | length > 0",),
        *("ticket.team is defined and ticket.team", "ticket.team | default(false)", "requester.get('a', 1) > 0"),
        *(
            "'%s-%s' % (ticket.id, 1) == 'x'",
            "'%s %s' | format(1, ticket.id) == 'x'",
            "details.order_id in details.ids",
        ),
        *("ticket.title | truncate(20) == ''", "ticket.tags | zip([1, 2]) | length > 0", "-requester.debt < 0"),
        *("{'a': true}[ticket.status]", "{'value': '5'} < details.amount", "requester.n // 2 ** 2 % 3 == 1"),
        *("results.look.customer.email is same_address(message.author.email)", "ticket.body | wordcount > 3"),
        *(
            "ticket.title | days_ago > 1",
            "ticket.fields | items | length > 0",
            "ticket.tags | map('lower') | list == []",
        ),
        *(
            "requester.x | dictsort | length > 0",
            "requester.x | tojson | urlencode == ''",
            "requester.n is divisibleby(7)",
        ),
        *("requester.x | values | flatten | unique | sort | reverse | last", "requester.n | round(2, 'ceil') > 1"),
    ],
)
def test_what_some_ticket_can_compute_is_no_error(expr):
    assert found(errors_in, written(expr)) == []


@pytest.mark.parametrize(
    ("expr", "words"),
    [("message.tiem > '2026-01-01'", "'time'"), ("mesage.time", "'message'"), ("details.day | daysago", "'days_ago'")],
)
def test_an_unknown_name_or_filter_does_not_load(expr, words):
    with pytest.raises(PolicyError, match=f":{EXPR_LINE}: .*Did you mean {words}"):
        shop.policy(written(expr))


def test_an_error_in_a_template_is_on_the_templates_line():
    [(line, message)] = found(errors_in, written(reply="{% for n in ticket.tags | length %}{{ n.any }}{% endfor %}"))
    assert line == REPLY_LINE and "a loop never works" in message


@pytest.mark.parametrize(
    ("key", "meant"),
    [
        *(("nmae", "name"), ("Name", "name"), ("emial", "email"), ("e_mail", "email"), ("ID", "id"), ("teir", "tier")),
        *(("name", None), ("email2", None), ("surname", None), ("uid", None), ("plan", None), ("first_name", None)),
    ],
)
def test_a_near_miss_of_a_customers_key_is_warned_of_and_any_other_key_is_not(key, meant):
    text = written(reply=f"Dear {{{{ requester.{key} | default('customer') }}}}")
    warned = [(line, message.rpartition("mean ")[2]) for line, message in found(warnings_about, text)]
    assert warned == ([(REPLY_LINE, f"'{meant}'?")] if meant else [])


@pytest.mark.parametrize(
    ("reply", "guards", "lacking"),
    [
        ("Dear {{ requester.name }}", {}, "requester.name"),
        ("Dear {{ message.author.name | title }}", {}, "message.author.name"),
        ("{{ ticket.assignee }} will help", {}, "ticket.assignee"),
        ("{% if ticket.fields.plan %}Yes{% endif %}", {}, "ticket.fields.plan"),
        ("{{ facts.tier }}", {}, "facts.tier"),
        ("{{ results.look.ok }}", {"needs": "{has_id: true}"}, "results.look"),
        ("{{ details.order_id }}", {"needs": "{has_id: false}"}, "details.order_id"),
        ("{{ details.order_id }}", {"needs": "{found: false}"}, "details.order_id"),
        ("{{ details.order_id }}", {"needs": "[{has_id: true}, {tier: pro}]"}, "details.order_id"),
        ("{{ details.order_id }}", {"needs": "{has_id: true}"}, None),
        ("{{ details.order_id }}", {"when": "{has_id: true}"}, None),
        ("{{ details.order_id }} {{ results.look.lines }}", {"needs": "{found: true}"}, None),
        ("{{ details.order_id }} {{ results.pay.id }}", {"needs": "{paid: true}"}, None),
        ("{{ facts.tier }} {{ requester.tier }}", {"needs": "{tier: pro}"}, None),
        ("{{ requester.name | default('you') }} {{ ticket.id }} {{ facts.found }}", {}, None),
        ("{% if requester.name is defined %}Dear {{ requester.name }}{% endif %}", {}, None),
    ],
)
def test_a_reply_that_needs_a_value_which_tickets_may_lack_is_warned_of(reply, guards, lacking):
    warnings = found(warnings_about, written(reply=reply, **guards))
    warned = [(line, message.split("lacks ")[1].split(". ")[0]) for line, message in warnings]
    assert warned == ([(REPLY_LINE, lacking)] if lacking else [])


def test_money_that_a_reply_prints_as_a_map_is_warned_of():
    def warnings(shown):
        return found(warnings_about, written("details.amount > 0", f"We pay {shown}.", "{judged: true}"))

    assert warnings("{{ details.amount }}") == [
        (REPLY_LINE, "details.amount is money, which prints as a map. Add `| money`.")
    ]
    assert warnings("{{ details.amount | money }}") == []


def test_a_text_fact_with_no_examples_is_warned_of():
    [(line, message)] = found(warnings_about, written().replace("  paid:", "  upset: {from: text}\n  paid:"))
    assert line == 9 and "'upset' has no examples" in message


def test_an_error_fails_the_check_and_stops_neither_publishing_nor_running(bench, tmp_path):
    file = tmp_path / "policy.yaml"
    file.write_text(written("message.time - requester.delivered_at <= 30"))
    checked, shown = (
        ticketplan("policy", "check", file, "--json", status=1),
        ticketplan("policy", "check", file, status=1),
    )
    [error] = checked.json[0]["errors"]
    assert checked.json[0]["proved"]
    assert error.startswith(f"{file}:{EXPR_LINE}: ") and f"policy.yaml:{EXPR_LINE}:" in shown.stdout

    [published] = bench.cli("policy", "publish", file, "--json").json
    bench.work(shop.created("T", "Hello"))
    assert (published["warnings"], bench.ticket("T").facts["told"]) == ([error], True)


@pytest.mark.parametrize("file", sorted(STARTERS.glob("*/policy.yaml")), ids=lambda file: file.parent.name)
def test_the_starters_have_no_errors(file):
    assert errors_in(load_policy(file), file.read_text(), str(file)) == []


REQUEST = """\
version: 1
name: returns
actions:
  - {name: orders, do: {http: {connection: shop, get: /orders, query: {email: "{{ requester.email }}"}}}}
requests:
  send_back:
    describe: send something back
    examples: [I want to send it back]
    collect:
      order: {choose: results.orders, label: "{{ option.id }}", ask: "Which order of {{ requester.email }}?"}
      lines: {choose: answers.order.lines, many: true, ask: "Which items?"}
      day: {type: date, ask: "When?"}
      fee: {type: money, ask: "How much?"}
    require: {that: answers.order.delivered_on | days_ago <= 30, else: Too late.}
    confirm: "{{ answers.lines | length }} on {{ answers.day | date }} for {{ answers.fee | money }}?"
    do: {http: {connection: shop, post: /returns, json: {fee: "{{ answers.fee }}"}}}
    reply: "Booked as {{ results.send_back.id }}."
"""


def test_a_sound_request_gets_no_finding():
    assert found(errors_in, REQUEST) + found(warnings_about, REQUEST) == []


@pytest.mark.parametrize(
    ("find", "old", "new", "line", "words"),
    [
        (errors_in, "answers.order.delivered_on | days_ago", "answers.day", 14, "never compares"),
        (errors_in, "answers.lines | length", "answers.lines.name", 15, "is a list"),
        (errors_in, "choose: answers.order.lines", "choose: answers.day", 11, "'choose' takes a list"),
        (warnings_about, "answers.fee | money", "answers.fee", 15, "prints as a map"),
        (warnings_about, "Booked", "{{ requester.name }}, booked", 17, "lacks requester.name"),
    ],
)
def test_a_mistake_in_a_request_is_on_its_line(find, old, new, line, words):
    [(at, message)] = found(find, REQUEST.replace(old, new))
    assert at == line and words in message
