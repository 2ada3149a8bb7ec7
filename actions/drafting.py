"""What a policy says under a reply's `draft`."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, field_validator

from ticketplan.planner.expressions.evaluator import is_template
from ticketplan.planner.policy.sections import OneOrMore
from ticketplan.planner.policy.texts import Text


class Drafting(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    using: Annotated[tuple[str, ...], OneOrMore] = Field(
        (), description="The searches whose articles it may use. By default, all."
    )
    context: str = Field("", description="More that it may state, such as an order's status.")
    instructions: str = Field("", description="For the model, such as the tone.")
    intro: Text | Literal[""] = Field("", description="Stands before the quotation, where there is no endpoint.")

    @field_validator("instructions")
    @classmethod
    def _quotes_nobody(cls, value: str) -> str:
        if is_template(value):
            raise ValueError("cannot be a template, or a customer's words could instruct the model")
        return value
