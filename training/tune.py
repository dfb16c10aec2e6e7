"""Score the smoother's costs on the validation audio."""

from pathlib import Path

import numpy as np

import smd_core as smd
from training import command
from training.audio import RATE
from training.cases import build_cases

COSTS = ((3, 0.05), (5, 0.05), (6, None), (6, 0.05), (6, 0.3), (7, 0.05))


def main(work: Path) -> None:
    models = [
        smd.load(set={"viterbi.switch_cost": switch, "viterbi.word_cost": word})
        for switch, word in COSTS
    ]
    errors = {
        name: [case.error(smd.segment(case.samples, model, sample_rate=RATE)) for model in models]
        for name, case in build_cases(work).items()
    }
    errors["mean"] = np.mean(list(errors.values()), axis=0).tolist()
    print(f"{'switch_cost/word_cost':32}", *(f"{f'{a}/{b}':>9}" for a, b in COSTS))
    for name, row in errors.items():
        print(f"{name:32}", *(f"{error:9.1f}" for error in row))


if __name__ == "__main__":
    main(command.parser(__doc__).parse_args().work)
