"""The tenant's policy and its versions."""

from datetime import datetime
from typing import Annotated, Any

from fastapi import Depends, Query, Request
from pydantic import BaseModel, ConfigDict, Field

from ticketplan.actions.registry import edit_kinds, installed_kinds
from ticketplan.gateway.access.scopes import Scope
from ticketplan.gateway.bodies import text_of
from ticketplan.gateway.guard import Visit, Visiting, needs, router, slow
from ticketplan.gateway.pagination import BY_NUMBER, Page, Paged
from ticketplan.gateway.problems import Problem
from ticketplan.gateway.routes.schema import takes
from ticketplan.planner.policy.calendar_checks import as_written
from ticketplan.planner.proofs import policy_check, prover
from ticketplan.policy_warnings import errors_in, untranslated_in, warnings_about
from ticketplan.store import policies
from ticketplan.store.policies import Publication

_NOTE_LENGTH = 1000
_BODY = takes("application/yaml", {"description": "A policy, as YAML or JSON. It cannot name files."})
_MAY_READ = needs(Scope.READ, Scope.POLICIES)

routes = router("policies")


class Version(BaseModel):
    version: int
    hash: str
    name: str
    note: str
    published_by: str
    published_at: datetime
    restores: int | None
    in_force: bool


class WholePolicy(Version):
    policy: dict[str, Any]


class Published(BaseModel):
    version: int
    name: str
    hash: str
    changed: bool
    restores: int | None = None
    warnings: list[str] = []


class Rollback(BaseModel):
    model_config = ConfigDict(extra="forbid")

    version: Annotated[int | None, Field(ge=1, description="By default, the one before that in force.")] = None
    note: Annotated[str, Field(max_length=_NOTE_LENGTH, description="Why, for the history.")] = ""


async def _text(request: Request) -> str:
    return text_of(await request.body())


PolicyText = Annotated[str, Depends(_text)]


@routes.get("/v1/policies", response_model=Page[Version], openapi_extra=_MAY_READ)
def list_policies(visit: Visiting, paging: Paged) -> dict[str, Any]:
    """The published versions, oldest first."""
    with visit.reading() as transaction:
        history = policies.history(transaction)
    later = history[paging.after(BY_NUMBER, 0) :]
    return paging.page(later, lambda one: one.version, lambda one: [_version(one, history)])


@routes.get("/v1/policies/current", response_model=WholePolicy, openapi_extra=_MAY_READ)
def get_current_policy(visit: Visiting) -> dict[str, Any]:
    return _whole(visit, None)


@routes.get("/v1/policies/{version}", response_model=WholePolicy, openapi_extra=_MAY_READ)
def get_policy(visit: Visiting, version: int) -> dict[str, Any]:
    return _whole(visit, version)


@routes.post("/v1/policies/check", openapi_extra=needs(Scope.POLICIES) | _BODY)
@slow
def check_policy(visit: Visiting, text: PolicyText) -> dict[str, Any]:
    """Prove its rules, and find dead ends and unused actions. Nothing is stored."""
    wiring = visit.services.wiring
    policy = wiring.read_policy(text, None)
    warnings = [*wiring.policy_warnings(policy), *map(str, warnings_about(policy, text, "policy"))]
    errors = list(map(str, errors_in(policy, text, "policy")))
    report = policy_check.check(policy, edits=edit_kinds(installed_kinds())).to_json()
    untranslated = list(map(str, untranslated_in(policy, text, "policy")))
    return report | {"hash": policy.hash, "errors": errors, "warnings": warnings, "untranslated": untranslated}


@routes.post("/v1/policies", openapi_extra=needs(Scope.POLICIES) | _BODY)
@slow
def publish_policy(
    visit: Visiting,
    text: PolicyText,
    note: Annotated[str, Query(max_length=_NOTE_LENGTH, description="Why, for the history.")] = "",
) -> Published:
    """Put it in force. One whose rules are not proved is refused."""
    wiring = visit.services.wiring
    policy = wiring.read_policy(text, None)
    if not (proof := prover.prove(policy)).proved:
        found: dict[str, Any] = proof.to_json()
        raise Problem(422, "The policy is not proved to keep its rules, so it is not published.", **found)
    warnings = [*map(str, errors_in(policy, text, "policy")), *wiring.policy_warnings(policy)]
    with visit.writing() as transaction:
        version, changed = policies.publish(transaction, policy, note=note.strip(), by=visit.caller.name)
    return Published(version=version, name=policy.name, hash=policy.hash, changed=changed, warnings=warnings)


@routes.post("/v1/policies/rollback", openapi_extra=needs(Scope.POLICIES))
def roll_back_policy(visit: Visiting, given: Rollback | None = None) -> Published:
    """Put an earlier policy back in force, as a new version."""
    given = given or Rollback()
    with visit.writing() as transaction:
        earlier, version, changed = policies.roll_back(
            transaction, given.version, note=given.note.strip(), by=visit.caller.name
        )
    return Published(version=version, name=earlier.name, hash=earlier.hash, changed=changed, restores=earlier.version)


def _whole(visit: Visit, version: int | None) -> dict[str, Any]:
    with visit.reading() as transaction:
        history = policies.history(transaction)
        if version is not None and not 1 <= version <= len(history):
            raise Problem(404, f"There is no version {version}; the newest is {len(history)}.")
        found = policies.publication(history, version)
        policy = policies.load(transaction, found.hash)
    return _version(found, history) | {"policy": as_written(policy)}


def _version(one: Publication, history: list[Publication]) -> dict[str, Any]:
    return one._asdict() | {"in_force": one is history[-1]}
