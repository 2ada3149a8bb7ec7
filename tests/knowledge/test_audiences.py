"""Staff's articles stay with staff."""

import pytest

from tests.knowledge.helping import POLICY, load
from tests.support.shop import changed, created
from ticketplan.importers.articles import read_articles
from ticketplan.importers.input_files import ReadOptions

VOUCHER = "To calm a customer whose parcel is lost, give the voucher code SORRY-50."
ASKED = "Is there a voucher code for a customer whose parcel is lost?"
NAMING = changed("{top: 2}", "{sources: [handbook], by: text, min_score: 0.1}", POLICY)
DRAFT = "{reply: {draft: true, status: solved}}"


def imported(folder, name, content):
    (folder / name).write_text(content)
    return [article.title for article in read_articles(folder / name, ReadOptions(remark=lambda text: None))]


@pytest.mark.parametrize(
    ("key", "value", "is_public"),
    [
        ("internal", "true", False),
        ("Internal Only", "Yes", False),
        ("is_private", "1", False),
        ("staffOnly", "x", False),
        ("confidential", "TRUE", False),
        ("public", "false", False),
        ("audience", "staff", False),
        ("audience", "Support agents", False),
        ("visibility", "agents_only", False),
        ("access", "restricted", False),
        ("tags", "internal", False),
        ("status", "Draft", False),
        ("internal", "false", True),
        ("audience", "customers", True),
        ("audience", "developers", True),
        ("agent", "Sam", True),
        ("tags", "internal-battery", True),
    ],
)
def test_what_says_that_it_is_for_staff_is_left_out_of_every_format(tmp_path, key, value, is_public):
    files = {
        "a.md": f"---\ntitle: T\n{key}: {value}\n---\n{VOUCHER}",
        "b.md": f"---\ntitle: T\nparams:\n  {key}: [{value}]\n---\n{VOUCHER}",
        "c.md": f'+++\ntitle = "T"\n"{key}" = "{value}"\n+++\n{VOUCHER}',
        "d.html": f'<head><title>T</title><meta name="{key}" content="{value}"></head><p>{VOUCHER}</p>',
        "e.csv": f'title,body,published,{key}\nT,"{VOUCHER}",true,{value}\n',
        "f.txt": f"---\ntitle: T\n{key}: {value}\n---\n{VOUCHER}",
    }
    assert {name: imported(tmp_path, name, text) for name, text in files.items()} == dict.fromkeys(
        files, ["T"] * is_public
    )


@pytest.fixture
def handbook(desk, tmp_path):
    (path := tmp_path / "handbook.md").write_text(f"# Lost parcels\n\n{VOUCHER}")
    assert not load(desk, path, "handbook").public
    desk.read_with_the_embedded_model()
    return path


@pytest.mark.parametrize(
    "policy",
    [POLICY, NAMING, changed(DRAFT, "{reply: {text: '{{ results[\"find\"].text }}'}}", NAMING)],
    ids=["draft", "named", "template"],
)
def test_a_further_source_reaches_a_customer_only_once_it_is_public(desk, handbook, policy):
    desk.publish_policy(policy)
    desk.work(created("before", ASKED))
    assert "SORRY-50" not in str(desk.replies("before"))

    desk.cli("kb", "publish", "handbook")
    assert load(desk, handbook, "handbook").public
    desk.work(created("after", ASKED))
    assert "SORRY-50" in str(desk.replies("after"))


def test_a_search_that_only_notes_use_finds_the_source_for_staff_that_it_names(desk, handbook):
    desk.publish_policy(changed(DRAFT, "{note: {text: '{{ results.find.text }}'}}", NAMING))
    desk.work(created("T", ASKED))
    assert [public for (public,) in desk.sql("SELECT public FROM messages WHERE body LIKE '%%SORRY-50%%'")] == [False]
    assert [row["public"] for row in desk.cli("kb", "list", "--json").json] == [False, True]
