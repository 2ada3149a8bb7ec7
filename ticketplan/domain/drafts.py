"""What the NLP service is given to write a reply from, and what comes back."""

from typing import Literal

from pydantic import Field

from ticketplan.domain.extraction import Usage
from ticketplan.domain.knowledge import Hit
from ticketplan.domain.similarity import Embedding
from ticketplan.domain.stored import Stored

MOST_MESSAGES = 12
LONGEST_MESSAGE = 4000


class Spoken(Stored):
    """A public message. `agent` is a member of staff, and `ticketplan` this program."""

    role: str
    text: str


class Brief(Stored):
    """All that a draft may rest on."""

    title: str = ""
    conversation: list[Spoken] = Field(default_factory=list)
    articles: list[Hit] = Field(default_factory=list)
    details: list[str] = Field(default_factory=list)
    context: str = ""
    instructions: str = ""
    intro: str = ""

    @property
    def trusted(self) -> list[str]:
        """What can support a claim. A customer who asks for two days has not been promised them."""
        articles = (f"{hit.title}\n{hit.text}\n{hit.url or ''}".strip() for hit in self.articles)
        return list(filter(None, (*articles, self.context, *(s.text for s in self.conversation if s.role == "agent"))))

    @property
    def from_customer(self) -> list[str]:
        return [self.title, *(said.text for said in self.conversation if said.role == "customer")]


class Draft(Stored):
    verdict: Literal["quoted", "supported", "unsupported", "unanswerable"]
    text: str = ""
    sources: list[int] = Field(default_factory=list)
    """Positions in the brief's articles."""
    objections: list[str] = Field(default_factory=list)
    """Each quotes the draft."""
    model: str | None = None
    checked_by: list[str] = Field(default_factory=list)
    usage: Usage | None = None


class Advice(Stored):
    """What a step has asked of the NLP service, and then the answer."""

    about: str
    """The fingerprint of what was asked."""
    brief: Brief | None = None
    """Kept only until the answer has been recorded with it."""
    work: str | None = None
    answered: bool = False
    embedding: Embedding | None = None
    draft: Draft | None = None
    failure: str | None = None


def with_sources(text: str, sources: list[Hit]) -> str:
    """The list needs no heading, and so no language."""
    lines = (f"[{number}] {hit.title} {hit.url or ''}".strip() for number, hit in enumerate(sources, 1))
    return "\n\n".join(filter(None, (text, "\n".join(lines))))


def quote(brief: Brief) -> Draft:
    """The reply where there is no endpoint to write one."""
    best = brief.articles[0] if brief.articles else None
    # Whoever has been sent the article and asks on has not found the answer in it.
    own = (said.text for said in brief.conversation if said.role == "ticketplan")
    if best is None or any(f"“{best.text[:500]}" in text for text in own):
        return Draft(verdict="unanswerable")
    text = "\n\n".join(filter(None, (brief.intro, f"“{best.text}”")))
    return Draft(verdict="quoted", text=with_sources(text, [best]), sources=[0])
