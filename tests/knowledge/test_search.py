"""Importing and searching, in a real Postgres with the real model."""

import shutil
import uuid
from contextlib import closing

import psycopg
import pytest

from tests.knowledge.helping import ARTICLES, POLICY, load
from tests.support.tenant import Tenant, ticketplan
from ticketplan import knowledge
from ticketplan.domain.errors import UsageError
from ticketplan.domain.knowledge import Query
from ticketplan.nlp.embeddings import embeddings
from ticketplan.store.database import Database
from ticketplan.store.migrator import migrate
from ticketplan.store.search import search


@pytest.fixture
def folder(tmp_path):
    shutil.copytree(ARTICLES, tmp_path / "help")
    (tmp_path / "help" / "发票.md").write_text("# 开发票\n\n订单完成后可以申请增值税专用发票。")
    (tmp_path / "help" / "codes.csv").write_text(
        "title,body\nCafé machine,Error E-4471 means that it needs descaling.\n"
    )
    return tmp_path / "help"


def find(tenant, text, by="fused", config=None, **more):
    [meaning] = embeddings(config or tenant.settings.nlp, [text])
    with tenant.transaction(by_key=True) as transaction:
        return [hit.article for hit in search(transaction, Query(text, meaning, by, **more))]


def test_words_find_what_is_spelt_alike_meaning_what_is_not_and_both_find_either(bench, folder):
    load(bench, folder)
    by_words = {
        "发票": "发票.md",
        "增值税怎么办": "发票.md",
        "4471": "codes.csv#Café machine",
        "CAFE": "codes.csv#Café machine",
    }
    by_words |= {"refunded & (returning) | !:* '": "returns.md"}
    by_meaning = {"Ich habe mein Kennwort vergessen": "password.md", "能用信用卡付款吗": "payment.md"}
    for by, cases in (("text", by_words), ("vector", by_meaning), ("fused", by_words | by_meaning)):
        assert {text: find(bench, text, by)[0] for text in cases} == cases
    assert [find(bench, text, "text") for text in (*by_meaning, "the of and", "?")] == [[]] * 4
    assert len(set(found := find(bench, "delivery", top=20))) == len(found) == 7


def test_importing_again_takes_in_edits_and_deletions_and_embeds_only_what_changed(bench, folder):
    assert load(bench, folder).added == 7
    (folder / "warranty.md").write_text("# Warranty\n\nToasters are covered for life.")
    (folder / "payment.md").unlink()
    (folder / "new.txt").write_text("Vouchers never expire.")
    embedded = []
    again = load(bench, folder, progress=lambda done, total: embedded.append(total))

    assert (again.added, again.changed, again.removed, again.unchanged, embedded) == (1, 1, ["payment.md"], 5, [2])
    assert [find(bench, text, "text") for text in ("toaster", "accidental", "PayPal")] == [["warranty.md"], [], []]
    assert "payment.md" not in find(bench, "Can I pay by PayPal?", top=20)


def test_a_file_that_cannot_be_read_keeps_its_articles_and_a_failed_import_changes_nothing(bench, folder, monkeypatch):
    load(bench, folder)
    (folder / "warranty.md").write_bytes(b"\xff\xfe")
    (folder / "codes.csv").write_text("title,body\nCafé machine,\n")
    again = load(bench, folder)
    assert (again.removed, len(again.problems), bench.count("articles")) == ([], 2, 7)

    (folder / "payment.md").write_text("Cash only.")
    monkeypatch.setattr(knowledge.articles, "index_words", lambda _: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        load(bench, folder)
    assert find(bench, "PayPal", "text") == ["payment.md"]


def test_another_folder_of_the_same_name_does_not_replace_the_first_unasked(bench, folder, tmp_path, monkeypatch):
    load(bench, folder)
    (other := tmp_path / "warranty.md").write_text("Something else.")
    with pytest.raises(UsageError, match="--replace"):
        load(bench, other)
    monkeypatch.setattr(knowledge.articles, "MAX_PASSAGES", bench.count("passages"))
    with pytest.raises(UsageError, match="at most"):
        load(bench, other, source="more")
    assert len(load(bench, other, replace=True).removed) == 6


def test_a_search_sees_only_its_tenant_and_the_sources_that_it_names(bench, neighbour, folder):
    load(bench, folder)
    load(bench, folder / "warranty.md", source="staff", public=True)
    assert [find(neighbour, "warranty", by) for by in ("text", "vector", "fused")] == [[]] * 3
    assert [find(bench, "warranty or refund", by, sources=["staff"]) for by in ("text", "vector")] == [
        ["warranty.md"]
    ] * 2


def test_a_database_without_pgvector_searches_words_and_gains_meanings_once_it_has_it(new_database, bench, folder):
    admin, user = new_database(), f"u{uuid.uuid4().hex[:8]}"
    url, config, german = f"postgresql://{user}@{admin.partition('@')[2]}", bench.settings.nlp, "Kennwort vergessen"
    with psycopg.connect(admin, autocommit=True) as connection, closing(Database(url)) as database:
        connection.execute(f"CREATE ROLE {user} LOGIN IN ROLE ticketplan_app")
        connection.execute(f"ALTER DATABASE {connection.info.dbname} OWNER TO {user}")
        migrate(url)
        tenant = Tenant(database, None, {}, POLICY)
        assert load(tenant, folder, config=config).model is None
        assert [find(tenant, text, config=config) for text in ("password", german)] == [["password.md"], []]
        env = bench.env | {"TICKETPLAN_DATABASE_URL": url}
        assert "lacks pgvector" in str(ticketplan("doctor", "--json", env=env).json)

        connection.execute("CREATE EXTENSION vector")
        migrate(url)
        assert load(tenant, folder, config=config).changed == 7
        assert find(tenant, german, config=config)[0] == "password.md"


def test_the_commands_import_list_search_and_remove(bench, folder):
    words_only = {"TICKETPLAN_EMBEDDING_MODEL": "none"}
    (folder / "broken.html").write_bytes(b"<p>\xff")
    done = bench.cli("kb", "import", folder, "--json", env=words_only, status=1)
    assert (done.json[0]["added"], "broken.html:1" in done.stderr) == (7, True)
    assert [(row["source"], row["articles"]) for row in bench.cli("kb", "list", "--json").json] == [("help", 7)]
    [hit] = bench.cli("kb", "search", "专用发票", "--json", env=words_only).json
    assert (hit["title"], hit["score"] > 0.5) == ("开发票", True)
    assert "Did you mean 'help'" in bench.cli("kb", "remove", "hlep", status=2).stderr
    bench.cli("kb", "remove", "help")
    assert [bench.count(table) for table in ("articles", "passages", "terms")] == [0, 0, 0]
