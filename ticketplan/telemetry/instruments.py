"""What the packages' metrics have in common."""

from itertools import product
from typing import TypeVar

from prometheus_client import Counter, Histogram

M = TypeVar("M", Counter, Histogram)

SECONDS = (0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 15, 60, 300, 1800)


def counter(name: str, meaning: str, **labels: tuple[str, ...]) -> Counter:
    return _from_zero(Counter(f"ticketplan_{name}", meaning, list(labels)), labels)


def histogram(name: str, meaning: str, **labels: tuple[str, ...]) -> Histogram:
    return _from_zero(Histogram(f"ticketplan_{name}", meaning, list(labels), buckets=SECONDS), labels)


def _from_zero(metric: M, labels: dict[str, tuple[str, ...]]) -> M:
    """Prometheus misses the first increase of a series that was not there before it."""
    for values in product(*labels.values()) if labels else ():
        metric.labels(*values)
    return metric
