from contextlib import ExitStack

import httpx
import pytest

from state.model import Model
from stream.follower import Builder, Follower
from stream.server import listening
from stream.server.api import Api
from stream.server.guard import Access
from stream.settings import NormalizeOptions


@pytest.fixture
def follower(small_model):
    follower = Follower(Model(small_model), Builder(NormalizeOptions()))
    follower.load_now()
    return follower


@pytest.fixture
def serve(follower):
    """Starts a server on loopback in this process, with the `Access` that it is given, and returns a client."""

    def start(**access):
        listener = stack.enter_context(listening.bind("127.0.0.1", 0, 0, None))
        application = Api(follower).application(Access(**{"listens_on_loopback": True} | access))
        stack.enter_context(listening.serving(application, listener))
        return stack.enter_context(httpx.Client(base_url=listening.address_of(listener), timeout=120))

    with ExitStack() as stack:
        yield start
