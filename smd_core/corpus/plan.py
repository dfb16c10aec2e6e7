"""Which stretches of a timeline become clips. Nothing here touches audio."""

import math
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from smd_core.corpus.pauses import split
from smd_core.engine.levels import FRAME_RATE
from smd_core.errors import UsageError
from smd_core.spans import SILENCE, Span
from smd_core.timeline import Timeline

SLACK = 1e-6  # seconds, for sums of floats
LEAST_MAXIMUM = 0.05  # seconds

# Seconds that no clip holds, by label and reason.
Dropped = defaultdict[tuple[str, str], float]


@dataclass(frozen=True, kw_only=True)
class Rules:
    """No `labels` means all but silence. `min_duration` is without padding, `max_duration` with."""

    labels: tuple[str, ...] = ()
    min_duration: float
    max_duration: float
    pad: float
    min_confidence: float = 0.0

    def __post_init__(self) -> None:
        if not (0 <= self.min_duration < math.inf and 0 <= self.pad < math.inf):
            raise UsageError("the minimum duration and the padding are seconds, from 0")
        if not self.max_duration >= LEAST_MAXIMUM:
            raise UsageError(
                f"the maximum duration is from {LEAST_MAXIMUM} s, not {self.max_duration:g}; "
                "inf never splits"
            )
        if self.max_duration < self.min_duration:
            raise UsageError(
                f"the maximum duration, {self.max_duration:g} s, must be at least the minimum, "
                f"{self.min_duration:g} s"
            )
        if not 0 <= self.min_confidence <= 1:
            raise UsageError(f"the minimum confidence is from 0 to 1, not {self.min_confidence:g}")

    def objection(self, span: Span) -> str | None:
        if span.label not in self.labels if self.labels else span.label == SILENCE:
            return "not asked for"
        if span.confidence < self.min_confidence:
            return "low confidence"
        return "too short" if span.duration < self.min_duration - SLACK else None


def plan(timeline: Timeline, rules: Rules) -> tuple[list[Span], Dropped]:
    """The clips, sorted and without overlap, and what was left out."""
    dropped: Dropped = defaultdict(float)
    duration = len(timeline.levels) / FRAME_RATE
    wanted: list[Span] = []
    barred = [(damage.start, damage.end) for damage in timeline.damage]
    for span, objection in _pieces(timeline, duration):
        if objection := objection or rules.objection(span):
            dropped[span.label, objection] += span.duration
            if span.label != SILENCE:
                barred.append((span.start, span.end))
        else:
            wanted.append(span)

    clips = []
    for span, (before, after) in zip(wanted, _room(wanted, barred, duration), strict=True):
        lead, tail = min(rules.pad, before), min(rules.pad, after)
        times = [span.start, span.end]
        if span.duration > rules.max_duration + SLACK:
            times = split(span, timeline.levels, rules.min_duration, rules.max_duration, lead, tail)
        if times[-1] < span.end - SLACK:
            dropped[span.label, "too short"] += span.end - times[-1]
            tail = 0.0
        for start, end in pairwise(times):
            pads = lead * (start == times[0]), tail * (end == times[-1])
            # Padding gives way where it would make a clip too long.
            share = min(1, max(0, rules.max_duration - (end - start)) / (sum(pads) or 1))
            clips.append(replace(span, start=start - share * pads[0], end=end + share * pads[1]))
    return clips, dropped


def _pieces(timeline: Timeline, duration: float) -> Iterator[tuple[Span, str | None]]:
    """The spans, cut where sound audio starts or ends, each with what is wrong with its audio."""
    edges: list[float] = []  # damage lies between each even one and the next
    for start, end in sorted((damage.start, damage.end) for damage in timeline.damage):
        if edges and start <= edges[-1]:
            edges[-1] = max(edges[-1], end)
        else:
            edges += [start, end]
    for span in timeline:
        first, last = bisect_right(edges, span.start), bisect_right(edges, span.end)
        times = [span.start, *edges[first:last], span.end]
        for index, (start, end) in enumerate(pairwise(times), first):
            if end > duration + 0.02:  # the last level may stand for less or more than 10 ms
                yield replace(span, start=max(start, duration), end=end), "past the end"
                end = duration
            if end > start:
                yield replace(span, start=start, end=end), "damaged" if index % 2 else None


def _room(
    wanted: Sequence[Span], barred: Sequence[tuple[float, float]], duration: float
) -> list[tuple[float, float]]:
    """The silent or unlabelled seconds before and after each span. Two clips halve a gap."""
    stretches = sorted(
        [(span.start, span.end, True) for span in wanted] + [(*times, False) for times in barred]
    )
    sides = []
    reached, after_clip = 0.0, False
    for start, end, is_clip in [*stretches, (duration, duration, False)]:
        gap = max(0.0, start - reached) / (2 if is_clip and after_clip else 1)
        sides += [gap] * (after_clip + is_clip)
        reached, after_clip = max(reached, end), is_clip
    return list(zip(sides[::2], sides[1::2], strict=True))
