"""Someone at the console: over plain HTTP, or in a browser."""

import httpx2
from lxml import html

from ticketplan.domain.keys import key_of
from ticketplan.gateway.access import links
from ticketplan.http.client import trusted
from ticketplan.store import users

HOSTILE = """<script>window.ran = 1</script><img src=x onerror="window.ran = 1"></p></textarea>"><b>{{ 7*7 }}</b>"""


def link_for(bench, api, name="lead", *roles):
    bench.staff(name, "T", *roles or ("admin", "lead"))
    with bench.transaction() as transaction:
        return links.create(transaction, api.url, users.find(transaction, name))


def place_of(subject):
    return f"/tickets/{key_of('shop', subject)}"


class Visitor:
    def __init__(self, api, link=None):
        self.client = httpx2.Client(base_url=f"{api.url}/console", follow_redirects=True, timeout=60, verify=trusted())
        self.page = self._shown(self.client.get(link or "/sign-in"), 200)

    @property
    def text(self):
        return " ".join(self.page.text_content().split())

    @property
    def csrf(self):
        return self.page.xpath("//input[@name='csrf']/@value")[0]

    def open(self, path, status=200, **query):
        self.page = self._shown(self.client.get(path, params=query or None), status)
        return self.text

    def press(self, label, status=200, within="", **typed):
        """Sends the form of the first button with that label, as a browser would."""
        button = self.page.xpath(f"{within}//button[normalize-space()=$label or @aria-label=$label]", label=label)[0]
        form = next(button.iterancestors("form"))
        fields = dict(form.form_values()) | ({button.get("name"): button.get("value")} if button.get("name") else {})
        self.page = self._shown(self.client.post(form.action.removeprefix("/console"), data=fields | typed), status)
        return self.text

    def listed(self):
        return [name.text_content() for name in self.page.xpath("//main//*[@class='id']")]

    def _shown(self, answer, status):
        assert answer.status_code == status, html.fromstring(answer.text).text_content()
        assert "default-src 'none'" in (policy := answer.headers["content-security-policy"]) and "unsafe" not in policy
        return html.fromstring(answer.text)
