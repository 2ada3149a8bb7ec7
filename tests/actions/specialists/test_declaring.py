import jsonschema
import pytest
from ruamel.yaml import YAML

from tests.actions.specialists.scripts import POLICY, changed
from tests.support import shop
from tests.support.tenant import ticketplan
from ticketplan.actions.registry import installed_kinds
from ticketplan.planner.errors import PolicyError
from ticketplan.planner.policy.model import Policy
from ticketplan.planner.policy.schema import json_schema

ORDER_TOOL = '{http: {connection: shop, get: "/orders/{{ args.id }}", keep: [total]}}'


@pytest.mark.parametrize(
    "old, new, words",
    [
        (ORDER_TOOL, "{http: {connection: shop, post: /refunds}}", "may write, and a specialist only reads: use `get`"),
        (ORDER_TOOL, "{sql: {connection: db, execute: DELETE FROM orders}}", "use `query`"),
        (ORDER_TOOL, "{mcp: {connection: crm, tool: refund}}", "say `read_only: true`"),
        (ORDER_TOOL, "{reply: {text: Hello}}", "unknown kind of tool 'reply'"),
        (ORDER_TOOL, "{search: }", "give this search a 'query'"),
        ("args.id", "args.ib", "Did you mean 'id'?"),
        ("args.id", "message.body", "unknown name 'message'"),
        ("to: auditor", "to: auditer", "Did you mean 'auditor'?"),
        ("to: auditor", "to: [auditor, auditor]", "twice"),
        (', task: {order: "{{ details.order_id }}"}', ", partial: true", "needs a 'task'"),
        ("calls: [clerk]\n    tools:\n      order", "calls: [clerc]\n    tools:\n      order", "Did you mean 'clerk'?"),
        ("total: number", "total: nunber", "Did you mean 'number'?"),
        ("total: number", "total: [number]", "write {type: number, many: true}"),
        ("auditor.verdict", "auditor.verdikt", "Did you mean 'verdict'?"),
        ("investigate.auditor.verdict", "investigate.verdict", "The choices are auditor"),
        ("task.order", "task.ordr", "Did you mean 'order'?"),
        ("to: auditor", "keep: [verdict], to: auditor", "takes no 'connection' or 'keep'"),
        ("gives: {judged: true}", "timeout: 5m\n    gives: {judged: true}", "Its specialists have 'limits'"),
        ("{turns: 12}", "{depth: 9}", "'depth' must be less than or equal to 3"),
        ("You audit orders.", "'You audit {{ details.order_id }}.'", "a prompt is not a template"),
    ],
)
def test_a_wrong_declaration_is_refused_with_its_line(old, new, words):
    text = changed(old, new)
    with pytest.raises(PolicyError) as raised:
        shop.policy(text)
    line = text[: text.index(new)].count("\n") + 1
    assert words in str(raised.value) and f"policy.yaml:{line}:" in str(raised.value)


def test_a_tool_cannot_take_the_name_of_one_of_ours():
    with pytest.raises(PolicyError, match="has a tool named 'finish'"):
        shop.policy(changed("      ledger:", "      finish:"))


def test_specialists_are_stored_with_the_policy_and_pass_the_editors_schema():
    policy = shop.policy(POLICY)
    assert Policy.from_canonical(policy.canonical()).specialists == policy.specialists
    jsonschema.validate(YAML(typ="safe").load(POLICY), json_schema(installed_kinds()))


def test_a_policy_that_delegates_is_not_run_without_an_endpoint(tmp_path):
    (tmp_path / "policy.yaml").write_text(POLICY)
    said = ticketplan("run", "any.csv", "--policy", tmp_path, env={"TICKETPLAN_HOME": tmp_path / "home"}, status=2)
    assert "policy.yaml:" in said.stderr and "TICKETPLAN_LLM_BASE_URL" in said.stderr


@pytest.mark.parametrize(
    "answer, status, words",
    [
        ("{result: {auditor: {status: done, verdict: overcharged}}}", 0, "1 "),
        ("{result: {auditor: {verdict: overcharged, total: lots}}}", 1, "auditor.total must be a number"),
        ("[retry, {result: {auditor: {verdict: overcharged}}}]", 1, "not tried again"),
    ],
)
def test_a_scenario_cans_only_a_result_that_the_specialists_could_give(tmp_path, answer, status, words):
    (tmp_path / "policy.yaml").write_text(POLICY)
    (tmp_path / "scenarios.yaml").write_text(
        """
scenarios:
  - name: overcharged
    calls: {investigate: ANSWER}
    turns:
      - message: Order AB-123456 cost too much.
        expect: {actions: [investigate, note], facts: {overcharged: true}}
""".replace("ANSWER", answer)
    )
    assert words in " ".join(ticketplan("policy", "test", tmp_path, status=status).stdout.split())
