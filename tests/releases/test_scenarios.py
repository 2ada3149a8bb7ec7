"""The scenarios that earlier releases shipped still pass, each on the policy that it was shipped with."""

from pathlib import Path

import pytest

from tests.releases.test_releases import unpack
from ticketplan.actions.registry import installed_kinds
from ticketplan.engine.context import Playbook
from ticketplan.evaluation.scenarios.runner import judge
from ticketplan.policy_files import load_policy, load_scripts

RELEASES = sorted(archive.parent for archive in Path(__file__).parent.glob("*/scenarios.tar.xz"))
# Each meets a changed default, whose upgrade step is in the changelog.
OUTDATED = {
    "8b9ba6d": {
        "A question that an article answers gets that answer, with its source",
        "a message that only a person's change keeps from any step still reaches a person",
        "the first report of an outage pages once, and gets the all-clear",
    }
}


@pytest.mark.parametrize("release", RELEASES, ids=lambda release: release.name)
def test_a_release_s_scenarios_pass_on_its_policies(release, tmp_path):
    unpack(release, tmp_path, "scenarios")
    verdicts = []
    for file in tmp_path.rglob("scenarios.yaml"):
        playbook = Playbook(load_policy(file.parent), installed_kinds())
        verdicts += [judge(script, playbook) for script in load_scripts([file], playbook)]

    failed = [verdict for verdict in verdicts if not verdict.passed]
    assert len(verdicts) > 100
    assert {verdict.scenario for verdict in failed} == OUTDATED.get(release.name, set()), failed
