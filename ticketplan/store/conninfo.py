"""The parameters of a connection to Postgres, ours or an `sql` action's. They are safer than libpq's defaults."""

import ipaddress
import os
import ssl
from typing import Any

import certifi
from psycopg.conninfo import conninfo_to_dict

NO_AUTHORITY = "none"
TLS_ADVICE = "In the URL, `?sslrootcert=FILE` names a private authority, and `?sslmode=disable` does without TLS."


def parameters_of(url: str, *, writes: bool) -> dict[str, Any]:
    """Raises psycopg.ProgrammingError, whose message repeats the URL."""
    given: dict[str, Any] = conninfo_to_dict(url)
    # A standby is passed over, for the URL's next host or for a later try.
    primary = {"target_session_attrs": "read-write"} if writes and "PGTARGETSESSIONATTRS" not in os.environ else {}
    return primary | given | _verification(given)


def is_about_tls(error: Exception) -> bool:
    return any(word in str(error) for word in ("SSL", "certificate"))


def _verification(given: dict[str, Any]) -> dict[str, str]:
    """libpq's `require` believes any certificate, and its `prefer` does without TLS if the server says so."""

    def setting(name: str) -> str:
        return str(given.get(name) or os.environ.get(f"PG{name.upper()}", ""))

    mode, authority = setting("sslmode"), setting("sslrootcert")
    if mode == "disable" or authority == NO_AUTHORITY:
        return {}
    if mode in ("", "allow", "prefer"):
        hosts = f"{setting('host')},{setting('hostaddr')}".split(",")
        # A service file may name any host.
        if not (authority or setting("service")) and all(map(_is_here, hosts)):
            return {}
    elif mode != "require":
        return {"sslrootcert": authority or _authorities()}
    return {"sslmode": "verify-full", "sslrootcert": authority or _authorities()}


def _is_here(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() in ("", "localhost") or host.startswith(("/", "@"))


def _authorities() -> str:
    """Not `system`: the driver's own OpenSSL looks for that where the machine that built it had it."""
    own = os.path.expanduser("~/.postgresql/root.crt")  # noqa: PTH111 (it must work for a user with no home)
    return own if os.access(own, os.R_OK) else ssl.get_default_verify_paths().cafile or certifi.where()
