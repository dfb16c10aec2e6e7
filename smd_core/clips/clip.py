"""One clip of a corpus."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from smd_core.audio.blocks import Block
from smd_core.audio.opening import open_audio
from smd_core.plugins.registry import as_registry


@dataclass(frozen=True)
class Clip:
    """A row of manifest.jsonl, but `path` is absolute.

    `start` and `end` are seconds in `source`, and `level` is the RMS in dBFS. The last four fields
    describe the clip's own file; `bits` is None for a lossy one.
    """

    id: str
    path: Path
    source: str
    recording: str
    start: float
    end: float
    duration: float
    label: str
    confidence: float
    level: float
    chapter: str | None
    sample_rate: int
    channels: int
    frames: int
    bits: int | None

    def to_pydub(self) -> Any:
        """The clip as a pydub `AudioSegment`. No ffmpeg program is needed."""
        from pydub import AudioSegment

        with open_audio(self.path, as_registry()) as audio:
            blocks = [block for block in audio.blocks if isinstance(block, Block)]
        samples = np.concatenate([block.samples for block in blocks], dtype=float)
        limits = np.iinfo(np.int32 if (self.bits or 16) > 16 else np.int16)
        whole = np.rint(samples * -limits.min).clip(limits.min, limits.max).astype(limits.dtype)
        return AudioSegment(
            whole.tobytes(),
            sample_width=whole.itemsize,
            frame_rate=blocks[0].sample_rate,
            channels=whole.shape[1],
        )
