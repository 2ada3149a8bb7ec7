"""Joins a streamed completion into the reply that the server would have sent whole."""

import json
from collections.abc import Callable
from typing import Any

import httpx2

from ticketplan.nlp.chat.replies import Reply

ASKING = {"stream": True, "stream_options": {"include_usage": True}}


async def gathered(response: httpx2.Response, watch: Callable[[str], None]) -> Reply:
    """Raises httpx2.HTTPError if the stream breaks off."""
    said, finish = {"content": "", "refusal": ""}, None
    whole: dict[str, Any] = {}
    async for line in response.aiter_lines():
        if not line.startswith("data:"):
            continue
        if (data := line.removeprefix("data:").strip()) == "[DONE]":
            finish = finish or "stop"
            break
        try:
            chunk: dict[str, Any] = json.loads(data)
            if chunk.get("error"):
                return Reply(response.status_code, response.headers, data.encode())
            for choice in (chunk.get("choices") or ())[:1]:
                finish = choice.get("finish_reason") or finish
                said = {key: text + ((choice.get("delta") or {}).get(key) or "") for key, text in said.items()}
        except (ValueError, TypeError, AttributeError, RecursionError):
            return Reply(response.status_code, response.headers, b"")
        whole |= {"usage": chunk["usage"]} if chunk.get("usage") else {}
        watch(said["content"])
    if finish is None:
        raise httpx2.ReadError("the stream ended before the answer did")
    whole["choices"] = [{"message": said, "finish_reason": finish}]
    return Reply(response.status_code, response.headers, json.dumps(whole).encode())
