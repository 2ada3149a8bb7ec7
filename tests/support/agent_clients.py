"""The official clients, called from tests that are not asynchronous."""

import asyncio
import json
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager

import httpx
import httpx2
from a2a.client import ClientConfig, create_client
from a2a.types import a2a_pb2 as a2a
from google.protobuf.json_format import MessageToDict, ParseDict
from mcp import Client
from mcp.client.streamable_http import streamable_http_client


def meanwhile(bench, call):
    """Makes a call that waits for the workers, while the bench does their work."""
    with ThreadPoolExecutor(1) as pool:
        answer = pool.submit(call)
        bench.run_until(answer.done)
        return answer.result()


class Mcp:
    def __init__(self, api, key, headers=(), **options):
        self._url, self._options = f"{api.url}/mcp", options
        self._headers = {"Authorization": f"Bearer {key}"} | dict(headers)

    def __call__(self, tool, **arguments):
        result = self._ask(lambda client: client.call_tool(tool, arguments))
        assert not result.is_error, result.content
        assert json.loads(result.content[0].text) == result.structured_content
        return result.structured_content

    def refusal(self, tool, **arguments):
        result = self._ask(lambda client: client.call_tool(tool, arguments))
        assert result.is_error, result.content
        return result.content[0].text

    def tools(self):
        return {tool.name: tool for tool in self._ask(lambda client: client.list_tools()).tools}

    def _ask(self, ask):
        async def asking():
            async with (
                httpx2.AsyncClient(headers=self._headers, timeout=60, verify=False) as http,
                Client(streamable_http_client(self._url, http_client=http), **self._options) as client,
            ):
                return await ask(client)

        return asyncio.run(asking())


def sending(*parts, configuration=(), tenant="", **message):
    parts = [{"text": part} if isinstance(part, str) else part for part in parts]
    message = {"messageId": str(uuid.uuid4()), "role": "ROLE_USER", "parts": parts} | message
    request = {"message": message, "configuration": dict(configuration), "tenant": tenant}
    return ParseDict(request, a2a.SendMessageRequest())


def state(task):
    return task["status"]["state"].removeprefix("TASK_STATE_")


def text(message):
    return "".join(part["text"] for part in message["parts"])


def history(task):
    return [text(message) for message in task.get("history", ())]


class A2a:
    """It finds the server by its card, and gives each answer as JSON."""

    def __init__(self, api, key, headers=()):
        self._url, self._headers = api.url, {"Authorization": f"Bearer {key}"} | dict(headers)

    @asynccontextmanager
    async def client(self, *, streaming=False):
        # Plain HTTP on loopback. Loading the certificates would take most of a test's time.
        async with httpx.AsyncClient(headers=self._headers, timeout=60, verify=False) as http:
            yield await create_client(self._url, ClientConfig(streaming=streaming, httpx_client=http))

    def send(self, *parts, wait=False, **message):
        request = sending(*parts, **message)
        request.configuration.return_immediately = not wait
        [answer] = self._stream("send_message", request, [], streaming=False)
        return answer["task"]

    def stream(self, *parts, heard, **message):
        return self._stream("send_message", sending(*parts, **message), heard)

    def subscribe(self, task, heard):
        return self._stream("subscribe", a2a.SubscribeToTaskRequest(id=task["id"]), heard)

    def get(self, task, **more):
        return self._ask("get_task", a2a.GetTaskRequest(id=task["id"], **more))

    def cancel(self, task):
        return self._ask("cancel_task", a2a.CancelTaskRequest(id=task["id"]))

    def list(self, **filters):
        return self._ask("list_tasks", ParseDict(filters, a2a.ListTasksRequest()))

    def _ask(self, method, request):
        async def asking():
            async with self.client() as client:
                return MessageToDict(await getattr(client, method)(request))

        return asyncio.run(asking())

    def _stream(self, method, request, heard, *, streaming=True):
        async def listening():
            async with self.client(streaming=streaming) as client:
                async for event in getattr(client, method)(request):
                    heard.append(MessageToDict(event))

        asyncio.run(listening())
        return heard
