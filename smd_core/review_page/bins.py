"""Round places at which to divide a histogram, since each may become a threshold."""

import math
from decimal import Decimal

MOST_BINS = 24


def edges(low: float, high: float, *, whole: bool) -> list[str]:
    """Evenly spaced numbers above `low` and up to `high`, written as SQL and people read them."""
    least = max((high - low) / MOST_BINS, 1 if whole else 0)
    power = Decimal(10) ** math.floor(math.log10(least))
    step = next(power * times for times in (1, 2, 5, 10) if power * times >= least)
    first, last = (math.floor(Decimal(repr(end)) / step) for end in (low, high))
    return [f"{(step * n).normalize():f}" for n in range(first + 1, last + 1)]
