"""oidc-provider-mock, an OpenID provider on loopback."""

from contextlib import contextmanager

import pytest
from oidc_provider_mock import run_server_in_thread


@contextmanager
def identity_provider(faults=None):
    """`faults` maps a path to the status with which it is answered the next time, and only then."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("AUTHLIB_INSECURE_TRANSPORT", "1")
        with run_server_in_thread(require_nonce=True) as server:
            provider = server.app

            def faulty(environ, start_response):
                if status := (faults or {}).pop(environ["PATH_INFO"], None):
                    start_response(f"{status} Fault", [("content-type", "application/json")])
                    return [b"{}"]
                return provider(environ, start_response)

            server.app = faulty
            yield f"http://127.0.0.1:{server.server_port}"
