"""Answers posts that arrive together in one call, which costs far less than a call each. None waits for company."""

import asyncio
from collections import deque

from normalizer import Normalizer, Result

_TURN_CHARACTERS = 8000  # After this many, the event loop gets a turn before the rest are answered.


class Batcher:
    def __init__(self) -> None:
        self._waiting: deque[tuple[Normalizer, str, asyncio.Future[Result]]] = deque()

    def normalize(self, normalizer: Normalizer, text: str) -> asyncio.Future[Result]:
        loop = asyncio.get_running_loop()
        if not self._waiting:
            loop.call_soon(self._answer)
        answer = loop.create_future()
        self._waiting.append((normalizer, text, answer))
        return answer

    def _answer(self) -> None:
        texts, answers, size = [], [], 0
        while self._waiting and size < _TURN_CHARACTERS:
            # The last to arrive has the newest version, which answers them all.
            normalizer, text, answer = self._waiting.popleft()
            if not answer.done():
                texts.append(text)
                answers.append(answer)
                size += len(text)
        if self._waiting:
            asyncio.get_running_loop().call_soon(self._answer)
        try:
            for answer, result in zip(answers, normalizer.normalize_many(texts), strict=True):
                answer.set_result(result)
        except Exception as error:
            for answer in answers:
                answer.set_exception(error)
