"""Where turns come from. A turn is a span whose label names a speaker; turns may overlap."""

import math
import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Unpack

from smd_core.api import Reading, taped
from smd_core.audio.tape import Tape
from smd_core.errors import InputError, PluginError, blame
from smd_core.pipeline.loader import PipelineLike, load
from smd_core.registry import Plugins, Registry, Step, as_registry
from smd_core.spans import USUAL_LABELS, Span
from smd_core.timeline import Timeline


def diarize(
    source: object,
    pipeline: PipelineLike = "default",
    *,
    speakers: str = "auto",
    plugins: Plugins = (),
    **reading: Unpack[Reading],
) -> Timeline:
    """Who speaks when in a recording, as the diarizer named `speakers` finds it.

    Each span is a turn, and its label names the speaker. Turns are sorted by their start. They
    overlap where voices do, and leave out what is not speech or is in doubt.
    """
    model = load(pipeline, plugins=plugins)
    model.registry.get("diarizer", speakers)  # a wrong name fails before any decoding
    with taped(source, model, **reading) as (timeline, tape):
        turns = find_turns(Step(speakers, {}), model.registry, tape, timeline)
    return replace(timeline, spans=tuple(turns))


def find_turns(step: Step, registry: Registry, tape: Tape, timeline: Timeline) -> list[Span]:
    """A diarizer's turns, sorted and cut to the length of the recording."""
    function = registry.get("diarizer", step.name).function
    culprit, turns = f"diarizer {step.name!r}", []
    with blame(culprit):
        for turn in function(tape, timeline, **step.options):
            if not _is_turn(turn):
                raise PluginError(
                    f"{culprit} gave {turn!r}; a turn is smd.Span(start, end, name), "
                    "with seconds in order and the speaker's name as text"
                )
            start, end = max(0.0, float(turn.start)), min(float(turn.end), tape.duration)
            if end > start:
                turns.append(Span(start, end, str(turn.label), float(turn.confidence)))
    return sorted(turns)


def _is_turn(turn: object) -> bool:
    named = isinstance(turn, Span) and isinstance(turn.label, str) and turn.label.strip()
    return isinstance(turn, Span) and bool(named) and -math.inf < turn.start <= turn.end < math.inf


def turn_file(folder_or_file: str | os.PathLike[str], stem: str) -> Path:
    """The RTTM file that holds a recording's turns: the given file, or STEM.rttm in the folder."""
    path = Path(folder_or_file)
    if not path.is_dir():
        return path
    for ending in (".rttm", ".RTTM"):
        if (file := path / f"{stem}{ending}").is_file():
            return file
    raise InputError(f"{path}: there is no {stem}.rttm with this recording's turns")


def read_turns(
    path: Path, recording_names: Sequence[str], channel: int | None = None
) -> list[Span]:
    """The sorted turns in an RTTM file of the first of `recording_names` that it knows."""
    read = as_registry().get("writer", "rttm").thing.read
    try:
        turns = sorted(turn for turn in read(path, recording_names, channel) if turn.duration)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error
    if len(labels := {turn.label for turn in turns}) > 1 and labels <= set(USUAL_LABELS):
        raise InputError(
            f"{path}: it holds the labels {', '.join(sorted(labels))}, not speakers; "
            "smd segment --speakers auto -f rttm writes turns"
        )
    return turns
