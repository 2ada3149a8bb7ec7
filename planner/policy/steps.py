"""What an action and a request both say of their step."""

from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field

from ticketplan.planner.errors import quoted
from ticketplan.planner.policy.durations import Duration
from ticketplan.planner.policy.sections import Name, Section


def _is_a_key(once: object) -> object:
    if once is True or once == "":
        raise ValueError("takes a key, such as 'refund {{ details.order_id }}', or false")
    return once


def _has_one_kind(do: dict[str, Any] | None) -> dict[str, Any] | None:
    if do and len(do) > 1:
        raise ValueError(f"takes one kind, not {' and '.join(map(quoted, do))}: make an action for each")
    return do or None


Do = Annotated[dict[str, Any] | None, AfterValidator(_has_one_kind)]
Once = Annotated[Annotated[str, Field(min_length=1)] | Literal[False] | None, BeforeValidator(_is_a_key)]


class Approval(Section):
    """A person must agree before the step starts."""

    role: Name | None = Field(None, description="The role whose members may approve.")
    person: str | None = Field(None, min_length=1, description="A user's name or address; may be a template.")
    expires: Duration | None = Field(
        None, description="After this long with no answer, the planner looks for another way."
    )
