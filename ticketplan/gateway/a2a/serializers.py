"""A task, and its changes, in the protocol's types. Of the plan they tell only how many steps it has."""

from collections.abc import Iterator

from a2a.types.a2a_pb2 import (
    Artifact,
    Message,
    Part,
    Role,
    Task,
    TaskArtifactUpdateEvent,
    TaskState,
    TaskStatus,
    TaskStatusUpdateEvent,
)
from google.protobuf.json_format import ParseDict

from ticketplan.domain.keys import key_of
from ticketplan.gateway.a2a.states import Said, State
from ticketplan.gateway.a2a.tasks import Snapshot

Update = TaskStatusUpdateEvent | TaskArtifactUpdateEvent

ON_THE_WIRE = {
    State.WORKING: TaskState.TASK_STATE_WORKING,
    State.WITH_PEOPLE: TaskState.TASK_STATE_WORKING,
    State.INPUT_REQUIRED: TaskState.TASK_STATE_INPUT_REQUIRED,
    State.COMPLETED: TaskState.TASK_STATE_COMPLETED,
    State.CANCELED: TaskState.TASK_STATE_CANCELED,
}


def task_of(task: Snapshot) -> Task:
    return Task(
        id=task.id,
        context_id=task.context,
        status=_status(task, task.state, _word(task)),
        history=[_message(task, one) for one in task.conversation],
        artifacts=[_artifact(task)] if task.state == State.COMPLETED else [],
        metadata=task.standing,
    )


def updates(before: Snapshot, task: Snapshot) -> Iterator[Update]:
    """Each new reply once, and then the new status."""
    word, seen = _word(task), max((one.seq for one in before.conversation), default=0)
    for one in task.conversation:
        if one.seq > seen and one.role != "customer" and (reply := _message(task, one)) != word:
            yield _update(task, State.WORKING, reply)
    if task.state == State.COMPLETED:
        yield TaskArtifactUpdateEvent(
            task_id=task.id, context_id=task.context, artifact=_artifact(task), last_chunk=True
        )
    if (task.state, word) != (before.state, _word(before)):
        update = _update(task, task.state, word)
        update.metadata.update(task.standing)
        yield update


def _word(task: Snapshot) -> Message | None:
    """What the status says: the question that awaits an answer, or else how far the work is."""
    done, total = task.steps
    match task.state:
        case State.INPUT_REQUIRED if replies := [one for one in task.conversation if one.role != "customer"]:
            return _message(task, replies[-1])
        case State.WORKING:
            words = f"Steps done: {done} of {total}." if total else "The message is being read."
        case State.WITH_PEOPLE:
            words = "The ticket waits for a person."
        case _ if task.erased:
            words = "The ticket was erased."
        case _:
            return None
    word = _message(task, Said(0, "ticketplan", words, key_of("status", task.id, words)))
    word.metadata.update({"progress": {"done": done, "total": total, "with_people": task.state == State.WITH_PEOPLE}})
    return word


def _message(task: Snapshot, said: Said) -> Message:
    return Message(
        message_id=said.message_id or key_of("said", task.id, str(said.seq)),
        task_id=task.id,
        context_id=task.context,
        role=Role.ROLE_USER if said.role == "customer" else Role.ROLE_AGENT,
        parts=[Part(text=said.body)],
    )


def _artifact(task: Snapshot) -> Artifact:
    replies = [Part(text=one.body) for one in task.conversation if one.role != "customer"]
    verdict = ParseDict({"data": task.verdict, "mediaType": "application/json"}, Part())
    return Artifact(artifact_id="answer", name="answer", parts=[*replies, verdict])


def _status(task: Snapshot, state: State, message: Message | None) -> TaskStatus:
    status = TaskStatus(state=ON_THE_WIRE[state], message=message)
    status.timestamp.FromDatetime(task.changed_at)
    return status


def _update(task: Snapshot, state: State, message: Message | None) -> TaskStatusUpdateEvent:
    return TaskStatusUpdateEvent(task_id=task.id, context_id=task.context, status=_status(task, state, message))
