"""Transcripts by Whisper, as a measure for smd."""

import functools
from typing import Annotated

import soxr

import smd_core as smd

RATE = 16000


@functools.cache  # once in each worker
def load(model: str):
    from transformers import WhisperForConditionalGeneration, WhisperProcessor, logging

    logging.set_verbosity_error()
    logging.disable_progress_bar()
    network = WhisperForConditionalGeneration.from_pretrained(model, dtype="float32")
    return WhisperProcessor.from_pretrained(model), network


def whisper(
    clip: smd.Clip,
    samples: smd.Floats,
    *,
    model: Annotated[str, "a name on the Hugging Face hub, or a folder"] = "openai/whisper-small",
    language: Annotated[str | None, "a code such as de; by default it is detected"] = None,
) -> dict[str, str | None]:
    """What is said, and in which language."""
    if clip.label in ("music", "noise", "silence"):
        return {"text": None, "language": None}  # Whisper would make words up
    processor, network = load(model)
    is_long = len(samples) > 30 * clip.sample_rate  # Whisper hears 30 s at a time
    heard = processor(
        soxr.resample(samples, clip.sample_rate, RATE),
        sampling_rate=RATE,
        return_tensors="pt",
        return_attention_mask=True,
        truncation=False,
        padding="longest" if is_long else "max_length",
    )
    settings = {}
    if network.generation_config.is_multilingual:
        if language is None:
            token = processor.decode(network.detect_language(heard.input_features)[0])
            language = token.strip("<|>")
        settings = {"language": language, "task": "transcribe"}
    tokens = network.generate(**heard, **settings, return_timestamps=is_long)[0]
    text = processor.decode(tokens, skip_special_tokens=True).strip()
    return {"text": text or None, "language": language or "en"}


@smd.hookimpl
def smd_measures():
    return {"whisper": whisper}
