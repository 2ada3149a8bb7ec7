"""Takes a caller's message in, as a new ticket or as the customer's next message on one."""

from functools import partial
from typing import Any

from a2a.types.a2a_pb2 import Message, Role
from a2a.utils.errors import InvalidParamsError, UnsupportedOperationError
from google.protobuf.json_format import MessageToDict, SerializeToJsonError

from ticketplan.domain.keys import key_of
from ticketplan.domain.sanitiser import clean_text, with_whole_numbers
from ticketplan.gateway.a2a.tasks import MOST_SAID, OWN_FIELD, SOURCE, Snapshot, Tasks, context_key
from ticketplan.gateway.guard import Visit
from ticketplan.gateway.submissions import MAX_TEXT, arrival, submit

MAX_ID = 500
MOST_TURNS = MOST_SAID // 4


async def hear(visit: Visit, message: Message) -> Snapshot:
    """The task as it stands once the message is committed. One that is sent again changes nothing."""
    _check(message)
    tasks, run = Tasks(visit), partial(visit.services.quick.run, repeatable=True)
    task = message.task_id or tasks.id_for(message.message_id)
    event_id = key_of("message", task, message.message_id)
    # Whatever the message claims, the customer is the credential.
    author = {"role": "customer", "id": f"{SOURCE}:{visit.caller.name}"}
    said: dict[str, Any]
    said, fields = {"body": _text(message), "author": author, "message_id": message.message_id}, _fields(message)
    said |= _files_and_language(message)
    if message.task_id:
        before: Snapshot = await run(partial(tasks.read, task))
        if not await run(partial(tasks.has_heard, event_id)):
            _check_open(before, message)
            events = (
                [arrival(SOURCE, task, key_of("fields", event_id), "updated", {"fields": fields})] if fields else []
            )
            await submit(visit, [*events, arrival(SOURCE, task, event_id, "message", said)])
            await run(partial(tasks.go_on, task))
    else:
        context = message.context_id or key_of("context of", task)
        fields[OWN_FIELD] = {"caller": visit.caller.name, "context": context}
        event = arrival(SOURCE, task, event_id, "created", said | {"fields": fields})
        await run(partial(tasks.begin, task, context))
        await submit(visit, [event])
    after: Snapshot = await run(partial(tasks.read, task))
    return after


def _check(message: Message) -> None:
    if message.role != Role.ROLE_USER:
        raise InvalidParamsError("The message's role should be ROLE_USER.")
    for name, given in (("messageId", message.message_id), ("contextId", message.context_id)):
        if len(given) > MAX_ID or given != clean_text(given).strip():
            raise InvalidParamsError(f"{name} should be up to {MAX_ID} characters, with no NUL or space around them.")


def _check_open(task: Snapshot, message: Message) -> None:
    if message.context_id and context_key(message.context_id) != context_key(task.context):
        raise InvalidParamsError("The task is in another context. Give its own contextId, or none.")
    if task.state.is_final:
        raise UnsupportedOperationError(f"The task is {task.state}. Leave taskId out to begin another.")
    if sum(one.role == "customer" for one in task.conversation) >= MOST_TURNS:
        raise UnsupportedOperationError(f"A task takes {MOST_TURNS} messages. Leave taskId out to begin another.")


def _text(message: Message) -> str:
    text = clean_text("\n\n".join(part.text for part in message.parts if part.text))
    if not (text.strip() or _attachments(message)):
        raise InvalidParamsError("The message has no text. Put the ticket's words in a text part.")
    if len(text) > MAX_TEXT:
        raise InvalidParamsError(f"The text has {len(text):,} characters and the limit is {MAX_TEXT:,}. Shorten it.")
    return text


def _attachments(message: Message) -> list[dict[str, Any]]:
    """A file's content is dropped, and its URL is neither kept nor fetched."""
    return [
        {"name": part.filename, "type": part.media_type, "size": len(part.raw) if part.HasField("raw") else None}
        for part in message.parts
        if part.WhichOneof("content") in ("raw", "url")
    ]


def _files_and_language(message: Message) -> dict[str, Any]:
    language = message.metadata["language"] if "language" in message.metadata else None  # noqa: SIM401
    if not isinstance(language, str | None):
        raise InvalidParamsError('metadata.language should be a code such as "de".')
    return {key: value for key, value in (("attachments", _attachments(message)), ("language", language)) if value}


def _fields(message: Message) -> dict[str, Any]:
    try:
        given = [with_whole_numbers(MessageToDict(part.data)) for part in message.parts if part.HasField("data")]
        claim = with_whole_numbers(MessageToDict(message.metadata).get("on_behalf_of"))
    except (ValueError, SerializeToJsonError):
        raise InvalidParamsError("JSON has no NaN or Infinity. Send such a number as text.") from None
    if len(given) > 1 or not all(isinstance(one, dict) for one in given):
        raise InvalidParamsError("Send at most one data part, and make it a JSON object.")
    if not isinstance(claim, dict | None):
        raise InvalidParamsError("metadata.on_behalf_of should be a JSON object.")
    fields: dict[str, Any] = given[0] if given else {}
    if OWN_FIELD in map(clean_text, fields):
        raise InvalidParamsError(f"The data part's key {OWN_FIELD!r} is Ticketplan's own. Give it another name.")
    return fields | ({} if claim is None else {"on_behalf_of": claim})
