"""Answers posts that arrive together in one call, which costs far less than a call each. None waits for company."""

import asyncio

from normalizer import Normalizer, Result


class Batcher:
    def __init__(self) -> None:
        self._waiting: list[tuple[str, asyncio.Future[Result]]] = []

    def normalize(self, normalizer: Normalizer, text: str) -> asyncio.Future[Result]:
        loop = asyncio.get_running_loop()
        if not self._waiting:
            loop.call_soon(self._answer, normalizer)
        self._waiting.append((text, loop.create_future()))
        return self._waiting[-1][1]

    def _answer(self, normalizer: Normalizer) -> None:
        waiting, self._waiting = [pair for pair in self._waiting if not pair[1].done()], []
        try:
            for (_, answer), result in zip(
                waiting, normalizer.normalize_many(text for text, _ in waiting), strict=True
            ):
                answer.set_result(result)
        except Exception as error:
            for _, answer in waiting:
                answer.set_exception(error)
