"""What each kind of server takes in a request. A server that turns something down anyway is asked without it."""

import json
import re
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from ticketplan.domain.errors import UsageError

_BOUNDS = ("maxLength", "maxItems")


class Profile(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    output: Literal["json_schema", "json_object", "plain"] = "json_schema"
    token_parameter: Literal["max_tokens", "max_completion_tokens"] | None = "max_tokens"
    temperature: bool = True
    bounds: bool = True
    """The schema may limit lengths. Without that, a small model writes until its tokens run out."""
    stream: bool = True
    """A draft is asked for piece by piece, so that people can watch it being written."""
    extra_body: dict[str, Any] = {}
    thinking_tokens: int = Field(1024, ge=0, le=100_000)
    max_input_tokens: int | None = Field(None, ge=256)
    """For a server that would cut a longer prompt without saying so."""
    key_header: Literal["authorization", "api-key"] = "authorization"

    def parameters(self, name: str, schema: dict[str, Any], answer_tokens: int) -> dict[str, Any]:
        body: dict[str, Any] = {"temperature": 0} if self.temperature else {}
        if self.token_parameter:
            body[self.token_parameter] = self.thinking_tokens + answer_tokens
        if self.output == "json_object":
            body["response_format"] = {"type": self.output}
        elif self.output == "json_schema":
            wanted = {"name": name, "strict": True, "schema": schema if self.bounds else _unbounded(schema)}
            body["response_format"] = {"type": self.output, "json_schema": wanted}
        return body | self.extra_body

    def heeding(self, complaint: str) -> "Profile":
        """Without what a server's complaint names. No change is ever undone, so asking again comes to an end."""

        def names(*words: str) -> bool:
            return any(re.search(rf"\b{re.escape(word)}\b", complaint) for word in words)

        changes: dict[str, Any] = {"extra_body": {k: v for k, v in self.extra_body.items() if not names(k)}}
        if names("temperature"):
            changes["temperature"] = False
        if names("stream", "stream_options", "streaming"):
            changes["stream"] = False
        if self.token_parameter and names(self.token_parameter):
            newer = self.token_parameter == "max_tokens" and names("max_completion_tokens")
            changes["token_parameter"] = "max_completion_tokens" if newer else None
        if self.output == "json_schema" and self.bounds and names(*_BOUNDS):
            changes["bounds"] = False
        elif names("response_format", self.output) or (self.output != "plain" and "json mode" in complaint.lower()):
            changes["output"] = "json_object" if self.output == "json_schema" else "plain"
        return self.model_copy(update=changes)


PROFILES = {
    "generic": Profile(),
    "openai": Profile(token_parameter="max_completion_tokens", thinking_tokens=8192, extra_body={"store": False}),
    "azure": Profile(token_parameter="max_completion_tokens", thinking_tokens=8192, bounds=False, key_header="api-key"),
    "vllm": Profile(),
    "ollama": Profile(max_input_tokens=3500),
    "llamacpp": Profile(),
    "deepseek": Profile(output="json_object", thinking_tokens=4096),
    "qwen": Profile(output="json_object", extra_body={"enable_thinking": False}),
}
_PLACES = {
    "openai": r"(.*\.)?api\.openai\.com",
    "azure": r".*\.azure\.(com|us|cn)",
    "deepseek": r"api\.deepseek\.com",
    "qwen": r".*\.aliyuncs\.com",
    "ollama": r".*:11434",
}


def profile_for(place: str, written: str | None, setting: str) -> Profile:
    """`written` is a profile's name, or a JSON object of changes to the one named `like`. By default the host tells."""
    usual = next((name for name, host in _PLACES.items() if re.fullmatch(f"{host}(:443)?", place.lower())), "generic")
    written = (written or usual).strip()
    try:
        changes = json.loads(written) if written.startswith("{") else {"like": written}
        like = re.sub(r"[\W_]", "", str(changes.pop("like", usual)).lower())
        if like not in PROFILES:
            raise UsageError(f"{setting} names no profile; choose one of {', '.join(PROFILES)}")
        return Profile.model_validate(PROFILES[like].model_dump() | changes)
    except ValidationError as error:
        problem = error.errors()[0]
        raise UsageError(f"{setting}: {problem['loc'][0]}: {problem['msg']}; the keys are like, {_KEYS}") from None
    except ValueError:
        raise UsageError(
            f'{setting} is not valid JSON; write it like {{"like": "ollama", "temperature": false}}'
        ) from None


_KEYS = ", ".join(Profile.model_fields)


def _unbounded(schema: Any) -> Any:
    if isinstance(schema, list):
        return list(map(_unbounded, schema))
    if not isinstance(schema, dict):
        return schema
    # A property may have a bound's name, but is never a number.
    return {key: _unbounded(value) for key, value in schema.items() if not (key in _BOUNDS and isinstance(value, int))}
