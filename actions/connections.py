"""Named connections. Addresses and secrets live here, in the deployment's configuration, and never in a policy."""

import re
from typing import Literal, Self
from urllib.parse import urlsplit

from pydantic import BaseModel, ConfigDict, Field, InstanceOf, SecretStr, field_validator, model_validator

from ticketplan.connectors.base import Helpdesk
from ticketplan.domain.cleartext import is_local, refuse_cleartext
from ticketplan.domain.errors import OutageError

_SCHEMES = {
    "http": ("http", "https"),
    "sql": ("postgresql", "postgres"),
    "slack": ("https", "http"),
    "smtp": ("smtp", "smtps"),
    "mcp": ("http", "https"),
    "a2a": ("http", "https"),
}
_PLAIN_HEADERS = {"accept", "accept-language", "content-type", "host", "user-agent"}
_KEY_IN_A_PATH = re.compile(r"/(?=[^/]*\d)[^/]{16}")


class Connection(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", coerce_numbers_to_str=True, hide_input_in_errors=True)

    kind: Literal["http", "sql", "slack", "smtp", "mcp", "a2a", "plugin"]
    url: SecretStr = SecretStr("")
    headers: dict[str, SecretStr] = Field(default_factory=dict)
    idempotency_header: str = "Idempotency-Key"
    sender: str | None = None
    to: tuple[str, ...] = ()
    """Who gets the mail that is for nobody in particular."""
    command: tuple[SecretStr, ...] = ()
    """Starts an MCP server that speaks on standard input and output."""
    env: dict[str, SecretStr] = Field(default_factory=dict)
    options: dict[str, SecretStr] = Field(default_factory=dict)
    """Whatever else a plug-in needs."""
    tenants: tuple[str, ...] = ("default",)
    allow_http: bool = False
    """Its key may go to another machine over http://."""
    allow_cleartext: bool = False
    """Mail may go to another machine that offers no STARTTLS. A password never does."""

    @field_validator("command", mode="before")
    @classmethod
    def _is_a_list_of_words(cls, command: object) -> object:
        if not isinstance(command, list | tuple):
            raise ValueError("must be a list of the program and its arguments, such as [python, server.py]")
        return [str(word) if isinstance(word, int | float) else word for word in command]

    @property
    def revealed_headers(self) -> dict[str, str]:
        return {name: value.get_secret_value() for name, value in self.headers.items()}

    @property
    def mail_needs_tls(self) -> bool:
        url = self.url.get_secret_value()
        return bool(urlsplit(url).username) or not (self.allow_cleartext or is_local(url))

    @model_validator(mode="after")
    def _url_suits_the_kind(self) -> Self:
        if self.kind == "mcp" and bool(self.command) == bool(self.url.get_secret_value()):
            raise ValueError("an mcp connection has either a url or a command")
        if (self.command and self.kind != "mcp") or (self.env and not self.command):
            raise ValueError("command and env are for an mcp connection that starts its server")
        schemes = None if self.command else _SCHEMES.get(self.kind)
        if schemes and urlsplit(self.url.get_secret_value()).scheme not in schemes:
            raise ValueError(f"for {self.kind}, the url starts with {schemes[0]}:// or {schemes[1]}://")
        if self.kind == "smtp" and not self.sender:
            raise ValueError("an smtp connection needs a sender")
        return self

    @model_validator(mode="after")
    def _keeps_its_key_from_the_network(self) -> Self:
        url = self.url.get_secret_value()
        parts = urlsplit(url)
        # A chat webhook's address is its key.
        in_the_url = self.kind == "slack" or "@" in parts.netloc or parts.query or _KEY_IN_A_PATH.search(parts.path)
        beside_it = self.options or {name.lower() for name in self.headers} - _PLAIN_HEADERS
        if (in_the_url or beside_it) and not self.allow_http:
            refuse_cleartext(url, "`allow_http: true`")
        return self


class Connections(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", hide_input_in_errors=True)

    connections: dict[str, Connection] = Field(default_factory=dict)
    helpdesks: dict[str, InstanceOf[Helpdesk]] = Field(default_factory=dict)

    def helpdesk(self, tenant: str, source: str) -> Helpdesk | None:
        found = self.helpdesks.get(source)
        return found if found and found.tenant == tenant else None

    def find(self, tenant: str, name: str, kinds: tuple[str, ...]) -> Connection:
        """A missing connection is the deployment's fault, not the ticket's, so the work waits."""
        connection = self.connections.get(name)
        if connection is None or tenant not in connection.tenants or (kinds and connection.kind not in kinds):
            raise OutageError(
                f"Tenant {tenant} has no {' or '.join(kinds) or 'plug-in'} connection named {name!r}. "
                "Add it to the file that TICKETPLAN_CONNECTIONS names, and start the workers again."
            )
        return connection
