"""The voices in one recording's clips."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

import smd_core as smd

from ...diarizers.readouts import identity
from ...diarizers.voiceprints import summed_traits
from ..readable import readable
from .linking import People

ENOUGH, LONGEST = 60, 30  # the seconds that are heard of a voice, and of one clip
CHANCE, SHORTEST = 2.5, 3  # seconds: how far words skew a direction, and the least that count


class Voice(NamedTuple):
    """Clips that one person speaks in, their mean direction, and the seconds it was taken from."""

    ids: list[str]
    direction: smd.Floats
    seconds: float


class _Heard(NamedTuple):
    """The sums of a clip's traits and of their weights, and its seconds."""

    traits: smd.Floats
    weight: float
    seconds: float


def hear(corpus: smd.Corpus, clips: Sequence[smd.Clip]) -> list[Voice]:
    """A voice for each `speaker`. Clips without one are grouped by their sound."""
    named = defaultdict(list)
    for clip in clips:
        named[clip.speaker].append(clip)
    nameless = named.pop(None, [])
    chosen = [*nameless, *(clip for own in named.values() for clip in _spread(own))]
    sketched = readable(corpus, sorted(chosen, key=lambda clip: clip.start), _sums)
    heard = {clip.id: _Heard(sums[:-2], *sums[-2:].tolist()) for clip, sums in sketched}

    groups = [[clip.id for clip in own] for own in named.values()]
    groups += _alike({clip.id: heard[clip.id] for clip in nameless if clip.id in heard})
    parts = [[heard[id] for id in ids if id in heard] for ids in groups]
    return [Voice(ids, *_pooled(own)) for ids, own in zip(groups, parts, strict=True) if own]


def _sums(clip: smd.Clip, samples: smd.Floats) -> np.ndarray:
    """The fields of `_Heard`, end to end."""
    samples = samples[: LONGEST * clip.sample_rate]
    seconds = len(samples) / clip.sample_rate
    return np.hstack([*summed_traits(samples, clip.sample_rate), seconds], dtype=np.float32)


def _spread(clips: list[smd.Clip]) -> list[smd.Clip]:
    """Enough of the clips, from all over the recording."""
    return clips[:: max(1, int(sum(min(clip.duration, LONGEST) for clip in clips) / ENOUGH))]


def _pooled(parts: Iterable[_Heard]) -> tuple[smd.Floats, float]:
    traits, weight, seconds = (np.sum(column, axis=0) for column in zip(*parts, strict=True))
    return identity(traits / (weight + 1e-9)), float(seconds)


def _alike(heard: dict[str, _Heard]) -> list[list[str]]:
    """A short clip's direction strays, so it is lengthened to make up for that."""
    if not heard:
        return []
    directions, seconds = map(
        np.array, zip(*(_pooled([one]) for one in heard.values()), strict=True)
    )
    directions *= np.sqrt(1 + CHANCE / seconds.clip(SHORTEST))[:, None]
    groups = defaultdict(list)
    for id, group in zip(heard, People(directions, seconds, list(heard)).link(), strict=True):
        groups[group].append(id)
    return list(groups.values())
