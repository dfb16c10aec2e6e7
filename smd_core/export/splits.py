"""Giving each recording to one split, for good."""

import hashlib
import json
import math
import re
import warnings
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path

from smd_core.errors import InputError, SmdWarning, UsageError
from smd_core.files import atomic

SPLITS = "splits.json"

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


def split_recordings(seconds: Mapping[str, float], shares: Shares, folder: Path) -> dict[str, str]:
    """Each recording's split. The corpus in `folder` remembers the choice for these shares."""
    path = folder / SPLITS
    remembered = _read(path)
    key = ",".join(f"{name}={share:.6g}" for name, share in sorted(shares.items()))
    earlier = remembered.get(key, {})
    contents: defaultdict[str, float] = defaultdict(float)
    for recording, its_seconds in seconds.items():
        contents[_content(recording)] += its_seconds
    sides = earlier | assign(contents, shares, earlier)
    if sides != earlier:
        try:
            with atomic(path) as partial:
                text = json.dumps(_read(path) | {key: sides}, indent=1, sort_keys=True)
                partial.write_text(text + "\n", encoding="utf-8")
        except OSError as error:
            message = (
                f"cannot write {path}: {error.strerror}; "
                "recordings may change their split when the corpus grows"
            )
            warnings.warn(message, SmdWarning, stacklevel=1)
    return {recording: sides[_content(recording)] for recording in seconds}


def assign(
    seconds: Mapping[str, float], shares: Shares, earlier: Mapping[str, str]
) -> dict[str, str]:
    """Leave the `earlier` recordings where they are, and make up the shares with the others.

    The smallest split picks first and the largest takes the rest. Each picks in a fixed order of
    its own that looks random, so a corpus that is built anew is split much as it was.
    """
    sides = {name: earlier[name] for name in seconds if name in earlier}
    total = math.fsum(seconds.values())
    *smaller, largest = sorted(shares, key=lambda split: (shares[split], split))
    for index, split in enumerate(smaller):
        own = [seconds[name] for name, side in sides.items() if side == split]
        lacking, is_empty = shares[split] * total - math.fsum(own), not own
        free = sorted(seconds.keys() - sides.keys(), key=lambda name: _rank(split, name))
        # One recording is left for each split to come that has none.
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


def _content(recording: str) -> str:
    """The digest that a recording's id ends in, which a renamed copy shares."""
    return re.sub(r"^.*_(?=[0-9a-f]{16,}$)", "", recording)


def _read(path: Path) -> dict[str, dict[str, str]]:
    try:
        return {key: dict(sides) for key, sides in json.loads(path.read_bytes()).items()}
    except FileNotFoundError:
        return {}
    except (ValueError, TypeError, AttributeError):
        raise InputError(f"{path} is damaged; restore it, or delete it to split anew") from None
