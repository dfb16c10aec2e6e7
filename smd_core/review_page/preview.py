"""The page's audio: a small copy of what smd decoded, in pieces that each decode on their own.

A browser cannot be trusted to seek exactly in a long compressed file, but it can start a short,
decoded piece on any sample.
"""

import hashlib
from concurrent.futures import Executor, Future
from pathlib import Path

import numpy as np

from smd_core.audio.blocks import Floats
from smd_core.formats import AudioFormat

RATE = 16_000
PIECE_SECONDS = 30
OVERLAP_SECONDS = 0.2
PIECE_NAME = r"smd-[0-9a-f]{20}"
MOST_WAITING = 4


class Preview:
    """Takes mono samples at `RATE`, and encodes them into `folder` while decoding goes on."""

    def __init__(self, folder: Path, encoding: AudioFormat, pool: Executor) -> None:
        self._folder, self._encoding, self._pool = folder, encoding, pool
        self._held: list[Floats] = []
        self._length = 0
        self._pieces: list[Future[Path]] = []

    def write(self, samples: Floats) -> None:
        step = PIECE_SECONDS * RATE
        size = step + round(OVERLAP_SECONDS * RATE)
        self._held.append(samples)
        self._length += len(samples)
        if self._length > size:
            held = np.concatenate(self._held)
            while len(held) > size:
                self._start(held[:size])
                held = held[step:]
            self._held, self._length = [held], len(held)

    def finish(self) -> list[Path]:
        """The pieces in order."""
        if self._length:
            self._start(np.concatenate(self._held))
        return [piece.result() for piece in self._pieces]

    def _start(self, samples: Floats) -> None:
        if len(self._pieces) >= MOST_WAITING:
            self._pieces[-MOST_WAITING].result()
        piece = self._folder, self._encoding, samples, RATE, str(len(self._pieces))
        self._pieces.append(self._pool.submit(write_piece, *piece))


def write_piece(folder: Path, encoding: AudioFormat, samples: Floats, rate: int, key: str) -> Path:
    """Encode mono samples. The file is named by a hash, so a page cannot play another's audio."""
    digest = hashlib.sha256(f"{key} ".encode())
    digest.update(samples.data)
    path = folder / f"smd-{digest.hexdigest()[:20]}"
    with encoding.write(path, rate, 1, None) as write:
        write(samples[:, np.newaxis])
    return path
