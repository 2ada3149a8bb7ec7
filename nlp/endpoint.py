"""Calls an OpenAI-compatible endpoint, and sorts its failures by what the caller should do about them."""

import asyncio
import json
import os
from collections.abc import Awaitable, Callable
from typing import Any
from urllib.parse import urlsplit

import httpx2
import openai
from pydantic import BaseModel, Field, ValidationError

from nlp.config import NlpConfig
from nlp.metrics import Bill
from tickets.errors import Outage, TicketplanError, Unreadable, Unusable

CHECK_SECONDS = 10

_ADVICE = {
    401: "check TICKETPLAN_LLM_API_KEY",
    402: "check the account's balance",
    403: "check that TICKETPLAN_LLM_API_KEY may use this model",
    404: "check TICKETPLAN_LLM_MODEL and TICKETPLAN_LLM_BASE_URL, which usually ends in /v1",
    405: "check TICKETPLAN_LLM_BASE_URL, which usually ends in /v1",
    408: "it may be overloaded",
    409: "it may be overloaded",
    429: "a rate limit or the account's quota is used up",
}
_FILTERED = "the endpoint's content filter stopped the text"


class _Message(BaseModel):
    content: str | None = None
    refusal: str | None = None


class _Choice(BaseModel):
    message: _Message = _Message()
    finish_reason: str | None = None


class _Usage(BaseModel):
    prompt_tokens: int = Field(ge=0, lt=2**31)
    completion_tokens: int = Field(ge=0, lt=2**31)


class _Completion(BaseModel):
    choices: list[_Choice] = Field(min_length=1)
    usage: _Usage | Any = Field(None, union_mode="left_to_right")
    """An odd count does not spoil the answer."""


class Endpoint:
    """No message of this class repeats the server's words: they can quote the ticket or the key."""

    def __init__(self, config: NlpConfig) -> None:
        self._url = (config.llm_base_url or "").strip()
        self._place = _place_of(self._url)
        if not config.llm_model:
            raise Unusable("TICKETPLAN_LLM_BASE_URL is set, so TICKETPLAN_LLM_MODEL must name the model to ask")
        self.model = config.llm_model
        self._key = config.llm_api_key.get_secret_value().strip() if config.llm_api_key else ""
        if not (self._key.isascii() and self._key.isprintable()):
            raise Unusable("TICKETPLAN_LLM_API_KEY holds a character that no key has; copy it again")
        self._seconds = config.llm_timeout
        self._refused: set[str] = set()
        self._trusted = httpx2.create_ssl_context()

    def check(self) -> None:
        """Ask for the list of models, which is free. Not every server has one, so most answers will do."""
        response = self._call(lambda client: self._send(client, "models"), min(self._seconds, CHECK_SECONDS))
        if response.status_code == 401:
            raise Unusable(str(self._failure(401, "")))
        if response.status_code in (502, 503, 504):
            raise self._failure(response.status_code, "")

    def complete(self, messages: list[dict[str, str]], schema: dict[str, Any], max_tokens: int, bill: Bill) -> str:
        """The text of the model's answer. Raises Unreadable or Outage."""
        response = self._call(lambda client: self._negotiate(client, messages, schema, max_tokens), self._seconds)
        if not response.is_success:
            raise self._failure(response.status_code, response.text)
        try:
            completion = _Completion.model_validate_json(response.content)
        except ValidationError:
            if status := _status_in(response.content):
                raise self._failure(status, response.text) from None
            raise Unreadable(f"the model endpoint at {self._place} did not answer with a chat completion") from None
        if isinstance(completion.usage, _Usage):
            bill.input_tokens += completion.usage.prompt_tokens
            bill.output_tokens += completion.usage.completion_tokens
        choice = completion.choices[0]
        if choice.finish_reason == "length":
            raise Unreadable("the model's answer was cut off at its token limit")
        if choice.finish_reason == "content_filter":
            raise Unreadable(_FILTERED)
        if choice.message.refusal:
            raise Unreadable("the model refused to read the text")
        if not choice.message.content:
            raise Unreadable("the model's answer was empty")
        return choice.message.content

    async def _negotiate(
        self, client: openai.AsyncOpenAI, messages: list[dict[str, str]], schema: dict[str, Any], max_tokens: int
    ) -> httpx2.Response:
        """Send the request, and again without each optional parameter that the server turns down by name."""
        optional = {
            "temperature": 0,
            "max_tokens": max_tokens,
            "response_format": {
                "type": "json_schema",
                "json_schema": {"name": "ticket_facts", "strict": True, "schema": schema},
            },
        }
        required: dict[str, Any] = {"model": self.model, "messages": messages}
        if self._place == "api.openai.com":
            required["store"] = False
        refused = set(self._refused)
        while True:
            offered = {name: value for name, value in optional.items() if name not in refused}
            response = await self._send(client, "chat/completions", required | offered)
            named = {name for name in offered if name in response.text} if response.status_code in (400, 422) else None
            if not named:
                # Only a success shows that the parameters were at fault, and not this one text.
                if response.is_success:
                    self._refused = refused
                return response
            if _too_long(response.text):
                return response
            refused |= named

    async def _send(self, client: openai.AsyncOpenAI, path: str, body: dict[str, Any] | None = None) -> httpx2.Response:
        # Left alone, the client fills these from OPENAI_* variables, which were meant for another endpoint.
        custom = [line.partition(":")[0].strip() for line in os.environ.get("OPENAI_CUSTOM_HEADERS", "").splitlines()]
        headers: dict[str, str | openai.Omit] = {
            **{name: openai.omit for name in custom if name.lower() not in ("authorization", "content-type")},
            "OpenAI-Organization": openai.omit,
            "OpenAI-Project": openai.omit,
            "Authorization": f"Bearer {self._key}" if self._key else openai.omit,
        }
        try:
            if body is None:
                return await client.get(path, cast_to=httpx2.Response, options={"headers": headers})
            return await client.post(path, cast_to=httpx2.Response, body=body, options={"headers": headers})
        except openai.APIStatusError as error:
            return error.response

    def _call(
        self, request: Callable[[openai.AsyncOpenAI], Awaitable[httpx2.Response]], seconds: float
    ) -> httpx2.Response:
        # The client's own timeout starts again with every byte received. Cancelling a task bounds the whole call.
        async def within_deadline() -> httpx2.Response:
            client = openai.AsyncOpenAI(
                base_url=self._url,
                api_key=self._key or "none",
                max_retries=0,
                timeout=None,
                http_client=openai.DefaultAsyncHttpxClient(follow_redirects=False, verify=self._trusted),
            )
            async with client, asyncio.timeout(seconds):
                return await request(client)

        try:
            return asyncio.run(within_deadline())
        except TimeoutError:
            raise Outage(
                f"the model endpoint at {self._place} gave no answer within {seconds:g} s; "
                "check TICKETPLAN_LLM_BASE_URL, or raise TICKETPLAN_LLM_TIMEOUT"
            ) from None
        except (openai.APIConnectionError, httpx2.HTTPError):
            raise Outage(
                f"cannot reach the model endpoint at {self._place}; start it, correct TICKETPLAN_LLM_BASE_URL, "
                "or unset that to use the embedded model"
            ) from None

    def _failure(self, status: int, body: str) -> TicketplanError:
        answered = f"the model endpoint at {self._place} answered HTTP {status}"
        if status in _ADVICE:
            return Outage(f"{answered}; {_ADVICE[status]}")
        if status >= 500:
            return Outage(f"{answered}; it is down or still starting")
        if status < 400:
            return Outage(f"{answered}; set TICKETPLAN_LLM_BASE_URL to the address that it redirects to")
        if "content_filter" in body:
            return Unreadable(_FILTERED)
        if status == 413 or _too_long(body):
            return Unreadable("the text is too long for the model")
        return Unreadable(f"{answered} for this text")


def _place_of(url: str) -> str:
    """Host and port: the part of the address that cannot hold a secret."""
    try:
        parts = urlsplit(url)
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 and httpx2.URL(url).host:
            return parts.netloc.rpartition("@")[2]
    except (ValueError, httpx2.InvalidURL):
        pass
    raise Unusable("TICKETPLAN_LLM_BASE_URL is not a web address; it should look like http://127.0.0.1:8080/v1")


def _too_long(body: str) -> bool:
    return any(sign in body for sign in ("context_length", "context length", "context size"))


def _status_in(body: bytes) -> int | None:
    """Some gateways answer 200 and put the failure of the model behind them in the body."""
    try:
        error = json.loads(body)["error"]
        code, kind = error.get("code"), error.get("type")
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return None
    if isinstance(code, int) and 400 <= code < 600:
        return code
    if kind in ("insufficient_quota", "rate_limit_error") or code == "rate_limit_exceeded":
        return 429
    return 500 if kind in ("server_error", "overloaded_error") else None
