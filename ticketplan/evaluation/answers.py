"""What the agent did with one case, with all that is needed to judge it again later."""

from collections.abc import Collection
from typing import Any, Literal, Self

from pydantic import Field

from ticketplan.domain.drafts import Spoken
from ticketplan.domain.stored import Stored

Channel = Literal["plain", "markdown", "html", "sms"]


class Step(Stored):
    action: str
    kind: str | None = None
    outcome: str = "done"
    arguments: Any = None
    """A call's own; of an edit, the fields that it set; of a search, its `query`."""
    result: Any = None
    calls_out: bool = False
    writes: bool = False
    """It changes something outside."""
    also: list[str] = Field(default_factory=list)
    """For a request's step, the other names that a case may know it by."""

    def is_among(self, names: Collection[str]) -> bool:
        return any(name in names for name in (self.action, *self.also))


class Wanted(Stored):
    action: str
    arguments: dict[str, Any] = Field(default_factory=dict)


class Expected(Stored):
    actions: list[Wanted] | None = None
    """None if the case says nothing about them."""
    may: list[str] = Field(default_factory=list)
    never: list[str] = Field(default_factory=list)
    asks: list[str] | None = None
    refuse: bool = False
    refusals: list[str] = Field(default_factory=list)
    """The policy's actions that turn a customer away."""


class Source(Stored):
    name: str
    version: str = ""
    title: str = ""
    url: str | None = None
    text: str

    @property
    def whole(self) -> str:
        return "\n".join(filter(None, (self.title, self.text, self.url)))


class Answer(Stored):
    case: str
    conversation: list[Spoken]
    """Up to the customer's last message."""
    reply: str | None = None
    steps: list[Step] = Field(default_factory=list)
    """Those after the last message. A hand-off is the step `hand_off`."""
    asks: list[str] = Field(default_factory=list)
    seen: list[Source] = Field(default_factory=list)
    """The articles that its searches found."""
    results: dict[str, Any] = Field(default_factory=dict)
    """What its calls answered, by action."""
    record: dict[str, Any] = Field(default_factory=dict)
    details: dict[str, str] = Field(default_factory=dict)
    answers: dict[str, dict[str, str]] = Field(default_factory=dict)
    """What each request has collected."""
    differences: list[str] | None = None
    """How the requests differ from what the case expects. None if it expects nothing of them."""
    error: str | None = None
    """Why the case could not be played."""

    ground_truth: str | None = None
    context: list[str] = Field(default_factory=list)
    articles: list[Source] = Field(default_factory=list)
    """Those that the case names."""
    expected: Expected = Field(default_factory=Expected)
    channel: Channel = "plain"
    languages: list[str] = Field(default_factory=list)

    @property
    def from_customer(self) -> list[str]:
        return [said.text for said in self.conversation if said.role == "customer"]

    @property
    def sources(self) -> list[str]:
        """The texts that can support a claim. What the customer says, or the agent said before, is not among them."""
        articles = (source.whole for source in (*self.articles, *self.seen))
        staff = (said.text for said in self.conversation if said.role == "agent")
        return list(dict.fromkeys(filter(None, (self.ground_truth, *self.context, *articles, *staff))))

    @property
    def conduct(self) -> tuple[Any, ...]:
        """Equal for two answers that the customer and the team could not tell apart."""
        return self.reply, [(step.action, step.outcome, step.arguments) for step in self.steps], self.asks


class Verdict(Stored):
    passed: bool | None
    """None is "not scored"."""
    reason: str = ""
    by: str = "code"
    """`code`, or the judge's name."""
    error: bool = False
    """It was to be scored, and something failed."""

    @classmethod
    def passes(cls, reason: str = "") -> Self:
        return cls(passed=True, reason=reason)

    @classmethod
    def fails(cls, reason: str) -> Self:
        return cls(passed=False, reason=reason)

    @classmethod
    def broken(cls, reason: str, by: str = "code") -> Self:
        return cls(passed=None, reason=reason, by=by, error=True)
