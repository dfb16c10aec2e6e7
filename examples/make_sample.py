"""Make sample.opus and its true spans, from sample.txt and this project's own tune.

    python examples/make_sample.py /usr/share/sounds/sf2/FluidR3_GM.sf2

Needs the `fluidsynth` program, and piper-tts, huggingface_hub and mido from PyPI. The voice is
Piper's en_US-ljspeech-medium, which was trained on public-domain recordings.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import mido
import numpy as np
import soundfile
import soxr
from huggingface_hub import hf_hub_download

os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # before Piper imports ONNX Runtime
from piper import PiperVoice

RATE = 24000
VOICE = "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx"
TEXT = Path(__file__).with_name("sample.txt").read_text(encoding="utf-8")
WELCOME, OVER_MUSIC, GOODBYE = (" ".join(part.split()) for part in TEXT.split("\n\n"))
BEAT = 0.55
CHORDS = [(48, 64, 67), (45, 64, 69), (41, 65, 69), (43, 62, 67)]  # one a bar: bass, then two notes
MELODY = [76, 79, 81, 79, 76, 72, 74, 76, 77, 81, 79, 77, 74, 71, 74, 79]  # one a beat
PIANO, BASS, FLUTE, DRUMS = 0, 1, 2, 9
PROGRAMS = {PIANO: 0, BASS: 32, FLUTE: 73}


def tune(soundfont: str, beats: int) -> np.ndarray:
    notes: list[tuple[float, float, int, int]] = []  # start and length in beats, channel, key
    for beat in range(beats):
        bass, *chord = CHORDS[beat // 4 % len(CHORDS)]
        notes += [(beat, 0.9, BASS, bass - 12 + 7 * (beat % 2))]
        notes += [(beat + half, 0.5, PIANO, key) for half in (0, 0.5) for key in chord]
        notes += [(beat, 0.95, FLUTE, MELODY[beat % len(MELODY)] - 12 * (beat // 16 % 2))]
        notes += [(beat, 0.2, DRUMS, 37 if beat % 2 else 36), (beat + 0.5, 0.2, DRUMS, 42)]
    events = sorted(
        (round(time * BEAT * 960), kind, channel, key)
        for start, length, channel, key in notes
        for time, kind in ((start, "note_on"), (start + length, "note_off"))
    )
    track = mido.MidiTrack(
        mido.Message("program_change", channel=channel, program=program)
        for channel, program in PROGRAMS.items()
    )
    now = 0
    for tick, kind, channel, key in events:
        track.append(mido.Message(kind, channel=channel, note=key, velocity=80, time=tick - now))
        now = tick
    with tempfile.TemporaryDirectory() as folder:
        midi, wave = Path(folder, "tune.mid"), Path(folder, "tune.wav")
        mido.MidiFile(tracks=[track]).save(midi)
        subprocess.run(
            ["fluidsynth", "-niq", "-r", str(RATE), "-F", wave, soundfont, midi], check=True
        )
        return levelled(soundfile.read(wave)[0].mean(axis=1)[: round(beats * BEAT * RATE)])


def speak(voice: PiperVoice, text: str) -> np.ndarray:
    pause = np.zeros(voice.config.sample_rate // 4)
    parts = [part for said in voice.synthesize(text) for part in (pause, said.audio_float_array)]
    return levelled(soxr.resample(np.concatenate(parts[1:]), voice.config.sample_rate, RATE))


def levelled(samples: np.ndarray) -> np.ndarray:
    return np.asarray(samples * (0.07 / samples.std()))


def main(soundfont: str) -> None:
    hf_hub_download("rhasspy/piper-voices", f"{VOICE}.json")
    voice = PiperVoice.load(hf_hub_download("rhasspy/piper-voices", VOICE))
    music, over = tune(soundfont, 64), speak(voice, OVER_MUSIC)
    opening, bridge, bed, ending, _ = np.split(
        music, np.cumsum([round(16 * BEAT * RATE), round(12 * BEAT * RATE), len(over), 5 * RATE])
    )
    fade = np.minimum(1, np.linspace(10, 0, len(ending)))
    pieces = [
        ("music", opening),
        ("speech", speak(voice, WELCOME)),
        ("music", bridge),
        ("speech+music", over + 0.25 * bed),
        ("music", ending * fade),
        ("silence", np.zeros(3 * RATE)),
        ("speech", speak(voice, GOODBYE)),
        ("music", music[: len(fade)] * fade),
    ]
    edges = np.cumsum([0, *(len(samples) for _, samples in pieces)]) / RATE
    rows = [f"{edges[i]:.3f}\t{edges[i + 1]:.3f}\t{label}\n" for i, (label, _) in enumerate(pieces)]
    folder = Path(__file__).parent
    (folder / "sample.truth.txt").write_text("".join(rows), encoding="utf-8")
    audio = np.concatenate([samples for _, samples in pieces])
    soundfile.write(
        folder / "sample.opus", audio, RATE, "OPUS", format="OGG", compression_level=0.89
    )


if __name__ == "__main__":
    main(sys.argv[1])
