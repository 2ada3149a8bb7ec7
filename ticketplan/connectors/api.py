"""What the helpdesks with a JSON API have in common: an address, a credential, an account and mapped names."""

import base64
from abc import abstractmethod
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from typing import Any, ClassVar, Self
from urllib.parse import quote, urlencode, urlsplit

from pydantic import Field, SecretStr, field_validator, model_validator

from ticketplan.connectors.base import FieldChanges, Finding, TwoWay
from ticketplan.connectors.names import NAMED, Named, Names, same
from ticketplan.domain.cleartext import refuse_cleartext
from ticketplan.domain.outcomes import Outcome
from ticketplan.http.client import CallError, HttpResponse, call
from ticketplan.planner.errors import nearest

MAX_ANSWER_BYTES = 32 * 1024 * 1024


def refused(reason: str) -> CallError:
    """To raise. The reason may be logged, so it quotes no customer."""
    return CallError(Outcome.refused(reason))


def not_signed_in() -> CallError:
    """To raise where a helpdesk answers a bad credential as it would a visitor. It counts as a 401."""
    failure = refused(
        "the sign-in failed, and the helpdesk answered as to a visitor; check that `token` has not expired"
    )
    failure.status = 401
    return failure


def segment(value: object) -> str:
    """One part of a path, whatever it holds."""
    if str(value) in ("", ".", ".."):
        raise refused("an id or a name is empty or only dots")
    return quote(str(value), safe="")


def basic(user: str, password: str) -> str:
    return "Basic " + base64.b64encode(f"{user}:{password}".encode()).decode()


def describe_failure(failure: CallError) -> str:
    """Fit for a log: the text of an answer could quote a customer or a credential, so it is left out."""
    return f"HTTP {failure.status}" if failure.status else failure.outcome.reason


def advice(failure: CallError, url: str = "`url`", credential: str = "`token`") -> str:
    """What a failed check means, and what to do."""
    status = failure.status or 0
    if failure.outcome.status == "retry" and status:
        remedy = "The server asks for a pause. Try again later."
    elif status == 401:
        remedy = f"The credential is refused. Check {credential}, and that it has not expired."
    elif status == 403:
        remedy = f"The credential is refused, or lacks a right. Check {credential} and what its account may do."
    elif 300 <= status < 400:
        target = urlsplit(failure.headers.get("location", ""))
        place = f" to {target.scheme}://{target.hostname}" if target.hostname else ""
        remedy = f"The server redirects{place}, and redirects are not followed. Put the final address in {url}."
    elif status >= 500:
        remedy = "The server, or a proxy before it, is failing. Try again later."
    elif status:
        remedy = f"The API is not at that address, or the account may not see it. Check {url}."
    else:
        remedy = f"Check {url}, and that this machine can reach it and trusts its certificate."
    return f"{describe_failure(failure)}. {remedy}"


def _alike(written: Any, read: Any) -> bool:
    def values(value: Any) -> list[list[str]]:
        listed = value if isinstance(value, list) else [value]
        return sorted(str(one).casefold().split() for one in listed if one not in (None, ""))

    return values(written) == values(read)


class ApiHelpdesk(TwoWay):
    """Without a `token` it only hears webhooks."""

    default_names: ClassVar[Names] = Names()

    url: str | None = None
    token: SecretStr | None = None
    account: str | None = None
    """Whom the token belongs to, as webhooks name them. It is how our own writes are recognised."""
    names: Names = Names()
    timeout: float = Field(10, gt=0, le=120)
    allow_http: bool = False
    """The token may go to another machine over http://."""

    @field_validator("url")
    @classmethod
    def _is_a_web_address(cls, url: str | None) -> str | None:
        if url is None:
            return None
        parts = urlsplit(url.strip())
        if parts.scheme not in ("http", "https") or not parts.hostname:
            raise ValueError("must start with https:// or http://")
        if "@" in parts.netloc or parts.query or parts.fragment:
            raise ValueError("must hold no password, ? or #; the credential goes in `token`")
        return url.strip().rstrip("/")

    @field_validator("token")
    @classmethod
    def _fits_a_header(cls, token: SecretStr | None) -> SecretStr | None:
        # A token that was read from a file often ends in a line break.
        value = token.get_secret_value().strip() if token else ""
        if token is not None and not (value and value.isascii() and value.isprintable()):
            raise ValueError("must be one line of plain ASCII, and not empty")
        return SecretStr(value) if value else None

    @model_validator(mode="after")
    def _token_has_its_company(self) -> Self:
        if self.token and not self.url:
            raise ValueError("needs a `url` to use the token at")
        if self.token and not self.account:
            raise ValueError("needs `account`, the user whom the token belongs to, to recognise its own writes")
        if self.token and self.url and not self.allow_http:
            refuse_cleartext(self.url, "`allow_http: true`")
        return self

    @property
    def polls(self) -> bool:
        return self.token is not None

    @property
    def writes(self) -> bool:
        return self.token is not None

    @cached_property
    def naming(self) -> Names:
        """The user's names, then the connector's defaults."""
        return self.names.over(self.default_names)

    def is_us(self, *identities: object) -> bool:
        return any(same(one, self.account) for one in identities)

    @abstractmethod
    def credentials(self, token: str) -> dict[str, str]:
        """The headers of every call."""

    def request(
        self,
        method: str,
        path: str,
        body: Any = None,
        *,
        query: Mapping[str, object] | None = None,
        headers: Mapping[str, str] | None = None,
    ) -> HttpResponse:
        """`path` follows `url`. The answer to a GET is a JSON object or list."""
        if self.token is None:
            raise refused(f"the connection {self.name} has no `token`")
        url = f"{self.url}{path}" + (f"?{urlencode(query, quote_via=quote)}" if query else "")
        usual = {"Accept": "application/json", "User-Agent": "Ticketplan"}
        sent = usual | self.credentials(self.token.get_secret_value()) | dict(headers or {})
        answer = call(method, url, sent, body, self.timeout, MAX_ANSWER_BYTES)
        if method == "GET" and answer.cut:
            raise refused(f"the answer is over {MAX_ANSWER_BYTES:,} bytes")
        if method == "GET" and not isinstance(answer.data, dict | list):
            raise CallError(Outcome.retry("the answer is not JSON, so it is not the helpdesk's API that answers"))
        return answer

    def get(self, path: str, **query: object) -> Any:
        return self.request("GET", path, query=query).data

    def as_read(self, field: str, value: Any) -> Any:
        if field not in NAMED or value is None:
            return value
        return self.naming.ours(field, self.naming.theirs(field, value))

    def confirm(self, changes: FieldChanges, after: Mapping[str, Any], remark: str = "") -> None:
        """Some helpdesks answer 200 and leave out what they do not like. `after` is as `fetch` gives it."""
        missed = [
            name for name, value in changes.fields.items() if not _alike(self.as_read(name, value), after.get(name))
        ]
        tags = after.get("tags", ())
        wanted = dict.fromkeys(changes.remove_tags, False) | dict.fromkeys(changes.add_tags, True)
        if any(any(same(tag, other) for other in tags) != there for tag, there in wanted.items()):
            missed.append("tags")
        if missed:
            remedy = f"Run `ticketplan connection test {self.name}`."
            raise refused(f"The helpdesk did not take the {', '.join(missed)}. {remedy} {remark}".strip())

    def check(self) -> Iterator[Finding]:
        yield from super().check()
        if self.token is None:
            yield Finding("credential", True, "There is no `token`, so nothing is polled or written back.")
            return
        step = "address and credential"
        try:
            identities = self.identities()
            yield Finding(step, True, self.url or "")
            wrong = f"The token belongs to {identities[0]}, not {self.account}. Set `account: {identities[0]}`."
            yield Finding("account", *((True, str(self.account)) if self.is_us(*identities) else (False, wrong)))
            step = "rights"
            yield from self.check_more()
        except CallError as failure:
            yield Finding(step, False, advice(failure))
        except (AttributeError, LookupError, TypeError, ValueError):
            yield Finding(step, False, f"What answers is not the API of {self.kind}. Check `url` and `kind`.")

    @abstractmethod
    def identities(self) -> list[str]:
        """Asks whom the token belongs to: each name that `account` may hold, the best first."""

    def check_more(self) -> Iterator[Finding]:
        """Rights and mapped names, once the credential works."""
        return iter(())

    def check_names(self, field: Named, existing: Iterable[object], *, defaults: bool = True) -> Iterator[Finding]:
        """That each name which the user mapped, or which a default would write, is among the helpdesk's."""
        there = [str(name) for name in existing]
        wanted = {name: ours for named, ours, name in self.names.listed() if named == field}
        wanted |= {names[0]: ours for ours, names in self.naming.table(field).items() if defaults}
        missing = [name for name in wanted if not any(same(name, other) for other in there)]
        for name in missing:
            guess = nearest(name, there, cutoff=0.6)
            hint = f"Did you mean {guess!r}?" if guess else f"It has: {', '.join(there[:20]) or 'none'}."
            remedy = f"Create it there, or change `names.{field}.{wanted[name]}`."
            yield Finding(f"names: {field}", False, f"The helpdesk has no {field} {name!r}. {hint} {remedy}")
        if wanted and not missing:
            yield Finding(f"names: {field}", True, ", ".join(wanted))

    def check_ids(self, field: Named, there: Mapping[str, object]) -> Finding:
        """For a helpdesk that is written to by id. `there` has each id with its name, and is listed for the user."""
        listed = ", ".join(f"{name}: {id}" for id, name in list(there.items())[:30])
        wrong = [f"{ours} (not {id})" for named, ours, id in self.names.listed() if named == field and id not in there]
        remedy = f"Give the helpdesk's id for {', '.join(wrong)} under `names.{field}`. " if wrong else ""
        return Finding(f"names: {field}", not wrong, f"{remedy}It has {listed or 'none'}.")
