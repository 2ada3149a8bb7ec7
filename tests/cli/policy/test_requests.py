"""What `policy check` and `plan` say of requests, their manners and their translations."""

import re

import pytest

from tests.support import shop
from tests.support.tenant import ticketplan
from ticketplan import plan
from ticketplan.planner.errors import PolicyError
from ticketplan.planner.policy.model import Policy
from ticketplan.planner.proofs.policy_check import check
from ticketplan.policy_files import load_policy
from ticketplan.policy_warnings import untranslated_in, warnings_about

CONFIRM = """    confirm: "Return {{ answers.order.id }} on {{ answers.day | date }}?"\n"""
POLICY = f"""\
version: 1
name: returns
languages: [en, de]
actions:
  - {{name: orders, do: {{http: {{connection: shop, get: /orders}}}}}}
requests:
  send_back:
    describe: send an order back
    examples: [I want to send it back]
    collect:
      order: {{choose: results.orders, label: "{{{{ option.id }}}}", ask: {{en: "Which?", de: "Welche?"}}}}
      day: {{type: date, ask: "When?"}}
    require:
      - {{that: answers.order.ok, else: It is too late.}}
{CONFIRM}\
    approval: {{role: lead, when: answers.order.total > 5}}
    do: {{http: {{connection: shop, post: /returns, json: {{order: "{{{{ answers.order.id }}}}"}}}}}}
    reply: Done.
"""


def changed(old, new, text=POLICY):
    return shop.changed(old, new, text)


def found(find, text):
    return [(one.line, one.message) for one in find(shop.policy(text), text, "policy.yaml")]


def test_the_check_says_what_is_proved_of_a_request_and_nothing_of_its_compiled_parts(tmp_path):
    (tmp_path / "policy.yaml").write_text(POLICY)
    shown = " ".join(ticketplan("policy", "check", tmp_path).stdout.split())
    [report] = ticketplan("policy", "check", tmp_path, "--json").json

    assert "send_back never runs without its requirement, the customer's yes and an approval by the role lead" in shown
    assert "policy.yaml:12: this text has no version in de" in shown
    assert [(one["request"], one["proved"]) for one in report["requests"]] == [("send_back", True)]
    assert [key for key, one in report.items() if one and isinstance(one, list)] == ["requests", "untranslated"]


def test_a_request_whose_do_has_lost_a_need_is_not_proved():
    stored = shop.policy(POLICY).model_dump(mode="json", by_alias=True, exclude_defaults=True)
    next(one for one in stored["actions"] if one["name"] == "send_back")["needs"] = {"send_back.open": True}
    [promise] = check(Policy.model_validate(stored)).requests
    assert not promise.proved
    assert "is not proved" in promise.words


def test_a_read_that_may_be_out_of_reach_is_a_dead_end_and_what_leads_to_it_is_used():
    text = changed("{name: orders,", "{name: orders, needs: {known: true, noted: true},")
    text = changed("actions:\n", "actions:\n  - {name: note, gives: {noted: true}}\n", text)
    report = check(shop.policy(text + "facts: {known: {from: record, expr: requester.known}, noted: {from: agent}}"))
    assert [(one.goal, one.facts) for one in report.dead_ends] == [("read orders for a request", {"known": False})]
    assert report.unused_actions == ()


def test_correcting_a_fact_that_waives_a_request_s_approval_needs_the_approver():
    text = changed("answers.order.total > 5", "facts.tier != 'pro'")
    report = check(shop.policy(text + "facts: {tier: {from: record, expr: requester.tier, values: [free, pro]}}"))
    assert [(one.fact, one.value, one.through) for one in report.approval_bypasses] == [("tier", "pro", "send_back")]


def test_two_hundred_requests_with_one_do_are_stored_loaded_and_checked():
    head, request = POLICY.split("  send_back:\n")
    policy = shop.policy(head + "".join(f"  request_{number}:\n{request}" for number in range(200)))
    stored = Policy.from_canonical(policy.canonical())
    report = check(stored)

    assert len(stored.facts) > 1000
    assert stored.hash == policy.hash
    assert (report.proved, len(report.requests), report.approval_bypasses, report.complete) == (True, 200, (), True)


@pytest.mark.parametrize(
    ("text", "line", "words"),
    [
        (changed(CONFIRM, ""), 7, "'send_back' can write to another system on a model's reading alone"),
        (changed(CONFIRM, "    names: {do: book}\n"), 7, "'send_back' can write to another system"),
        (changed("    examples: [I want to send it back]\n", ""), 7, "has no 'examples'"),
        (changed(CONFIRM, "    confirm: Sure?\n"), 15, "shows none of the answers that 'do' sends (order)"),
        (changed(CONFIRM, "    confirm: {en: '{{ answers.day }}?', de: Sicher?}\n"), 15, "in de does not show day"),
        (POLICY + "    look_up: {stock: {http: {connection: shop, get: /stock}}}\n", 19, "this look-up never runs"),
    ],
)
def test_a_doubtful_request_is_warned_of_on_its_line(text, line, words):
    [(at, message)] = found(warnings_about, text)
    assert at == line
    assert words in message


def test_a_write_that_a_person_always_approves_needs_no_confirmation():
    assert found(warnings_about, changed(", when: answers.order.total > 5", "", changed(CONFIRM, ""))) == []


def test_each_untranslated_text_and_a_language_with_no_stock_texts_are_listed():
    assert [line for line, _ in found(untranslated_in, POLICY)] == [8, 12, 14, 15, 18]
    text = changed("[en, de]", "[en, de, it]") + "conversation: {texts: {greeting: {en: Hello., it: Ciao.}}}"
    lines = dict(found(untranslated_in, text))
    assert re.match(r"\d+ stock texts have no version in it \(", lines[3])
    assert "greeting" not in lines[3]
    assert (lines[11], lines[19]) == ("this text has no version in it.", "this text has no version in de.")


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("  send_back:", "  conversation:", "7: the name 'conversation' is kept"),
        ("choose: results.orders", "choose: [a, b]", "11: 'order' has a list under 'choose'"),
        ("option.id", "item.id", "11: unknown name 'item'. It can be named only beside 'for_each'"),
        ("get: /orders", "get: '/{{ answers.order }}'", "5: unknown name 'answers'. It can be named only within"),
        ('{type: date, ask: "When?"}', "date", "12: 'day' must be a map with its question"),
        ("type: date", "values: [a, a]", "12: 'day' has one of its 'values' twice"),
        ("{that: answers.order.ok, else: It is too late.}", "answers.order.ok", "14: entry 1 of 'require' must be"),
        (CONFIRM, "    confirm: true\n", "15: 'confirm' must be the text that shows what will be done"),
        (CONFIRM, "    confirm:\n", "7: 'send_back' has an empty 'confirm': fill it in or remove it"),
        ("{role: lead, when: answers.order.total > 5}", "lead", "16: 'approval' must be a map such as {role: lead}"),
        ("[en, de]", "[en, de, en]", "3: the language 'en' is listed twice"),
        ("actions:", "conversation: {thanks: Bye}\nactions:", "4: 'conversation' takes true or false for 'thanks'"),
        ("actions:", "rules: [{name: no, never: send_back}]\nactions:", "4: 'send_back' is a request"),
    ],
)
def test_a_mistake_in_a_request_says_where_it_is_and_what_to_write(old, new, said):
    with pytest.raises(PolicyError, match=re.escape(f"policy.yaml:{said}")):
        shop.policy(changed(old, new))


@pytest.mark.parametrize("word", ["off", "no", "false", "'No'"])
def test_a_manner_is_turned_off_with_any_word_for_it(word):
    assert not shop.policy(f"{POLICY}conversation: {{thanks: {word}}}").manners.thanks


@pytest.mark.parametrize(
    ("entry", "said"),
    [
        ("{en: Done., de: '{{ answers.dy }}'}", "unknown field 'dy'"),
        ("{en: Done., de: [Fertig]}", "'de' must be text"),
        ("{en: Done., german: Fertig.}", "'german' must be a language's two-letter code"),
        ("{en: 'When?', de: 'Wann denn?'}", "'When?' is already translated in another way"),
        ("{de: Fertig.}", "each entry of the list is one text by language"),
    ],
)
def test_a_mistake_in_the_translations_is_told_with_its_own_file_and_line(tmp_path, entry, said):
    (tmp_path / "policy.yaml").write_text(f"{POLICY}translations: texts.yaml\n")
    (tmp_path / "texts.yaml").write_text(f"- {{en: 'When?', de: 'Wann?'}}\n- {entry}\n")
    with pytest.raises(PolicyError, match=re.escape(f"texts.yaml:2: {said}")):
        load_policy(tmp_path)


def test_a_plan_has_only_the_requests_that_were_made():
    policy = shop.policy(POLICY)
    idle, made = plan(policy), plan(policy, requests=["send_back"])

    assert (idle.status, list(idle.facts)) == ("nothing_to_do", ["orders.read"])
    assert (made.steps[0], made.steps[-2:]) == ("orders", ["send_back.approved", "send_back.reply"])
    assert plan(policy, {"send_back.require.1": "failed"}).steps == ["send_back.refuse.require.1"]


def test_the_command_plans_for_a_request_and_names_the_nearest_to_an_unknown_one(tmp_path):
    (tmp_path / "policy.yaml").write_text(POLICY)
    assert "ask the customer to confirm" in ticketplan("plan", "--policy", tmp_path, "--request", "send_back").stdout
    refusal = ticketplan("plan", "--policy", tmp_path, "--request", "sendback", status=2).stderr
    assert "--request sendback: unknown request 'sendback'. Did you mean 'send_back'?" in refusal
