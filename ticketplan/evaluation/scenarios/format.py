"""The shape of a scenario file. `loading` checks its names against the policy."""

from mimetypes import guess_type
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, AwareDatetime, BeforeValidator, ConfigDict, Field, model_validator

from ticketplan.domain.conversation import RequestStatus
from ticketplan.domain.events import Attachment, Author, Changes
from ticketplan.planner.policy.durations import Duration
from ticketplan.planner.policy.sections import Section, Written
from ticketplan.planner.policy.texts import Language
from ticketplan.planner.policy.values import match

MAX_TURNS = 1000


def listed(written: object) -> object:
    return written if isinstance(written, list | tuple) else [written]


def folded(written: object) -> object:
    return written.strip().lower().replace(" ", "_") if isinstance(written, str) else written


def _truth_or_text(written: object) -> object:
    truth = match(written, (False, True))
    return listed(written) if truth is None else truth


def _reason(written: object) -> object:
    truth = match(written, (False, True))
    return folded(written) if truth is None else "any" if truth else "none"


def not_empty(entries: tuple[Any, ...]) -> tuple[Any, ...]:
    """A minimum length would also complain of a list whose every entry has a mistake."""
    if not entries:
        raise ValueError("may not be empty")
    return entries


def _is_empty(key: str, written: object) -> bool:
    if key == "ticket" and isinstance(written, dict):
        # Only these can be cleared, so only for these does an empty value expect something.
        unchecked = (value in (None, {}) for name, value in written.items() if name not in ("team", "assignee"))
        return not written or any(unchecked)
    if written in ({}, []):
        return key != "requests" and (written == {} or key not in ("actions", "asks", "options"))
    return written in (None, "")


def _by_request(written: object) -> object:
    return {} if written == [] else written


def _requests_read(written: object) -> object:
    return written if isinstance(written, dict) else listed(written)


def _as_texts(written: object) -> object:
    return (
        [str(one) if isinstance(one, int | float) else one for one in written] if isinstance(written, list) else written
    )


Names = Annotated[tuple[str, ...], BeforeValidator(listed)]
_Phrases = Annotated[
    bool | Annotated[tuple[Annotated[str, Field(pattern=r"\S")], ...], Field(min_length=1)],
    BeforeValidator(_truth_or_text),
]


class Sender(Author):
    model_config = ConfigDict(extra="forbid")

    verified: bool = False


class File(Attachment):
    model_config = ConfigDict(extra="forbid")

    @model_validator(mode="before")
    @classmethod
    def _name_alone(cls, written: object) -> object:
        return {"name": written, "type": guess_type(written)[0] or ""} if isinstance(written, str) else written


Files = Annotated[tuple[File, ...], BeforeValidator(listed)]
_Plausible = Annotated[Names, AfterValidator(not_empty)]
_Status = Annotated[RequestStatus, BeforeValidator(folded)]


class Fields(Changes):
    model_config = ConfigDict(extra="forbid")


class Staff(Fields):
    """What a member of staff does. A field that they change is theirs from then on."""

    reply: str | None = None
    note: str | None = None


class Colleague(Section):
    """A user whom `assign` can choose."""

    name: str = Field(min_length=1)
    roles: Names = ()
    skills: Names = ()
    capacity: int | None = Field(None, ge=0)
    load: int = Field(0, ge=0)
    away: bool = False


class Found(Section):
    """An article that every search finds."""

    title: str = Field(min_length=1)
    text: str = Field(min_length=1)
    url: str | None = None
    score: float = Field(1, ge=0, le=1)


class CannedAnswer(Section):
    """How one try of a call ends."""

    outcome: Annotated[Literal["done", "refused", "retry", "unknown"], BeforeValidator(folded)] = "done"
    result: Any = None
    retry_after: Duration | None = None

    @model_validator(mode="before")
    @classmethod
    def _outcome_alone(cls, written: object) -> object:
        return {"outcome": written} if isinstance(written, str) else written

    @model_validator(mode="after")
    def _fits_its_outcome(self) -> Self:
        if self.result is not None and self.outcome != "done":
            raise ValueError(f"has a result, which an answer of '{self.outcome}' does not bring")
        return self


Canned = dict[str, CannedAnswer | Annotated[tuple[CannedAnswer, ...], Field(min_length=1)]]


class ExpectedConversation(Section):
    requests: Annotated[dict[str, _Status], BeforeValidator(_by_request)] | None = None
    answers: dict[str, Any] = Field(default_factory=dict)
    options: Annotated[Names, BeforeValidator(_as_texts)] | None = None
    language: Language | None = None
    resolved: bool | None = None


class Expect(ExpectedConversation):
    """What must be so once the turn has come to rest. A key that is left out is not checked."""

    actions: Names | None = None
    never: Names = ()
    outcome: Annotated[Literal["done", "waiting", "handed_off", "parked"], BeforeValidator(folded)] | None = None
    hand_off: Annotated[str, BeforeValidator(_reason)] | None = None
    asks: Names | None = None
    facts: dict[str, Written] = Field(default_factory=dict)
    barred: dict[str, Annotated[str, BeforeValidator(_reason)]] = Field(default_factory=dict)
    ticket: Fields | None = None
    reply: _Phrases | None = None
    sent: _Phrases | None = None
    note: _Phrases | None = None
    calls: dict[str, dict[str, Any] | tuple[dict[str, Any], ...]] = Field(default_factory=dict)

    @model_validator(mode="before")
    @classmethod
    def _checks_something(cls, written: object) -> object:
        """An empty key would pass whatever happened."""
        if written == {}:
            raise ValueError("has nothing to check: add a key such as 'actions'")
        for key, value in written.items() if isinstance(written, dict) else ():
            if _is_empty(key, value):
                advice = "write actions: [] to expect none" if key == "actions" else "fill it in or remove it"
                raise ValueError(f"has an empty '{key}': {advice}")
        return written


class Setting(Section):
    """What a file sets for all its scenarios, a scenario for all its turns, and a turn from then on."""

    requester: dict[str, Any] = Field(default_factory=dict)
    author: Sender | None = None
    taken: Names = ()
    staffed: bool | None = None
    users: tuple[Colleague, ...] | None = None
    articles: tuple[Found, ...] | None = None
    duplicate_of: Annotated[str, BeforeValidator(str)] | None = None
    calls: Canned = Field(default_factory=dict)


class Turn(Setting):
    """Its parts happen in the order of the keys below."""

    after: Duration | None = None
    original: Annotated[Literal["solved", "open"], BeforeValidator(folded)] | None = None
    ticket: Fields | None = None
    message: str | None = None
    automatic: bool = False
    unreadable: bool = False
    attachments: Files = ()
    requests: Annotated[dict[str, _Plausible] | tuple[_Plausible, ...], BeforeValidator(_requests_read)] | None = None
    """Each is a name, or the names between which the model is unsure. In a map, the key is words of its clause."""
    values: dict[str, Written] = Field(default_factory=dict)
    language: Language | None = None
    facts: dict[str, Annotated[tuple[Written, ...], Field(min_length=1), BeforeValidator(listed)]] = Field(
        default_factory=dict
    )
    details: dict[str, Names] = Field(default_factory=dict)
    draft: Annotated[Literal["quoted", "unsupported", "unanswerable"], BeforeValidator(folded)] = "quoted"
    staff: Staff | None = None
    correct: dict[str, Written] = Field(default_factory=dict)
    approve: Names = ()
    deny: Names = ()
    hand_back: bool = False
    expect: Expect | None = None

    @model_validator(mode="before")
    @classmethod
    def _expect_is_filled_in(cls, written: object) -> object:
        if isinstance(written, dict) and written.get("expect", True) is None:
            raise ValueError("has an empty 'expect': indent what it expects beneath it")
        return written


class Scenario(Setting):
    name: str = Field(min_length=1, max_length=300)
    describe: str = ""
    start: AwareDatetime | None = None
    turns: Annotated[tuple[Turn, ...], Field(max_length=MAX_TURNS), AfterValidator(not_empty)]


class ScenarioFile(Setting):
    scenarios: Annotated[tuple[Scenario, ...], AfterValidator(not_empty)]
