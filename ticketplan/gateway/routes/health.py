"""For probes."""

from fastapi import Request

from ticketplan.domain.errors import UsageError
from ticketplan.gateway.guard import ANY_INPUT, PUBLIC, router, services_of
from ticketplan.gateway.problems import Problem

routes = router("health")


@routes.get("/healthz", openapi_extra=PUBLIC | ANY_INPUT)
async def health() -> dict[str, str]:
    """The process answers. This asks no other service."""
    return {"status": "ok"}


@routes.get("/readyz", openapi_extra=PUBLIC | ANY_INPUT)
async def readiness(request: Request) -> dict[str, str]:
    """Events can be committed. The broker does not count, since work waits for it in the database."""
    services = services_of(request)
    try:
        await services.quick.run(services.database.check, repeatable=True)
    except UsageError as error:
        raise Problem(503, str(error)) from None
    return {"status": "ready"}
