"""Talk with known turns, to choose and judge the diarizer's settings.

    python -m training.voice_talk WORK

writes NAME.flac and NAME.rttm to WORK/talk/KIND. No speaker here is trained on.

    slow, quick   conversations, spliced from single speakers and then put in one room
    alone         one speaker, in that room
    ami           the annotated excerpts of AMI meetings; those of one meeting series are joined
"""

import re
import sys
from collections import defaultdict
from pathlib import Path

import numpy as np
import soundfile
from numpy.random import Generator
from scipy import ndimage

import smd_core as smd
from smd_core.speakers import read_turns
from training import effects
from training.audio import BLOCK, RATE, Samples, gain, rms, save
from training.voice_audio import download, join

USUAL_TURN = {"slow": 12.0, "quick": 4.0}  # seconds
CASTS = (2, 2, 3, 4, 6, 9)  # speakers in a conversation


def gather_poets(work: Path) -> None:
    """Readers of poems, each recorded on many days. The book's index says who read which."""
    folder = download("poems", work)
    index = (folder / "LibriVox_index.html").read_text(encoding="utf-8")
    readers = defaultdict(list)
    for file, reader in re.findall(r'(?s)"(audio/[^"]+)" class="chapter.*?reader/(\d+)', index):
        if (folder / file).exists():
            readers[reader].append(folder / file)
    for reader, paths in readers.items():
        save(join(paths, 3600), work / "voices" / "validation" / "poems" / f"{reader}.wav")


class Speaker:
    """Hands out a file's speech from a random place on, and never the same twice."""

    def __init__(self, path: Path, random: Generator) -> None:
        self.name = f"{path.parent.name}-{path.stem}"
        start = random.integers(max(1, soundfile.info(path).frames - 300 * RATE))
        samples = soundfile.read(path, 300 * RATE, start, dtype="float32")[0]
        self.left = samples / rms(samples) * gain(random.normal(0, 2))

    def say(self, seconds: float) -> Samples:
        """About so many seconds, up to a quiet moment."""
        ahead = self.left[: int(1.3 * seconds * RATE) // BLOCK * BLOCK]
        levels = ndimage.uniform_filter1d(ahead.reshape(-1, BLOCK).var(axis=1), 10)
        least = len(levels) // 2
        said, self.left = np.split(self.left, [(least + levels[least:].argmin() + 1) * BLOCK])
        return said


def converse(
    paths: list[Path], usual_turn: float, seconds: float, random: Generator
) -> tuple[Samples, list[smd.Span]]:
    """Turns of uneven length and share. Some start early, and some are talked into."""
    speakers = [Speaker(path, random) for path in paths]
    shares = dict(zip(speakers, random.dirichlet([2] * len(speakers)), strict=True))
    samples, turns = np.zeros(int((seconds + 90) * RATE), np.float32), []

    def speak(start: float, length: float, but: Speaker | None) -> Speaker | None:
        able = [one for one in speakers if one is not but and len(one.left) > RATE]
        if not able:
            return None
        odds = np.array([shares[one] for one in able])
        speaker = able[random.choice(len(able), p=odds / odds.sum())]
        said = speaker.say(length) * gain(random.normal(0, 1.5))
        samples[int(start * RATE) :][: len(said)] += said
        turns.append(smd.Span(start, start + len(said) / RATE, speaker.name))
        return speaker

    time, last = 0.5, None
    while time < seconds:
        length = np.clip(random.lognormal(np.log(usual_turn), 0.9), 0.5, 60)
        if not (last := speak(time, length, last)):
            break
        turn = turns[-1]
        if turn.duration > 4 and random.random() < 0.15:
            speak(random.uniform(turn.start + 1, turn.end - 2), random.uniform(0.4, 1.6), last)
        time = turn.end + max(random.normal(0.2, 0.35), -turn.duration / 2)
    return samples[: int((max(turn.end for turn in turns) + 0.5) * RATE)], sorted(turns)


def in_a_room(samples: Samples, random: Generator) -> Samples:
    samples = effects.filtered(effects.reverberate(samples, random, 0.5), effects.colour(random, 2))
    noise = np.resize(effects.steady_noise(20 * RATE, random), len(samples))
    samples = samples / rms(samples) + noise / rms(noise) * gain(random.uniform(-42, -20))
    if random.random() < 0.15:
        samples = effects.filtered(samples, effects.band(random))
    return effects.compress(samples, random) if random.random() < 0.3 else samples


def write(samples: Samples, turns: list[smd.Span], path: Path) -> None:
    save(samples, path.with_suffix(".flac"))
    smd.Timeline(tuple(turns), path.name).save(path.with_suffix(".rttm"))


def write_conversations(work: Path) -> None:
    random = np.random.default_rng(0)
    everyone = sorted((work / "voices" / "validation").glob("*/*.wav"))
    # GCompris's folders of one language may hold the same speaker.
    everyone = [path for path in everyone if not re.search("-(words|geography)", path.stem)]
    pools = {"all": everyone} | {
        name: [path for path in everyone if path.parent.name == name]
        for name in ("poems", "librispeech", "speechocean", "gcompris", "emodb")
    }
    for kind, usual_turn in USUAL_TURN.items():
        for name, pool in pools.items():
            for number, size in enumerate(size for size in CASTS if size <= len(pool)):
                cast = [pool[i] for i in random.choice(len(pool), size, replace=False)]
                samples, turns = converse(cast, usual_turn, 100 * size, random)
                write(in_a_room(samples, random), turns, work / "talk" / kind / f"{name}{number}")
    for path in everyone:
        if soundfile.info(path).duration > 100:
            samples, name = soundfile.read(path, dtype="float32")[0], path.parent.name + path.stem
            turns = [smd.Span(0, len(samples) / RATE, name)]
            write(in_a_room(samples, random), turns, work / "talk" / "alone" / name)


def write_meetings(work: Path) -> None:
    folder = download("ami", work) / "tests" / "data"
    series = {
        "train": ("trn00 trn01 trn02 trn03", "trn04", "trn05", "trn06 trn09", "trn07 trn08"),
        "development": ("dev00 dev01",),
        "test": ("tst00 tst01",),
    }
    for split, meetings in series.items():
        for names in map(str.split, meetings):
            parts, turns = [], []
            for name in names:
                at = sum(map(len, parts)) / RATE
                own = read_turns(folder / f"debug.{split}.rttm", [name])
                turns += [smd.Span(turn.start + at, turn.end + at, turn.label) for turn in own]
                file = folder / f"{name.replace('trn00', 'trñ00')}.wav"
                parts.append(soundfile.read(file, dtype="float32")[0])
            write(np.concatenate(parts), turns, work / "talk" / "ami" / names[0])


if __name__ == "__main__":
    for step in (gather_poets, write_conversations, write_meetings):
        step(Path(sys.argv[1]).resolve())
