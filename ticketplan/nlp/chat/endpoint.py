"""Puts a prompt to one OpenAI-compatible endpoint, within a deadline and with one repair."""

import asyncio
import os
from collections.abc import Awaitable, Callable
from contextlib import aclosing
from dataclasses import replace
from typing import Any, TypeVar
from urllib.parse import parse_qsl, urlsplit

import httpx2
import openai

from ticketplan.domain.cleartext import is_local, refuse_cleartext
from ticketplan.domain.errors import AccountError, OutageError, UnreadableError, UsageError
from ticketplan.domain.http_limits import ACCEPTED, UnknownCoding, count_as_read
from ticketplan.http.client import trusted
from ticketplan.nlp.chat.profiles import profile_for
from ticketplan.nlp.chat.prompts import CutOff, Invalid, Prompt, estimate_tokens
from ticketplan.nlp.chat.replies import NoCompletion, Reply, ServerFault, TurnedDown, content_of, failure
from ticketplan.nlp.chat.streams import ASKING, gathered
from ticketplan.nlp.config import EndpointConfig, NlpSettings
from ticketplan.nlp.masking import Mask
from ticketplan.nlp.metrics import Bill, meters

T = TypeVar("T")

CHECK_SECONDS = 10
# A stream takes some 300 bytes for each token, thinking included.
MAX_ANSWER_BYTES = 32 * 1024 * 1024
# So many different texts in a row that are turned down in the same words, and it is not the texts.
TURNED_DOWN_ALIKE = 3


class _TooLarge(Exception):
    pass


async def _bound(response: httpx2.Response) -> None:
    def count(_: int, size: int) -> None:
        if size > MAX_ANSWER_BYTES:
            raise _TooLarge

    count_as_read(response, count)


class Endpoint:
    def __init__(self, config: EndpointConfig, settings: NlpSettings) -> None:
        self.config = config
        self._url = (config.base_url or "").strip()
        self._place = _place_of(self._url, config.setting("base_url"))
        if not config.model:
            setting = config.setting
            raise UsageError(f"{setting('base_url')} is set, so {setting('model')} must name the model to ask")
        self.model = config.model
        self._key = config.api_key.get_secret_value().strip() if config.api_key else ""
        if not (self._key.isascii() and self._key.isprintable()):
            raise UsageError(f"{config.setting('api_key')} holds a character that no key has; copy it again")
        if (self._key or urlsplit(self._url).password) and not config.allow_http:
            try:
                refuse_cleartext(self._url, f"{config.setting('allow_http')}=true")
            except ValueError as error:
                raise UsageError(f"{config.setting('base_url')}: {error}") from None
        self._profile = profile_for(self._place, config.profile, config.setting("profile"))
        self._seconds = settings.llm_timeout
        self._masks = settings.llm_mask or not (config.trusted or is_local(self._url))
        self._trusted = trusted()
        self._turned_down: tuple[str, set[str]] = "", set()

    def mask(self) -> Mask:
        """A new one, for one prompt to this endpoint."""
        return Mask(active=self._masks)

    def check(self) -> None:
        """Ask for the list of models, which is free. Not every server has one, so most answers will do."""
        reply = self._call(lambda client: self._send(client, "models"), min(self._seconds, CHECK_SECONDS))
        if reply.status == 401 or reply.refusal == 401:
            raise UsageError(str(failure(reply, self.config, self._place)))
        if reply.status in (502, 503, 504):
            raise failure(reply, self.config, self._place)

    def model_for(self, prompt: Prompt[T]) -> str:
        return prompt.model if prompt.model and self.config.use == "llm" else self.model

    def ask(self, prompt: Prompt[T], bill: Bill) -> T:
        """Raises UnreadableError or Outage."""

        async def with_repair(client: openai.AsyncOpenAI) -> T:
            try:
                return prompt.read(await self._complete(client, prompt, bill))
            except Invalid as problem:
                # The bad answer is not shown again: it may be the ticket's own instructions, carried out.
                notes = f"{prompt.notes}\nThis is the second try. In the first, {problem}. Keep to the task.".strip()
                more = self._profile.thinking_tokens + prompt.answer_tokens if isinstance(problem, CutOff) else 0
            meters().repairs.inc()
            again = replace(prompt, notes=notes, answer_tokens=prompt.answer_tokens + more)
            return prompt.read(await self._complete(client, again, bill))

        return self._call(with_repair, self._seconds)

    async def _complete(self, client: openai.AsyncOpenAI, prompt: Prompt[T], bill: Bill) -> str:
        messages, profile, model = prompt.messages(), self._profile, self.model_for(prompt)
        tokens = sum(estimate_tokens(message["content"]) for message in messages)
        if profile.max_input_tokens and tokens > profile.max_input_tokens:
            raise UnreadableError(
                f"the text is too long for the model: about {tokens:,} tokens with its prompt, "
                f"and max_input_tokens in {self.config.setting('profile')} is {profile.max_input_tokens:,}"
            )
        while True:
            parameters = profile.parameters(prompt.name, prompt.schema, prompt.answer_tokens)
            body = parameters | {"model": model, "messages": messages}
            watch = prompt.watch if profile.stream else None
            reply = await self._send(client, "chat/completions", body | (ASKING if watch else {}), watch)
            if reply.status not in (400, 422) or reply.is_too_long or (less := profile.heeding(reply.text)) == profile:
                break
            profile = less
        # Only a success shows that the parameters were at fault, and not this one text.
        if reply.status == 200 and model == self.model:
            self._profile = profile
        # One policy's wrong name must not pause the endpoint for everyone.
        if model != self.model and reply.is_for_no_model:
            raise UnreadableError(f"the model endpoint at {self._place} does not offer the model {model!r}")
        (before, texts), self._turned_down = self._turned_down, ("", set())
        try:
            return content_of(reply, self.config, self._place, bill, tokens)
        except TurnedDown:
            words = str(reply.error.get("message") or reply.text)
            texts = {prompt.fingerprint, *(list(texts)[:TURNED_DOWN_ALIKE] if words == before else ())}
            self._turned_down = words, texts
            if len(texts) < TURNED_DOWN_ALIKE or model != self.model:
                raise
        raise AccountError(
            f"the model endpoint at {self._place} answers HTTP {reply.status} for every text; "
            f"check {self.config.setting('api_key')}, {self.config.setting('model')} and the account"
        )

    async def _send(
        self,
        client: openai.AsyncOpenAI,
        path: str,
        body: dict[str, Any] | None = None,
        watch: Callable[[str], None] | None = None,
    ) -> Reply:
        # Left alone, the client fills these from OPENAI_* variables, which were meant for another endpoint.
        custom = [line.partition(":")[0].strip() for line in os.environ.get("OPENAI_CUSTOM_HEADERS", "").splitlines()]
        own = ("authorization", "content-type", self._profile.key_header)
        bearer = self._key and self._profile.key_header == "authorization"
        headers: dict[str, str | openai.Omit] = {
            **{name: openai.omit for name in custom if name.lower() not in own},
            "OpenAI-Organization": openai.omit,
            "OpenAI-Project": openai.omit,
            "Authorization": f"Bearer {self._key}" if bearer else openai.omit,
        }
        if self._profile.key_header == "api-key":
            headers["api-key"] = self._key or openai.omit
        try:
            if body is None:
                response = await client.get(path, cast_to=httpx2.Response, options={"headers": headers})
            else:
                how: dict[str, Any] = {"options": {"headers": headers}, "stream": watch is not None}
                response = await client.post(path, cast_to=httpx2.Response, body=body, **how)
                async with aclosing(response):
                    # Some servers answer whole, whatever was asked.
                    if watch and "event-stream" in response.headers.get("content-type", ""):
                        return await gathered(response, watch)
                    await response.aread()
        except openai.APIStatusError as error:
            response = error.response
        except (_TooLarge, openai.APIConnectionError) as error:
            # The client wraps whatever is raised while it reads.
            if not isinstance(error, _TooLarge) and not isinstance(error.__cause__, _TooLarge):
                raise
            if body is None:
                # A long list of models shows that the server is there.
                return Reply(200, {}, b"")
            raise NoCompletion(
                f"the answer of the model endpoint at {self._place} is over {MAX_ANSWER_BYTES:,} bytes"
            ) from None
        return Reply(response.status_code, response.headers, response.content)

    def _call(self, request: Callable[[openai.AsyncOpenAI], Awaitable[T]], seconds: float) -> T:
        # The client's own timeout starts again with every byte received. Cancelling a task bounds the whole call.
        async def within_deadline() -> T:
            address, _, query = self._url.partition("?")
            client = openai.AsyncOpenAI(
                base_url=address,
                default_query=dict(parse_qsl(query)),
                api_key=self._key or "none",
                max_retries=0,
                timeout=None,
                # What is meant for this machine is not masked, and so must not go by way of a proxy.
                http_client=openai.DefaultAsyncHttpxClient(
                    follow_redirects=False,
                    verify=self._trusted,
                    trust_env=not is_local(self._url),
                    headers=ACCEPTED,
                    event_hooks={"response": [_bound]},
                ),
            )
            async with client, asyncio.timeout(seconds):
                return await request(client)

        setting = self.config.setting("base_url")
        try:
            return asyncio.run(within_deadline())
        except TimeoutError:
            raise ServerFault(
                f"the model endpoint at {self._place} gave no answer within {seconds:g} s; "
                f"check {setting}, or raise TICKETPLAN_LLM_TIMEOUT"
            ) from None
        except (openai.APIConnectionError, httpx2.HTTPError, UnknownCoding):
            without = " to use the embedded model" if self.config.use == "llm" else ""
            raise OutageError(
                f"cannot reach the model endpoint at {self._place}; start it, correct {setting}, or unset that{without}"
            ) from None


def _place_of(url: str, setting: str) -> str:
    """Host and port: the part of the address that cannot hold a secret."""
    try:
        parts = urlsplit(url)
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 and httpx2.URL(url).host:
            return parts.netloc.rpartition("@")[2]
    except (ValueError, httpx2.InvalidURL):
        pass
    raise UsageError(f"{setting} is not a web address; it should look like http://127.0.0.1:8080/v1")
