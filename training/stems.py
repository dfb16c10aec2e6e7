"""Stems: one voice, one piece of music or one noise, treated as a studio or a room would."""

from dataclasses import dataclass

import numpy as np

from training import effects, noises
from training.audio import BLOCK, RATE, Samples, gain, rms, room_tone, sounding, tighten
from training.beats import BAR
from training.library import Library

SIZE = 20 * RATE
SPEECH = {"speech": 72, "respoken": 12, "raised": 9, "hoarse": 5, "whispered": 2}
SAYERS = {"speech": 65, "children": 20, "raised": 15}  # of words that are cut from sentences
BANDS = {"music": 69, "midi": 16, "beats": 8, "loops": 4, "ambient": 3}
SINGERS = {"sung": 55, "singing": 45}
BEDS = {"band": 83, "drone": 5, "song": 5, "songs": 7}  # what plays under a voice
MUSIC = {"band": 28, "drone": 5, "song": 24, "songs": 16, "a cappella": 10, "rapped": 22}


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
        samples = self.processed(samples, squeeze=squeeze, multiband=0.35)
        return Stem(samples / rms(samples), group)

    def processed(self, samples: Samples, *, squeeze: float, multiband: float) -> Samples:
        """At times compressed, overdriven or encoded. `multiband` is radio's share of `squeeze`."""
        if self.chance(squeeze):
            samples = self.squeezed(samples, multiband)
        if self.chance(0.05):
            samples = effects.distort(samples, self.random)
        if self.chance(0.07):
            samples = np.resize(effects.through_codec(samples, self.random), len(samples))
        return samples

    def squeezed(self, samples: Samples, multiband: float) -> Samples:
        """Compressed. `multiband` is the chance that it is done as on the radio."""
        process = effects.broadcast if self.chance(multiband) else effects.compress
        return process(samples, self.random)

    def conversation(self) -> Stem:
        """Two speakers on their own microphones, who take turns, cut in and laugh."""
        stems = [self.draw(SPEECH, 0.22) for _ in range(2)]
        voices = [self.finish(s.samples, -1, room=0.4, squeeze=0.2).samples for s in stems]
        voices[1] = voices[1] * gain(self.random.uniform(-9, 0))
        samples, at, turn = np.zeros(SIZE, np.float32), 0, 0
        while at < SIZE - 2 * RATE:
            voice = voices[turn % 2][at:SIZE]
            end = pause_after(voice, int(self.random.exponential(2.5) * RATE) + RATE // 3)
            samples[at : at + end] += voice[:end]
            at, turn = at + end + int(self.random.uniform(-0.3, 0.6) * RATE), turn + 1
        samples = samples[:at]
        for _ in range(self.random.integers(4)):
            aside = (self.word if self.chance(0.5) else self.vocal)().samples[:RATE]
            at = int(self.random.integers(len(samples) - RATE))
            samples[at : at + len(aside)] += aside * gain(self.random.uniform(-15, -2))
        return Stem(np.resize(samples, SIZE), -1)

    def halting(self) -> Stem:
        """A word or a phrase at a time, as a child reads or an old person tells a story."""
        stem = self.draw({"speech": 3, "children": 3, "raised": 1, "hoarse": 1}, 0.2)
        voice, parts = tighten(stem.samples, below=18, pause=0.15), []
        longest = self.random.uniform(0.3, 0.8 if self.chance(0.4) else 3)
        breathing = gain(self.random.uniform(-28, -6)) if self.chance(0.6) else 0
        while len(voice) > RATE:
            end = pause_after(voice, int(self.random.uniform(0.4, 1) * longest * RATE))
            pause = int(self.random.uniform(0.25, 1.4) * RATE)
            breath = noises.breath(self.random, pause) * (breathing * self.random.random())
            parts += [voice[:end], room_tone(stem.samples, pause, self.random) + breath]
            voice = voice[end:]
        samples = np.resize(np.concatenate([*parts, voice]), SIZE)
        return self.finish(samples, stem.group, room=0.3, squeeze=0.15)

    def next_door(self) -> Samples:
        """Talk in another room, whose smeared partials are much like faint music."""
        voice = self.draw({"speech": 2, "raised": 1, "children": 1}, 0.22).samples
        dull = effects.filtered(voice, 1 - effects.low_cut(self.random.uniform(500, 4000), 2))
        far = effects.reverberate(dull, self.random, 2, wet=18)
        return far / rms(far)

    def speech(self) -> Stem:
        if self.chance(0.12):
            return self.halting()
        if self.chance(0.06):
            stem = self.draw({"children": 1}, 0.2)
            return self.finish(stem.samples, stem.group, room=0.15, squeeze=0.15)
        stem = self.conversation() if self.chance(0.2) else self.draw(SPEECH, 0.22)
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
        elif self.chance(0.1):
            other = self.next_door()[: len(samples)]
            samples = samples + other * gain(self.random.uniform(-32, -12))
        if self.chance(0.15):  # noise before the compressor swells in every pause
            hiss = effects.steady_noise(len(samples), self.random)
            samples = samples + hiss * (gain(self.random.uniform(-45, -22)) / rms(hiss))
        elif self.chance(0.08):
            samples = effects.denoise(samples, self.random)
        if self.chance(0.07):
            samples = effects.ring(samples, self.random)
        if self.chance(0.07):  # a hall, heard from far back
            samples = effects.reverberate(samples, self.random, 3.2, wet=9)
        return self.finish(samples, stem.group, room=0.25, squeeze=0.5)

    def event(self, samples: Samples, group: int, octaves: float) -> Stem:
        """A short sound, at times cut close as an editor or a noise gate would."""
        samples = effects.at_speed(samples, 2 ** self.random.uniform(-octaves, octaves))
        if self.chance(0.25):
            samples = effects.filtered(samples, effects.band(self.random))
        padded = np.pad(samples, (0, RATE // 2))
        samples = self.finish(padded, group, room=0.3, squeeze=0.1).samples
        samples = tighten(samples, below=self.random.uniform(10, 30), pause=0.7)
        if self.chance(0.4):
            first, last = sounding(samples, self.random.uniform(12, 25))
            samples = samples[first:last]
        return Stem(samples / rms(samples), group)

    def word(self) -> Stem:
        """A word that was said alone, or one or two cut from a sentence."""
        if self.chance(0.7):
            return self.event(*self.library.clip("words"), 0.3)
        samples, group = self.library.draw(self.choose(SAYERS), 4 * RATE)
        samples = tighten(samples[pause_after(samples, 0) :], below=12, pause=0.1)
        end = pause_after(samples, int(self.random.uniform(0.3, 0.9) * RATE))
        return self.event(samples[:end], group, 0.2)

    def vocal(self) -> Stem:
        samples, group = self.library.clip("vocal")
        start = self.random.integers(max(1, len(samples) - 3 * RATE))
        return self.event(samples[start : start + 3 * RATE], group, 0.35)

    def knock(self) -> Stem:
        samples, group = self.library.draw("noise", 2 * RATE)
        start = max(0, int(np.abs(samples[:RATE]).argmax()) - RATE // 10)
        size = int(self.random.uniform(0.2, 1) * RATE)
        fade = np.linspace(1, 0, size, dtype=np.float32) ** self.random.uniform(0, 2)
        return self.event(samples[start : start + size] * fade, group, 0.4)

    def singer(self) -> Stem:
        """A voice, at times doubled or in harmony, and mostly in a hall."""
        stem = self.draw(SINGERS, 0.25)
        samples = self.produced(stem.samples) if self.chance(0.6) else stem.samples
        if self.chance(0.25):
            for _ in range(self.random.integers(1, 4)):
                other = np.roll(stem.samples, self.random.integers(100, 1000))
                if self.chance(0.5):
                    other = self.draw(SINGERS, 0.25).samples
                samples = samples / rms(samples) + other * gain(self.random.uniform(-9, 0))
        if self.chance(0.6):
            samples = effects.reverberate(samples, self.random, 2.2)
        return Stem(samples / rms(samples), stem.group)

    def produced(self, voice: Samples) -> Samples:
        """A voice as it is on records: bright, dense, and at times with a second take or echo."""
        random = self.random
        bright = gain(random.uniform(0, 4)) ** effects.OCTAVES * effects.low_cut(130, 4)
        voice = effects.filtered(voice, effects.colour(random, 3) * bright)
        voice = self.squeezed(voice, multiband=0.5)
        if self.chance(0.4):
            delay = random.integers(200, 700) if self.chance(0.6) else BAR // random.choice([4, 8])
            voice = voice + np.roll(voice, delay) * gain(random.uniform(-16, -3))
        return voice

    def rapped(self) -> Stem:
        """A voice on the beat of a band that is about as loud. A voice-over is neither."""
        random, speed = self.random, 2 ** self.random.uniform(-0.22, 0.25)
        size = int(SIZE * speed) // BAR * BAR + BAR
        verses = [self.library.clip("rapped") for _ in range(4)]
        voice = np.resize(np.concatenate([samples for samples, _ in verses]), size)
        voice = self.produced(voice)
        if self.chance(0.3):
            voice = effects.reverberate(voice, random, 1.5, wet=-5)
        band = np.resize(self.library.clip("beats")[0], size)
        if self.chance(0.7):
            band = self.library.draw("music", size)[0] + band * max(0, random.uniform(-1, 1))
        song = band / rms(band) + voice * (gain(random.triangular(-6, 1, 9)) / rms(voice))
        return Stem(effects.at_speed(song, speed)[:SIZE], verses[0][1])

    def bed(self) -> Stem:
        return self.music(BEDS)

    def music(self, kinds: dict[str, int] = MUSIC) -> Stem:
        match self.choose(kinds):
            case "drone":  # slow, dull and washed out, like dark ambient music
                stem = self.draw({"music": 2, "ambient": 1}, 0.2)
                slow = effects.at_speed(stem.samples, self.random.uniform(0.4, 0.9))[:SIZE]
                dull = 1 / (1 + (effects.HERTZ / self.random.uniform(300, 3000)) ** 2)
                hall = effects.reverberate(effects.filtered(slow, dull), self.random, 6, wet=18)
                stem = Stem(hall, -1)
            case "band":
                stem = self.draw(BANDS, 0.35)
            case "a cappella":
                stem = self.singer()
            case "song":
                voice, lead = self.singer(), gain(self.random.uniform(-5, 11))
                stem = Stem(self.draw(BANDS, 0.35).samples + voice.samples * lead, voice.group)
            case "rapped":
                stem = self.rapped()
            case "songs":
                stem = self.draw({"songs": 1}, 0.35)
        return self.finish(stem.samples, stem.group, room=0.12, squeeze=0.3)

    def crowd(self) -> Stem:
        """Cheers or applause, many people who talk at once, or both."""
        stem = self.draw({"crowds": 1}, 0.3)
        samples = stem.samples
        if self.chance(0.3):
            voices = [self.draw({"speech": 2, "raised": 1}, 0.22).samples for _ in range(4)]
            babble = np.asarray(sum(np.roll(x, self.random.integers(SIZE)) for x in voices * 5))
            babble = effects.reverberate(babble, self.random, 2, wet=12)
            samples = samples + babble * (gain(self.random.uniform(-6, 25)) / rms(babble))
        return self.finish(samples, stem.group, room=0.5, squeeze=0.2)

    def noise(self) -> Stem:
        if self.chance(0.25):
            return self.crowd()
        stem = self.draw({"noise": 85, "vocal": 15}, 0.45)
        samples = stem.samples
        if self.chance(0.25):
            samples = samples + self.draw({"noise": 1}, 0.45).samples * gain(
                self.random.uniform(-25, -3)
            )
        return self.finish(samples, stem.group, room=0.2, squeeze=0.15)

    def steady(self) -> Stem:
        samples = effects.steady_noise(SIZE, self.random)
        return Stem(samples / rms(samples), -1)


def pause_after(samples: Samples, start: int) -> int:
    """The quietest moment of the 0.4 s from `start`."""
    near = samples[start : start + 40 * BLOCK]
    if len(near) < 40 * BLOCK:
        return len(samples)
    return start + BLOCK * int(near.reshape(-1, BLOCK).std(axis=1).argmin())
