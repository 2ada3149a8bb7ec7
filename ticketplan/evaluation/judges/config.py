"""Which model judges which metric, and at what price."""

from typing import NamedTuple

from pydantic import Field, SecretStr, ValidationError
from pydantic_settings import BaseSettings, SettingsConfigDict

from ticketplan.domain.errors import UsageError
from ticketplan.domain.extraction import Usage
from ticketplan.nlp.config import EndpointConfig


class _Written(BaseSettings):
    model_config = SettingsConfigDict(env_ignore_empty=True, hide_input_in_errors=True)

    base_url: str | None = None
    model: str | None = None
    api_key: SecretStr | None = None
    profile: str | None = None
    trusted: bool | None = None
    allow_http: bool | None = None
    input_price: float | None = Field(None, ge=0, allow_inf_nan=False)
    output_price: float | None = Field(None, ge=0, allow_inf_nan=False)


class JudgeConfig(NamedTuple):
    endpoint: EndpointConfig
    input_price: float | None = None
    """For a million tokens, in any currency."""
    output_price: float | None = None

    def cost(self, usage: Usage) -> float | None:
        if self.input_price is None and self.output_price is None:
            return None
        return (usage.input_tokens * (self.input_price or 0) + usage.output_tokens * (self.output_price or 0)) / 1e6


def judge_config(metric: str, model: str | None = None) -> JudgeConfig | None:
    """TICKETPLAN_JUDGE_METRIC_* over TICKETPLAN_JUDGE_*, and `model` over both. None if there is no judge."""
    common, own = _read("judge"), _read(f"judge_{metric}")
    # A key is for its own address, and a price for its own model.
    place = own if own.base_url else common.model_copy(update=own.model_dump(exclude_none=True))
    chosen = model or place.model
    if (chosen or "").lower() == "none" or not (place.base_url or chosen):
        return None
    if not place.base_url:
        raise UsageError(f"{metric} has the judge {chosen} and no address for it. Set TICKETPLAN_JUDGE_BASE_URL.")
    priced = place if chosen == common.model else own if chosen == own.model else _Written.model_construct()
    use = f"judge_{metric}" if own.base_url else "judge"
    endpoint = EndpointConfig(
        use, place.base_url, chosen, place.api_key, place.profile, bool(place.trusted), bool(place.allow_http)
    )
    return JudgeConfig(endpoint, priced.input_price, priced.output_price)


def _read(use: str) -> _Written:
    prefix = f"TICKETPLAN_{use}_".upper()
    try:
        return _Written(_env_prefix=prefix)
    except ValidationError as error:
        problem = error.errors()[0]
        raise UsageError(f"{prefix}{str(problem['loc'][0]).upper()}: {problem['msg']}.") from None
