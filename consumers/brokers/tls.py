"""How a broker's certificate is checked. Every client gets it from here, since each library's default differs."""

import ssl
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, urlencode, urlsplit

from ticketplan.domain.errors import UsageError

_FILES = ("ssl_ca_certs", "ssl_certfile", "ssl_keyfile")


@dataclass(frozen=True, repr=False)
class Address:
    url: str
    """Without its `ssl_` parameters, which kombu would put in place of `tls`."""
    tls: dict[str, Any]
    """As the scheme's library takes it. Empty without TLS."""


def address_of(url: str) -> Address:
    """Both brokers' URLs take redis-py's parameters."""
    parts = urlsplit(url)
    query = dict(parse_qsl(parts.query))
    given = {name: query.pop(name) for name in list(query) if name.startswith("ssl_")}
    if parts.scheme not in ("rediss", "amqps"):
        if given:
            raise UsageError("TICKETPLAN_BROKER_URL has TLS parameters, so it should start with rediss:// or amqps://.")
        return Address(url, {})
    for name in _FILES:
        if name in given and not Path(given[name]).is_file():
            raise UsageError(f"TICKETPLAN_BROKER_URL: {name} names {given[name]}, and there is no such file.")
    verified = given.pop("ssl_cert_reqs", "").lower() not in ("none", "cert_none")
    named = given.pop("ssl_check_hostname", "").lower() not in ("false", "no", "0") and verified
    options: dict[str, Any] = given | {"ssl_cert_reqs": ssl.CERT_REQUIRED if verified else ssl.CERT_NONE}
    if parts.scheme == "rediss":
        options["ssl_check_hostname"] = named
    elif unknown := given.keys() - set(_FILES):
        raise UsageError(f"TICKETPLAN_BROKER_URL: amqps:// takes no {min(unknown)}. It takes {', '.join(_FILES)}.")
    else:
        # py-amqp checks the name, and sends it as SNI, only if it is told one.
        options = {name.removeprefix("ssl_"): value for name, value in options.items()}
        options |= {"server_hostname": parts.hostname} if named else {}
    return Address(url.partition("?")[0] + (f"?{urlencode(query)}" if query else ""), options)
