"""Hard kinds of sound, made from the validation audio. Settings are chosen on these."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np

import smd_core as smd
from training import effects, noises
from training.audio import RATE, Samples, gain, rms, sounding
from training.library import Library
from training.stems import Stems

SECONDS = 1200  # of each case; with a third of that, another draw moved one case by 13 points
PIECE = 15 * RATE
COLLAR = 0.25  # seconds at each end of a stretch that are not scored

Stretch = tuple[Samples, str | None]  # and its label: "word", or None if it does not count


class Case(NamedTuple):
    samples: Samples
    truth: list[smd.Span]

    def error(self, timeline: smd.Timeline) -> float:
        """The % of time with a wrong label, or of words of which under half is plain speech."""
        ends = [span.end for span in timeline]
        labels = np.array([span.label.replace("silence", "noise") for span in timeline])
        wrong = []
        for span in self.truth:
            collar = 0 if span.label == "word" else COLLAR
            times = np.arange(span.start + collar, span.end - collar, 0.01)
            found = labels[np.searchsorted(ends, times)]
            wrong.append(found != span.label if collar else [np.mean(found == "speech") < 0.5])
        return 100 * float(np.concatenate(wrong).mean())


class Cases:
    """Each public method gives one piece of its case."""

    def __init__(self, work: Path) -> None:
        self._random = np.random.default_rng(4)
        self._library = Library(work, "validation", self._random)
        self._stems = Stems(self._library)

    def words(self) -> list[Stretch]:
        word = self._library.clip("words")[0]
        if self._stems.chance(0.5):
            word = effects.filtered(word, effects.band(self._random))
        return [(pause(3), None), (word[slice(*sounding(word))], "word")]

    def words_in_noise(self) -> list[Stretch]:
        return self._over(self._hiss, [*self.words(), *self.words(), (pause(3), None)], 15, 35)

    def words_in_fans(self) -> list[Stretch]:
        return self._over(self._fan, [*self.words(), *self.words(), (pause(3), None)], 10, 30)

    def speech_in_noise(self) -> list[Stretch]:
        return self._over(self._hiss, self._plain("speech", "speech"), 3, 25)

    def speech_in_fans(self) -> list[Stretch]:
        sentence = self._draw("speech")[: 4 * RATE]
        stretches = [(pause(3), "noise"), (sentence, "speech")]
        return self._over(self._fan, [*stretches, (pause(3), "noise")], 8, 25)

    def speech_in_halls(self) -> list[Stretch]:
        return [(unit(effects.reverberate(self._draw("speech"), self._random, 3, 9)), "speech")]

    def speech_after_bangs(self) -> list[Stretch]:
        bang = np.sign(self._hiss(RATE)) * 30
        return [
            (bang, None),
            (self._draw("speech") * gain(self._random.uniform(-22, -12)), "speech"),
        ]

    def conversation(self) -> list[Stretch]:
        return [(unit(self._stems.conversation().samples[:PIECE]), "speech")]

    def radio_speech(self) -> list[Stretch]:
        return [(unit(effects.broadcast(self._draw("speech"), self._random)), "speech")]

    def web_speech(self) -> list[Stretch]:
        """A home microphone in a noisy place, at a low bit rate."""
        ((samples, label),) = self._over(self._noise, self._plain("speech", "speech"), 5, 25)
        levelled = effects.compress(samples, self._random)
        return [(unit(effects.through_codec(levelled, self._random)), label)]

    def speech_in_crowds(self) -> list[Stretch]:
        return self._over(self._crowd, self._plain("speech", "speech"), 3, 20)

    def high_voices(self) -> list[Stretch]:
        return self._plain("raised", "speech")

    def children(self) -> list[Stretch]:
        return self._plain("children", "speech")

    def faint_music(self) -> list[Stretch]:
        return self._over(self._band, self._plain("speech", "speech+music"), 18, 28)

    def faint_music_under_conversation(self) -> list[Stretch]:
        return self._over(self._band, [(self.conversation()[0][0], "speech+music")], 18, 28)

    def loud_music(self) -> list[Stretch]:
        """As when one channel has the voice and the other has the music."""
        return self._over(self._band, self._plain("speech", "speech+music"), -4, 4)

    def beds(self) -> list[Stretch]:
        return self._plain("music", "music")

    def dark_ambient(self) -> list[Stretch]:
        return self._plain("ambient", "music")

    def songs(self) -> list[Stretch]:
        if self._stems.chance(0.4):
            return self._plain("songs", "music")
        return self._over(self._band, self.singing(), -3, 9)

    def rap(self) -> list[Stretch]:
        return self._plain("rap", "music")

    def singing(self) -> list[Stretch]:
        return self._plain("singing", "music")

    def vocal_sounds(self) -> list[Stretch]:
        return [(pause(2), None), (self._library.clip("vocal")[0][: 3 * RATE], "noise")]

    def noises(self) -> list[Stretch]:
        return self._plain("noise", "noise")

    def crowds(self) -> list[Stretch]:
        return self._plain("crowds", "noise")

    def changes(self) -> list[Stretch]:
        """A programme's items, of 2 to 15 s."""
        kinds = (self.radio_speech, self.conversation, self.beds, self.songs, self.noises)
        samples, label = kinds[self._random.integers(len(kinds))]()[0]
        return [(samples[: self._random.integers(2 * RATE, PIECE)], label)]

    def voice_overs(self) -> list[Stretch]:
        """Music that ducks under a voice, and comes back."""
        before, under, after = np.split(unit(self._band(PIECE)), [3 * RATE, PIECE - 3 * RATE])
        voice = self._draw("speech")[: len(under)]
        both = voice + unit(under) * gain(-self._random.uniform(5, 20))
        return [(before, "music"), (both, "speech+music"), (after, "music")]

    def radio_voice_overs(self) -> list[Stretch]:
        """A presenter over a bed, compressed together."""
        ((both, label),) = self._over(self._band, self._plain("speech", "speech+music"), 10, 24)
        return [(unit(effects.broadcast(both, self._random)), label)]

    def _draw(self, kind: str) -> Samples:
        return unit(self._library.draw(kind, PIECE)[0])

    def _plain(self, kind: str, label: str) -> list[Stretch]:
        return [(self._draw(kind), label)]

    def _band(self, size: int) -> Samples:
        return self._library.draw("music", size)[0]

    def _noise(self, size: int) -> Samples:
        return self._library.draw("noise", size)[0]

    def _crowd(self, size: int) -> Samples:
        return self._library.draw("crowds", size)[0]

    def _hiss(self, size: int) -> Samples:
        return effects.steady_noise(size, self._random)

    def _fan(self, size: int) -> Samples:
        return np.resize(noises.fan(self._random), size).astype(np.float32)

    def _over(
        self, bed: Callable[[int], Samples], stretches: list[Stretch], least: float, most: float
    ) -> list[Stretch]:
        """The stretches with one bed under them, from `least` to `most` dB down."""
        ends = np.cumsum([len(samples) for samples, _ in stretches])
        under = unit(bed(int(ends[-1]))) * gain(-self._random.uniform(least, most))
        parts = zip(stretches, np.split(under, ends[:-1]), strict=True)
        return [(samples + part, label) for (samples, label), part in parts]


def pause(seconds: float) -> Samples:
    return np.zeros(round(seconds * RATE), np.float32)


def unit(samples: Samples) -> Samples:
    return samples / rms(samples)


def build_cases(work: Path) -> dict[str, Case]:
    maker, cases = Cases(work), {}
    for name in (name for name in vars(Cases) if not name.startswith("_")):
        parts, truth, end = [], [], 0.0
        while end < SECONDS:
            for samples, label in getattr(maker, name)():
                parts.append(samples)
                start, end = end, end + len(samples) / RATE
                truth += [smd.Span(start, end, label)] if label else []
        cases[name] = Case(np.concatenate([*parts, pause(2)]) / 30, truth)
    return cases
