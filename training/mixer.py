"""Mix stems into programmes whose labels are known."""

from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from training import effects
from training.audio import BLOCK, RATE, Samples, gain, rms, sounding
from training.library import Library
from training.stems import Stem, Stems

LABELS = ("noise", "speech", "music", "speech+music")
EVENTS = (  # what one stretch of short sounds is made of
    {"word": 1},
    {"vocal": 1},
    {"word": 4, "vocal": 4, "knock": 2},
    {"word": 4, "vocal": 4, "knock": 2},
)
WORD_MARGIN = RATE // 10  # labelled with the word, so that its weak edges are speech too
BEDS = {"speech": 0.55, "speech+music": 0.2, "music": 0.12, "noise": 0.15}  # chances of noise below
POOL = 400
VOICE_OVER = {"music": "speech+music", "speech+music": "music"}  # what follows what


@dataclass(frozen=True)
class Style:
    """What programmes are made of. Levels are those of music under a voice, in dB."""

    pieces: dict[str, int]
    faint_share: float
    faint: tuple[float, float]
    loudest: float
    audible: bool  # music is kept above the voice's own background
    voice_over_share: float


HARSH = Style(
    pieces={"speech": 31, "music": 23, "speech+music": 23, "noise": 9, "quiet": 2, "events": 12},
    faint_share=0.4,
    faint=(-29, -16),
    loudest=8,
    audible=False,
    voice_over_share=0,
)
USUAL = Style(
    pieces={"speech": 35, "music": 26, "speech+music": 14, "noise": 10, "quiet": 2, "events": 13},
    faint_share=0.3,
    faint=(-28, -16),
    loudest=4,
    audible=True,
    voice_over_share=0.25,
)


@dataclass(frozen=True)
class Piece:
    samples: Samples
    label: str
    group: int


@dataclass
class Track:
    """A stem that is playing, and may go on into the next piece."""

    stem: Stem
    position: int
    level: float | None = None


class Mixer:
    """Stems cost more than mixing them, so each is used about `uses` times."""

    def __init__(
        self, work: Path, split: str, seed: int, uses: int = 1, style: Style = USUAL
    ) -> None:
        self.style = style
        self.random = np.random.default_rng(seed)
        self.library = Library(work, split, self.random)
        self.stems, self.uses = Stems(self.library), uses
        self.chance = self.stems.chance
        self.pools: dict[str, list[Stem]] = defaultdict(list)

    def start(self, kind: str, size: int) -> Track:
        pool = self.pools[kind]
        if self.chance(max(1 / self.uses, 1 - len(pool) / POOL)):
            stem = getattr(self.stems, kind)()
            pool[:] = [stem, *pool[: POOL - 1]]
        else:
            stem = pool[self.random.integers(len(pool))]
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
            under_voice = part == "music" and "speech" in parts
            tracks[part] = going.get(part) or self.start("bed" if under_voice else part, size)
        size = min(size, *(len(t.stem.samples) - t.position for t in tracks.values()))
        lead = tracks[parts[0]]
        first, last = sounding(lead.stem.samples[lead.position :][:size])
        lead.position += first
        size = last - first
        level = gain(self.random.normal(0, 7 if self.chance(0.15) else 3))
        level *= gain({"quiet": self.random.uniform(-60, -20), "noise": -5}.get(kind, 0))
        if lead.level is not None and self.chance(0.7 if parts[0] in ("noise", "steady") else 0.2):
            level = lead.level
        samples, faintest = self.play(lead, size, level), level
        if kind == "speech+music":
            faintest = self.music_level(samples, level, hiss)
            samples += self.play(tracks["music"], size, faintest)
        elif kind != "speech" and self.chance(0.2):
            fade = min(size // 2, int(self.random.integers(BLOCK, 2 * RATE)))
            edge = samples[:fade] if self.chance(0.4) else samples[: -fade - 1 : -1]
            edge *= np.linspace(0.03, 1, fade, dtype=np.float32)
            lead.position = len(lead.stem.samples)
        if len(parts) > len(kind.split("+")):
            under = level * gain(self.random.triangular(-42, -14, 1 if kind == "speech" else -6))
            samples += self.play(tracks[parts[-1]], size, min(under, faintest))
        return Piece(samples, {"quiet": "noise"}.get(kind, kind), lead.stem.group)

    def music_level(self, voice: Samples, level: float, hiss: float) -> float:
        """Music that noise drowns would teach the network to hear it in any noise."""
        decibels = self.random.triangular(-22, -12, self.style.loudest)
        if self.chance(self.style.faint_share):
            decibels = self.random.uniform(*self.style.faint)
        background = 0.0
        if self.style.audible and len(voice) > RATE:
            blocks = voice[: len(voice) // (5 * BLOCK) * 5 * BLOCK].reshape(-1, 5 * BLOCK)
            background = float(np.quantile(blocks.std(axis=1), 0.06))
        return max(level * gain(decibels), hiss * gain(-3), background * gain(2))

    def events(self, size: int) -> list[Piece]:
        """Single words, coughs and knocks with pauses between, in silence or over a noise."""
        pieces, kinds = [], EVENTS[self.random.integers(len(EVENTS))]
        while True:
            pause = int(self.random.uniform(0.5, 2.6) * RATE / (1 if pieces else 2))
            pieces.append(Piece(np.zeros(pause, np.float32), "noise", -1))
            if sum(len(piece.samples) for piece in pieces) >= size:
                break
            kind = self.stems.choose(kinds)
            stem = self.start(kind, 0).stem
            samples = np.pad(stem.samples * gain(self.random.normal(0, 4)), WORD_MARGIN)
            pieces.append(Piece(samples, "speech" if kind == "word" else "noise", stem.group))
        if self.chance(0.75):
            ends = np.cumsum([len(piece.samples) for piece in pieces])
            kind = "steady" if self.chance(0.7) else "noise"
            bed = np.resize(self.start(kind, 0).stem.samples, ends[-1])
            bed *= gain(self.random.triangular(-50, -20, -4))
            for piece, under in zip(pieces, np.split(bed, ends[:-1]), strict=True):
                piece.samples[:] += under
        return pieces

    def bang(self) -> Piece:
        """A moment that is far louder than the rest."""
        stem = self.start("steady" if self.chance(0.5) else "knock", 0).stem
        samples = stem.samples[: int(self.random.uniform(0.2, 1.3) * RATE)]
        limit = gain(self.random.uniform(-6, 12))
        loud = np.clip(samples / limit, -1, 1) * gain(self.random.uniform(20, 52))
        return Piece(loud, "noise", stem.group)

    def programme(self, size: int) -> tuple[Samples, list[Piece]]:
        """`size` samples, and the pieces that they start with before a line changes them."""
        pieces: list[Piece] = []
        tracks: dict[str, Track] = {}
        kind, missing = self.stems.choose(self.style.pieces), size
        hiss = gain(self.random.uniform(-50, -13)) if self.chance(0.3) else 0
        while missing > 0:
            in_voice_over = kind in VOICE_OVER and self.chance(self.style.voice_over_share)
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
            missing = size - sum(len(piece.samples) for piece in pieces)
            kind = VOICE_OVER[kind] if in_voice_over else self.stems.choose(self.style.pieces)
        samples = np.concatenate([piece.samples for piece in pieces])[:size]
        return self.transmit(samples, hiss), pieces

    def transmit(self, samples: Samples, hiss: float) -> Samples:
        if hiss:
            noise = self.start("steady", len(samples)).stem.samples
            samples += np.resize(noise, len(samples)) * hiss
        if self.chance(0.2):
            samples = effects.filtered(samples, effects.band(self.random))
        if self.chance(0.12):
            samples = effects.compress(samples, self.random)
        if self.chance(0.04):
            distorted = effects.distort(samples, self.random)
            samples = distorted * (rms(samples) / rms(distorted))
        samples *= gain(self.random.uniform(-62, -22))
        stored: Samples = np.round(np.clip(samples, -1, 1) * 32768) / np.float32(32768)
        return stored
