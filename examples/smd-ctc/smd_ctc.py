"""Any Hugging Face CTC model, as an aligner for smd."""

import functools
import unicodedata
from typing import Annotated

import numpy as np

import smd_core as smd

DEFAULT = "facebook/wav2vec2-base-960h"
SHORTEST_STEP = 0.01  # seconds


class Ctc:
    """A speech recogniser that was trained with CTC, such as wav2vec2, HuBERT or MMS."""

    def __init__(
        self,
        *,
        model: Annotated[str, "a name on the Hugging Face hub, or a folder"] = DEFAULT,
        language: Annotated[str | None, "for a model with adapters, a code such as fra"] = None,
    ) -> None:
        self._extractor, self._network, spellings, step = load(model, language)
        self.alphabet = "".join(sorted(set("".join(spellings))))
        self.sample_rate = self._extractor.sampling_rate
        # A token of several letters is spread over as many rows, so each frame is divided.
        parts = min(max(map(len, spellings)), round(step / SHORTEST_STEP))
        self.step = step / parts
        self._shares = shares(spellings, self.alphabet, parts)

    def hear(self, samples: smd.Floats) -> smd.Floats:
        tokens = probabilities(self._extractor, self._network, samples)
        rows = np.stack([tokens @ share for share in self._shares], axis=1)
        rows = rows.reshape(-1, 1 + len(self.alphabet))
        count = round(len(samples) / self.sample_rate / self.step)  # a model drops its last frame
        return np.log(rows.take(range(count), axis=0, mode="clip") + 1e-12)


def shares(spellings: list[str], alphabet: str, parts: int) -> smd.Floats:
    """For each part of a frame, a matrix that gives each token to a letter, or to the blank."""
    matrices = np.zeros((parts, len(spellings), 1 + len(alphabet)), np.float32)
    for token, letters in enumerate(spellings):
        for part in range(parts):
            column = 1 + alphabet.index(letters[part]) if part < len(letters) else 0
            matrices[part, token, column] = 1
    return matrices


def spelling(token: str | None) -> str:
    """A token's letters in lower case. A token such as <pad>, [UNK] or | has none."""
    if not token or token[0] + token[-1] in ("<>", "[]"):
        return ""
    return "".join(c for c in token.lower() if unicodedata.category(c)[0] in "LM")


def probabilities(extractor, network, samples: smd.Floats) -> smd.Floats:
    """A row for each frame, with each token's probability."""
    import torch

    inputs = extractor(samples, sampling_rate=extractor.sampling_rate, return_tensors="pt")
    with torch.inference_mode():
        return network(**inputs.to(network.device)).logits[0].softmax(-1).cpu().numpy()


@functools.cache  # once in each worker
def load(model: str, language: str | None):
    """The feature extractor, the network, each token's letters, and the seconds of a frame."""
    import torch
    from transformers import AutoFeatureExtractor, AutoModelForCTC, AutoTokenizer, logging

    logging.set_verbosity_error()
    logging.disable_progress_bar()
    adapter = {"target_lang": language} if language else {}
    extractor = AutoFeatureExtractor.from_pretrained(model)
    tokenizer = AutoTokenizer.from_pretrained(model, **adapter)
    network = AutoModelForCTC.from_pretrained(model, dtype="float32")
    if language:
        network.load_adapter(language)
    network.to("cuda" if torch.cuda.is_available() else "cpu")

    # Each family of models states its frame rate in another way, so it is measured.
    short, long = (
        probabilities(extractor, network, np.zeros(seconds * extractor.sampling_rate, np.float32))
        for seconds in (1, 3)
    )
    tokens = {index: token for token, index in tokenizer.get_vocab().items()}
    spellings = [spelling(tokens.get(index)) for index in range(long.shape[1])]
    return extractor, network, spellings, 2 / (len(long) - len(short))


@smd.hookimpl
def smd_aligners():
    return {"ctc": Ctc}
