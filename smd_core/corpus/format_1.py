"""Corpora that 0.1.0 wrote. Their records hold no options and no digest of the whole recording."""

from bisect import bisect_left
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from smd_core.audio.blocks import Audio
from smd_core.audio.source import open_audio
from smd_core.batch.inputs import Recording
from smd_core.batch.job import Job
from smd_core.batch.ledger import Entry
from smd_core.clips.clip import Clip
from smd_core.clips.excerpts import blocks_of, energy_of, excerpts, level_of, peek
from smd_core.corpus.needs import NOT_ASKED
from smd_core.corpus.recipe import Recipe
from smd_core.corpus.store import Holding, Store
from smd_core.errors import InputError
from smd_core.formats import AudioFormat, all_formats
from smd_core.pipeline.clip_options import ClipOptions
from smd_core.registry import Registry
from smd_core.spans import SILENCE, Span

LEVEL_SLACK = 0.2  # dB
TIME_SLACK = 0.02  # seconds

Opener = Callable[[], AbstractContextManager[Audio]]


def shown_options(
    store: Store, entries: Sequence[Entry], inputs: Sequence[Recording], registry: Registry
) -> dict[str, Any]:
    """Infer a corpus's labels, measures, audio format, rate and channel from its clips."""
    losses = [
        loss for entry in entries for take in entry.summary["takes"] for loss in take["dropped"]
    ]
    asked = {label for label, reason, _ in losses if reason != NOT_ASKED}
    asked.update(*(entry.summary["totals"] for entry in entries))
    passed_over = {label for label, reason, _ in losses if reason == NOT_ASKED}
    options: dict[str, Any] = {}
    if passed_over - {SILENCE} or SILENCE in asked:
        options["labels"] = sorted(asked) or None

    measures = {repr(choice): choice for entry in entries for choice in entry.summary["measures"]}
    options["measures"] = list(measures.values())
    by_size = {one.size: one.path for one in inputs}
    for entry in (entry for entry in entries if entry.summary["totals"]):
        clip = store.read(entry).clips[0]
        formats = all_formats(AudioFormat, registry).items()
        if name := next((n for n, format in formats if clip.path.suffix == format.suffix), None):
            options["audio_format"] = name
        source = by_size.get(entry.places[0].size, Path(entry.source))
        with suppress(InputError), open_audio(source, registry) as audio:
            channels = _channels_that_fit(partial(open_audio, source, registry), [clip])
            rate = dict(formats)[name].rate_for(peek(audio)[0].sample_rate) if name else None
            if channels and channels[0] is not None:
                options["channel"] = channels[:1]
            if channels and rate != clip.sample_rate:
                options["sample_rate"] = clip.sample_rate
            if channels:
                break
    return options


def adopt(job: Job, entry: Entry, recipe: Recipe, staging: Path) -> Holding | None:
    """Find the job's recording among 0.1.0's records, and store that record under its digest.

    Those records identify a file only by its size and a few bytes. So a file that has moved or was
    touched must also reproduce the levels of the stored clips. Return None if no record fits.
    """
    store, one, opener = Store(recipe.folder), job.input, partial(job.open, recipe.model, None)
    asked = recipe.options.channel if isinstance(recipe.options.channel, list) else []
    for old in sorted(job.earlier, key=lambda old: old.source != one.source):
        is_alike = (old.places[0].size, old.excerpt) == (one.size, entry.excerpt)
        if old.digest or not is_alike or not (holding := store.find(old.key)):
            continue
        is_unchanged = old.places == (one.place,)
        channels = _channels_that_fit(opener, holding.clips[: 1 if is_unchanged else None])
        if channels or is_unchanged:
            channel = min(channels, key=lambda channel: channel not in asked, default=None)
            _describe(holding, opener, channel)
            holding.entry = replace(entry, name=old.name)
            store.write(holding, staging)
            store.ledger.path(old.key).unlink(missing_ok=True)
            return store.find(entry.key)
    return None


def spans_that_were_cut(
    spans: Sequence[Span], clips: Sequence[Clip], options: ClipOptions
) -> list[Span]:
    """Those of a label file's spans that `clips` cover from end to end, as 0.1.0 cut them."""
    middles = [(clip.start + clip.end) / 2 for clip in clips]
    most, found = options.pad + TIME_SLACK, []
    for span in spans:
        inside = clips[bisect_left(middles, span.start) : bisect_left(middles, span.end)]
        if inside and all(clip.label == span.label for clip in inside):
            lead, tail = span.start - inside[0].start, inside[-1].end - span.end
            left_over = options.min_duration if span.duration > options.max_duration else TIME_SLACK
            if -TIME_SLACK <= lead <= most and -left_over <= tail <= most:
                found.append(span)
    return found


def _describe(holding: Holding, opener: Opener, channel: int | None) -> None:
    """Give the clips their track and channel, and the times that a player shows."""
    with opener() as audio:
        holding.state.channels = {str(audio.track): peek(audio)[0].channels}
    holding.state.takes[0].update({"track": audio.track, "channel": channel})
    holding.clips = [
        replace(
            clip,
            start=round(clip.start + audio.delay, 6),
            end=round(clip.end + audio.delay, 6),
            track=audio.track if audio.tracks > 1 else None,
            channel=channel,
        )
        for clip in holding.clips
    ]


def _channels_that_fit(opener: Opener, clips: Sequence[Clip]) -> list[int | None]:
    """The channels of a recording that reproduce the levels of `clips`. None means all together.

    The list is empty if the clips are from another recording.
    """
    with opener() as audio:
        count = peek(audio)[0].channels
    spans = [Span(clip.start + audio.delay, clip.end + audio.delay, clip.label) for clip in clips]

    def fits(channel: int | None) -> bool:
        with opener() as audio:
            found = zip(excerpts(blocks_of(audio, channel, False), spans), clips, strict=False)
            parts = (excerpt.whole(clip.sample_rate) for excerpt, clip in found)
            levels = [level_of(energy_of(part), part.size) for part in parts]
        return len(levels) == len(clips) and all(
            abs(level - clip.level) <= LEVEL_SLACK
            for level, clip in zip(levels, clips, strict=True)
        )

    is_one_of_several = bool(clips) and clips[0].channels == 1 < count
    candidates: Sequence[int | None] = range(count) if is_one_of_several else [None]
    return list(filter(fits, candidates))
