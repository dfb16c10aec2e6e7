"""Time examples/smd-whisper against Transformers, and score both by the words of two books.

    OMP_NUM_THREADS=1 python benchmarks/transcribing.py ../shared [MODEL]

Transformers runs in 32-bit floats on one clip at a time. Needs the example, and jiwer from PyPI.
"""

import re
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import jiwer
import smd_whisper
import soundfile
from transformers import WhisperForConditionalGeneration, WhisperProcessor

import smd_core as smd

BOOKS = {"english": "en", "french": "fr"}
SECONDS, SHORTEST = 150, 6  # of each book, and of a clip


def excerpt(books: Path, name: str, folder: Path) -> tuple[Path, Path, list[str]]:
    """The book's beginning, a label file that cuts it at true lines, and each clip's words."""
    spans, texts, lines = [], [], []
    for line in (books / f"truth/{name}.tsv").read_text(encoding="utf-8").splitlines():
        lines.append(line.split("\t"))
        start, end = float(lines[0][0]), float(lines[-1][10])
        if end - start > SHORTEST and end < SECONDS:
            spans.append(smd.Span(start, end, "speech"))
            texts.append(" ".join(cells[-1] for cells in lines))
            lines = []
    samples, rate = soundfile.read(books / f"audio/{name}.opus")
    soundfile.write(folder / "book.wav", samples[: SECONDS * rate], rate)
    smd.Timeline(tuple(spans)).save(folder / "book.csv")
    return folder / "book.wav", folder / "book.csv", texts


def words(text: str | None) -> str:
    return " ".join(re.findall(r"\w+", (text or "").lower()))


def main(shared: Path, model: str = "openai/whisper-small") -> None:
    processor = WhisperProcessor.from_pretrained(model)
    network = WhisperForConditionalGeneration.from_pretrained(model, dtype="float32")
    smd_whisper.converted(model)
    seconds: Counter[tuple[str, str]] = Counter()

    def timed(key, function, *arguments, **options):
        start = time.process_time()
        result = function(*arguments, **options)
        seconds[key] += time.process_time() - start
        return result

    # The example changes how the process allocates memory, so it runs only after the baseline.
    with tempfile.TemporaryDirectory() as scratch:
        corpora, truths, heard = {}, {}, {}
        for name in BOOKS:
            (folder := Path(scratch, name)).mkdir()
            audio, spans, truths[name] = excerpt(shared / "data/books", name, folder)
            options = {"sample_rate": 16000, "max_duration": 30, "pad": 0.1, "jobs": 1}
            clips = list(smd.export_clips(audio, folder / "corpus", spans=spans, **options))
            corpora[name] = clips, [clip.samples().reshape(-1) for clip in clips]
            heard["Transformers", name] = []
            for samples in corpora[name][1]:
                features = processor(samples, sampling_rate=16000, return_tensors="pt")
                token = timed(("Transformers", "detection"), network.detect_language, **features)
                language = processor.decode(token[0]).strip("<|>")
                tokens = timed(
                    ("Transformers", "given"), network.generate, **features, language=language
                )
                heard["Transformers", name].append(
                    processor.decode(tokens[0], skip_special_tokens=True)
                )
        smd_whisper.load(model, "cpu")
        for name, code in BOOKS.items():
            for mode, language in {"given": code, "detected": None}.items():
                options = {"model": model, "language": language, "device": "cpu"}
                rows = timed(("example", mode), smd_whisper.whisper, *corpora[name], **options)
            heard["example", name] = [row["text"] for row in rows]

    audio = sum(clip.duration for clips, _ in corpora.values() for clip in clips)
    seconds["Transformers", "detected"] = (
        seconds["Transformers", "detection"] + seconds["Transformers", "given"]
    )
    print(f"{sum(map(len, truths.values()))} clips, {audio:.0f} s")
    for mode in ("detected", "given"):
        theirs, ours = seconds["Transformers", mode], seconds["example", mode]
        print(f"language {mode}: {theirs:.0f} s and {ours:.0f} s of CPU, {theirs / ours:.1f} times")
    for (runtime, name), texts in heard.items():
        rate = jiwer.wer(list(map(words, truths[name])), list(map(words, texts)))
        print(f"{runtime}, {name}: {100 * rate:.1f}% word errors")


if __name__ == "__main__":
    main(Path(sys.argv[1]), *sys.argv[2:])
