"""`watch` for a pipe or a file: one line for each change."""

from __future__ import annotations

import time
from typing import TextIO

from continuity.ops.reporting.progress import Progress, Sight
from continuity.ops.reporting.wording import APART


class PlainView:
    def __init__(self, stream: TextIO) -> None:
        self._stream = stream
        self._said: dict[str, str] = {}

    def show(self, sight: Sight) -> None:
        for event in sight.events:
            words = ": ".join(filter(None, [event.outcome, event.text]))
            self._say(event.time, f"{event.line} {event.automation} {words}")
        for progress in sight.active:
            words = _in_words(progress)
            if self._said.get(progress.line) != words:
                self._said[progress.line] = words
                self._say(time.time(), words)

    def _say(self, when: float, words: str) -> None:
        print(time.strftime("%H:%M:%S", time.localtime(when)), words, file=self._stream, flush=True)


def _in_words(progress: Progress) -> str:
    parts = [
        f"step {progress.number} of {progress.total}",
        ": ".join(filter(None, [progress.doing, progress.activity])),
        progress.context,
        progress.cost,
        progress.check,
    ]
    return f"{progress.line} {progress.automation} {APART.join(filter(None, parts))}"
