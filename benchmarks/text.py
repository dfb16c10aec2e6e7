"""How well `--text` cuts, how well `match` tells texts apart, and what `--text` costs.

    python benchmarks/text.py BOOKS BENCH WORK [--only cuts|match|wrong|cost]...

BOOKS holds audio/, truth/ and a folder for each kind of text, as training/letter_books.py makes
them. BENCH holds score_books.py. WORK keeps the inputs for `cost` (1.3 GB), which needs ffmpeg.
"""

import argparse
import json
import os
import random
import subprocess
import sys
from pathlib import Path

from speed import FFMPEG, HOUR, SMD, floor, measure

KINDS = ("exact", "subtitles", "loose")
THRESHOLD = 0.5
WORDS_AN_HOUR = 100_000


def cut(books: Path, kind: str, *options: str) -> None:
    command = [SMD, "clips", books / "audio", "--text", books / kind, "--label", "speech"]
    subprocess.run([*command, "--layout", "offsets", "-o", kind, *options], capture_output=True)


def cuts(books: Path, bench: Path) -> None:
    for kind in (kind for kind in KINDS if (books / kind).is_dir()):
        cut(books, kind)
        print(kind, flush=True)
        scorer = [sys.executable, bench / "score_books.py", books, kind]
        subprocess.run(scorer + ["--loose"] * (kind == "loose"), check=True)


def match(books: Path, bench: Path) -> None:
    """Each line of the truth against its own text, and against the next line's."""
    import numpy as np
    import soundfile

    import smd_core as smd

    print(f"| Recording | Lines | Right texts over {THRESHOLD} | Others |\n|---|---|---|---|")
    results = {}
    for truth in sorted(books.glob("truth/*.tsv")):
        samples, rate = soundfile.read(next(books.glob(f"audio/{truth.stem}.*")), dtype="float32")
        rows = [line.split("\t") for line in truth.read_text(encoding="utf-8").splitlines()]
        lines = [(float(row[0]), float(row[10]), row[-1]) for row in rows]
        lines = [line for line in lines if 2 <= line[1] - line[0] <= 20]
        results[truth.stem] = []
        for (start, end, own), (_, _, other) in zip(lines, [*lines[1:], lines[0]], strict=True):
            clip = samples[max(0, round((start - 0.1) * rate)) : round((end + 0.1) * rate)]
            values = [smd.match_text(clip, rate, text) or 0 for text in (own, other)]
            results[truth.stem].append(np.greater(values, THRESHOLD))
    results["all"] = [pair for pairs in results.values() for pair in pairs]
    for name, pairs in results.items():
        right, others = np.mean(pairs, axis=0)
        print(f"| {name} | {len(pairs)} | {right:.1%} | {others:.1%} |")


def wrong(books: Path, bench: Path) -> None:
    """Each recording against sentences of its own words in a random order."""
    Path("shuffled").mkdir(exist_ok=True)
    for text in books.glob("exact/*.txt"):
        words = text.read_text(encoding="utf-8").split()
        Path("shuffled", text.name).write_text(unspoken(words, 20_000), encoding="utf-8")
    command = [SMD, "clips", books / "audio", "--text", "shuffled", "-o", "wrong"]
    errors = subprocess.run(command, capture_output=True, text=True).stderr
    manifest = Path("wrong/manifest.jsonl")
    clips = len(manifest.read_text().splitlines()) if manifest.exists() else 0
    refused, count = errors.count("does not seem"), len(list(books.glob("exact/*.txt")))
    print(f"wrong texts: {refused} of {count} refused, {clips} clips")


def unspoken(words: list[str], count: int, seed: int = 0) -> str:
    drawn = random.Random(seed).choices([word.strip(".!?।") for word in words], k=count)
    return "\n\n".join(
        " ".join(drawn[at : at + 15]).capitalize() + "." for at in range(0, count, 15)
    )


def cost(books: Path, bench: Path) -> None:
    """All recordings in a row, once and ten times, with their loose texts among unspoken words."""
    recordings = sorted(books.glob("audio/*"))
    if not Path("source").exists():
        inputs = [word for path in recordings for word in ("-i", path)]
        joined = ["-filter_complex", f"concat={len(recordings)}:0:1", "-ar", "16000", "-f", "wav"]
        subprocess.run([*FFMPEG, *inputs, *joined, "source"], check=True)
    loose = [(books / "loose" / f"{path.stem}.txt").read_text("utf-8") for path in recordings]
    words = " ".join(loose).split()
    costs = {}
    for times in (1, 10):
        if not (recording := Path(f"{times}.times.wav")).exists():
            looped = ["-stream_loop", str(times - 1), "-i", "source", "-c", "copy"]
            subprocess.run([*FFMPEG, *looped, recording], check=True)
        with Path(f"{times}.txt").open("w", encoding="utf-8") as file:
            for turn in range(times):
                filler = unspoken(words, WORDS_AN_HOUR - len(words), turn)
                print(filler, *loose, sep="\n\n", end="\n\n", file=file)
        command = [SMD, "clips", recording, "-o", "out", "-j", 1, "--label", "speech"]
        plain = measure(*command, runs=2) if times == 1 else None
        costs[times] = measure(*command, "--text", f"{times}.txt", runs=2 if plain else 1)
        rows = map(json.loads, Path("out/manifest.jsonl").read_text().splitlines())
        hours = recording.stat().st_size / 32000 / HOUR
        kept = sum(row["duration"] for row in rows) / HOUR
        print(f"{hours:.2f} h, {times * WORDS_AN_HOUR:,} words: {costs[times]}, {kept:.2f} h kept")
        if plain:
            added = (costs[1].cpu - plain.cpu) / floor() / hours
            print(f"--text adds {added:.2f} F an hour (F is {floor():.2f} s)")
    print(f"ten times the job takes {costs[10].cpu / costs[1].cpu:.1f} times as long")


def main() -> None:
    sections = {section.__name__: section for section in (cost, cuts, wrong, match)}
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("books", "bench", "work"):
        parser.add_argument(name, type=lambda text: Path(text).resolve())
    parser.add_argument("--only", action="append", choices=sections)
    arguments = parser.parse_args()
    arguments.work.mkdir(parents=True, exist_ok=True)
    os.chdir(arguments.work)
    for name in arguments.only or sections:
        sections[name](arguments.books, arguments.bench)
        print(flush=True)


if __name__ == "__main__":
    main()
