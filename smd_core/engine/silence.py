"""The silence rule: a long enough stretch that is far below the recording's own level nearby."""

from dataclasses import dataclass
from typing import Annotated, NamedTuple

import numpy as np
from annotated_types import Gt, Le
from numpy.typing import NDArray

from smd_core.audio.blocks import Floats
from smd_core.engine.levels import FRAME_RATE

# The level nearby is that of the loudest second so far, fading as it recedes.
_FADE_DB_PER_SECOND = 0.25
_SECONDS_AHEAD = 3
_OPENING_SECONDS = 10  # heard before anything is judged, as recordings often open with room tone


@dataclass(frozen=True, kw_only=True)
class Silence:
    """Quiet that lasts becomes `silence`, whatever the classifier says."""

    min_duration: Annotated[float, Gt(0), Le(600), "seconds; a shorter pause is no silence"] = 1.2
    below: Annotated[float, Gt(0), "dB under the level nearby that count as quiet"] = 35.0
    floor: Annotated[float, Le(0), "dBFS under which anything is quiet"] = -80.0

    @property
    def lag(self) -> float:
        """The seconds that must be heard past a moment to judge it."""
        return 1 + _SECONDS_AHEAD + self.min_duration


class Verdict(NamedTuple):
    """The frames up to `end` that earlier verdicts left open are all silent, or none is."""

    silent: bool
    end: int


class SilenceGate:
    """Applies the rule to levels as they arrive. How they are batched changes nothing."""

    def __init__(self, rule: Silence | None) -> None:
        self._rule = rule
        self._waiting: Floats = np.zeros(0, np.float32)
        self._nearby: list[float] = []  # for each whole second of the waiting frames
        self._held = -np.inf
        self._judged = 0
        self._quiet_since = 0

    def push(self, levels: Floats, *, last: bool) -> list[Verdict]:
        if self._rule is None:
            self._judged += len(levels)
            return [Verdict(False, self._judged)]

        # The first flag stands for the quiet run that the previous call left open.
        open_run = self._quiet_since < self._judged
        quiet = np.concatenate([[open_run], self._find_quiet(self._rule, levels, last)])
        runs = np.flatnonzero(np.diff(quiet, prepend=False, append=False)).reshape(-1, 2)
        runs += self._judged - 1
        if open_run:
            runs[0, 0] = self._quiet_since
        self._judged += len(quiet) - 1
        self._quiet_since = int(runs[-1, 0]) if quiet[-1] else self._judged

        shortest = round(self._rule.min_duration * FRAME_RATE)
        if last:
            shortest = min(shortest, self._judged)
        verdicts = []
        for start, end in runs[runs[:, 1] - runs[:, 0] >= shortest].tolist():
            verdicts += [Verdict(False, start), Verdict(True, end)]
        return [*verdicts, Verdict(False, self._judged if last else self._quiet_since)]

    def _find_quiet(self, rule: Silence, levels: Floats, last: bool) -> NDArray[np.bool_]:
        """Which frames are quiet, among those whose level nearby has now become known."""
        waiting = np.concatenate([self._waiting, levels])
        seconds = -(-len(waiting) // FRAME_RATE) if last else len(waiting) // FRAME_RATE
        fresh = waiting[len(self._nearby) * FRAME_RATE : seconds * FRAME_RATE].astype(float)
        if len(fresh):
            power = np.add.reduceat(10 ** (fresh / 10), range(0, len(fresh), FRAME_RATE))
            for loudness in (10 * np.log10(power / FRAME_RATE)).tolist():
                self._held = max(self._held - _FADE_DB_PER_SECOND, loudness)
                self._nearby.append(self._held)

        opening = _OPENING_SECONDS - 1 - self._judged // FRAME_RATE
        heard_until = np.maximum(np.arange(seconds) + _SECONDS_AHEAD, opening)
        if last:
            heard_until = np.minimum(heard_until, seconds - 1)
        nearby = np.array(self._nearby)[heard_until[heard_until < seconds]]
        limits = np.repeat(np.maximum(nearby - rule.below, rule.floor), FRAME_RATE)[: len(waiting)]
        self._waiting = waiting[len(limits) :]
        del self._nearby[: len(nearby)]
        return waiting[: len(limits)] < limits
