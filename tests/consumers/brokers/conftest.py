import uuid
from contextlib import ExitStack, closing

import pytest

from ticketplan.consumers.brokers.factory import open_broker
from ticketplan.settings import Settings


@pytest.fixture
def server(request):
    """Parametrised with the name of a broker's fixture."""
    return request.getfixturevalue(request.param)


@pytest.fixture
def prefix():
    return f"q{uuid.uuid4().hex[:12]}"


@pytest.fixture
def connect(prefix):
    """Opens a client of a broker. Those of one test share their queues."""
    with ExitStack() as stack:

        def opened(url, **settings):
            config = Settings(queue_prefix=prefix, **settings).consumers(url)
            return stack.enter_context(closing(open_broker(config)))

        yield opened
