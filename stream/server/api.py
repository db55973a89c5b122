"""All that `tmrw serve` answers."""

from pathlib import Path

from starlette.responses import FileResponse, Response
from starlette.routing import Mount
from starlette.staticfiles import StaticFiles

from stream.follower import Follower
from stream.server import openapi
from stream.server.bodies import json_response
from stream.server.decisions import Deciding
from stream.server.guard import Access, Guard
from stream.server.listening import Probes, guarded
from stream.server.live import Monitoring
from stream.server.normalizing import Normalizing
from stream.server.reviewing import Reviewing
from stream.server.routes import route, routes_of
from stream.server.topics import Topics
from stream.server.words import Words

DASHBOARD = Path(__file__).parent.parent / "dashboard"


class Api:
    def __init__(self, follower: Follower, is_synthetic: bool = False) -> None:
        monitoring = Monitoring(follower, is_synthetic)
        self._routes = routes_of(
            Normalizing(follower),
            Words(follower),
            Topics(follower),
            Reviewing(follower),
            Deciding(follower),
            monitoring,
            Probes(lambda: None),
            self,
        )

    def application(self, access: Access) -> Guard:
        return guarded(self._routes, access, Mount("/static", StaticFiles(directory=DASHBOARD)))

    @route("GET", "/openapi.json")
    def schema(self) -> Response:
        return json_response(openapi.schema(self._routes))

    @route("GET", "/")
    def dashboard(self) -> Response:
        return FileResponse(DASHBOARD / "index.html")
