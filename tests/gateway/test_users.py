import httpx2
import pytest

from tests.gateway.console.visiting import Visitor, link_for
from ticketplan.gateway.access import links


def listed(bench):
    return [
        (one["name"], one["email"], one["roles"], one["skills"]) for one in bench.cli("user", "list", "--json").json
    ]


def test_a_name_that_is_taken_is_refused_and_update_changes_only_what_it_names(bench):
    bench.cli("user", "create", "lead", "--role", "lead", "--email", "lead@example.test", "--skill", "de")
    for name in ("Lead", "lead@example.test"):
        assert "user update" in bench.cli("user", "create", name, "--role", "admin", status=2).stderr
    assert listed(bench) == [("lead", "lead@example.test", ["lead"], ["de"])]

    bench.cli("user", "update", "lead", "--role", "admin", "--role", "Agent")
    assert listed(bench) == [("lead", "lead@example.test", ["admin", "agent"], ["de"])]
    bench.cli("user", "update", "lead", "--email", "new@example.test")
    assert listed(bench) == [("lead", "new@example.test", ["admin", "agent"], ["de"])]
    bench.cli("user", "update", "lead", "--no-roles", "--no-email")
    assert listed(bench) == [("lead", None, [], ["de"])]


@pytest.mark.parametrize("is_made_again", [False, True])
def test_no_credential_of_a_removed_owner_works(bench, api, is_made_again):
    with bench.transaction() as transaction:
        used, from_up = links.create(transaction, api.url), links.create(transaction, api.url)
    owner = Visitor(api, used)
    by_name, key = link_for(bench, api, "owner"), bench.key("all", user="owner")

    bench.cli("user", "remove", "owner")
    if is_made_again:
        Visitor(api, link_for(bench, api, "owner"))

    assert [httpx2.get(link).status_code for link in (from_up, by_name)] == [401, 401]
    assert "Sign in to Ticketplan" in owner.open("/")
    api(key, "GET", "/v1/me", status=401)
    assert bench.count("users") == is_made_again
