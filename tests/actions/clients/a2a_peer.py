"""An agent on the official A2A SDK. The first word of a message says what it does."""

import asyncio
import json
import threading

from a2a.helpers import new_data_part, new_task_from_user_message, new_text_message, new_text_part
from a2a.server.agent_execution import AgentExecutor
from a2a.server.request_handlers import DefaultRequestHandler
from a2a.server.routes import create_agent_card_routes, create_jsonrpc_routes
from a2a.server.tasks import InMemoryTaskStore, TaskUpdater
from a2a.types import a2a_pb2 as wire
from google.protobuf.json_format import MessageToDict
from starlette.applications import Starlette


class Reviewer(AgentExecutor):
    def __init__(self):
        self.heard, self.cancelled, self.may_finish = [], [], threading.Event()

    def app(self, url, *, streaming=True):
        card = wire.AgentCard(
            name="Reviewer",
            description="Reviews.",
            version="3",
            supported_interfaces=[
                wire.AgentInterface(url=f"{url}/rpc", protocol_binding="JSONRPC", protocol_version="1.0")
            ],
            capabilities=wire.AgentCapabilities(streaming=streaming),
            default_input_modes=["text/plain", "application/json"],
            default_output_modes=["text/plain"],
            skills=[wire.AgentSkill(id="review", name="Review", description="Reviews.", tags=["review"])],
        )
        handler = DefaultRequestHandler(agent_executor=self, task_store=InMemoryTaskStore(), agent_card=card)
        return Starlette(routes=[*create_agent_card_routes(card), *create_jsonrpc_routes(handler, "/rpc")])

    async def execute(self, context, event_queue):
        self.heard.append(MessageToDict(context.message))
        order = context.get_user_input().split()[0]
        if order == "chat":
            await event_queue.enqueue_event(new_text_message("Fine by me.", context_id=context.context_id))
            return
        if context.current_task is None:
            await event_queue.enqueue_event(new_task_from_user_message(context.message))
        task = TaskUpdater(event_queue, context.task_id, context.context_id)

        def saying(words):
            return task.new_agent_message([new_text_part(words)])

        endings = {"fail": task.failed, "reject": task.reject, "ask": task.requires_input}
        if order in endings:
            await endings[order](saying(f"I {order}."))
            return
        await task.start_work(saying("Reading it."))
        while order == "slow" and not self.may_finish.is_set():
            await asyncio.sleep(0.01)
        await task.start_work(saying("Nearly there."))
        more = {"deep": [json.loads("[" * 33 + "]" * 33)], "two": [{"odds": 2}]}.get(order, [])
        await task.add_artifact([new_text_part("It is fine."), *map(new_data_part, [{"risk": 1}, *more])])
        await task.complete()

    async def cancel(self, context, event_queue):
        self.cancelled.append(context.task_id)
        await TaskUpdater(event_queue, context.task_id, context.context_id).cancel()
