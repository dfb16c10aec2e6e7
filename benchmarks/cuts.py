"""Score clips of unedited talk, time the cutting, and print Markdown.

    python benchmarks/cuts.py ../shared

The folder holds bench/score_talk.py, which explains the figures, and data/talk.
"""

import argparse
import importlib
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from accuracy import table

import smd_core as smd
from smd_core.api import taped
from smd_core.cutting.plan import plan
from smd_core.pipeline.clip_options import ClipOptions

LIMITS = {"labels": ("speech",), "min_duration": 3, "max_duration": 15}
FIGURES = ("sentences", "read", "loose", "length", "kept")


def scores(shared: Path, corpus: Path) -> None:
    sys.path.append(str(shared / "bench"))
    scorer, talk = importlib.import_module("score_talk"), shared / "data/talk"
    clips = smd.export_clips(talk, corpus, layout="offsets", jobs=1, **LIMITS)
    found = scorer.score_talk(talk, corpus)
    table("Clips of 3 to 15 s", FIGURES, [[f"{found[name]:.1f}" for name in FIGURES]])
    rows = []
    for words in sorted(talk.glob("*.words.txt")):
        name = words.name.removesuffix(".words.txt")
        own = [dict(clip) for clip in clips if Path(clip.source).stem == name]
        rows.append([name, len(own), f"{100 * np.mean(scorer.sentence_ends(words, own)):.0f}"])
    table("By recording", ["Recording", "Clips", "sentences"], rows)


def cost(recording: Path) -> None:
    with taped(recording, smd.load()) as (timeline, tape):
        started = time.process_time()
        plan(timeline, ClipOptions(pad=0.1, **LIMITS), tape)
        seconds = (time.process_time() - started) * 3600 / timeline.duration
    print(f"\nChoosing the cuts takes {seconds:.1f} CPU seconds for an hour of talk.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shared", type=Path)
    shared = parser.parse_args().shared
    with tempfile.TemporaryDirectory() as corpus:
        scores(shared, Path(corpus))
    cost(shared / "data/talk/morning_show.opus")


if __name__ == "__main__":
    main()
