"""What `update`, `note` and `reply` have in common."""

from pydantic import ConfigDict, Field, ValidationInfo, field_validator, model_validator

from ticketplan.actions.kinds import Edit
from ticketplan.domain.events import PRIORITIES, STATUSES
from ticketplan.planner.errors import unknown
from ticketplan.planner.expressions.evaluator import is_template


class StatusEdit(Edit):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    status: str | None = Field(None, description="The ticket's new status.")

    @field_validator("status", "priority", check_fields=False)
    @classmethod
    def _is_known(cls, value: str | None, info: ValidationInfo) -> str | None:
        allowed = STATUSES if info.field_name == "status" else PRIORITIES
        if value is None or is_template(value) or value.lower() in allowed:
            return value
        raise ValueError(unknown(str(info.field_name), value, allowed))


class TextEdit(Edit):
    @model_validator(mode="before")
    @classmethod
    def _text_alone(cls, value: object) -> object:
        return {"text": value} if isinstance(value, str) else value
