"""Mix stems into programmes whose labels are known."""

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from training import effects
from training.audio import BLOCK, RATE, Samples, gain, rms, sounding
from training.library import Library
from training.stems import Stem, Stems

LAYERS = ("noise", "speech", "music")
NOISE, SPEECH, MUSIC = range(len(LAYERS))
LABELS = (*LAYERS, "speech+music")
PIECES = {"speech": 38, "music": 24, "speech+music": 19, "noise": 8, "quiet": 2, "events": 13}
EVENTS = (  # what one stretch of short sounds is made of
    {"word": 1},
    {"vocal": 1},
    {"word": 4, "vocal": 4, "knock": 2},
    {"word": 4, "vocal": 4, "knock": 2},
)
EVENT_PAUSES = (1.7, 3.4)  # seconds; a shorter pause between words is part of the speech
WORD_MARGIN = RATE // 10  # labelled with the word, so that its weak edges are speech too
BEDS = {"speech": 0.65, "speech+music": 0.2, "music": 0.12, "noise": 0.15}  # chances of noise below
ROOM_TO_GO_ON = 5 * RATE  # samples of a stem that are left for the next piece
VOICE_OVER = {"music": "speech+music", "speech+music": "music"}  # what follows what


@dataclass(frozen=True)
class Piece:
    layers: Samples  # a row for each of LAYERS; their sum is the sound
    label: str
    group: int

    def __len__(self) -> int:
        return len(self.layers[0])


class Programme(NamedTuple):
    samples: Samples
    layers: Samples  # what was mixed, before a line changed it
    pieces: list[Piece]  # the last may go on past the end


@dataclass
class Track:
    """A stem that is playing, and may go on into the next piece."""

    stem: Stem
    position: int
    level: float | None = None


class Mixer:
    """Each stem is mixed once, as a network learns reused ones by heart."""

    def __init__(self, work: Path, split: str, seed: int) -> None:
        self.random = np.random.default_rng(seed)
        self.stems = Stems(Library(work, split, self.random))
        self.chance = self.stems.chance

    def start(self, kind: str, size: int) -> Track:
        stem = getattr(self.stems, kind)()
        return Track(stem, int(self.random.integers(max(1, len(stem.samples) - size))))

    def play(self, track: Track, size: int, level: float) -> Samples:
        """The track's next samples at this RMS, faded from the level that it had."""
        samples = track.stem.samples[track.position :][:size]
        track.position += size
        scale = level / max(rms(samples), 0.05)
        samples = samples * scale
        if track.level is not None:
            ramp = min(len(samples), int(self.random.integers(1, RATE // 2)))
            samples[:ramp] *= np.geomspace(track.level / scale, 1, ramp, dtype=np.float32)
        track.level = scale
        return samples

    def piece(self, kind: str, size: int, tracks: dict[str, Track], hiss: float) -> Piece:
        """Up to `size` samples. `tracks` is left with what is playing at the end."""
        parts = {"quiet": ["steady"]}.get(kind, kind.split("+"))
        going = {
            part: track
            for part, track in tracks.items()
            if len(track.stem.samples) - track.position > 3 * RATE and self.chance(0.65)
        }
        beds = [part for part in ("noise", "steady") if part in going]
        if "speech" in parts and beds:
            parts += beds[:1]
        elif kind != "quiet" and self.chance(BEDS[kind]):
            parts += ["noise" if kind != "noise" and self.chance(0.55) else "steady"]
        if "speech" in tracks and "speech" not in parts and parts[0] in going:
            size = max(size, 5 * RATE // 2)  # a shorter gap would be the speaker's pause
        tracks.clear()
        for part in parts:
            stem = "bed" if part == "music" and "speech" in parts else part
            tracks[part] = going.get(part) or self.start(stem, size + ROOM_TO_GO_ON)
        size = min(size, *(len(t.stem.samples) - t.position for t in tracks.values()))
        lead = tracks[parts[0]]
        first, last = sounding(lead.stem.samples[lead.position :][:size])
        lead.position += first
        size = last - first
        level = gain(self.random.normal(0, 7 if self.chance(0.15) else 3))
        level *= gain({"quiet": self.random.uniform(-60, -20), "noise": -5}.get(kind, 0))
        if lead.level is not None and self.chance(0.7 if parts[0] in ("noise", "steady") else 0.2):
            level = lead.level
        layers = layered(self.play(lead, size, level), {"steady": "noise"}.get(parts[0], parts[0]))
        faintest = level
        if kind == "speech+music":
            faintest = self.music_level(layers[SPEECH], level, hiss)
            layers[MUSIC] = self.play(tracks["music"], size, faintest)
        elif kind != "speech" and self.chance(0.2):
            fade = min(size // 2, int(self.random.integers(BLOCK, 2 * RATE)))
            edge = layers[:, :fade] if self.chance(0.4) else layers[:, : -fade - 1 : -1]
            edge *= np.linspace(0.03, 1, fade, dtype=np.float32)
            lead.position = len(lead.stem.samples)
        if len(parts) > len(kind.split("+")):
            under = level * gain(self.random.triangular(-42, -14, 1 if kind == "speech" else -6))
            layers[NOISE] += self.play(tracks[parts[-1]], size, min(under, faintest))
        return Piece(layers, {"quiet": "noise"}.get(kind, kind), lead.stem.group)

    def music_level(self, voice: Samples, level: float, hiss: float) -> float:
        """Music that noise drowns would teach the network to hear it in any noise."""
        decibels = self.random.triangular(-22, -12, 4)
        if self.chance(0.3):
            decibels = self.random.uniform(-28, -16)
        background = 0.0
        if len(voice) > RATE:
            blocks = voice[: len(voice) // (5 * BLOCK) * 5 * BLOCK].reshape(-1, 5 * BLOCK)
            background = float(np.quantile(blocks.std(axis=1), 0.06))
        return max(level * gain(decibels), hiss * gain(-3), background)

    def events(self, size: int) -> list[Piece]:
        """Single words, coughs and knocks with pauses between, in silence or over a noise."""
        pieces, kinds = [], EVENTS[self.random.integers(len(EVENTS))]
        while True:
            pause = int(self.random.uniform(*EVENT_PAUSES) * RATE / (1 if pieces else 2))
            pieces.append(Piece(np.zeros((len(LAYERS), pause), np.float32), "noise", -1))
            if sum(map(len, pieces)) >= size:
                break
            kind = self.stems.choose(kinds)
            stem = self.start(kind, 0).stem
            samples = np.pad(stem.samples * gain(self.random.normal(0, 4)), WORD_MARGIN)
            label = "speech" if kind == "word" else "noise"
            pieces.append(Piece(layered(samples, label), label, stem.group))
        if self.chance(0.75):
            ends = np.cumsum([len(piece) for piece in pieces])
            kind = "steady" if self.chance(0.7) else "noise"
            bed = np.resize(self.start(kind, 0).stem.samples, ends[-1])
            bed *= gain(self.random.triangular(-50, -20, -4))
            for piece, under in zip(pieces, np.split(bed, ends[:-1]), strict=True):
                piece.layers[NOISE] += under
        return pieces

    def bang(self) -> Piece:
        """A moment that is far louder than the rest."""
        stem = self.start("steady" if self.chance(0.5) else "knock", 0).stem
        samples = stem.samples[: int(self.random.uniform(0.2, 1.3) * RATE)]
        limit = gain(self.random.uniform(-6, 12))
        loud = np.clip(samples / limit, -1, 1) * gain(self.random.uniform(20, 52))
        return Piece(layered(loud, "noise"), "noise", stem.group)

    def programme(self, size: int) -> Programme:
        pieces: list[Piece] = []
        tracks: dict[str, Track] = {}
        kind, missing = self.stems.choose(PIECES), size
        hiss = gain(self.random.uniform(-50, -13)) if self.chance(0.3) else 0
        while missing > 0:
            in_voice_over = kind in VOICE_OVER and self.chance(0.3)
            is_short = self.chance(0.7 if in_voice_over and kind == "music" else 0.25)
            seconds = self.random.uniform(*((1.5, 4.5) if is_short else (4, 14)))
            wanted = min(int(seconds * RATE), missing + 2 * RATE)
            if self.chance(0.025):
                pieces.append(self.bang())
            if kind == "events":
                tracks.clear()
                pieces += self.events(wanted)
            else:
                pieces.append(self.piece(kind, wanted, tracks, hiss))
            missing = size - sum(map(len, pieces))
            kind = VOICE_OVER[kind] if in_voice_over else self.stems.choose(PIECES)
        layers = np.concatenate([piece.layers for piece in pieces], axis=1)[:, :size]
        if hiss:
            layers[NOISE] += np.resize(self.start("steady", size).stem.samples, size) * hiss
        return Programme(self.transmit(layers.sum(axis=0)), layers, pieces)

    def transmit(self, samples: Samples) -> Samples:
        """A station or a web site treats the whole mixture, so music swells in a voice's pauses."""
        level = rms(samples)
        if self.chance(0.2):
            samples = effects.filtered(samples, effects.band(self.random))
        samples = self.stems.processed(samples, squeeze=0.22, multiband=0.55)
        samples *= gain(self.random.uniform(-62, -22)) * level / rms(samples)
        stored: Samples = np.round(np.clip(samples, -1, 1) * 32768) / np.float32(32768)
        return stored


def layered(samples: Samples, layer: str) -> Samples:
    layers = np.zeros((len(LAYERS), len(samples)), np.float32)
    layers[LAYERS.index(layer)] = samples
    return layers
