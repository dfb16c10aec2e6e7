"""The mono audio that a pipeline heard, kept on disk so that it is decoded only once."""

from typing import BinaryIO

import numpy as np

from smd_core.audio.blocks import Floats

_STORED = np.dtype(np.float32)


class Tape:
    """One recording as mono samples, which can be read in any order and in flat memory."""

    def __init__(self, file: BinaryIO, sample_rate: int) -> None:
        self.sample_rate = sample_rate
        self._file = file
        self._frames = 0

    @property
    def duration(self) -> float:
        return self._frames / self.sample_rate

    def append(self, samples: Floats) -> None:
        self._file.seek(self._frames * _STORED.itemsize)
        self._file.write(np.ascontiguousarray(samples, _STORED).data)
        self._frames += len(samples)

    def read(self, start: float = 0.0, end: float | None = None) -> Floats:
        """The float32 samples between two times in seconds; by default, all of them."""
        first = max(0, round(start * self.sample_rate))
        last = self._frames if end is None else min(self._frames, round(end * self.sample_rate))
        self._file.seek(first * _STORED.itemsize)
        return np.frombuffer(self._file.read(max(0, last - first) * _STORED.itemsize), _STORED)
