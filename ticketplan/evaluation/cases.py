"""The shape of a file of golden cases. `dataset` checks its names against the policy."""

import re
from datetime import UTC, date
from typing import Annotated, Any, Self

from pydantic import AfterValidator, AwareDatetime, BeforeValidator, Field, model_validator

from ticketplan.domain.errors import UsageError
from ticketplan.evaluation.answers import Channel, Wanted
from ticketplan.evaluation.scenarios.format import (
    Canned,
    Colleague,
    ExpectedConversation,
    Fields,
    Files,
    Names,
    Sender,
    folded,
    listed,
    not_empty,
)
from ticketplan.planner.policy.sections import Name, Section, Written
from ticketplan.text.dates import parse_time, settle_order

MAX_CASES = 2000
MAX_MESSAGES = 100

_LANGUAGES = {"english": "en", "german": "de", "french": "fr", "spanish": "es", "chinese": "zh", "japanese": "ja"}
_CHANNELS = {"email": "plain", "e-mail": "plain", "text": "plain", "plain_text": "plain", "chat": "markdown"}


def _day(written: object) -> date:
    try:
        return parse_time(str(written), settle_order([("", str(written))]), UTC).date()
    except UsageError:
        raise ValueError(
            "has a date in which the day or the month could come first; write it like 2026-03-27"
        ) from None
    except ValueError:
        raise ValueError("must be a date, such as 2026-03-27") from None


def _language(written: str) -> str:
    code = _LANGUAGES.get(name := written.strip().lower(), re.split("[-_]", name)[0])
    if not re.fullmatch("[a-z]{2}", code):
        raise ValueError("must be a language's two-letter code, such as en or de")
    return code


def _channel(written: object) -> object:
    return _CHANNELS.get(name := str(folded(written)), name)


def share_of(written: object) -> float:
    found = re.fullmatch(r"\s*(\d+(?:[.,]\d+)?)\s*(%?)\s*", str(written))
    share = float(found[1].replace(",", ".")) / (100 if found[2] else 1) if found else None
    if share is None or share > 1:
        raise ValueError("must be a share, such as 0.9 or 90%")
    return share


def _wanted(written: object) -> object:
    if isinstance(written, str):
        return {"action": written}
    if isinstance(written, dict) and len(written) == 1:
        ((action, arguments),) = written.items()
        if isinstance(arguments, dict | None):
            return {"action": action, "arguments": arguments or {}}
    raise ValueError("must be an action's name, or the name with its arguments, like `route: {team: orders}`")


Share = Annotated[float, BeforeValidator(share_of)]
Text = Annotated[str, Field(min_length=1, max_length=100_000)]


class Said(Section):
    """One of the three. `agent` is what Ticketplan answered then, and `staff` a person's public reply."""

    customer: Text | None = None
    agent: Text | None = None
    staff: Text | None = None
    attachments: Files = ()

    @model_validator(mode="after")
    def _has_one_speaker(self) -> Self:
        if len(self.model_fields_set - {"attachments"}) != 1:
            raise ValueError("must have one of 'customer', 'agent' and 'staff'; begin each message with a dash")
        return self


class Expect(ExpectedConversation):
    facts: dict[str, Written] = Field(default_factory=dict)
    details: dict[str, str] = Field(default_factory=dict)
    actions: Annotated[tuple[Annotated[Wanted, BeforeValidator(_wanted)], ...], BeforeValidator(listed)] | None = None
    may: Names = ()
    never: Names = ()
    asks: Names | None = None
    refuse: bool = False


class Circumstances(Section):
    """What a file sets for all its cases, and a case for itself. Maps and texts add up; the rest is replaced."""

    record: dict[str, Any] = Field(default_factory=dict)
    author: Sender | None = None
    calls: Canned = Field(default_factory=dict)
    staffed: bool | None = None
    users: tuple[Colleague, ...] | None = None
    taken: Names = ()
    channel: Annotated[Channel, BeforeValidator(_channel)] | None = None
    language: Annotated[tuple[Annotated[str, AfterValidator(_language)], ...], BeforeValidator(listed)] = ()
    context: Names = ()
    articles: Names = ()
    labelled_by: str | None = None
    start: AwareDatetime | None = None


class Conversation(Section):
    title: str | None = None
    text: Text | None = None
    attachments: Files = ()
    transcript: Annotated[tuple[Said, ...], Field(max_length=MAX_MESSAGES), AfterValidator(not_empty)] | None = None

    @model_validator(mode="after")
    def _says_something(self) -> Self:
        if (self.text is None) == (self.transcript is None):
            raise ValueError("needs either a 'text' or a 'transcript'")
        if self.transcript and self.attachments:
            raise ValueError("has a 'transcript', so its 'attachments' belong beside one of its messages")
        if not (self.messages[0].customer and self.messages[-1].customer):
            raise ValueError("needs a 'transcript' that begins and ends with the customer")
        return self

    @property
    def messages(self) -> tuple[Said, ...]:
        return self.transcript or (Said(customer=self.text, attachments=self.attachments),)


class Case(Circumstances, Conversation):
    id: Name
    describe: str = ""
    ticket: Fields | None = None
    approve: Names = ()
    expect: Expect = Expect()
    ground_truth: str | None = None
    reviewed: Annotated[date, BeforeValidator(_day)] | None = None
    smoke: bool = False

    @model_validator(mode="before")
    @classmethod
    def _an_empty_truth_is_not_an_absent_one(cls, written: object) -> object:
        is_empty = isinstance(written, dict) and written.get("ground_truth", "") is None
        return {**written, "ground_truth": ""} if is_empty and isinstance(written, dict) else written

    @property
    def waits(self) -> bool:
        return self.ground_truth is not None and not self.ground_truth.strip()


class CaseFile(Circumstances):
    name: Name | None = None
    knowledge: str | None = None
    """A file or folder of articles, beside this file. Without one, the tenant's knowledge base is used."""
    refusals: Names = ()
    thresholds: dict[str, Share] = Field(default_factory=dict)
    floors: dict[str, Share] = Field(default_factory=dict)
    cases: Annotated[tuple[Case, ...], Field(max_length=MAX_CASES), AfterValidator(not_empty)]
