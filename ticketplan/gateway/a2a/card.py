"""The agent card. Anyone may read it, so it says nothing of any tenant or policy."""

from importlib.metadata import version

from a2a.server.request_handlers.response_helpers import agent_card_to_dict
from a2a.types.a2a_pb2 import (
    AgentCapabilities,
    AgentCard,
    AgentInterface,
    AgentSkill,
    HTTPAuthSecurityScheme,
    SecurityRequirement,
    SecurityScheme,
    StringList,
)
from fastapi.responses import JSONResponse

from ticketplan.gateway.access.scopes import Scope

_VERSION = version("ticketplan")
_MODES = ["text/plain", "application/json"]


def answer(base_url: str) -> JSONResponse:
    bearer = HTTPAuthSecurityScheme(scheme="Bearer", description=f"An API key or a token with the scope {Scope.A2A}.")
    skill = AgentSkill(
        id="work_ticket",
        name="Work a ticket",
        description=(
            "Send the ticket's words as text, and its custom fields as one JSON object. Of a file, only its "
            "name, type and size are kept. The artifact has the replies, and the ticket's status, tags and outcome."
        ),
        tags=["support", "tickets"],
        examples=["Where is my order AB-123456?"],
    )
    card = AgentCard(
        name="Ticketplan",
        description="Works support tickets under a policy. It asks for what is missing, or hands over to a person.",
        version=_VERSION,
        supported_interfaces=[
            AgentInterface(url=f"{base_url.rstrip('/')}/a2a", protocol_binding="JSONRPC", protocol_version="1.0")
        ],
        capabilities=AgentCapabilities(streaming=True, push_notifications=False),
        security_schemes={"bearer": SecurityScheme(http_auth_security_scheme=bearer)},
        security_requirements=[SecurityRequirement(schemes={"bearer": StringList()})],
        default_input_modes=[*_MODES, "*/*"],
        default_output_modes=_MODES,
        skills=[skill],
    )
    return JSONResponse(agent_card_to_dict(card))
