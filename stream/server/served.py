"""The version of the model that answers a request."""

from starlette.exceptions import HTTPException

from normalizer import Normalizer
from stream.follower import Follower


def served(follower: Follower) -> Normalizer:
    """Ask once for each request, and keep the answer no longer: it holds a whole version in memory."""
    if normalizer := follower.normalizer:
        return normalizer
    raise HTTPException(503, follower.problem or "no version of the model is loaded yet", {"Retry-After": "2"})
