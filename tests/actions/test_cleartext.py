"""No key goes over http:// to another machine. Addresses that are not loopback are only loaded, and never called."""

import json

import pytest

from tests.connectors.loopback import Answer, Loopback
from ticketplan.connection_file import load_connections
from ticketplan.connectors.api import ApiHelpdesk
from ticketplan.connectors.registry import KINDS, connector
from ticketplan.domain.cleartext import is_local
from ticketplan.http.client import call
from ticketplan.planner.errors import PolicyError
from ticketplan.settings import Settings

AWAY = "http://shop.example.test"
KEY = {"Authorization": "Bearer s3cret"}
NEEDED = {
    "jira": {"projects": ["HELP"]},
    "github": {"repositories": ["acme/shop"]},
    "chatwoot": {"variables": {"account_id": 1}},
    "generic": {"ticket": {"id": "ticket.id"}, "api": {"me": {"get": "/me"}}},
}
WITH_A_KEY = [
    *(("connections", {"kind": kind, "url": AWAY, "headers": KEY}) for kind in ("http", "mcp", "a2a", "plugin")),
    ("connections", {"kind": "http", "url": " HTTP://shop.example.test", "headers": {"X-Shop": "s3cret"}}),
    ("connections", {"kind": "http", "url": "http://user:s3cret@shop.example.test"}),
    ("connections", {"kind": "mcp", "url": f"{AWAY}/mcp?key=s3cret"}),
    ("connections", {"kind": "mcp", "url": f"{AWAY}/s3cret-s3cret-s3cret/mcp"}),
    ("connections", {"kind": "slack", "url": f"{AWAY}/hooks/s3cret"}),
    ("connections", {"kind": "plugin", "url": AWAY, "options": {"key": "s3cret"}}),
    *(
        ("helpdesks", {"kind": kind, "url": AWAY, "token": "s3cret", "account": "1"} | NEEDED.get(kind, {}))
        for kind in KINDS
        if issubclass(connector(kind), ApiHelpdesk)
    ),
]


def loaded(folder, section, entry):
    (folder / "connections.yaml").write_text(json.dumps({section: {"shop": entry}}))
    return getattr(load_connections(Settings(home=folder)), section)


@pytest.mark.parametrize(("section", "entry"), WITH_A_KEY)
def test_a_key_for_another_machine_needs_https_or_a_waiver(tmp_path, section, entry):
    with pytest.raises(PolicyError) as raised:
        loaded(tmp_path, section, entry)

    said = str(raised.value)
    assert ("shop" in said, "https://" in said, "allow_http: true" in said, "s3cret" in said) == (
        True,
        True,
        True,
        False,
    )
    url = entry["url"].lower()
    for change in (
        {"allow_http": True},
        {"url": url.replace("http:", "https:")},
        {"url": url.replace("shop.example.test", "127.0.0.1:8750")},
    ):
        assert "shop" in loaded(tmp_path, section, entry | change)


def test_an_address_without_a_key_needs_no_waiver(tmp_path):
    plain = {"kind": "http", "url": f"{AWAY}:8750/api/v2", "headers": {"Accept": "application/json"}}

    assert "shop" in loaded(tmp_path, "connections", plain)
    assert "shop" in loaded(tmp_path, "helpdesks", {"kind": "zammad", "url": AWAY})


def test_only_loopback_is_this_machine():
    here = ["localhost", "LOCALHOST:80", "127.0.0.1", "127.8.8.8:1", "[::1]:8", "user:password@localhost"]
    away = ["localhost.example.test", "127.0.0.1.example.test", "localhost@example.test", "192.0.2.1", "shop", "[", ""]

    assert [host for host in here + away if is_local(f"http://{host}/")] == here


def test_a_call_to_this_machine_does_not_show_its_key_to_the_environments_proxy(monkeypatch):
    with Loopback(lambda _: Answer(200, {})) as shop, Loopback(lambda _: Answer(200, {})) as proxy:
        for name in ("http_proxy", "no_proxy"):
            monkeypatch.delenv(name.upper(), raising=False)
            monkeypatch.setenv(name, proxy.url if name == "http_proxy" else "")
        call("GET", shop.url, KEY, None, 10, 100)

    assert (len(shop.requests), proxy.requests) == (1, [])
