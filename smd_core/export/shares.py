"""The shares of the splits: reading them, and filling them with things of uneven length."""

import hashlib
import math
import re
from collections.abc import Mapping

from smd_core.errors import UsageError

Shares = dict[str, float]


def as_shares(split: str | Mapping[str, float]) -> Shares:
    """Shares that add up to 1, from "train=0.9,test=0.1" or a mapping. Percentages will do."""
    if isinstance(split, str):
        pairs = [part.partition("=")[::2] for part in split.split(",")]
    else:
        pairs = [(name, str(share)) for name, share in split.items()]

    def wrong(problem: str) -> UsageError:
        return UsageError(f"--split {split}: {problem}, as in train=0.9,dev=0.05,test=0.05")

    shares: Shares = {}
    for name, text in ((name.strip(), text) for name, text in pairs):
        try:
            share = float(text.strip().removesuffix("%"))
        except ValueError:
            raise wrong("write NAME=SHARE for each split") from None
        if not re.fullmatch(r"\w+", name, re.ASCII) or name.lower() == "all":
            raise wrong("a name has only letters, digits and _, and is not `all`")
        if name.lower() in map(str.lower, shares):
            raise wrong(f"name {name} only once")
        if not share > 0:
            raise wrong("each share must be above 0")
        shares[name] = share
    total = math.fsum(shares.values())
    if not any(math.isclose(total, whole, rel_tol=0.011) for whole in (1, 100)):
        raise wrong(f"the shares add up to {total:g}, but must make 1")
    return {name: share / total for name, share in shares.items()}


def smallest_first(shares: Shares) -> list[str]:
    return sorted(shares, key=lambda split: (shares[split], split))


def missed(shares: Shares, sizes: Mapping[str, float]) -> dict[str, float]:
    """The real share of each split that is off by over half its share, or by over ten points."""
    total = math.fsum(sizes.values()) or 1
    real = {split: sizes.get(split, 0) / total for split in shares}
    return {s: real[s] for s, wish in shares.items() if abs(real[s] - wish) > min(wish / 2, 0.1)}


def assign(
    seconds: Mapping[str, float], shares: Shares, earlier: Mapping[str, str]
) -> dict[str, str]:
    """Leave the `earlier` groups where they are, and make up the shares with the others.

    The smallest split picks first and the largest takes the rest. Each picks in a fixed order of
    its own that looks random, so a corpus that is built anew is split much as it was.
    """
    sides = {name: earlier[name] for name in seconds if name in earlier}
    total = math.fsum(seconds.values())
    *smaller, largest = smallest_first(shares)
    for index, split in enumerate(smaller):
        own = [seconds[name] for name, side in sides.items() if side == split]
        lacking, is_empty = shares[split] * total - math.fsum(own), not own
        free = sorted(seconds.keys() - sides.keys(), key=lambda name: _rank(split, name))
        # One group is left for each split to come that has none.
        spare = len(free) - len({*smaller[index + 1 :], largest} - set(sides.values()))
        for name in free:
            if spare > 0 and seconds[name] <= lacking:
                sides[name], is_empty = split, False
                lacking -= seconds[name]
                spare -= 1
        if spare > 0:
            shortest = min((name for name in free if name not in sides), key=seconds.__getitem__)
            if is_empty or seconds[shortest] < 2 * lacking:
                sides[shortest] = split
    return {name: sides.get(name, largest) for name in seconds}


def _rank(split: str, name: str) -> bytes:
    return hashlib.sha256(f"{split} {name}".encode()).digest()
