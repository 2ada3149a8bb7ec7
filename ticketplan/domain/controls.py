"""How far a tenant lets the agent go: modes, pauses and caps. They change without a new policy."""

from collections.abc import Iterable
from datetime import datetime
from typing import Annotated, Literal, get_args

from pydantic import Field

from ticketplan.domain.stored import Stored

Mode = Literal["shadow", "draft", "live"]
MODES: tuple[Mode, ...] = get_args(Mode)
"""From the most careful to the least."""

Limit = Annotated[int, Field(ge=1, le=1_000_000)] | Literal["off"]


class Caps(Stored):
    """All but `steps` and `tokens` count over the last hour. One that is not set takes its default."""

    actions: dict[str, Limit] = Field(default_factory=dict)
    each_action: Limit | None = None
    recipient: Limit | None = None
    domain: Limit | None = None
    steps: Annotated[int, Field(ge=1, le=10_000)] | None = None
    tokens: Annotated[int, Field(ge=1, le=10**12)] | None = None
    """At endpoints, in a day of UTC."""


HELPDESK_CAPS = Caps(each_action=500, recipient=10, domain=100)
"""The defaults for a helpdesk's tickets. Others have only `recipient`, for senders who are not verified."""


class HelpdeskControls(Stored):
    mode: Mode = "shadow"
    cut_over: datetime
    """A ticket is left alone unless its customer has written since."""
    writes: bool = False
    """Edits go to the helpdesk. It is kept here for the roles that are given no connection."""


class Controls(Stored):
    mode: Mode = "live"
    action_modes: dict[str, Mode] = Field(default_factory=dict)
    helpdesks: dict[str, HelpdeskControls] = Field(default_factory=dict)
    paused: bool = False
    paused_actions: list[str] = Field(default_factory=list)
    caps: Caps = Field(default_factory=Caps)
    restored_at: datetime | None = None
    """Set after a restore from a backup, which knows nothing of the writes that were made after it was taken."""
    caught_up: bool = False
    """The events that the restore lost have been worked again."""

    @property
    def catching_up(self) -> bool:
        return self.restored_at is not None and not self.caught_up

    def mode_of(self, source: str, action: str | None = None) -> Mode:
        """An action's own mode replaces the tenant's. Nothing goes further than its helpdesk's."""
        mode = self.action_modes.get(action, self.mode) if action else self.mode
        helpdesk = self.helpdesks.get(source)
        return min(mode, helpdesk.mode, key=MODES.index) if helpdesk else mode

    def all_in_shadow(self, source: str, actions: Iterable[str]) -> bool:
        return self.mode_of(source) == "shadow" and all(self.mode_of(source, name) == "shadow" for name in actions)

    def action_cap(self, action: str, *, from_helpdesk: bool) -> int | None:
        own = self.caps.actions.get(action)
        return _number(own) if own else self.cap("each_action", by_default=from_helpdesk)

    def cap(self, name: Literal["each_action", "recipient", "domain"], *, by_default: bool) -> int | None:
        return _number(getattr(self.caps, name) or (getattr(HELPDESK_CAPS, name) if by_default else None))


def _number(limit: Limit | None) -> int | None:
    return limit if isinstance(limit, int) else None
