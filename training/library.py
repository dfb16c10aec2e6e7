"""Draw random excerpts from the gathered audio."""

import re
from collections import defaultdict
from pathlib import Path

import numpy as np
import soundfile
from numpy.random import Generator

from training.audio import RATE, Samples, rms
from training.sources import SOURCES


class Library:
    """One split's audio. A group is a source, or one sort of noise in a source.

    Groups and files are drawn by the square root of their length, so no large one dominates.
    """

    def __init__(self, work: Path, split: str, random: Generator) -> None:
        self.random = random
        self.groups: dict[str, dict[str, dict[Path, int]]] = defaultdict(lambda: defaultdict(dict))
        for path in sorted((work / "audio" / split).glob("*/*/*.wav")):
            kind, source = path.parts[-3:-1]
            sort = re.findall("[A-Za-z]{3,}", path.stem)[:2] if kind == "noise" else []
            self.groups[kind]["/".join([source, kind, *sort])][path] = soundfile.info(path).frames
        self.names = [name for groups in self.groups.values() for name in groups]
        self.weights = {
            kind: [
                SOURCES.get(name.split("/")[0], {}).get("weight", 1) * sum(files.values()) ** 0.5
                for name, files in groups.items()
            ]
            for kind, groups in self.groups.items()
        }

    def pick(self, weights: list[float]) -> int:
        return int(np.searchsorted(np.cumsum(weights), self.random.random() * sum(weights)))

    def clip(self, kind: str) -> tuple[Samples, int]:
        """One whole file of unit RMS, and its group's place in `names`."""
        name, files = list(self.groups[kind].items())[self.pick(self.weights[kind])]
        samples = soundfile.read(list(files)[self.random.integers(len(files))], dtype="float32")[0]
        return samples / rms(samples), self.names.index(name)

    def draw(self, kind: str, size: int) -> tuple[Samples, int]:
        """`size` samples of about unit RMS from one group, and that group's place in `names`."""
        name, files = list(self.groups[kind].items())[self.pick(self.weights[kind])]
        paths, weights = list(files), [frames**0.5 for frames in files.values()]
        path = paths[self.pick(weights)]
        start = int(self.random.integers(max(1, files[path] - min(size, files[path] * 3 // 4))))
        pieces, missing = [], size
        while missing > 0:
            piece = soundfile.read(path, missing, start, dtype="int16")[0].astype(np.float32)
            pieces.append(piece / rms(piece))
            if kind == "noise" and files[path] < 3 * RATE:  # a steady repeat would be a rhythm
                pieces[-1] *= self.random.uniform(0.4, 1.2)
                pieces.append(np.zeros(self.random.integers(RATE), np.float32))
            missing = size - sum(map(len, pieces))
            path, start = path if kind == "loops" else paths[self.pick(weights)], 0
        return np.concatenate(pieces)[:size], self.names.index(name)
