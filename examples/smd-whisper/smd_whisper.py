"""Transcripts by Whisper, run by CTranslate2, as a measure for smd."""

import ctypes
import functools
import hashlib
import platform
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Annotated, Literal

import numpy as np
import soxr

import smd_core as smd

RATE = 16000
WINDOW = 30 * RATE  # Whisper hears this many samples at a time
AT_ONCE = {"cpu": 4, "cuda": 16}  # windows
# A clip of these seconds and this probability keeps its own language against the others'.
LONG_ENOUGH, SURE = 5.0, 0.95


@smd.made_by(lambda model: model)
def whisper(
    clips: Sequence[smd.Clip],
    samples: Sequence[smd.Floats],
    *,
    model: Annotated[str, "a name on the Hugging Face hub, or a folder"] = "openai/whisper-small",
    language: Annotated[str | None, "a code such as de; by default it is detected"] = None,
    device: Annotated[Literal["auto", "cpu", "cuda"], "auto takes a GPU if there is one"] = "auto",
) -> list[dict[str, str | None]]:
    """What is said, and in which language."""
    rows = [{"text": None, "language": None} for _ in clips]
    pieces = [
        (row, window)
        for row, clip, sound in zip(rows, clips, samples, strict=True)
        if clip.label not in ("music", "noise", "silence")  # Whisper would make words up
        for window in windows(soxr.resample(sound, clip.sample_rate, RATE))
    ]
    if pieces:
        heard = load(model, device).transcribe([window for _, window in pieces], language)
        for (row, _), (text, code) in zip(pieces, heard, strict=True):
            row["text"] = f"{row['text'] or ''} {text}".strip() or None
            row["language"] = row["language"] or code
    return rows


def windows(sound: smd.Floats) -> Iterator[smd.Floats]:
    """Parts that Whisper hears whole. Each ends in the quietest 0.2 s of a window's second half."""
    frame = RATE // 5
    while len(sound) > WINDOW:
        latest = min(WINDOW, (len(sound) - 5 * RATE) // frame * frame)  # a scrap invites inventions
        energy = np.square(sound[WINDOW // 2 : latest]).reshape(-1, frame).sum(axis=1)
        end = WINDOW // 2 + int(energy.argmin()) * frame + frame // 2
        yield sound[:end]
        sound = sound[end:]
    yield sound


def choose_languages(guesses: Sequence[dict[str, float]], seconds: Sequence[float]) -> list[str]:
    """The likeliest language of all the windows together, for each that is not surely another.

    One short or noisy clip is easily mistaken, and Whisper then translates it or invents a text.
    """
    votes = Counter()
    for guess, length in zip(guesses, seconds, strict=True):
        votes.update({code: probability * length for code, probability in guess.items()})
    common = max(votes, key=votes.get)
    return [
        max(guess, key=guess.get)
        if length >= LONG_ENOUGH and max(guess.values()) >= SURE
        else common
        for guess, length in zip(guesses, seconds, strict=True)
    ]


class Transcriber:
    """A Whisper model with 8-bit weights."""

    def __init__(self, model: str, device: str) -> None:
        import ctranslate2
        from transformers import WhisperProcessor, logging

        logging.set_verbosity_error()
        logging.disable_progress_bar()
        keep_freed_memory()
        self.processor = WhisperProcessor.from_pretrained(model)
        self.network = ctranslate2.models.Whisper(
            str(converted(model)), device, compute_type="auto"
        )

    def transcribe(
        self, sounds: list[smd.Floats], language: str | None
    ) -> Iterator[tuple[str, str]]:
        """Each window's text and language. The encoder, which takes most of the time, runs once."""
        size = AT_ONCE[self.network.device]
        starts = range(0, len(sounds), size)
        encoded = [self._encode(sounds[start : start + size]) for start in starts]
        codes = self._languages(encoded, sounds, language)
        for start, batch in zip(starts, encoded, strict=True):
            own = codes[start : start + size]
            results = self.network.generate(batch, list(map(self._prompt, own)), beam_size=1)
            for result, code in zip(results, own, strict=True):
                text = self.processor.decode(result.sequences_ids[0], skip_special_tokens=True)
                yield text.strip(), code

    def _encode(self, sounds):
        from ctranslate2 import StorageView

        features = self.processor(sounds, sampling_rate=RATE, return_tensors="np").input_features
        return self.network.encode(StorageView.from_array(np.ascontiguousarray(features)))

    def _languages(self, encoded, sounds, language: str | None) -> list[str]:
        if not self.network.is_multilingual:
            return ["en"] * len(sounds)
        if language:
            if f"<|{language}|>" not in self.processor.tokenizer.get_added_vocab():
                raise smd.UsageError(
                    f"Whisper has no language {language!r}; give a code such as de"
                )
            return [language] * len(sounds)
        guesses = [
            {token.strip("<|>"): probability for token, probability in guess}
            for batch in encoded
            for guess in self.network.detect_language(batch)
        ]
        return choose_languages(guesses, [len(sound) / RATE for sound in sounds])

    def _prompt(self, language: str) -> list[str]:
        task = [f"<|{language}|>", "<|transcribe|>"] if self.network.is_multilingual else []
        return ["<|startoftranscript|>", *task, "<|notimestamps|>"]


load = functools.cache(Transcriber)  # once in each worker


def keep_freed_memory() -> None:
    """Tell glibc to reuse large blocks of memory.

    Each layer frees 100 MB for a window, and getting those pages back from the system can take as
    long as the arithmetic.
    """
    if platform.libc_ver()[0] == "glibc":
        arena_max, mmap_max, trim_threshold = -8, -4, -1  # from malloc.h
        for option, value in {arena_max: 1, mmap_max: 0, trim_threshold: 1 << 30}.items():
            ctypes.CDLL(None).mallopt(option, value)


def converted(model: str) -> Path:
    """The folder of the model in CTranslate2's format. It is made once, in Hugging Face's cache."""
    from ctranslate2.converters import TransformersConverter
    from filelock import FileLock
    from huggingface_hub import cached_assets_path
    from transformers.utils import cached_file

    # The path holds a hub model's revision, and the time tells when a folder was saved again.
    config = Path(cached_file(model, "config.json")).absolute()
    name = hashlib.sha256(f"{config} {config.stat().st_mtime_ns}".encode()).hexdigest()[:16]
    folder = cached_assets_path("smd-whisper") / name
    with FileLock(folder.with_suffix(".lock")):
        if not folder.exists():
            partial = folder.with_suffix(".partial")
            TransformersConverter(model).convert(str(partial), quantization="int8", force=True)
            partial.rename(folder)
    return folder


@smd.hookimpl
def smd_measures():
    return {"whisper": whisper}
