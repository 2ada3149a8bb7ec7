"""Sends a remote agent a task, looks at it, and cancels it. Each gives a pending outcome with a `TaskReport`."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable
from contextlib import aclosing, suppress
from typing import Any, cast

import httpx
from a2a.client import A2ACardResolver, A2AClientError, Client, ClientConfig, create_client
from a2a.types import a2a_pb2 as wire
from a2a.utils import errors
from google.protobuf.json_format import MessageToDict, ParseDict

from ticketplan.actions.clients.exchanges import Exchange, converse
from ticketplan.actions.connections import Connection
from ticketplan.actions.kinds import CallContext
from ticketplan.domain.async_steps import TaskReport
from ticketplan.domain.outcomes import Outcome
from ticketplan.domain.sanitiser import clean_json, clean_text, with_whole_numbers

_CARD = "/.well-known/agent-card.json"
_BINDINGS = ["JSONRPC", "HTTP+JSON"]
_LONGEST_ID = 1000
_MOST_NEWS = 20


class _Elsewhere(Exception):
    """The card names only other hosts."""


def send(arguments: Any, context: CallContext, *, writes: bool) -> Outcome:
    parts = [{"text": arguments["text"]}, *([{"data": arguments["data"]}] if "data" in arguments else ())]
    # The key is the same for every try, so an agent that drops repeats by messageId makes one task.
    message: dict[str, Any] = {"messageId": context.key, "role": "ROLE_USER", "parts": parts}
    message["metadata"] = {"on_behalf_of": arguments["on_behalf_of"]}
    if thread := context.thread:
        message |= {"contextId": thread.context, "taskId": thread.task or ""}
    body = {"message": message, "configuration": {"returnImmediately": True}}
    request = ParseDict(body, wire.SendMessageRequest())

    async def ask(client: Client, _: wire.AgentCard) -> Outcome:
        try:
            [answer] = [one async for one in client.send_message(request)]
        except (errors.InvalidParamsError, errors.TaskNotFoundError, errors.UnsupportedOperationError):
            if not request.message.task_id:
                raise
            # The task that had asked has ended since, so this begins another.
            request.message.task_id = ""
            [answer] = [one async for one in client.send_message(request)]
        if answer.HasField("task"):
            return _report(answer.task)
        status = wire.TaskStatus(state=wire.TASK_STATE_COMPLETED, message=answer.message)
        return _report(wire.Task(context_id=answer.message.context_id, status=status))

    return _with_agent(context.connection, context.timeout, ask, trace=context.trace, writes=writes)


def look(task: str, context: CallContext, listen_for: float) -> Outcome:
    """Listens to the task's stream for some seconds, if it has one, and then reads it."""

    async def ask(client: Client, card: wire.AgentCard) -> Outcome:
        heard = await _listen(client, task, listen_for) if listen_for and card.capabilities.streaming else []
        return _report(await client.get_task(wire.GetTaskRequest(id=task)), heard)

    return _with_agent(context.connection, context.timeout, ask, streaming=True)


def cancel(task: str, context: CallContext) -> Outcome:
    async def ask(client: Client, _: wire.AgentCard) -> Outcome:
        with suppress(errors.TaskNotCancelableError):
            return _report(await client.cancel_task(wire.CancelTaskRequest(id=task)))
        return _report(await client.get_task(wire.GetTaskRequest(id=task)))

    return _with_agent(context.connection, context.timeout, ask)


def card_in_words(connection: Connection, seconds: float) -> Outcome:
    async def ask(client: Client, card: wire.AgentCard) -> Outcome:
        # The card is public, so only a request shows whether the credential works.
        with suppress(errors.TaskNotFoundError):
            await client.get_task(wire.GetTaskRequest(id="ticketplan-connection-test"))
        return Outcome.done(f"{card.name} {card.version}: {', '.join(skill.name for skill in card.skills)}")

    return _with_agent(connection, seconds, ask)


def _with_agent(
    connection: Connection | None,
    seconds: float,
    ask: Callable[[Client, wire.AgentCard], Awaitable[Outcome]],
    *,
    streaming: bool = False,
    trace: str | None = None,
    writes: bool = False,
) -> Outcome:
    assert connection is not None
    address, headers = connection.url.get_secret_value().rstrip("/").removesuffix(_CARD), connection.revealed_headers
    headers |= {"traceparent": trace} if trace else {}

    async def talk(exchange: Exchange) -> None:
        async with httpx.AsyncClient(**exchange.http_options(address, headers)) as http:
            card = await A2ACardResolver(http, address).get_agent_card()
            _keep_to(card, address)
            config = ClientConfig(streaming=streaming, httpx_client=http, supported_protocol_bindings=_BINDINGS)
            client = await create_client(card, config)
            exchange.is_sent = True
            exchange.outcome = await ask(client, card)

    return converse(talk, seconds, _judge, writes=writes)


def _keep_to(card: wire.AgentCard, address: str) -> None:
    """The headers hold secrets, so a card cannot send us to another host."""

    def origin(url: str) -> object:
        parts = httpx.URL(url)
        return parts.scheme, parts.host, parts.port

    own = [one for one in card.supported_interfaces if origin(one.url) == origin(address)]
    if not any(one.protocol_binding in _BINDINGS for one in own):
        raise _Elsewhere
    del card.supported_interfaces[:]
    card.supported_interfaces.extend(own)


async def _listen(client: Client, task: str, seconds: float) -> list[wire.Message]:
    heard = []
    # A task that has just ended cannot be subscribed to. Any real trouble shows in the request that follows.
    with suppress(TimeoutError, errors.A2AError):
        stream = cast(Any, client.subscribe(wire.SubscribeToTaskRequest(id=task)))
        async with asyncio.timeout(seconds), aclosing(stream):
            async for event in stream:
                if event.HasField("task") or event.HasField("status_update"):
                    status = event.task.status if event.HasField("task") else event.status_update.status
                    heard.append(status.message)
                    if status.state not in (wire.TASK_STATE_SUBMITTED, wire.TASK_STATE_WORKING):
                        break
    return heard


def _report(task: wire.Task, heard: Iterable[wire.Message] = ()) -> Outcome:
    ids = task.id + task.context_id
    if len(ids) > 2 * _LONGEST_ID or ids != clean_text(ids):
        return Outcome.unknown("the agent gave an id that cannot be stored")
    since = max((at + 1 for at, one in enumerate(task.history) if one.role == wire.ROLE_USER), default=0)
    said = [*task.history[since:], *heard, task.status.message]
    parts = [part for artifact in task.artifacts for part in artifact.parts] or task.status.message.parts
    state = wire.TaskState.Name(task.status.state).removeprefix("TASK_STATE_").lower()
    report = TaskReport(
        task=task.id,
        context=task.context_id,
        state=state,
        text=_text(parts if state == "completed" else task.status.message.parts),
        data=_data(parts),
        news=list(dict.fromkeys(filter(None, (_text(one.parts) for one in said))))[-_MOST_NEWS:],
    )
    return Outcome.pending(report)


def _data(parts: Iterable[wire.Part]) -> Any:
    """Several objects make one. Data that cannot be stored is left out, since asking again would not mend it."""
    try:
        found = [with_whole_numbers(clean_json(MessageToDict(part.data))) for part in parts if part.HasField("data")]
    except ValueError:
        return None
    if found and all(isinstance(one, dict) for one in found):
        return {name: value for one in found for name, value in one.items()}
    return found[-1] if found else None


def _text(parts: Iterable[wire.Part]) -> str:
    return clean_text("\n\n".join(part.text for part in parts if part.text))


def _judge(error: BaseException) -> Outcome | None:
    if isinstance(error, _Elsewhere):
        return Outcome.refused("the agent's card offers no JSON-RPC or HTTP+JSON at the connection's own host and port")
    if isinstance(error, errors.A2AError) and not isinstance(error, A2AClientError):
        is_unclear = isinstance(error, errors.InternalError | errors.InvalidAgentResponseError)
        return (Outcome.unknown if is_unclear else Outcome.refused)(f"{type(error).__name__}: {error}")
    return None
