"""Running measure plugins on a clip, and checking the columns that they give."""

import inspect
import math
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from smd_core.api import segment
from smd_core.audio.blocks import Block, Floats
from smd_core.audio.mix import mono
from smd_core.clips.clip import Clip
from smd_core.corpus.columns import RESERVED
from smd_core.errors import PluginError, blame
from smd_core.options import OFFERED
from smd_core.pipeline.loader import load
from smd_core.pipeline.model import Model
from smd_core.registry import Registry, Step
from smd_core.spans import MUSIC, SPEECH
from smd_core.timeline import Timeline


class Measures:
    """The measures that `steps` name. Their options have been checked."""

    def __init__(self, steps: Sequence[Step], registry: Registry) -> None:
        self._registry = registry
        self._steps = [(step, registry.get("measure", step.name).function) for step in steps]
        self._offers = {
            step.name: set(inspect.signature(function).parameters) & set(OFFERED["measure"])
            for step, function in self._steps
        }

    def columns(
        self, clip: Clip, samples: Floats, timeline: Timeline | None = None
    ) -> dict[str, Any]:
        """Every measure's columns for one clip. `timeline` is that of its recording.

        `samples` are float32 at the clip's rate, frames by channels. Mono frames are taken to be
        on each of the clip's channels, so the loudness of true stereo needs both.
        """
        if samples.ndim == 1:
            channels = np.broadcast_to(samples[:, None], (len(samples), clip.channels))
        else:
            channels, rate = samples.view(), clip.sample_rate
            samples = np.concatenate(list(mono([Block(samples, rate)], rate)))
        samples = samples.view()
        samples.flags.writeable = channels.flags.writeable = False
        offered: dict[str, object] = {"channels": channels}
        if any("timeline" in names for names in self._offers.values()):
            offered["timeline"] = self._excerpt(clip, samples, timeline)

        columns: dict[str, Any] = {}
        givers: dict[str, str] = {}
        for (name, options), function in self._steps:
            offers = {key: offered[key] for key in self._offers[name]}
            culprit = f"measure {name!r}"
            with blame(f"{culprit}, on the clip at {clip.start:.2f} s,"):
                result = function(clip, samples, **options, **offers)
            for column, value in _checked(result, culprit).items():
                if givers.setdefault(column, name) != name:
                    raise PluginError(
                        f"the measures {givers[column]!r} and {name!r} both give the column "
                        f"{column!r}; use one of them"
                    )
                columns[column] = value
        return columns

    def _excerpt(self, clip: Clip, samples: Floats, timeline: Timeline | None) -> Timeline:
        """The clip's part of `timeline` if that tells speech from music, or else a new one."""
        known = timeline.probabilities if timeline is not None else None
        if timeline is not None and known and {SPEECH, MUSIC} <= set(known.labels):
            return timeline.excerpt(clip.start, clip.end)
        return segment(samples, self._default, sample_rate=clip.sample_rate)

    @cached_property
    def _default(self) -> Model:
        return load("default", plugins=self._registry)


def _checked(result: object, culprit: str) -> dict[str, Any]:
    if not isinstance(result, Mapping):
        raise PluginError(f"{culprit} returned {type(result).__name__}, not a dict of columns")
    columns = {}
    for column, value in result.items():
        if not isinstance(column, str) or not column:
            raise PluginError(f"{culprit} gave a column the name {column!r}; names are text")
        if column.lower() in RESERVED:
            raise PluginError(f"{culprit} gave the column {column!r}, which smd itself fills")
        try:
            columns[column] = _plain(value)
        except TypeError as error:
            raise PluginError(f"{culprit} put {error} in the column {column!r}") from None
    return columns


def _plain(value: object) -> object:
    """`value` as JSON holds it. A number that is not finite becomes None."""
    if isinstance(value, np.generic | np.ndarray):
        value = value.tolist()
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if value is None or isinstance(value, int | str):
        return value
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, Mapping) and all(isinstance(key, str) for key in value):
        return {key: _plain(item) for key, item in value.items()}
    raise TypeError(f"a {type(value).__name__}, which JSON cannot hold,")
