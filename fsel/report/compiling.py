"""When this process compiled kernels, so that a classifier's first run does not pass for a slow one."""

from threading import Lock
from time import monotonic

from numba.core import event

NOTICEABLE = 1.0  # seconds


class _Spans(event.Listener):
    """Compiling one kernel compiles those that it calls, and threads wait for each other: only the outermost counts."""

    def __init__(self) -> None:
        self.spans: list[list[float]] = []
        self._depth, self._lock = 0, Lock()

    def on_start(self, _: event.Event) -> None:
        with self._lock:
            if not self._depth:
                self.spans.append([monotonic(), float("inf")])
            self._depth += 1

    def on_end(self, _: event.Event) -> None:
        with self._lock:
            self._depth -= 1
            if not self._depth:
                self.spans[-1][1] = monotonic()


_SPANS = _Spans()
event.register("numba:compile", _SPANS)


def compiling_seconds(started: float, seconds: float) -> float:
    """How many of the `seconds` after the `monotonic` time `started` went on compiling. Zero unless noticeable."""
    total = sum(max(min(end, started + seconds) - max(start, started), 0) for start, end in _SPANS.spans)
    return total if total >= NOTICEABLE else 0.0
