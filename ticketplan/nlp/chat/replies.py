"""Reads an endpoint's reply, and sorts its failures by what the caller should do about them.

No message here repeats the server's words: they can quote the ticket or the key.
"""

import json
import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from pydantic import BaseModel, Field, ValidationError

from ticketplan.domain.errors import AccountError, OutageError, TicketplanError, UnreadableError
from ticketplan.http.headers import retry_after
from ticketplan.nlp.chat.prompts import CutOff, Invalid, estimate_tokens
from ticketplan.nlp.config import EndpointConfig
from ticketplan.nlp.metrics import Bill

LONGEST_RETRY_AFTER = 600

_ADVICE = {
    401: "check {prefix}API_KEY",
    402: "the account has no credit left; check its balance",
    403: "check that {prefix}API_KEY may use this model",
    404: "check {prefix}MODEL and {prefix}BASE_URL, which usually ends in /v1",
    405: "check {prefix}BASE_URL, which usually ends in /v1",
}
_NO_CREDIT = {"insufficient_quota", "credit_balance_exhausted", "billing_hard_limit_reached", "arrearage"}
_BAD_KEY = {"invalid_api_key", "authentication_error"}
_NO_MODEL = {"model_not_found", "deploymentnotfound"}
# Trouble with the account that some servers report as a plain 400, by the status that others give it. Each is matched
# from the start of the message, since the rest may quote a ticket.
_REFUSALS = {
    401: re.compile(
        r"(?:please pass a valid |incorrect |invalid |missing )(?:x-)?api[ _-]?key|api[ _-]?key (?:not|expired|is|was)"
        r"|missing (?:or invalid )?authorization|authentication (?:fails|failed)"
    ),
    402: re.compile(
        r"your credit balance is too low|insufficient (?:balance|credits?|funds)|budget has been exceeded"
        r"|you have reached your specified (?:workspace )?api usage limits|gemini api free tier is not available"
    ),
    403: re.compile(r"user location is not supported|(?:this|your) organization has been (?:disabled|restricted)"),
    404: re.compile(
        r"(?:the )?model(?: \S+)? (?:does )?not (?:exist|found)|(?:invalid|unknown|unsupported) model\b"
        r"|the supported api model names are|the model \S+ has been decommissioned|\S+ is not a valid model"
    ),
}
_FILTERS = {"content_filter", "data_inspection_failed"}
_FILTERED = "the endpoint's content filter stopped the text"
_TOO_LONG = re.compile(r"context[ _](length|size|window)|range of input length|maximum model length", re.IGNORECASE)


class NoCompletion(UnreadableError):
    """Something other than a model has answered. Another endpoint may do better."""


class TurnedDown(UnreadableError):
    """For no reason that we know. It is this text's fault unless others fare the same."""


class ServerFault(OutageError):
    """The server failed or fell silent. As a rule it does so for everyone, but it may be this one text."""


class Reply(NamedTuple):
    status: int
    headers: Mapping[str, str]
    body: bytes

    @property
    def text(self) -> str:
        return self.body.decode(errors="replace")

    @property
    def is_too_long(self) -> bool:
        return self.status == 413 or bool(_TOO_LONG.search(self.text))

    @property
    def is_for_no_model(self) -> bool:
        return self.status in (403, 404) or self.refusal == 404 or bool(self.error_names & _NO_MODEL)

    @property
    def refusal(self) -> int | None:
        """The status that a 400 stands for, if it is about the account and not about the request."""
        if self.status not in (400, 422):
            return None
        if self.error_names & _BAD_KEY:
            return 401
        message = str(self.error.get("message")).strip().lower()
        return next((status for status, words in _REFUSALS.items() if words.match(message)), None)

    @property
    def error(self) -> dict[str, Any]:
        try:
            body = json.loads(self.body)
            # Gemini puts it in a list. Others give the message alone, or its keys at the top.
            body = body[0] if isinstance(body, list) else body
            error = body["error"] if "error" in body or self.status < 400 else body
            return {"message": error} if isinstance(error, str) else dict(error)
        except (ValueError, LookupError, TypeError, RecursionError):
            return {}

    @property
    def error_names(self) -> set[str]:
        """Servers put the same word under either key."""
        return {str(self.error.get(key)).lower() for key in ("type", "code")}


class _Message(BaseModel):
    content: str | None = None
    refusal: str | None = None


class _Choice(BaseModel):
    message: _Message = _Message()
    finish_reason: str | None = None


class _Usage(BaseModel):
    prompt_tokens: int = Field(gt=0, lt=2**31)
    completion_tokens: int = Field(ge=0, lt=2**31)


class _Completion(BaseModel):
    choices: list[_Choice] = Field(min_length=1)
    usage: _Usage | Any = Field(None, union_mode="left_to_right")
    """An odd count does not spoil the answer."""


def content_of(reply: Reply, config: EndpointConfig, place: str, bill: Bill, prompt_tokens: int) -> str:
    """The model's words, never its reasoning. Raises UnreadableError or Outage."""
    if not 200 <= reply.status < 300:
        raise failure(reply, config, place)
    try:
        completion = _Completion.model_validate_json(reply.body)
    except ValidationError:
        if status := _status_in(reply):
            raise failure(reply._replace(status=status), config, place) from None
        raise NoCompletion(f"the model endpoint at {place} did not answer with a chat completion") from None
    choice, usage = completion.choices[0], completion.usage
    if not isinstance(usage, _Usage):
        usage = _Usage(prompt_tokens=prompt_tokens, completion_tokens=estimate_tokens(choice.message.content or ""))
        bill.estimated = True
    bill.input_tokens += usage.prompt_tokens
    bill.output_tokens += usage.completion_tokens
    if choice.finish_reason == "length":
        raise CutOff("the model's answer was cut off at its token limit")
    if choice.finish_reason == "content_filter":
        raise UnreadableError(_FILTERED)
    if choice.finish_reason == "insufficient_system_resource":
        raise OutageError(f"the model endpoint at {place} broke off; it is overloaded")
    if choice.message.refusal:
        raise UnreadableError("the model refused to read the text")
    if not (choice.message.content or "").strip():
        raise Invalid("the model's answer was empty")
    return str(choice.message.content)


def failure(reply: Reply, config: EndpointConfig, place: str) -> TicketplanError:
    status, pause = reply.status, min(retry_after(reply.headers), LONGEST_RETRY_AFTER)
    answered = f"the model endpoint at {place} answered HTTP {status}"
    if reply.error_names & _FILTERS:
        return UnreadableError(_FILTERED)
    # An empty account and a rate limit are both 429.
    if advice := _ADVICE.get(402 if reply.error_names & _NO_CREDIT else reply.refusal or status):
        return AccountError(f"{answered}; {advice.format(prefix=config.setting(''))}")
    if status < 400:
        return AccountError(f"{answered}; set {config.setting('base_url')} to the address that it redirects to")
    if status == 429:
        return OutageError(f"{answered}; its rate limit is reached", pause)
    # Some servers answer 500 for it, and would do so for ever.
    if reply.is_too_long:
        return UnreadableError("the text is too long for the model")
    if status >= 500 or status in (408, 409):
        kind = ServerFault if status in (500, 504) else OutageError
        return kind(f"{answered}; it is down, overloaded or still starting", pause)
    if reply.error_names & _NO_MODEL:
        return AccountError(f"{answered}; check {config.setting('model')}")
    return TurnedDown(f"{answered} for this text")


def _status_in(reply: Reply) -> int | None:
    """Some gateways answer 200 and put the failure of the model behind them in the body."""
    code, names = reply.error.get("code"), reply.error_names
    if isinstance(code, int) and 400 <= code < 600:
        return code
    if names & {*_NO_CREDIT, "rate_limit_error", "rate_limit_exceeded"}:
        return 429
    return 500 if names & {"server_error", "overloaded_error"} else None
