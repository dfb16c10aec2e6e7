"""Make the kinds of audio that are scarce, from what `gather` decoded."""

import subprocess
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import mido
import numpy as np
import soundfile
from numpy.random import Generator

from training import command, noises, sources, utterances, voices
from training.audio import RATE, SPLITS, Samples, save, tighten
from training.beats import BeatMaker
from training.library import Library

VOICES = {  # kind: how it is made, and how many clips of 10 s are made for training
    "sung": (voices.sing, 600),
    "rapped": (voices.rap, 900),
    "raised": (voices.raise_voice, 500),
    "respoken": (voices.respeak, 450),
    "whispered": (voices.whisper, 60),
    "hoarse": (voices.roughen, 300),
}
DRUMS = 9  # General MIDI's channel
# The General MIDI programs that the parts are given (None: as written), and whether drums play.
ENSEMBLES: dict[str, tuple[Sequence[int] | None, bool]] = {
    "band": (None, True),
    "mixed": (range(104), True),
    "drums": ((), True),
    "piano": ((0, 0, 1, 4), False),
    "guitars": ((24, 25, 26, 27, 46, 105), False),
    "strings": ((40, 41, 42, 43, 48, 49, 68, 70, 71, 73, 60), False),
    "jazz": ((0, 11, 26, 32, 56, 57, 59, 65, 66, 71), True),
    "choir": ((52, 53, 52, 19, 89), False),
    "solo": (range(80), False),
}
SCORE_SECONDS = 24
RENDERINGS = 4
NOISE_CLIPS, CHEERING_CLIPS = 60, 240
BEATS = 400
UTTERANCE_CLIPS = 120


def arrange(score: mido.MidiFile, ensemble: str, random: Generator) -> mido.MidiFile:
    """An excerpt in another key and tempo, for other instruments."""
    programs, drums = ENSEMBLES[ensemble]
    messages = list(score)
    channels = [m.channel for m in messages if m.type == "note_on" and m.channel != DRUMS]
    playing = {random.choice(channels)} if ensemble == "solo" else set(channels)
    playing = (set() if programs == () else playing) | ({DRUMS} if drums else set())
    pace, shift = random.uniform(0.6 if not drums else 0.8, 1.2), int(random.integers(-4, 5))
    start = random.uniform(0, max(0, sum(m.time for m in messages) / pace - SCORE_SECONDS))
    track = mido.MidiTrack()
    if programs:
        for channel in set(channels):
            program = random.choice(programs)
            track.append(mido.Message("program_change", channel=channel, program=program))
    now, written = -start, 0
    for message in messages:
        now += message.time / pace
        if now > SCORE_SECONDS:
            break
        if message.is_meta or getattr(message, "channel", None) not in playing:
            continue
        if (message.type == "program_change" and programs) or (
            message.type == "note_on" and now < 0
        ):
            continue
        ticks = max(0, round(now * 960))  # at MIDI's default tempo and mido's default resolution
        message.time, written = ticks - written, ticks
        if message.type in ("note_on", "note_off") and message.channel != DRUMS:
            message.note = int(np.clip(message.note + shift, 0, 127))
        track.append(message)
    track.extend(mido.Message("control_change", channel=i, control=120) for i in range(16))  # stop
    return mido.MidiFile(tracks=[track])


def play(score: mido.MidiFile, soundfont: Path) -> Samples:
    with tempfile.TemporaryDirectory() as folder:
        midi, wave = Path(folder, "score.mid"), Path(folder, "played.wav")
        score.save(midi)
        options = ["-niq", "-o", "synth.dynamic-sample-loading=1", "-O", "float", "-r", str(RATE)]
        subprocess.run(
            ["fluidsynth", *options, "-F", wave, soundfont, midi], check=True, capture_output=True
        )
        samples: Samples = soundfile.read(wave, dtype="float32")[0].mean(axis=1)
    return samples


def make_music(work: Path, random: Generator) -> None:
    soundfonts = list(sources.all_files("soundfont", work))
    for number, path in enumerate(sources.all_files("midi", work)):
        score = mido.MidiFile(path, clip=True)
        for ensemble in random.choice(list(ENSEMBLES), RENDERINGS, replace=False):
            played = play(arrange(score, ensemble, random), soundfonts[random.integers(3)])
            samples = tighten(played, below=30, pause=0.7)
            if len(samples) > 8 * RATE and samples.std() > 1e-4:
                save(samples, work / "audio/train/midi" / ensemble / f"{number}.wav")


def make_voices(work: Path, split: str, random: Generator) -> None:
    library = Library(work, split, random)
    for kind, (make, count) in VOICES.items():
        for number in range(count if split == "train" else count // 10):
            speech = tighten(library.draw("speech", 11 * RATE)[0], below=20, pause=0.3)
            try:
                samples = make(speech, random)
            except voices.Unvoiced:
                continue
            if kind != "rapped":  # its bars must keep their length
                samples = tighten(samples, below=25, pause=0.8)
            save(samples, work / "audio" / split / kind / kind / f"{number}.wav")


def make_beats(work: Path, split: str, random: Generator) -> None:
    maker = BeatMaker(work, Library(work, split, random))
    for number in range(BEATS if split == "train" else BEATS // 10):
        save(maker.beat(), work / "audio" / split / "beats/beats" / f"{number}.wav")


def make_utterances(work: Path, random: Generator) -> None:
    library = Library(work, "train", random)
    for make in utterances.UTTERANCES:
        for number in range(UTTERANCE_CLIPS):
            with suppress(voices.Unvoiced):
                samples = make(library.draw("speech", 2 * RATE)[0], random).astype(np.float32)
                path = work / "audio/train/vocal" / make.__name__ / f"{number}.wav"
                save(tighten(samples, below=32, pause=0.7), path)


def make_noises(work: Path, random: Generator) -> None:
    for make in (*noises.NOISES, *noises.CROWDS):
        folder = "noise/made-up" if make in noises.NOISES else f"crowds/{make.__name__}"
        for number in range(CHEERING_CLIPS if make is noises.cheering else NOISE_CLIPS):
            path = work / "audio/train" / folder / f"{make.__name__}-{number}.wav"
            save(make(random).astype(np.float32), path)


def main(work: Path) -> None:
    make_music(work, np.random.default_rng(0))
    make_noises(work, np.random.default_rng(0))
    make_utterances(work, np.random.default_rng(0))
    for split in SPLITS:
        make_voices(work, split, np.random.default_rng(0))
        make_beats(work, split, np.random.default_rng(0))


if __name__ == "__main__":
    main(command.parser(__doc__).parse_args().work)
