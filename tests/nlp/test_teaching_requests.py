"""`nlp train` on a policy with requests, with the real embedded model and no server."""

from tests.engine.conversation.returns import POLICY
from tests.support.tenant import ticketplan
from ticketplan.policy_files import load_policy

# Model-written and model-labelled.
LABELLED = """\
text,request
I would like to return the boots,Return items
Can I send the lamp back?,return_items
Has my order been shipped yet?,order_status
Please delete my account,other
Do you have a shop in town?,shop_hours
"""


def test_labelled_tickets_become_the_examples_of_requests_and_are_measured(tmp_path):
    (tmp_path / "old").mkdir()
    (tmp_path / "old/policy.yaml").write_text(POLICY)
    (tmp_path / "month.csv").write_text(LABELLED)
    arguments = ("nlp", "train", "month.csv", "--policy", "old", "--out", "new", "--json")

    done = ticketplan(*arguments, env={"TICKETPLAN_HOME": tmp_path / "home"}, cwd=tmp_path, status=1)

    [report] = done.json
    assert (report["fact"], report["added"], report["held_out"]) == ("request", 4, 6)
    assert report["after"]["accuracy"] >= 0.8
    assert "unknown label 'shop_hours' for request" in done.stderr
    old, new = (load_policy(tmp_path / name).requests for name in ("old", "new"))
    assert new["order_status"].examples == ("Where is my parcel?", "Has my order been shipped yet?")
    assert new["return_items"].counter_examples == ("Please delete my account",)
    assert [one.definition for one in new.values()] == [one.definition for one in old.values()]
