"""Score switch costs on the validation programmes: python -m training.tune WORK"""

import sys
from pathlib import Path

import smd_core as smd
from training.export import write_programmes

SWITCH_COSTS = (0.25, 0.5, 0.75, 1, 1.5, 2, 3)


def main(work: Path) -> None:
    examples = smd.extract_examples(write_programmes(work, "validation"))
    for cost in SWITCH_COSTS:
        times = smd.evaluate(examples, smd.load(set={"viterbi.switch_cost": cost})).times
        assert times, "the programmes have label files"
        print(f"switch_cost {cost}: error {times.error:.2%}, boundary F1 {times.boundary_f1:.2%}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
