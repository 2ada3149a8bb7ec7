"""Tells whether what is sent to an address could be read on its way."""

from ipaddress import ip_address
from urllib.parse import urlsplit


def is_local(url: str) -> bool:
    """By its text alone. Any name but localhost may come to mean another machine."""
    try:
        host = urlsplit(url.strip()).hostname or ""
        return host == "localhost" or ip_address(host).is_loopback
    except ValueError:
        return False


def refuse_cleartext(url: str, waiver: str) -> None:
    """For an address that a key is sent to. Raises ValueError, which names `waiver` and never quotes the address."""
    if url.strip().lower().startswith("http:") and not is_local(url):
        raise ValueError(
            "a key would go unencrypted to another machine. "
            f"Use https://, or set {waiver} if nobody else can read that network"
        )
