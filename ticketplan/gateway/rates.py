"""Token buckets, kept by each gateway process for itself."""

from collections import OrderedDict
from collections.abc import Callable, Hashable

_KEPT = 50_000


class Buckets:
    """For the event loop's thread alone."""

    def __init__(self, per_second: float, burst: float, clock: Callable[[], float]) -> None:
        self._per_second, self._burst, self._clock = per_second, max(1, burst), clock
        self._levels: OrderedDict[Hashable, tuple[float, float]] = OrderedDict()

    def take(self, key: Hashable) -> float:
        """Zero if there was a token, and otherwise the seconds until there is one."""
        now = self._clock()
        level, then = self._levels.pop(key, (self._burst, now))
        level = min(self._burst, level + max(0, now - then) * self._per_second)
        self._levels[key] = (level - 1 if level >= 1 else level), now
        if len(self._levels) > _KEPT:
            self._levels.popitem(last=False)
        return max(0, 1 - level) / self._per_second

    def give_back(self, key: Hashable) -> None:
        if key in self._levels:
            level, then = self._levels[key]
            self._levels[key] = level + 1, then
