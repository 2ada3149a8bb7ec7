import sys
from pathlib import Path

from ticketplan import actions
from ticketplan.actions.registry import built_in_kinds
from ticketplan.planner.policy.parser import parse_policy

ROOT = Path(__file__).parents[2]
POLICY = """
version: 1
name: flags
facts: {flagged: {from: agent}}
goals: [{name: flag, want: {flagged: true}}]
actions: [{name: flag, gives: {flagged: true}, do: {flag: {tag: vip}}}]
"""


def test_the_module_that_the_contributors_guide_shows_is_all_that_a_new_kind_needs(tmp_path, monkeypatch):
    example = (ROOT / "CONTRIBUTING.md").read_text().split("```python\n")[1].split("```")[0]
    (tmp_path / "guide_example.py").write_text(example)
    monkeypatch.setattr(actions, "__path__", [*actions.__path__, str(tmp_path)])
    kinds = built_in_kinds.__wrapped__()
    del sys.modules["ticketplan.actions.guide_example"]

    [action] = parse_policy(POLICY, "policy", kinds=kinds).actions
    change = kinds["flag"].model_validate(action.arguments).change({"ticket": {"tags": ["old"]}})
    assert change.fields == {"tags": ["old", "vip"]}
