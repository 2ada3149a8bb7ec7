"""`nlp extract` and `nlp train`, on TF-IDF alone."""

import csv

import pytest

from tests.support.shop import changed, created, message, write_events
from tests.support.tenant import ticketplan
from ticketplan.domain.extraction import Example, TextFact
from ticketplan.nlp.config import NlpConfig
from ticketplan.nlp.heads.assessment import Assessor
from ticketplan.policy_files import load_policy
from ticketplan.store import policies

POLICY = r"""# Keep this comment.
version: 1
name: learning
facts:
  intent:
    from: text
    values: [refund, delivery, other]
    default: other
    sticky: true
    examples:
      refund: [I want a refund, refund my order, refund please]
      delivery: [where is my parcel, my parcel is late, track the parcel]
      other: [it is this number, thank you, opening hours]
details:
  order_id: {pattern: '[A-Z]{2}-\d{6}'}
"""
THINGS = ["lamp", "desk", "sofa", "kettle", "coat", "drill", "vase", "rug", "clock", "tent"]
LABELLED = [(f"reimburse the {thing}", "Refund") for thing in THINGS] + [
    (f"courier lost {t}", "DELIVERY") for t in THINGS
]


@pytest.fixture
def words_only(tmp_path):
    (tmp_path / "policy.yaml").write_text(POLICY)
    return {"TICKETPLAN_EMBEDDING_MODEL": "none", "TICKETPLAN_CACHE_DIR": tmp_path / "cache"}


@pytest.fixture
def nlp(tmp_path, words_only):
    env = words_only | {"TICKETPLAN_HOME": tmp_path / "home"}
    yield lambda *words, **more: ticketplan("nlp", *words, "--policy", "policy.yaml", env=env, cwd=tmp_path, **more)
    assert not (tmp_path / "home").exists(), "no server is needed"


def examples(path):
    return dict(load_policy(path).facts["intent"].labelled())


def test_extract_gives_each_tickets_facts_details_and_the_sentence_that_they_rest_on(nlp, tmp_path):
    first = created("T", "Good morning. I want a refund for it. Best wishes.")
    events = message("T", "It is this number: AB-123456"), created("U", "Καλημέρα AB-111111 CD-222222", title=None)
    write_events(tmp_path / "t.jsonl", events[0], first, events[1], created("V", "x" * 100_001), b"{broken")
    done = nlp("extract", "t.jsonl", "--json", status=1)

    sticky, strange, long = done.json
    assert sticky["facts"]["intent"] == {
        "value": "refund",
        "confidence": pytest.approx(0.9, abs=0.1),
        "plausible": ["refund"],
        "evidence": "I want a refund for it.",
    }
    assert (sticky["ticket"], sticky["details"], strange["details"]) == ("T", {"order_id": "AB-123456"}, {})
    assert len(strange["facts"]["intent"]["plausible"]) == 3 and len(strange["unsure_details"]["order_id"]) == 2
    assert "limit is 100,000" in long["unreadable"] and "t.jsonl:5" in done.stderr
    assert "I want a refund for it." in nlp("extract", "t.jsonl", status=1).stdout


def test_extract_shows_what_each_clause_asks_for(nlp, tmp_path):
    (tmp_path / "policy.yaml").write_text(
        "version: 1\nname: asking\nrequests:\n"
        "  cancel_order: {describe: cancel an order, examples: [Cancel my order], reply: Please call us.}\n"
    )
    write_events(
        tmp_path / "t.jsonl", created("T", "Es war ein Geschenk. Bitte die Bestellung stornieren.", title=None)
    )
    [read] = nlp("extract", "t.jsonl", "--json").json
    assert read["language"] == "de" and read["clauses"] == [
        {"text": "Es war ein Geschenk.", "plausible": ["(nothing)"]},
        {"text": "Bitte die Bestellung stornieren.", "plausible": ["cancel_order"]},
    ]
    assert "cancel_order" in nlp("extract", "t.jsonl").stdout


@pytest.mark.parametrize(
    ("header", "separator", "flags"),
    [
        ("text,label", ",", []),
        ("Export\n\nDescription;INTENT", ";", []),
        ("body,Reason", ",", ["--label", "intent=reason"]),
        ("body,Tags", ",", ["--label", "intent=tags"]),
    ],
)
def test_train_measures_before_and_after_and_writes_a_policy_with_the_new_examples(
    nlp, tmp_path, header, separator, flags
):
    (tmp_path / "new.csv").write_text("\n".join([header, *map(separator.join, LABELLED), f"no label yet{separator}"]))
    [report] = nlp("train", "new.csv", "--no-corrections", "--out", "next", "--json", *flags).json

    before, after = report["before"], report["after"]
    assert (report["added"], report["held_out"], before["examples"], after["examples"]) == (20, 29, 9, 29)
    assert before["accuracy_on_new"] <= 0.6 and after["accuracy_on_new"] == 1 and after["accuracy"] > before["accuracy"]
    assert sum(one["count"] for one in before["confusions"]) == round(29 * (1 - before["accuracy"]))
    assert examples(tmp_path / "next") == examples(tmp_path) | {text: label.lower() for text, label in LABELLED}
    assert (tmp_path / "policy.yaml").read_text() == POLICY
    assert (tmp_path / "next" / "policy.yaml").read_text().startswith("# Keep this comment.")


def test_train_in_place_twice_adds_nothing_and_names_a_label_that_is_no_value(nlp, tmp_path):
    rows = "text,intent\nrefund please,other\n=cmd|call me on 020 7946 0958,delivery\nhm,refnud\n"
    (tmp_path / "new.csv").write_text(rows)
    train = "train", "new.csv", "--no-corrections", "--out"
    assert "is not empty" in nlp(*train, tmp_path.parent, status=2).stderr
    first = nlp(*train, ".", status=1)
    assert "Did you mean 'refund'" in first.stderr and "policy publish" in first.stderr and "Read right" in first.stdout
    with (tmp_path / "intent.csv").open() as file:
        assert list(csv.reader(file))[-2:] == [["refund please", "other"], ["'=cmd|call me on [PHONE_1]", "delivery"]]
    assert len(examples(tmp_path)) == 10
    assert "no new examples" in nlp(*train, ".", status=1).stderr


def test_corrections_become_examples_and_nothing_goes_live_until_it_is_published(bench, words_only, tmp_path):
    bench.publish_policy(changed("    sticky: true\n", "", POLICY) + "goals: []")
    bench.work(*(created(name, f"Reimburse\r{name}", title="Hi") for name in ("kept", "withdrawn", "erased", "twice")))
    for name, values in {
        "kept": ["refund"],
        "withdrawn": ["refund", None],
        "erased": ["refund"],
        "twice": ["refund", "delivery"],
    }.items():
        for value in values:
            bench.staff("lead", name).correct({"intent": value})
    bench.work(message("kept", "A later message"))
    bench.cli("audit", "erase", "erased", "--reason", "asked")

    bench.cli("nlp", "train", "--policy", tmp_path, "--out", tmp_path / "next", env=words_only)
    new = examples(tmp_path / "next").items() - examples(tmp_path).items()
    assert new == {("Hi\n\nReimburse\nkept", "refund"), ("Hi\n\nReimburse\ntwice", "delivery")}
    with bench.transaction() as transaction:
        assert len(policies.published(transaction).facts["intent"].labelled()) == 9


def test_an_example_is_never_measured_by_a_head_that_has_seen_it(tmp_path):
    """Labels that nothing in the texts foretells can be read only from memory."""
    noise = [
        Example(text=f"{THINGS[at % 10]} {letter}", label=at < 10) for at, letter in enumerate("abcdefghijklmnopqrst")
    ]
    fact = TextFact(
        values=(False, True), examples=(*noise, *(one.model_copy(update={"text": one.text.upper()}) for one in noise))
    )
    _, tally = Assessor(NlpConfig(embedding_model="none", cache_dir=tmp_path, state_dir=tmp_path)).assess(fact, fact)
    assert tally.held_out == 40 and tally.right < 24
