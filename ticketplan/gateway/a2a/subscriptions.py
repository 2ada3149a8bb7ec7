"""Follows a task. The tenant's live feed only says when to look; what is told is read from the database."""

import asyncio
import time
from collections.abc import AsyncGenerator, Awaitable, Callable
from contextlib import suppress
from functools import partial

from ticketplan.gateway.a2a.states import State
from ticketplan.gateway.a2a.tasks import Snapshot, Tasks
from ticketplan.gateway.guard import Visit
from ticketplan.gateway.problems import PASSING, Problem
from ticketplan.gateway.stream import reader
from ticketplan.gateway.stream.hub import Link

# A ticket can come to rest without an audit record, and the feed says nothing of that.
_LOOK_ANYWAY = {State.WORKING: 1.0, State.WITH_PEOPLE: 15.0}
_JOIN_WITHIN = 1.0


def check_room(visit: Visit) -> None:
    hub = visit.services.streams
    if hub.readers >= visit.services.config.gateway_max_streams or hub.is_stopping:
        raise Problem(503, "This gateway has no room to wait for another task. Send it again.", retry_after=5)


async def changes(
    visit: Visit, task: Snapshot, still_allowed: Callable[[], Awaitable[object]]
) -> AsyncGenerator[Snapshot]:
    """Until the task ends or needs its caller, the gateway stops, or `still_allowed` raises."""
    if task.state not in _LOOK_ANYWAY:
        return
    hub, read, checked = visit.services.streams, partial(Tasks(visit).read, task.id), time.monotonic()
    with hub.channel(visit.caller.tenant) as channel:
        with suppress(TimeoutError):
            await asyncio.wait_for(channel.join(), _JOIN_WITHIN)
        while task.state in _LOOK_ANYWAY and not hub.is_stopping:
            # Taken before the reading, so that no change falls between the two.
            links, now = [channel.newest], task
            with suppress(*PASSING):
                if time.monotonic() - checked >= reader.RECHECK_EVERY:
                    await still_allowed()
                    checked = time.monotonic()
                now = await visit.services.quick.run(read, repeatable=True)
            if now == task:
                await _news(links.pop(), task)
            else:
                # A link keeps all later ones alive, so none is held while a slow reader takes its time.
                links.clear()
                yield (task := now)


async def _news(link: Link, task: Snapshot) -> None:
    with suppress(TimeoutError):
        async with asyncio.timeout(_LOOK_ANYWAY[task.state]):
            # Shielded, since every reader of the tenant waits for the same future.
            while (step := await asyncio.shield(link.following)) and task.id not in step[0].by_ticket:
                link = step[1]
