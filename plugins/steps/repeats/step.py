"""The step `repeats`: hear the new clips, look them up, and say which clips repeat which."""

import math
import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby, repeat
from typing import NamedTuple

import numpy as np

import smd_core as smd

from ..cache import with_database
from ..readable import readable
from .catalogue import FILE, TABLES, Catalogue
from .fingerprint import WORD_RATE, Fingerprint, fingerprint
from .library import Sound
from .originals import Sharer, groups, originals

Columns = dict[str, str | None]

BATCH = 1 << 22  # the words that are looked up at once: 37 hours
UNFINISHED = "?"  # the stamp of a recording with clips that could not be read
NARROW, NARROW_WORTH = 5000, 0.9  # below so many Hz, a copy is less worth keeping


class _Heard(NamedTuple):
    """A recording with all its clips' ids, and the worth and the sound of those that are new."""

    recording: str
    stamp: str
    present: set[str]
    new: dict[str, float]
    sound: Sound


def _sketch(clip: smd.Clip, samples: smd.Floats) -> np.ndarray:
    """The rows of the clip's fingerprint, whose words keep in step with its recording's clock."""
    early = round((_first_word(clip) / WORD_RATE - clip.start) * clip.sample_rate)
    return np.stack(fingerprint(samples[early:], clip.sample_rate))


@smd.sketches(_sketch)
def repeats(corpus: smd.Corpus, changed: Sequence[str] = ()) -> dict[str, Columns]:
    """Find sound that recurs, and fill `repeat_of` and `sound_group`."""
    folder = corpus.cache("repeats")
    stamps = corpus.recordings()

    def work(database: sqlite3.Connection) -> dict[str, Columns]:
        catalogue = Catalogue(database, folder)
        updated = _update(catalogue, corpus, stamps)
        alone: Columns = {"repeat_of": None, "sound_group": None}
        columns = {id: alone for one in {*changed, *updated} for id in catalogue.ids(one)}
        sharing = catalogue.sharing()
        ids, clips = dict[int | None, str](enumerate(sharing)), list(sharing.values())
        firsts = groups([clip.place for clip in clips])
        for id, original, group in zip(sharing, originals(clips), firsts, strict=True):
            columns[id] = {"repeat_of": ids.get(original), "sound_group": ids.get(group)}
        return columns

    return with_database(folder / FILE, TABLES, work)


def _update(catalogue: Catalogue, corpus: smd.Corpus, stamps: Mapping[str, str]) -> list[str]:
    """Bring the catalogue up to date, and give the recordings that needed it."""
    known = catalogue.stamps()
    with catalogue.library() as library:
        run = library.length  # it rises from run to run
        for recording in known.keys() - stamps.keys():
            catalogue.update(recording, "", set(), [])
    stale = [recording for recording, stamp in stamps.items() if known.get(recording) != stamp]
    for batch in _batches(_hear(catalogue, corpus, one, stamps[one]) for one in stale):
        with catalogue.library() as library:
            placed = library.add([heard.sound for heard in batch])
            for (recording, stamp, present, new, _), places in zip(batch, placed, strict=True):
                clips = map(Sharer, repeat(run), new.values(), places)
                catalogue.update(recording, stamp, present, zip(new, clips, strict=True))
    return stale


def _batches(recordings: Iterator[_Heard]) -> Iterator[list[_Heard]]:
    batch, words = [], 0
    for heard in recordings:
        batch.append(heard)
        if (words := words + len(heard.sound.fingerprint.words)) >= BATCH:
            yield batch
            batch, words = [], 0
    if batch:
        yield batch


def _hear(catalogue: Catalogue, corpus: smd.Corpus, recording: str, stamp: str) -> _Heard:
    """The new clips keep their distances, so that one match holds across all their cuts."""
    clips, known = corpus.clips_of(recording, as_made=True), set(catalogue.ids(recording))
    new = [clip for clip in clips if clip.id not in known]
    new.sort(key=lambda clip: (_take(clip), clip.start))
    pieces: dict[str, tuple[int, Fingerprint]] = {}
    end = 0
    for _, take in groupby(readable(corpus, new, _sketch), lambda pair: _take(pair[0])):
        shift = None
        for clip, (words, anchors) in take:
            first = _first_word(clip)
            shift = end - first if shift is None else shift
            pieces[clip.id] = first + shift, Fingerprint(words, anchors > 0)
            end = max(end, first + shift + len(words))

    sound = Sound(Fingerprint(np.zeros(end, np.uint32), np.zeros(end, bool)), [])
    for start, piece in pieces.values():
        sound.clips.append((start, start + len(piece.words)))
        for whole, part in zip(sound.fingerprint, piece, strict=True):
            whole[start : start + len(part)] = part
    worths = {clip.id: _worth(clip) for clip in new if clip.id in pieces}
    stamp = stamp if len(pieces) == len(new) else UNFINISHED
    return _Heard(recording, stamp, {clip.id for clip in clips}, worths, sound)


def _first_word(clip: smd.Clip) -> int:
    return math.ceil(clip.start * WORD_RATE)


def _worth(clip: smd.Clip) -> float:
    bandwidth = clip.get("bandwidth")
    narrow = isinstance(bandwidth, int | float) and bandwidth < NARROW
    return clip.duration * WORD_RATE * (NARROW_WORTH if narrow else 1)


def _take(clip: smd.Clip) -> str:
    return f"{clip.track} {clip.channel}"
