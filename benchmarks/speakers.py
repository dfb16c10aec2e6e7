"""What the built-in diarizer costs, and how often a clip still holds a second speaker.

    python benchmarks/speakers.py TALK WORK [--only cost|growth|accuracy]...

TALK is the folder that `python -m training.voice_talk` writes: KIND/NAME.flac, with the true turns
in KIND/NAME.rttm. WORK keeps the long inputs (1.3 GB), which the ffmpeg program makes.
"""

import argparse
import os
import subprocess
from collections import Counter, defaultdict
from pathlib import Path

from clips import manifest
from speed import ENCODINGS, FFMPEG, SMD, cli, measure, table

CLIPS = ["--label", "speech", "--min-duration", 3, "--max-duration", 15, "--layout", "offsets"]
MIXED = 1.0  # seconds of other speakers that make a clip mixed


def crowd(talk: Path, hours: int, suffix: str) -> Path:
    """The conversation of fifty, repeated up to so many hours."""
    if not (path := Path(f"crowd{hours}.{suffix}")).exists():
        source = ["-stream_loop", "-1", "-i", talk / "crowd" / "fifty.flac", "-t", f"{hours}:0:0"]
        quick = [*ENCODINGS[suffix], "-compression_level", "9"]
        subprocess.run([*FFMPEG, *source, *quick, f"partial.{suffix}"], check=True)
        Path(f"partial.{suffix}").rename(path)
    return path


def cost(talk: Path) -> None:
    mp3 = crowd(talk, 1, "mp3")
    floor = measure(*FFMPEG, "-i", mp3, "-ac", 1, "-ar", 16000, "-f", "null", "-", runs=2).cpu
    plain, turns = (cli(f"segment {mp3} -j 1 {more}").cpu for more in ("", "--speakers auto"))
    tts = cli(f"clips {mp3} -p tts -o out -j 1").cpu
    rows = [
        ("What `--speakers auto` adds", f"{(turns - plain) / floor:.2f} F", "≤ 1.5 F"),
        ("`smd clips -p tts`", f"{tts / floor:.2f} F", "≤ 5 F"),
    ]
    table([f"An hour of talk as MP3; F is {floor:.1f} s", "Measured", "Target"], rows)


def growth(talk: Path) -> None:
    rows, costs = [], []
    for hours in (1, 10):
        path = crowd(talk, hours, "wav")
        costs.append(measure(SMD, "clips", path, "-o", "out", "-j", 1, "--speakers=auto", *CLIPS))
        found = len({clip["speaker"] for clip in manifest()})
        rows.append((hours, f"{costs[-1].cpu / costs[0].cpu:.1f}", f"{costs[-1].mib:.0f}", found))
    table(["Hours of 50 speakers", "Time (target: ≤ 12)", "MiB (target: < 400)", "Found"], rows)


def accuracy(talk: Path) -> None:
    def row(folder: Path) -> list[object]:
        measure(SMD, "clips", folder, "-o", "out", "-j", 1, "--speakers=auto", *CLIPS)
        clips, total = manifest(), Counter()
        for file in folder.glob("*.rttm"):
            own = [clip for clip in clips if Path(clip["source"]).stem == file.stem]
            total.update(tally(own, file))
        return [
            folder.name,
            f"{total['spoken'] / 60:.0f}",
            f"{total['found']} of {total['speakers']}",
            f"{100 * total['mixed'] / len(clips):.1f}",
            f"{100 - 100 * total['named'] / total['kept']:.1f}",
            f"{100 * total['kept'] / total['spoken']:.1f}",
            f"{sum(clip['duration'] for clip in clips) / len(clips):.1f}",
        ]

    header = ["Kind", "Minutes", "Speakers", "mixed", "misnamed", "kept", "length"]
    table(header, map(row, sorted(talk.iterdir())))


def tally(clips: list[dict], rttm: Path) -> dict[str, float]:
    """One recording's counts and seconds. Names are matched one to one with the true speakers."""
    # Imported late, since on Linux a child's peak memory starts from its parent's.
    import numpy as np
    from scipy.optimize import linear_sum_assignment

    rows = [line.split() for line in rttm.read_text(encoding="utf-8").splitlines()]
    starts, lengths = np.array([row[3:5] for row in rows], float).T
    speakers, who = np.unique([row[7] for row in rows], return_inverse=True)
    mixed, by_name = 0, defaultdict(float)
    for clip in clips:
        shared = np.minimum(starts + lengths, clip["end"]) - np.maximum(starts, clip["start"])
        heard = np.bincount(who, shared.clip(0))
        mixed += heard.sum() - heard.max() >= MIXED
        by_name[clip["speaker"]] += heard
    seconds = np.reshape(list(by_name.values()), (-1, len(speakers)))
    return {
        "spoken": lengths.sum(),
        "speakers": len(speakers),
        "found": len(by_name),
        "mixed": mixed,
        "kept": seconds.sum(),
        "named": seconds[linear_sum_assignment(seconds, maximize=True)].sum(),
    }


def main() -> None:
    sections = {section.__name__: section for section in (cost, growth, accuracy)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("talk", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--only", action="append", choices=sections)
    arguments = parser.parse_args()
    talk = arguments.talk.resolve()
    arguments.work.mkdir(parents=True, exist_ok=True)
    os.chdir(arguments.work)
    for name, section in sections.items():
        if name in (arguments.only or sections):
            section(talk)


if __name__ == "__main__":
    main()
