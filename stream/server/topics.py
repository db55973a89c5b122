"""The route that lists what people are talking about."""

from typing import Annotated

from msgspec import Meta

from state.spaces.topics import TopicList
from stream.follower import Follower
from stream.server.routes import route
from stream.server.served import served


class Topics:
    def __init__(self, follower: Follower) -> None:
        self._follower = follower

    @route("GET", "/v1/topics")
    def topics(self, words: Annotated[int, Meta(ge=1, le=100, description="Of each topic.")] = 10) -> TopicList:
        """The LDA topics of the latest posts, largest first, with each one's share over time"""
        return served(self._follower).snapshot.topics(words)
