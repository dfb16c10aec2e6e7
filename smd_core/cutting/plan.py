"""Which stretches of a timeline become clips. Inside, times are whole milliseconds."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

from smd_core.audio.tape import Tape
from smd_core.cutting.division import Part, divide
from smd_core.cutting.pauses import FRAME, find_pauses, gaps
from smd_core.cutting.phrases import Phrases, find_phrases
from smd_core.pipeline.clip_options import ClipOptions
from smd_core.spans import MUSIC, NOISE, SILENCE, SPEECH, Span
from smd_core.timeline import Timeline

NOT_ASKED = "not asked for"
_ENDLESS = 1 << 50  # milliseconds

# Padding may take time from a label of a later rank. Every other label has rank 0.
_RANKS = {NOISE: 1, SILENCE: 2}

# Seconds that no clip holds, by label and reason.
Dropped = defaultdict[tuple[str, str], float]
Interval = tuple[int, int]


def stays_whole(span: Span, options: ClipOptions) -> bool:
    """Whether no pause or change of speaker may split a span. One with a text is never split."""
    is_drawn = bool(options.spans) and options.whole_spans
    return (is_drawn or "text" in span.columns) and _ms(span.duration) <= _ms(options.max_duration)


def _is_trimmed(span: Span, options: ClipOptions) -> bool:
    """Whether its clips start and end with the voice."""
    return span.label == SPEECH and not options.spans and "text" not in span.columns


class _Piece(NamedTuple):
    """A span whose sound lies in `sound`, and whose clips, when padded, lie in `claim`."""

    span: Span
    sound: Interval
    claim: Interval
    phrases: Phrases | None


def plan(
    timeline: Timeline,
    options: ClipOptions,
    tape: Tape | None = None,
    pieces: Sequence[Span] | None = None,
) -> tuple[list[Span], Dropped]:
    """The clips, sorted and without overlap, and what was left out.

    `pieces` are cut in place of the timeline's spans; what they leave out is not counted.
    A label's clips do not depend on which other labels are asked for.
    """
    dropped: Dropped = defaultdict(float)
    duration = len(timeline.levels) * FRAME if tape is None else int(tape.duration * 1000 + 1e-6)
    offered = timeline if pieces is None else replace(timeline, spans=tuple(sorted(pieces)))
    spans = _intact(offered, duration, dropped)
    others = timeline.without((span.start, span.end) for span in offered)
    for label, seconds in spans.totals().items():
        if not options.wants(label):
            dropped[label, NOT_ASKED] += seconds

    clips: list[Span] = []
    taken = [(_ms(damage.start), _ms(damage.end)) for damage in timeline.damage]
    for rank in range(1 + max(_RANKS.get(label, 0) for label in options.labels or [NOISE])):
        free = spans.without((start / 1000, end / 1000) for start, end in taken)
        peers = [span for span in free if _RANKS.get(span.label, 0) == rank]
        taken += [_interval(span) for span in others if _RANKS.get(span.label, 0) == rank]
        for span, room in zip(peers, _rooms(peers, taken, duration), strict=True):
            piece = _piece(span, room, timeline, options)
            taken.append(piece.claim)
            if options.wants(span.label):
                clips += _clips(piece, timeline, options, tape, dropped)
    return sorted(clips), dropped


def _ms(seconds: float) -> int:
    return round(min(seconds * 1000, _ENDLESS))


def _interval(span: Span) -> Interval:
    return _ms(span.start), _ms(span.end)


def _intact(timeline: Timeline, duration: int, dropped: Dropped) -> Timeline:
    """The spans on whole milliseconds, without what is damaged or past the recording's end."""
    spans = (replace(s, start=_ms(s.start) / 1000, end=_ms(s.end) / 1000) for s in timeline)
    whole = Timeline(tuple(spans))
    heard = whole.crop(0, duration / 1000)
    intact = heard.without((_ms(d.start) / 1000, _ms(d.end) / 1000) for d in timeline.damage)
    # Rounding alone may put a span's end just past the recording's.
    for reason, more, less, slack in (
        ("past the end", whole, heard, 20),
        ("damaged", heard, intact, 0),
    ):
        left = less.totals()
        for label, seconds in more.totals().items():
            if (lost := _ms(seconds - left.get(label, 0))) > slack:
                dropped[label, reason] += lost / 1000
    return intact


def _rooms(spans: Sequence[Span], taken: Sequence[Interval], duration: int) -> list[Interval]:
    """The times that each span may be padded to. Neighbouring spans share their gap equally."""
    stretches = [(*_interval(span), True) for span in spans] + [(*pair, False) for pair in taken]
    limits = []
    reached, after_span = 0, False
    for start, end, is_span in [*sorted(stretches), (duration, duration, False)]:
        if after_span and is_span:
            limits += [(reached + start) // 2] * 2
        elif after_span:
            limits.append(max(min(start, duration), reached))
        elif is_span:
            limits.append(min(reached, start))
        reached, after_span = max(reached, end), is_span
    return list(zip(limits[::2], limits[1::2], strict=True))


def _piece(span: Span, room: Interval, timeline: Timeline, options: ClipOptions) -> _Piece:
    start, end = _interval(span)
    first, last = -(-start // FRAME), end // FRAME
    may_split = end - start > _ms(options.max_duration) or options.max_pause is not None
    may_split = may_split and not stays_whole(span, options)
    phrases = None
    if first < last and _is_trimmed(span, options):
        reach = first + -room[0] // FRAME, room[1] // FRAME - last
        phrases = find_phrases(timeline.levels, first, last, *reach)
        start, end = int(phrases.onsets[0]) * FRAME, int(phrases.offsets[-1]) * FRAME
    elif first < last and may_split and options.wants(span.label):
        phrases = find_phrases(timeline.levels, first, last)
    pad = _ms(options.pad)
    return _Piece(span, (start, end), (max(room[0], start - pad), min(room[1], end + pad)), phrases)


def _clips(
    piece: _Piece, timeline: Timeline, options: ClipOptions, tape: Tape | None, dropped: Dropped
) -> Iterator[Span]:
    """One piece's clips. The rest of its span is counted in `dropped`."""
    label, (reached, last) = piece.span.label, _interval(piece.span)

    def drop(until: int, reason: str) -> None:
        nonlocal reached
        if (lost := min(until, last) - reached) > 0:
            dropped[label, reason] += lost / 1000
            reached += lost

    stretches = _stretches(piece, options)
    after_long_pause = {start for start, _ in stretches[1:]}
    parts = _parts(piece, stretches, options, tape)
    middles = [(one.end + other.start) // 2 for one, other in pairwise(parts)]
    for part, room in zip(parts, pairwise([piece.claim[0], *middles, piece.claim[1]]), strict=True):
        gap = "long pause" if part.start in after_long_pause else "trimmed"
        confidence = confidence_of(timeline, piece.span, part.start / 1000, part.end / 1000)
        if part.fits and confidence >= options.min_confidence:
            start, end = _padded(part, room, options)
            drop(start, gap)
            reached = max(reached, end)
            yield Span(start / 1000, end / 1000, label, confidence, piece.span.columns)
        else:
            drop(part.start, gap)
            drop(part.end, "low confidence" if part.fits else "too short")
    drop(last, "trimmed")


def _stretches(piece: _Piece, options: ClipOptions) -> list[Interval]:
    """The piece's sound without the pauses that are too long."""
    (start, end), phrases = piece.sound, piece.phrases
    if not phrases or options.max_pause is None or piece.span.label in _RANKS:
        return [piece.sound]
    long = phrases.pauses * FRAME > _ms(options.max_pause)
    stops, resumes = (times[long].tolist() for times in gaps(phrases))
    return list(zip([start, *resumes], [*stops, end], strict=True))


def _parts(
    piece: _Piece, stretches: list[Interval], options: ClipOptions, tape: Tape | None
) -> list[Part]:
    """The stretches, with those that are too long divided."""
    shortest, longest = _ms(options.min_duration), _ms(options.max_duration)
    if not piece.phrases or all(end - start <= longest for start, end in stretches):
        return [Part(start, end, end - start >= shortest) for start, end in stretches]
    has_voice = piece.span.label not in (MUSIC, NOISE, SILENCE)
    pauses = find_pauses(piece.phrases, tape if has_voice else None, longest)
    if not _is_trimmed(piece.span, options):
        middles = (pauses.stops + pauses.resumes) // 2
        pauses = pauses._replace(stops=middles, resumes=middles)
    limits = shortest, longest, _ms(options.pad)
    return [part for stretch in stretches for part in divide(*stretch, pauses, *limits)]


def _padded(part: Part, room: Interval, options: ClipOptions) -> Interval:
    """Padding stays within `room`, and gives way where a clip would be too long."""
    lead, tail = (
        min(_ms(options.pad), free) for free in (part.start - room[0], room[1] - part.end)
    )
    spare = min(lead + tail, _ms(options.max_duration) - (part.end - part.start))
    lead = lead * spare // max(1, lead + tail)
    return part.start - lead, part.end + spare - lead


def confidence_of(timeline: Timeline, span: Span, start: float, end: float) -> float:
    """The label's mean probability between two times, or else the span's confidence."""
    known = timeline.probabilities
    if known is None or span.label == SILENCE or span.label not in known.labels:
        return span.confidence
    return round(float(known.of(span.label, start, end).mean()), 4)
