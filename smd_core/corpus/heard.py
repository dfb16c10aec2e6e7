"""What the pipeline heard in a clip, kept so that a measure sees the same whenever it runs."""

import base64
import json
import zlib

import numpy as np

from smd_core.audio.blocks import Floats
from smd_core.engine.levels import FRAME_RATE, LOWEST_LEVEL
from smd_core.spans import MUSIC, SPEECH, Span
from smd_core.timeline import Probabilities, Timeline

_STEPS = 200  # of a probability, which then fits in a byte
# zlib's dictionary. Stored records need these very bytes.
_USUAL = (
    b'[["music", "noise", "speech", "speech+music"], 0.1, -0.0, [[0.0, "silence", "speech", 1.0]]]'
)


def pack(timeline: Timeline, start: float, end: float) -> str:
    """The spans and probabilities between two times, if they tell speech from music."""
    known = timeline.probabilities
    if not known or not {SPEECH, MUSIC} <= set(known.labels):
        return ""
    first, last = (int((time - known.origin) / known.hop) for time in (start, end))
    first = min(first, len(known.cells) - 1)
    cells = np.rint(known.cells[first : last + 1].astype(np.float32) * _STEPS).astype(np.uint8)
    spans = [
        [
            round(span.start - start, 3),
            round(span.end - start, 3),
            span.label,
            round(span.confidence, 2),
        ]
        for span in timeline.crop(start, end)
    ]
    head = [known.labels, known.hop, round(known.origin + first * known.hop - start, 6), spans]
    packer = zlib.compressobj(wbits=-9, zdict=_USUAL)
    data = packer.compress(json.dumps(head).encode() + b"\n" + cells.T.tobytes()) + packer.flush()
    return base64.b64encode(data).decode()


def unpack(packed: str, samples: Floats, sample_rate: int) -> Timeline:
    """The clip's timeline, with the levels of its mono `samples`."""
    data = zlib.decompressobj(wbits=-9, zdict=_USUAL).decompress(base64.b64decode(packed))
    head, _, cells = data.partition(b"\n")
    labels, hop, origin, spans = json.loads(head)
    chances = np.frombuffer(cells, np.uint8).reshape(len(labels), -1).T / _STEPS
    probabilities = Probabilities(tuple(labels), chances.astype(np.float16), hop, origin)
    levels = _levels(samples, sample_rate)
    return Timeline(
        tuple(Span(*span) for span in spans), "clip", levels, probabilities=probabilities
    )


def _levels(samples: Floats, sample_rate: int) -> np.ndarray:
    count = max(1, round(len(samples) * FRAME_RATE / sample_rate))
    starts = np.arange(count) * len(samples) // count
    power = np.add.reduceat(samples * samples, starts) * count / len(samples)
    levels = 10 * np.log10(np.maximum(power, 10 ** (LOWEST_LEVEL / 10)))
    return np.asarray(np.rint(levels.clip(max=127)), np.int8)
