"""Train the papers' eight pipelines on the free audio: python -m training.papers WORK [NAME...]

Each setting in `CHOICES`, and the smoother's, is chosen on programmes spliced from the validation
split, and is written into the pipeline's YAML file.
"""

import functools
import itertools
import json
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import yaml

import smd_core as smd
from training import effects
from training.audio import RATE, Samples, gain, rms, save
from training.library import Library

PIPELINES = Path(__file__).parent.parent / "pipelines"
LABELS = ("speech", "music")
CLIPS = 1000  # of each label
PROGRAMMES, PIECES = 12, 14
LARGEST = 600_000  # bytes in a model

Settings = dict[str, Any]

SVMS = [{"svm": {"c": c, "gamma": gamma}} for c in (1.0, 10.0) for gamma in (0.3, 1.0)]
RECIPES = [{"recipe": "literal"}, {"recipe": "spectral", "sifts": 10}, {"recipe": "spectral"}]
WIDE = {"selector": [{"ilfs": {"keep": keep}} for keep in (75, 109, 150, 250, 390)]}
CHOICES: dict[str, dict[str, list[Any]]] = {
    "lef": {},
    "mler": {},
    "med": {},
    "emdcc": {"classifier": SVMS},
    "htia-mfcc": {**WIDE, "classifier": SVMS},
    "htif-mfcc": {**WIDE, "classifier": SVMS},
    "lf-mif": {"features": [[{"lf_mif": recipe}] for recipe in RECIPES], "classifier": SVMS},
    "lf-mia": {"features": [[{"lf_mia": recipe}] for recipe in RECIPES], "classifier": SVMS},
}
SMOOTHERS = [{"viterbi": {"switch_cost": cost}} for cost in (0.25, 0.5, 1.0, 2.0, 4.0, 8.0)]


def excerpt(library: Library, label: str, seconds: float) -> Samples:
    """Both labels get the same colouring, rooms and hiss, so that none of these gives one away."""
    random = library.random
    kind = "songs" if label == "music" and random.random() < 0.1 else label
    samples = library.draw(kind, round(seconds * RATE))[0]
    if random.random() < 0.15:
        samples = effects.reverberate(samples, random, 0.6)
    samples = effects.filtered(samples, effects.colour(random, 3))
    if random.random() < 0.1:
        samples = effects.filtered(samples, effects.band(random))
    hiss = effects.steady_noise(len(samples), random) * gain(random.uniform(-60, -30))
    return samples / rms(samples) + hiss


def write_clips(work: Path, folder: Path, seconds: float) -> None:
    library = Library(work, "train", np.random.default_rng(0))
    for label, number in itertools.product(LABELS, range(CLIPS)):
        save(excerpt(library, label, seconds), folder / label / f"{number}.wav")


def write_programmes(work: Path, folder: Path) -> None:
    library = Library(work, "validation", np.random.default_rng(1))
    for number in range(PROGRAMMES):
        lengths = library.random.integers(5, 31, PIECES)
        spans = [
            smd.Span(float(end - length), float(end), LABELS[(number + index) % 2])
            for index, (length, end) in enumerate(zip(lengths, lengths.cumsum(), strict=True))
        ]
        pieces = [excerpt(library, span.label, span.end - span.start) for span in spans]
        save(np.concatenate(pieces), folder / f"{number}.wav")
        smd.Timeline(tuple(spans)).save(folder / f"{number}.labels.txt")


def time_error(programmes: smd.Examples, model: smd.Model) -> float:
    error: float = smd.evaluate(programmes, model, folds=1).plain()["time_error"]
    return error


def train(name: str, work: Path, scratch: Path) -> None:
    path = PIPELINES / f"{name}.yaml"
    pipeline: Settings = yaml.safe_load(path.read_text(encoding="utf-8"))
    seconds = 15 if pipeline["classifier"] == "threshold" else pipeline["window"]  # MED needs 15
    clips = scratch / f"clips of {seconds} s"
    if not clips.exists():
        write_clips(work, clips, seconds)

    @functools.cache
    def examples(folder: Path, features: str) -> smd.Examples:
        return smd.extract_examples(folder, pipeline | {"features": json.loads(features)})

    trials = []
    for values in itertools.product(*CHOICES[name].values()):
        chosen = dict(zip(CHOICES[name], values, strict=True))
        features = json.dumps((pipeline | chosen)["features"])
        model = smd.train(examples(clips, features), pipeline | chosen)
        model.save(scratch / "trial.smd")
        size = (scratch / "trial.smd").stat().st_size
        programmes = examples(scratch / "programmes", features)
        smoothed = [smd.load(model, set={"smoother": smoother}) for smoother in SMOOTHERS]
        errors = [time_error(programmes, each) for each in smoothed]
        best = int(np.argmin(errors))
        chosen["smoother"] = SMOOTHERS[best]
        print(f"{name}: {errors[best]:.2%} wrong, {size // 1000} kB, {chosen}", flush=True)
        if size <= LARGEST:
            trials.append((errors[best], chosen, smoothed[best]))
    _, chosen, model = min(trials, key=lambda trial: trial[0])
    text = yaml.safe_dump(pipeline | chosen, sort_keys=False, allow_unicode=True, width=100)
    path.write_text(text, encoding="utf-8")
    model.save(path.with_suffix(".smd"))


def main(work: Path, names: list[str]) -> None:
    with tempfile.TemporaryDirectory(dir=work) as scratch:
        write_programmes(work, Path(scratch) / "programmes")
        for name in names or CHOICES:
            train(name, work, Path(scratch))


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve(), sys.argv[2:])
