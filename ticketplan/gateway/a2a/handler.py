"""The protocol's methods. The SDK's own handler runs an agent in the process, and here the workers are the agent."""

import asyncio
from collections.abc import AsyncGenerator, Iterator
from contextlib import aclosing, contextmanager, suppress
from datetime import UTC
from functools import partial
from typing import NoReturn

from a2a.server.context import ServerCallContext
from a2a.server.request_handlers.request_handler import RequestHandler
from a2a.types.a2a_pb2 import (
    CancelTaskRequest,
    GetTaskRequest,
    ListTasksRequest,
    ListTasksResponse,
    SendMessageRequest,
    SubscribeToTaskRequest,
    Task,
)
from a2a.utils import errors
from a2a.utils.proto_utils import validate_proto_required_fields
from a2a.utils.task import apply_history_length, validate_history_length, validate_page_size
from fastapi import Request
from starlette.exceptions import HTTPException

from ticketplan.gateway.a2a.messages import hear
from ticketplan.gateway.a2a.serializers import ON_THE_WIRE, Update, task_of, updates
from ticketplan.gateway.a2a.states import State
from ticketplan.gateway.a2a.subscriptions import changes, check_room
from ticketplan.gateway.a2a.tasks import Snapshot, Tasks
from ticketplan.gateway.access.scopes import Scope
from ticketplan.gateway.guard import Visit, entitled
from ticketplan.gateway.pagination import Paging
from ticketplan.gateway.problems import problem_of

PAGE_SIZE = 50
LISTED_HISTORY = 10

_NO_PUSH = "Ticketplan sends no push notifications. Use SubscribeToTask or GetTask."


class Handler(RequestHandler):
    """For one request."""

    def __init__(self, request: Request) -> None:
        visit: Visit = request.state.visit
        self._visit, self._services, self._tasks = visit, visit.services, Tasks(visit)
        self._changes = partial(
            changes, self._visit, still_allowed=partial(entitled, self._services, request, [Scope.A2A])
        )

    async def on_message_send(self, params: SendMessageRequest, context: ServerCallContext) -> Task:
        with _readable():
            waits = not params.configuration.return_immediately
            task = await self._hear(params, waits=waits)
            if waits and task.state == State.WORKING:
                # A person may take days, and a proxy would give up long before.
                with suppress(TimeoutError):
                    async with asyncio.timeout(self._services.config.gateway_task_wait):
                        async with aclosing(self._changes(task)) as later:
                            while task.state == State.WORKING and (now := await anext(later, None)):
                                task = now
            return apply_history_length(task_of(task), params.configuration)

    async def on_message_send_stream(
        self, params: SendMessageRequest, context: ServerCallContext
    ) -> AsyncGenerator[Task | Update]:
        with _readable():
            task = await self._hear(params, waits=True)
        yield apply_history_length(task_of(task), params.configuration)
        async for update in self._updates(task):
            yield update

    async def on_subscribe_to_task(
        self, params: SubscribeToTaskRequest, context: ServerCallContext
    ) -> AsyncGenerator[Task | Update]:
        with _readable():
            check_room(self._visit)
            task = await self._read(params.id)
        if task.state.is_final:
            raise errors.UnsupportedOperationError(f"The task is {task.state}, and will not change. Use GetTask.")
        yield task_of(task)
        async for update in self._updates(task):
            yield update

    async def on_get_task(self, params: GetTaskRequest, context: ServerCallContext) -> Task:
        with _readable():
            validate_history_length(params)
            return apply_history_length(task_of(await self._read(params.id)), params)

    async def on_cancel_task(self, params: CancelTaskRequest, context: ServerCallContext) -> Task:
        with _readable():
            return task_of(await self._services.quick.run(partial(self._tasks.cancel, params.id), repeatable=True))

    async def on_list_tasks(self, params: ListTasksRequest, context: ServerCallContext) -> ListTasksResponse:
        with _readable():
            validate_history_length(params)
            validate_page_size(size := params.page_size if params.HasField("page_size") else PAGE_SIZE)
            return await self._services.slow.run(partial(self._list, params, size), repeatable=True)

    async def _push(self, params: object, context: ServerCallContext) -> NoReturn:
        raise errors.PushNotificationNotSupportedError(_NO_PUSH)

    on_create_task_push_notification_config = on_get_task_push_notification_config = _push
    on_list_task_push_notification_configs = on_delete_task_push_notification_config = _push

    async def on_get_extended_agent_card(self, params: object, context: ServerCallContext) -> NoReturn:
        raise errors.UnsupportedOperationError("The only card is at /.well-known/agent-card.json.")

    async def _hear(self, params: SendMessageRequest, *, waits: bool) -> Snapshot:
        try:
            validate_proto_required_fields(params)
        except errors.InvalidParamsError as error:
            raise errors.InvalidParamsError("Send a message with messageId, role and parts.", error.data) from None
        validate_history_length(params.configuration)
        if params.configuration.HasField("task_push_notification_config"):
            raise errors.PushNotificationNotSupportedError(_NO_PUSH)
        if waits:
            check_room(self._visit)
        return await hear(self._visit, params.message)

    async def _read(self, task: str) -> Snapshot:
        return await self._services.quick.run(partial(self._tasks.read, task), repeatable=True)

    async def _updates(self, task: Snapshot) -> AsyncGenerator[Update]:
        with _readable(has_begun=True):
            async with aclosing(self._changes(task)) as later:
                async for now in later:
                    for update in updates(task, now):
                        yield update
                    task = now

    def _list(self, params: ListTasksRequest, size: int) -> ListTasksResponse:
        states = {state for state, name in ON_THE_WIRE.items() if name == params.status} if params.status else None
        since = params.status_timestamp_after.ToDatetime(UTC) if params.HasField("status_timestamp_after") else None
        ids, cursor, total = self._tasks.page(Paging(size, params.page_token), params.context_id, states, since)
        page = ListTasksResponse(next_page_token=cursor, page_size=size, total_size=total)
        brief = GetTaskRequest(history_length=min(params.history_length, LISTED_HISTORY))
        page.tasks.extend(apply_history_length(task_of(self._tasks.read(one)), brief) for one in ids)
        return page


@contextmanager
def _readable(*, has_begun: bool = False) -> Iterator[None]:
    """The SDK would send any other error's own text, which can name hosts or quote a customer."""
    try:
        yield
    except errors.A2AError:
        raise
    except Exception as error:
        problem = problem_of(error)
        # As HTTP, which tells a client that it may send the same again.
        if problem.status == 503 and not has_begun:
            raise HTTPException(503, problem.detail, problem.headers) from None
        if problem.status >= 500:
            raise errors.InternalError(problem.detail) from None
        kind = errors.InvalidParamsError if problem.status == 422 else errors.InvalidRequestError
        raise kind(problem.detail) from None
