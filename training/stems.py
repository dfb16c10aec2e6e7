"""Stems: one voice, one piece of music or one noise, treated as a studio or a room would."""

from dataclasses import dataclass

import numpy as np

from training import effects
from training.audio import BLOCK, RATE, Samples, gain, rms, room_tone, tighten
from training.library import Library

SIZE = 20 * RATE
SPEECH = {"speech": 73, "respoken": 25, "whispered": 2}
BANDS = {"music": 73, "midi": 22, "loops": 5}
SINGERS = {"sung": 70, "singing": 30}
MUSIC = {"band": 57, "song": 27, "songs": 5, "a cappella": 7, "rap": 4}


@dataclass(frozen=True)
class Stem:
    samples: Samples  # of unit RMS
    group: int  # which of the library's groups it came from; -1 if it is made up


class Stems:
    def __init__(self, library: Library) -> None:
        self.library, self.random = library, library.random

    def chance(self, share: float) -> bool:
        return self.random.random() < share

    def choose(self, weights: dict[str, int]) -> str:
        return list(weights)[self.library.pick(list(weights.values()))]

    def draw(self, kinds: dict[str, int], octaves: float) -> Stem:
        """An excerpt, played up to `octaves` faster or slower."""
        kind = self.choose({kind: n for kind, n in kinds.items() if kind in self.library.groups})
        speed = 2 ** self.random.uniform(-octaves, octaves) if self.chance(0.7) else 1
        samples, group = self.library.draw(kind, int((SIZE + RATE) * speed))
        return Stem((samples if speed == 1 else effects.at_speed(samples, speed))[:SIZE], group)

    def finish(self, samples: Samples, group: int, *, room: float, squeeze: float) -> Stem:
        """`room` and `squeeze` are the chances of reverberation and of compression."""
        if self.chance(0.8):
            response = effects.colour(self.random, self.random.uniform(1, 6))
            response *= effects.low_cut(self.random.uniform(20, 160), 4)  # or bass sets the level
            if self.chance(0.1):
                response *= effects.band(self.random)
            samples = effects.filtered(samples, response)
        if self.chance(room):
            samples = effects.reverberate(samples, self.random, self.random.choice([0.5, 0.8, 1.8]))
        if self.chance(squeeze):
            process = effects.broadcast if self.chance(0.35) else effects.compress
            samples = process(samples, self.random)
        if self.chance(0.05):
            samples = effects.distort(samples, self.random)
        if self.chance(0.06):
            samples = effects.through_codec(samples, self.random)
        return Stem(samples / rms(samples), group)

    def speech(self) -> Stem:
        stem = self.draw(SPEECH, 0.22)
        samples = stem.samples
        if self.chance(0.5):  # presenters pause less than readers do
            samples = tighten(samples, below=22, pause=self.random.uniform(0.02, 0.35))
        elif self.chance(0.5):  # a pause for thought
            at = self.random.integers(len(samples) - 2 * RATE)
            at += BLOCK * samples[at : at + 2 * RATE].reshape(-1, BLOCK).std(axis=1).argmin()
            pause = room_tone(samples, int(self.random.uniform(0.4, 1.2) * RATE), self.random)
            samples = np.concatenate([samples[:at], pause, samples[at:]])[:SIZE]
        if self.chance(0.08):  # someone else talks too
            other = self.draw(SPEECH, 0.22).samples[: len(samples)]
            samples = samples + other * gain(self.random.uniform(-18, 0))
        if self.chance(0.15):  # noise before the compressor swells in every pause
            hiss = effects.steady_noise(len(samples), self.random)
            samples = samples + hiss * (gain(self.random.uniform(-45, -22)) / rms(hiss))
        return self.finish(samples, stem.group, room=0.3, squeeze=0.5)

    def singer(self, kinds: dict[str, int]) -> Stem:
        """A voice, at times doubled or in harmony, and mostly in a hall."""
        stem = self.draw(kinds, 0.25)
        samples = effects.compress(stem.samples, self.random) if self.chance(0.6) else stem.samples
        if "rap" not in kinds and self.chance(0.25):
            for _ in range(self.random.integers(1, 4)):
                other = np.roll(stem.samples, self.random.integers(100, 1000))
                if self.chance(0.5):
                    other = self.draw(kinds, 0.25).samples
                samples = samples / rms(samples) + other * gain(self.random.uniform(-9, 0))
        if self.chance(0.6):
            samples = effects.reverberate(samples, self.random, 0.5 if "rap" in kinds else 2.2)
        return Stem(samples / rms(samples), stem.group)

    def music(self) -> Stem:
        match self.choose(MUSIC):
            case "band":
                stem = self.draw(BANDS, 0.35)
            case "songs":
                stem = self.draw({"songs": 1}, 0.35)
            case "a cappella":
                stem = self.singer(SINGERS)
            case kind:
                voice = self.singer(SINGERS if kind == "song" else {"rap": 1})
                lead = gain(self.random.uniform(-5, 11 if kind == "song" else 5))
                stem = Stem(self.draw(BANDS, 0.35).samples + voice.samples * lead, voice.group)
        return self.finish(stem.samples, stem.group, room=0.12, squeeze=0.3)

    def noise(self) -> Stem:
        if self.chance(0.02):  # a crowd
            voices = [self.draw(SPEECH, 0.22).samples for _ in range(4)]
            crowd = sum(np.roll(x, self.random.integers(SIZE)) for x in voices * 4)
            return self.finish(np.asarray(crowd), -1, room=1, squeeze=0.2)
        stem = self.draw({"noise": 1}, 0.45)
        samples = stem.samples
        if self.chance(0.25):
            samples = samples + self.draw({"noise": 1}, 0.45).samples * gain(
                self.random.uniform(-25, -3)
            )
        return self.finish(samples, stem.group, room=0.2, squeeze=0.15)

    def steady(self) -> Stem:
        samples = effects.steady_noise(SIZE, self.random)
        return Stem(samples / rms(samples), -1)
