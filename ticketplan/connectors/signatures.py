"""Checks that a webhook comes from the helpdesk. Each raises NotAuthentic, and compares in constant time."""

import base64
import hmac
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime, timedelta

from pydantic import SecretStr

from ticketplan.connectors.base import NotAuthentic, Webhook

SECRET_HEADER = "x-ticketplan-secret"
MAX_AGE = timedelta(minutes=5)


def check_hmac(
    secret: SecretStr | None,
    webhook: Webhook,
    header: str,
    *,
    algorithm: str = "sha256",
    prefix: str = "",
    in_base64: bool = False,
    before_body: str = "",
) -> None:
    """The header holds `prefix` and the HMAC of `before_body` and the body, in hex unless `in_base64`."""
    digest = hmac.digest(_key(secret), _bytes(before_body) + webhook.body, algorithm)
    expected = prefix + (base64.b64encode(digest).decode() if in_base64 else digest.hex())
    given = webhook.headers.get(header.lower(), "").strip()
    if not given:
        raise NotAuthentic(f"The header {header} is missing. Give the webhook the connection's secret.")
    if not hmac.compare_digest(_bytes(given if in_base64 else given.lower()), _bytes(expected)):
        raise NotAuthentic(f"The signature in {header} is wrong. Give the webhook the connection's secret.")


def check_secret(secret: SecretStr | None, webhook: Webhook, header: str = SECRET_HEADER) -> None:
    """For a sender that cannot sign: the secret itself, in `header`, as a bearer token or as a basic password."""
    key = _key(secret)
    offered = [_bytes(webhook.headers.get(header.lower(), "").strip())]
    scheme, _, credential = webhook.headers.get("authorization", "").strip().partition(" ")
    if scheme.lower() == "bearer":
        offered.append(_bytes(credential.strip()))
    elif scheme.lower() == "basic":
        with suppress(ValueError):
            offered.append(base64.b64decode(credential).partition(b":")[2])
    if not any(hmac.compare_digest(one, key) for one in offered):
        raise NotAuthentic(f"Send the connection's secret in {header}, as a bearer token or as a basic password.")


def check_age(signed_at: str, read: Callable[[str], datetime], webhook: Webhook) -> None:
    """For a signature that covers a time. Check the signature first."""
    with suppress(ValueError, OverflowError):
        if abs(webhook.now - read(signed_at)) <= MAX_AGE:
            return
    raise NotAuthentic("The signature's time is missing or too far from now. Check both machines' clocks.")


def _key(secret: SecretStr | None) -> bytes:
    # Anyone can sign with an empty key.
    if secret is None or not secret.get_secret_value():
        raise NotAuthentic("This connection has no `secret`, so it takes no webhooks.")
    return _bytes(secret.get_secret_value())


def _bytes(text: str) -> bytes:
    return text.encode(errors="replace")
