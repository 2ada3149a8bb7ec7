"""Checks at start-up that the configured models can work."""

from collections.abc import Callable
from typing import get_args

from ticketplan.domain.errors import OutageError, UsageError
from ticketplan.nlp.config import NlpConfig, Use
from ticketplan.nlp.local.cache import FACT_CHECK, converted_model


def prepare(config: NlpConfig, say: Callable[[str], None]) -> None:
    """Raises OutageError or Unusable. With an endpoint to fall back on, one that is away is only told of."""
    away = endpoints_away(config)
    readers = [use for use in ("llm", "llm_fallback") if getattr(config, f"{use}_base_url")]
    if readers and all(use in away for use in readers):
        raise away["llm"]
    for outage in away.values():
        say(f"Going on, although {outage}.")
    if config.reads_embedded and config.has_embedding_model:
        converted_model(config, say)
    if config.fact_check_model and config.llm_base_url:
        converted_model(config, say, FACT_CHECK)


def endpoints_away(config: NlpConfig) -> dict[str, OutageError]:
    """Raises UsageError for a setting that is wrong."""
    if not config.llm_base_url and (config.llm_cascade or config.llm_fallback_base_url):
        setting = "TICKETPLAN_LLM_CASCADE" if config.llm_cascade else "TICKETPLAN_LLM_FALLBACK_BASE_URL"
        raise UsageError(f"{setting} is set and TICKETPLAN_LLM_BASE_URL is not; name the endpoint to ask first")
    away = {}
    for given in map(config.endpoint, get_args(Use)):
        if given.base_url:
            from ticketplan.nlp.chat.endpoint import Endpoint

            try:
                Endpoint(given, config).check()
            except OutageError as outage:
                away[given.use] = outage
        elif given.model:
            without = " to use the embedded model" if given.use == "llm" else ""
            raise UsageError(
                f"{given.setting('model')} is set and {given.setting('base_url')} is not; "
                f"set both to use an endpoint, or neither{without}"
            )
    return away
