"""The conversation with the customer: their requests, the open question, and what is still to be said."""

from datetime import datetime
from typing import Any, Literal

from pydantic import Field

from ticketplan.domain.events import Stamp
from ticketplan.domain.stored import Stored
from ticketplan.planner.policy.requests.clusters import numbered

RequestStatus = Literal["open", "done", "refused", "withdrawn", "handed_off"]


class Receipt(Stored):
    """How a customer's message arrived. A text that is only read again has none."""

    by_requester: bool = True
    verified: bool = False
    question: int | None = None
    """The number of the question that the customer had by then."""
    language: str | None = None
    attachments: list[dict[str, Any]] = Field(default_factory=list)


class Mentioned(Stored):
    """A value that code has found. With several `values`, its words are ambiguous."""

    words: str
    values: list[Any]
    denied: bool = False
    bare: bool = False
    """An amount that is only a number."""


class Listed(Stored):
    """The options of a question as they were shown, which is what "2" refers to."""

    key: str
    ids: list[str]
    labels: list[str]


class Remark(Stored):
    """What one message says about one request. It is kept, since the options may be looked up only later."""

    number: int = 0
    text: str
    acts: list[str] = Field(default_factory=list)
    found: dict[str, list[Mentioned]] = Field(default_factory=dict)
    values: dict[str, str] = Field(default_factory=dict)
    """What a model read for each fixed list, by `request.answer`."""
    attachments: list[dict[str, Any]] = Field(default_factory=list)
    answers: str | None = None
    """The key of the answer that was being asked for."""
    listed: Listed | None = None
    asks_anew: bool = False
    """It names the request itself again."""
    background: bool = False
    """It was said of something else, so it only fills gaps."""


class Answer(Stored):
    kind: str
    value: Any
    """For a choice, the ids of the options."""
    shown: str
    labels: list[str] = Field(default_factory=list)
    """Of the options that were chosen."""
    background: bool = False
    """The customer did not say it of this request, so any word of theirs replaces it."""

    @property
    def title(self) -> str:
        """What the customer knows it by. An id that they were never shown would say nothing."""
        return self.shown if not self.labels or self.shown in self.labels[0] else self.labels[0]


class Yes(Stored):
    binding: str
    language: str


class RequestState(Stored):
    """One request of the customer's. An answer's key is its name, with `@` and the item for `for_each`."""

    name: str
    number: int = 1
    status: RequestStatus = "open"
    stage: Literal["active", "ended", "gone"] = "active"
    """The planner sees it until the decision after its end."""
    turn: int = 0
    verified: bool = False
    remarks: list[Remark] = Field(default_factory=list)
    matched: dict[str, int] = Field(default_factory=dict)
    """By key, the number of the last remark that was matched against it."""
    answers: dict[str, Answer] = Field(default_factory=dict)
    subject_key: str | None = None
    """The key of the answer that says which thing it is about, such as the order."""
    unsure: dict[str, list[Any]] = Field(default_factory=dict)
    """By key, what the customer's words leave open. Such an answer is asked for, even with one option."""
    chosen: dict[str, list[Any]] = Field(default_factory=dict)
    """By key, the part of a list that is sure while the rest is asked for."""
    listed: Listed | None = None
    yes: Yes | None = None
    frozen: dict[str, Any] | None = None
    """The answers and results with which `do` set off. Its own write may take them out of fresh data."""
    reviewed: int = 0
    """The number of the last remark that was looked at as a correction which changed nothing."""
    acted: bool = False
    interrupted: bool = False
    """People took it while it was open, and it goes on if they hand the ticket back."""

    @property
    def label(self) -> str:
        return numbered(self.name, self.number)

    @property
    def subject(self) -> Answer | None:
        return self.answers.get(self.subject_key or "")

    def is_named_in(self, text: str) -> bool:
        return self.subject is not None and self.subject.shown.casefold() in text.casefold()

    def outline(self) -> "RequestState":
        """Without anything that the customer said."""
        status: RequestStatus = "handed_off" if self.status == "open" else self.status
        return RequestState(**self.model_dump(include={"name", "number", "turn", "acted"}), status=status, stage="gone")


class Unclear(Stored):
    """Words that may ask for any of some requests."""

    requests: list[str]
    remark: Remark
    verified: bool = False


class Question(Stored):
    kind: Literal["choose", "value", "confirm", "clarify"]
    text: str
    request: str | None = None
    """Its label."""
    name: str | None = None
    key: str | None = None
    listed: Listed | None = None
    bindings: dict[str, str] = Field(default_factory=dict)
    """What a yes would confirm, by the label of each request."""
    language: str = "en"
    number: int = 0
    sent_at: datetime | None = None
    """None while it is a draft."""
    after: Stamp | None = None
    """The customer's newest message when it was sent."""
    until: datetime | None = None
    reminded: bool = False

    def is_same(self, other: "Question | None") -> bool:
        parts = ("kind", "text", "request", "key", "listed", "bindings")
        return other is not None and all(getattr(self, part) == getattr(other, part) for part in parts)


class Passage(Stored):
    """A text that waits for the turn's one reply."""

    text: str
    action: str | None = None
    """None for a stock text."""
    status: str | None = None
    is_response: bool = False
    asks: bool = False
    of_request: bool = False
    offers_person: bool = False

    @property
    def is_answer(self) -> bool:
        """Otherwise it only acknowledges."""
        return self.is_response or self.asks or self.status in ("solved", "closed")


class Composed(Stored):
    """A reply, with what its being sent changes in the conversation."""

    text: str
    status: str | None = None
    is_response: bool = False
    is_answer: bool = False
    question: Question | None = None
    own: list[str] = Field(default_factory=list)
    """The texts in it that the policy's author wrote."""
    acknowledgements: list[str] = Field(default_factory=list)
    last: Passage | None = None
    results: list[Passage] = Field(default_factory=list)
    """What it tells of requests."""
    unasked: list[str] = Field(default_factory=list)
    """Steps whose question gave way to another."""
    tells_to_wait: bool = False
    offers_person: bool = False


class Turn(Stored):
    """What the customer's newest message did."""

    acts: list[str] = Field(default_factory=list)
    covered: bool = False
    """Requests and manners deal with all that it asks."""
    owes_reply: bool = False
    progress: bool = False
    """It opened, answered, changed or ended something."""
    answered: bool = False
    """It gave an answer for the first time, which no mail loop does."""
    lost: bool = False
    """Nothing in it was understood, and no question was open."""
    second_guess: Unclear | None = None
    """What it asks for, should it turn out to answer nothing. With no requests, that is something for staff."""
    not_found: bool = False
    """It names something that is no option."""
    outdated: bool = False
    """What they had chosen or confirmed has changed in the data."""
    restates: bool = False
    """It agrees with what was shown, though not by a plain yes."""
    judged: bool = False
    missed: bool = False
    reminds: bool = False


class Conversation(Stored):
    requests: list[RequestState] = Field(default_factory=list)
    just_ended: RequestState | None = None
    """One that was refused or withdrawn in the last turn. A correction takes it up again."""
    unclear: Unclear | None = None
    background: list[Remark] = Field(default_factory=list)
    """What was said before any request took it."""
    question: Question | None = None
    count: int = 0
    """Numbers the remarks and the questions."""
    turn: Turn | None = None
    misses: int = 0
    one_by_one: bool = False
    """A question about several requests got no plain answer."""
    gathered: list[Passage] = Field(default_factory=list)
    acknowledged: list[str] = Field(default_factory=list)
    """Hashes of the acknowledgements that were sent."""
    last_text: str | None = None
    """The last reply about a request, for a customer who asks to hear it again."""
    told_to_wait: bool = False
    offered_person: bool = False
    drafted_status: str | None = None
    drafted: list[Passage] = Field(default_factory=list)
    """What drafts tell of requests. If no person sends them, the next reply does."""
    solves_again: bool = False
    """Thanks came for a solved ticket, which a helpdesk may reopen for them."""
    failed: bool = False
    """This turn's reply could not be sent."""
    hand_off: str | None = None
    """The reason for a hand-off that comes when no request is open, or at once if the customer needs a person."""
    causes: list[str] = Field(default_factory=list)
    owed: bool = False
    """Something was only acknowledged, so settling a request does not settle the ticket."""
    with_staff: bool = False
    """A person had a part in it, or the customer went away."""

    @property
    def labels(self) -> tuple[str, ...]:
        return tuple(one.label for one in self.requests if one.stage != "gone")

    @property
    def open(self) -> list[RequestState]:
        return [one for one in self.requests if one.stage == "active"]

    @property
    def is_open(self) -> bool:
        return bool(self.unclear or self.open)

    @property
    def needs_a_person(self) -> bool:
        return self.hand_off in ("asked_for_a_person", "not_understood")

    def request(self, label: str | None) -> RequestState | None:
        return next((one for one in self.requests if one.label == label), None)

    def next_number(self) -> int:
        self.count += 1
        return self.count

    def leave_to_people(self) -> None:
        for one in self.open:
            one.stage, one.yes, one.interrupted = "ended", None, not one.acted
            one.status = "handed_off" if one.status == "open" else one.status
        self.unclear = self.question = self.hand_off = self.turn = self.just_ended = None
        self.gathered, self.drafted, self.causes, self.misses, self.with_staff = [], [], [], 0, True

    def resume(self) -> None:
        """A yes does not outlast people's having had the ticket."""
        for one in self.requests:
            if one.interrupted:
                one.stage, one.status, one.interrupted = "active", "open", False
        self.told_to_wait = self.owed = self.failed = False

    def after_erasure(self) -> "Conversation":
        outlines = [one.outline() for one in self.requests]
        return Conversation(requests=outlines, count=self.count, with_staff=self.with_staff)
