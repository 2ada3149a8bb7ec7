"""The gateway on a loopback port, in the test's own process, and a client for it."""

import time
from contextlib import contextmanager
from dataclasses import replace

import httpx2

from ticketplan.gateway.listener import address_of, listen
from ticketplan.gateway.server import in_background
from ticketplan.gateway_setup import wiring
from ticketplan.http.client import trusted
from ticketplan.installation import Installation
from ticketplan.settings import Settings

TOKEN_SECRET = "a secret for tests, of more than thirty-two characters"


class Api:
    def __init__(self, client):
        self.client, self.url = client, str(client.base_url)
        self.now = time.time()
        """The gateway's clock, which stands still unless it is None."""

    def __call__(self, credential, method, path, body=None, *, status=None, headers=(), **more):
        """Checks the status, by default for success, and that an error is problem+json."""
        bearer = {"Authorization": f"Bearer {credential}"} if credential else {}
        sent = {"content": body} if isinstance(body, bytes | str) else {"json": body}
        answer = self.client.request(method, path, headers=bearer | dict(headers), **sent, **more)
        assert answer.status_code == status if status else answer.is_success, (method, path, answer, answer.text)
        if answer.is_error:
            assert answer.headers["content-type"] == "application/problem+json"
            assert answer.json()["status"] == answer.status_code and answer.json()["detail"]
        return answer

    def get(self, credential, path, **query):
        return self(credential, "GET", path, params=query).json()

    def post(self, credential, path, body=None, **more):
        return self(credential, "POST", path, body, **more).json()

    def every(self, credential, path, **query):
        """The items of all pages."""
        page = self.get(credential, path, **query)
        return page["items"] + (
            self.every(credential, path, **query | {"cursor": page["next"]}) if page["next"] else []
        )


@contextmanager
def gateway(bench, port=0, **changed):
    with listen("127.0.0.1", port) as listener:
        url = address_of(listener)
        given = bench.settings.model_dump() | {"token_secret": TOKEN_SECRET, "public_url": url} | changed
        with (
            Installation(Settings(**given), print) as here,
            httpx2.Client(base_url=url, timeout=60, verify=trusted()) as client,
        ):
            api = Api(client)
            with in_background(replace(wiring(here), clock=lambda: api.now or time.time()), listener):
                yield api
