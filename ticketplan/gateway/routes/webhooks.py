"""Helpdesks' webhooks. The signature is the credential, and the connection says whose they are."""

from datetime import UTC, datetime
from typing import Any

import structlog
from fastapi import Request

from ticketplan.connectors.base import Heard, Helpdesk, NotAuthentic, Webhook
from ticketplan.consumers.worker_loop import describe
from ticketplan.domain.errors import InvalidEventError, OutageError
from ticketplan.gateway.guard import SIGNED, router, services_of
from ticketplan.gateway.intake import Item, Refused
from ticketplan.gateway.problems import Problem
from ticketplan.gateway.routes.events import Receipt, receipt
from ticketplan.gateway.routes.schema import takes
from ticketplan.gateway.services import Services
from ticketplan.service.ingestion import Arrival
from ticketplan.store import polling, tenants

log = structlog.get_logger()

_BODY = takes("application/octet-stream", {"type": "string", "format": "binary"})

routes = router("events")


class WebhookReceipt(Receipt):
    poll: bool
    ignored: str | None


@routes.post(
    "/v1/webhooks/{connection}",
    response_model=WebhookReceipt,
    response_model_exclude_unset=True,
    openapi_extra=SIGNED | _BODY,
)
async def receive_webhook(connection: str, request: Request) -> dict[str, Any]:
    """Answers 200 once all that it brought is committed, be it in quarantine: sending it again would not mend it."""
    services = services_of(request)
    helpdesk = services.wiring.connections.helpdesks.get(connection)
    now = datetime.fromtimestamp(services.wiring.clock(), UTC)
    webhook = Webhook(await request.body(), dict(request.headers), now)
    if helpdesk is None or not await services.hearing.run(lambda: _authentic(helpdesk, webhook)):
        raise Problem(401, "There is no such connection, or the signature or secret is wrong.")
    # Only now, so that a stranger cannot use up the connection's share. Helpdesks retry a 503, and not all a 429.
    if wait := services.rates.take(connection):
        raise Problem(503, "This connection's webhooks come too fast. Send it again.", retry_after=wait)
    heard, items = await services.hearing.run(lambda: _hear(helpdesk, webhook))
    if helpdesk.tenant not in services.tenants_seen:
        await services.quick.run(lambda: _require_tenant(services, helpdesk), repeatable=True)
    fates = await services.intake.take(helpdesk.tenant, items)
    if heard.poll:
        await services.quick.run(lambda: _hurry(services, helpdesk), repeatable=True)
    return receipt(items, fates) | {"poll": heard.poll, "ignored": heard.ignored}


def _authentic(helpdesk: Helpdesk, webhook: Webhook) -> bool:
    try:
        helpdesk.verify(webhook)
    except Exception as error:
        reason = str(error) if isinstance(error, NotAuthentic) else describe(error)
        log.warning("webhook_refused", connection=helpdesk.name, reason=reason)
        return False
    return True


def _hear(helpdesk: Helpdesk, webhook: Webhook) -> tuple[Heard, list[Item]]:
    try:
        heard = helpdesk.hear(webhook)
        return heard, [Arrival(event, event.to_json().encode()) for event in heard.events]
    except InvalidEventError as error:
        reason = str(error)
    except Exception as error:
        log.error("webhook_failed", connection=helpdesk.name, error=describe(error))
        reason = f"Ticketplan failed on this webhook ({describe(error)}); please report that"
    return Heard(), [Refused(webhook.body, reason, f"webhook {helpdesk.name}")]


def _require_tenant(services: Services, helpdesk: Helpdesk) -> None:
    if not tenants.exists(services.database, helpdesk.tenant):
        raise OutageError(f"The connection {helpdesk.name} is for the tenant {helpdesk.tenant}. Run `tenant create`.")
    services.tenants_seen.add(helpdesk.tenant)


def _hurry(services: Services, helpdesk: Helpdesk) -> None:
    with services.database.transaction(helpdesk.tenant) as transaction:
        polling.hurry(transaction, helpdesk.name)
