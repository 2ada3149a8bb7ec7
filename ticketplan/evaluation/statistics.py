"""How far a share on few cases can be trusted."""

import math
from collections.abc import Sequence

_Z = 1.959964


def interval(hits: int, total: int) -> tuple[float, float] | None:
    """Wilson's, at 95%. Unlike the usual one it has a width at 0 and at 100%."""
    if not total:
        return None
    middle = (hits + _Z**2 / 2) / (total + _Z**2)
    half = _Z * math.sqrt(hits * (total - hits) / total + _Z**2 / 4) / (total + _Z**2)
    return round(max(middle - half, 0), 4), round(min(middle + half, 1), 4)


def kappa(pairs: Sequence[tuple[bool, bool]]) -> float | None:
    """Cohen's: 0 for agreement by chance, as of a judge that passes everything. None if chance explains it all."""
    if not pairs:
        return None
    one, other = (sum(side) / len(pairs) for side in zip(*pairs, strict=True))
    chance = one * other + (1 - one) * (1 - other)
    agreed = sum(first == second for first, second in pairs) / len(pairs)
    return round((agreed - chance) / (1 - chance), 4) if chance < 1 else None
