"""oidc-provider-mock, an OpenID provider on loopback."""

from contextlib import contextmanager

import pytest
from oidc_provider_mock import run_server_in_thread


@contextmanager
def identity_provider():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("AUTHLIB_INSECURE_TRANSPORT", "1")
        with run_server_in_thread(require_nonce=True) as server:
            yield f"http://127.0.0.1:{server.server_port}"
