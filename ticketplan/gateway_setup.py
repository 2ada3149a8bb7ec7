"""Wires the gateway to an installation."""

import secrets
from functools import partial

from pydantic import SecretStr

from ticketplan import checkpoints
from ticketplan.actions.registry import installed_kinds
from ticketplan.gateway.services import Wiring
from ticketplan.homes import prepare_home
from ticketplan.installation import Installation
from ticketplan.planner.policy.model import Policy
from ticketplan.planner.policy.normalisation import ReadExamples
from ticketplan.planner.policy.parser import parse_policy
from ticketplan.policy_files import beyond_the_models
from ticketplan.settings import Settings


def wiring(here: Installation, *, alone: bool = False) -> Wiring:
    """`alone` says that this is the only gateway."""
    settings = here.settings
    here.check_durable()
    here.tenant("default")
    # A broker that must not be used is refused now. Each thread opens a connection of its own.
    here.broker.close()
    return Wiring(
        settings.model_copy(update={"token_secret": _token_secret(settings, alone)}),
        here.database,
        here.intake_uow_factory,
        here.connections,
        _policy_from,
        lambda policy: [message for _, message in beyond_the_models(settings, policy)],
        partial(checkpoints.evidence, settings, here.database),
    )


def _token_secret(settings: Settings, alone: bool) -> SecretStr | None:
    """Of several replicas on an external database, each would make a different one."""
    if settings.token_secret or (settings.database_url and not alone):
        return settings.token_secret
    path = settings.home / "token-secret"
    prepare_home(settings.home)
    path.touch(mode=0o600)
    if not path.read_text():
        path.write_text(secrets.token_urlsafe(48))
    return SecretStr(path.read_text())


def _policy_from(text: str, read_examples: ReadExamples | None) -> Policy:
    return parse_policy(text, "policy", read_examples=read_examples, kinds=installed_kinds())
