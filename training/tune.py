"""Score switch costs and faint music on the validation audio: python -m training.tune WORK"""

import sys
from pathlib import Path

import numpy as np

import smd_core as smd
from training.audio import RATE, gain
from training.export import write_programmes
from training.library import Library

SWITCH_COSTS = (0.25, 0.5, 0.75, 1, 1.5, 2, 3)


def switch_costs(work: Path) -> None:
    examples = smd.extract_examples(write_programmes(work, "validation"))
    for cost in SWITCH_COSTS:
        times = smd.evaluate(examples, smd.load(set={"viterbi.switch_cost": cost})).times
        assert times, "the programmes have label files"
        print(f"switch_cost {cost}: error {times.error:.2%}, boundary F1 {times.boundary_f1:.2%}")


def faint_music(work: Path) -> None:
    library, model = Library(work, "validation", np.random.default_rng(5)), smd.load()
    pairs = [[library.draw(kind, 10 * RATE)[0] for kind in ("speech", "music")] for _ in range(80)]
    for decibels in (10, 15, 20, 25, 30):
        mixes = (0.03 * (speech + music * gain(-decibels)) for speech, music in pairs)
        missed = [smd.segment(x, model, sample_rate=RATE).totals().get("speech", 0) for x in mixes]
        print(f"music {decibels} dB under a voice: {np.mean(missed) / 10:.1%} called plain speech")


if __name__ == "__main__":
    switch_costs(Path(sys.argv[1]))
    faint_music(Path(sys.argv[1]))
