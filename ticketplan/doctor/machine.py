"""Checks of what this machine is told: its settings, the model, the signing key and where traces go."""

import os
import socket
from collections.abc import Iterator
from urllib.parse import urlsplit

from ticketplan import checkpoints
from ticketplan.audit.chain import files
from ticketplan.connection_file import variables_in
from ticketplan.doctor.findings import Finding, fine, warning, wrong
from ticketplan.nlp.config import Use
from ticketplan.nlp.startup import endpoints_away
from ticketplan.planner.errors import nearest
from ticketplan.settings import PREFIX, Settings
from ticketplan.supervisor import SUPERVISED
from ticketplan.telemetry import tracing

_ENDPOINTS: dict[Use, str] = {"llm": "The endpoint", "llm_fallback": "The second endpoint", "judge": "The judge"}


def environment(settings: Settings) -> Iterator[Finding]:
    known = [f"{PREFIX}{name.upper()}" for name in (*Settings.model_fields, "tenant")]
    used = {*known, SUPERVISED, *variables_in(settings)}
    for name in sorted(name for name in os.environ if name.startswith(PREFIX) and name.upper() not in used):
        # Kubernetes makes variables of services' names, so only what looks like a slip is one.
        if close := nearest(name.removeprefix(PREFIX), (one.removeprefix(PREFIX) for one in known), cutoff=0.75):
            yield wrong(f"{name} is no setting, and is ignored. Did you mean {PREFIX}{close}?")
    if (settings.database_url is None) != (settings.broker_url is None):
        yield wrong("Workers need both TICKETPLAN_DATABASE_URL and TICKETPLAN_BROKER_URL, or neither.")
    if settings.oidc_issuer and settings.database_url and not settings.token_secret:
        yield wrong("Nobody can sign in without TICKETPLAN_TOKEN_SECRET. Set it to 32 or more random characters.")


def model(settings: Settings) -> Iterator[Finding]:
    config = settings.nlp
    away = endpoints_away(config)
    for use, words in _ENDPOINTS.items():
        if use in away:
            spare = "llm_fallback" if use == "llm" else "llm"
            covered = use != "judge" and getattr(config, f"{spare}_base_url") and spare not in away
            yield (warning if covered else wrong)(str(away[use]))
        elif config.endpoint(use).base_url:
            yield fine(f"{words} answers.")
    if config.reads_embedded:
        yield fine(f"Embedded ({config.embedding_model}). The NLP service prepares it when it starts.")


def signing(settings: Settings) -> Iterator[Finding]:
    if path := checkpoints.key_path(settings):
        files.private_key(path)
        if path.stat().st_mode & 0o004:
            yield warning(f"Anyone on this machine can read the signing key. Run `chmod o-r {path}`.")
    elif settings.database_url:
        yield warning(checkpoints.NO_KEY)


def traces() -> Iterator[Finding]:
    if not (endpoint := tracing.endpoint()):
        yield fine("None are exported. OTEL_EXPORTER_OTLP_ENDPOINT turns that on.")
        return
    try:
        url = urlsplit(endpoint)
        port = url.port or {"http": 80, "https": 443}[url.scheme]
        if port == 4317 or os.environ.get("OTEL_EXPORTER_OTLP_PROTOCOL") == "grpc":
            yield warning("Traces go by HTTP, and this looks like gRPC. Name the collector's HTTP port, often 4318.")
        socket.create_connection((url.hostname, port), 5).close()
    except (OSError, ValueError, KeyError):
        yield warning("The collector cannot be reached. OTEL_EXPORTER_OTLP_ENDPOINT is like http://collector:4318.")
