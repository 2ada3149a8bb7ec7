"""Erasure reaches what was made from a customer's words: examples, trained models and stored evaluations."""

import json
from datetime import timedelta

import psycopg
import pytest

from tests.support.fake_llm import FakeLlm
from tests.support.logs import forged, parsed
from tests.support.shop import APPROVED_BY_A_LEAD, EMAIL, changed, created, updated
from ticketplan.audit.chain.verification import verify
from ticketplan.audit.erasure.copies import Wording
from ticketplan.audit.erasure.eraser import Eraser
from ticketplan.domain.keys import digest
from ticketplan.domain.knowledge import search_words

POLICY = changed(
    "sticky: true}\n  angry: {from: text, default: false}",
    "sticky: true, examples: {delivery: [where is my parcel, track it], other: [thank you, hello]}}\n"
    "  angry: {from: record, expr: 'false'}",
    APPROVED_BY_A_LEAD,
)
ZOE = {"role": "customer", "email": "zoe@example.test"}
HERS = "I am Zoë Quillfeather, my password is hunter22. Parcel?"


@pytest.fixture
def taught(bench, tmp_path):
    """Her ticket and another were corrected, and two published versions have both as examples."""
    (tmp_path / "policy.yaml").write_text(POLICY)
    bench.settings.home.mkdir(exist_ok=True)
    bench.env |= {"TICKETPLAN_EMBEDDING_MODEL": "none"}
    bench.publish_policy(POLICY)
    bench.work(created("hers", HERS, author=ZOE), created("his", "Bob here. Parcel?"))
    for subject in ("hers", "his"):
        bench.staff("lead", subject).correct({"intent": "delivery"})
    bench.work()
    bench.cli("nlp", "train", "--policy", tmp_path, "--out", folder := tmp_path / "next")
    for _ in range(2):
        publish_changed(bench, folder)
    return folder


def publish_changed(bench, folder):
    file = folder / "policy.yaml"
    file.write_text(file.read_text().replace("An angry", "An angry, angry"))
    bench.cli("policy", "publish", folder)


def stored(bench):
    return [document for (document,) in bench.sql("SELECT document FROM policies")]


def test_an_erased_customer_leaves_every_policy_and_model_and_the_log_still_verifies(bench, taught, tag_reader, remote):
    def models():
        return b"".join(file.read_bytes() for file in bench.settings.home.glob("lessons/*/*"))

    # Only the first two examples of a value are shown to an endpoint.
    table = taught / "intent.csv"
    table.write_text(table.read_text().replace("where is my parcel,delivery\n", ""))
    publish_changed(bench, taught)
    remote.owners["AB-123456"] = EMAIL
    bench.work(created("waiting", "#refund AB-123456"))
    approval, history = bench.approval("waiting"), bench.cli("policy", "history", "--json").json
    assert str(stored(bench)).count("Quillfeather") == 3 and "hunter22" not in str(stored(bench))
    assert b"Quillfeather" in models() and "Quillfeather" in tag_reader.requests[-1].system

    foreseen = bench.cli("audit", "erase", "--customer", ZOE["email"], "--dry-run", "--json").json[-1]
    assert b"Quillfeather" in models() and "Quillfeather" in str(stored(bench))
    summary = bench.cli("audit", "erase", "--customer", ZOE["email"], "--json").json[-1]

    assert (foreseen["examples"], summary["examples"], summary["out_of_reach"]) == (1, 1, [str(table)])
    shown = bench.cli("policy", "show", "--examples").stdout
    assert "Bob here" in shown
    assert "Quillfeather" not in str([shown, stored(bench), models(), bench.export(), bench.export(with_text=False)])
    assert bench.cli("policy", "history", "--json").json == history
    bench.staff("lead", "waiting", "lead").answer_approval(approval, granted=True)
    bench.work(created("later", "#delivery"))
    assert remote.refunds == ["AB-123456"]
    assert "Quillfeather" not in str([tag_reader.requests[-1].system, models()])
    bench.assert_log_is_sound()

    publish_changed(bench, taught)
    assert len(bench.cli("policy", "history", "--json").json) == len(history) + 1
    assert "Quillfeather" not in str(stored(bench))


def test_an_erasure_excuses_no_other_change_to_a_policy(bench, taught):
    bench.cli("audit", "erase", "hers")
    lines = parsed(bench.export())
    policy = next(line for line in lines if "after_erasure" in line)
    assert verify(forged(lines)).problems.listed == []

    policy["document"] = policy["document"].replace('"role":"lead"', '"role":"agent"')
    policy["after_erasure"] = digest(policy["document"])
    assert [one["problem"] for one in verify(forged(lines)).problems.listed] == ["this policy was changed"]
    with pytest.raises(psycopg.errors.InsufficientPrivilege):
        bench.sql("UPDATE policies SET document = %s WHERE hash = %s", [policy["document"], policy["hash"]])


def test_retention_takes_what_a_correction_taught_and_leaves_an_example_that_a_customer_merely_repeated(bench, taught):
    bench.work(created("common", "Where is my parcel?"), *(updated(one, status="solved") for one in ("hers", "common")))
    eraser = Eraser(bench.database, bench.name, "ticketplan", "old")
    list(eraser.older_than(timedelta(0)))

    assert bench.ticket("common").erased
    assert "Quillfeather" not in str(stored(bench)) and "where is my parcel" not in eraser.examples
    bench.assert_log_is_sound()


def test_her_case_leaves_the_stored_evaluations_and_the_judges_notes(bench, tmp_path):
    def everything():
        return str([bench.sql(f"SELECT t::text FROM eval_{name} t") for name in ("runs", "anchors", "rulings")])

    bench.work(created("hers", "#delivery of my wig to Zoë Quillfeather, order AB-123456", author=ZOE))
    texts = {"hers": "#delivery of my wig to [NAME], order AB-999111", "other": "#delivery of my hat"}
    cases = [{"id": name, "text": text, "ground_truth": "It is on its way."} for name, text in texts.items()]
    (tmp_path / "cases.yaml").write_text(json.dumps({"name": "desk", "cases": cases}))
    with FakeLlm(lambda text: {"reason": "A wig." if "wig" in text else "Fine.", "verdict": "pass"}) as judge:
        judged = {"TICKETPLAN_JUDGE_BASE_URL": judge.url, "TICKETPLAN_JUDGE_MODEL": "wise"}
        bench.cli("eval", "cases.yaml", cwd=tmp_path, env=judged)
    assert "my wig" in everything() and "A wig" in everything()

    assert bench.cli("audit", "erase", "hers", "--json").json[-1]["cases"] == 1
    assert "wig" not in everything() and "my hat" in everything()
    bench.cli("eval", "show")


@pytest.mark.parametrize(
    ("pieces", "is_copy"),
    [
        (["Call me on", "please"], True),
        (["call me please"], False),
        (["the parcel that you sent to my late aunt in spring never came, sadly"], True),
        (["the parcel never came"], False),
        (["the parcel that you sent to me last week came in a torn box"], False),
    ],
)
def test_a_copy_is_a_whole_message_but_for_what_was_masked_or_a_long_part_of_one(pieces, is_copy):
    said = ["Call me on 020 7946 0958 please", "Hello. The parcel that you sent to my late aunt in spring never came."]
    assert Wording(said, with_numbers=True).is_source_of(list(map(search_words, pieces))) == is_copy
