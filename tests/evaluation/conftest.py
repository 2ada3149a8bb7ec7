import json

import pytest

from tests.support import shop
from tests.support.fake_llm import FakeLlm, counted

CASES = """\
name: desk
author: {verified: true}
calls: {look_up_order: {result: {email: customer@example.test, total: 49.9}}}
cases:
  - id: tracks
    text: "#delivery where is it?"
    expect: {facts: {intent: delivery}, actions: [send_tracking]}
    ground_truth: It is on its way.
  - id: refunds
    text: "#refund AB-123456"
    expect:
      actions: [look_up_order: {path: /orders/AB-123456}, refund: {json: {order: AB-123456}}, confirm_refund]
    ground_truth: The order is refunded.
"""


def passes(shown):
    return counted({"reason": "All is well.", "verdict": "pass"}, 1000, 100)


class UnitOfWorkFactory:
    """A tenant with a policy and cases in files, and a stand-in judge that `rule` decides for."""

    def __init__(self, bench, folder, judge):
        self.bench, self.folder, self.judge, self.rule = bench, folder, judge, passes
        self.policy, self.cases = folder / "policy.yaml", folder / "cases.yaml"
        self.policy.write_text(shop.SHOP)
        self.cases.write_text(CASES)
        self.judged = {"TICKETPLAN_JUDGE_BASE_URL": judge.url, "TICKETPLAN_JUDGE_MODEL": "wise"}
        judge.answer = lambda text: self.rule(json.loads(text))

    def cli(self, *arguments, **more):
        return self.bench.cli("eval", *arguments, cwd=self.folder, **more)

    def scores(self, *arguments, **more):
        return {line["metric"]: line for line in self.cli("--policy", self.policy, "--json", *arguments, **more).json}

    def change(self, file, old, new):
        assert old in file.read_text()
        file.write_text(file.read_text().replace(old, new))


@pytest.fixture
def desk(bench, tmp_path):
    with FakeLlm() as judge:
        yield UnitOfWorkFactory(bench, tmp_path, judge)
