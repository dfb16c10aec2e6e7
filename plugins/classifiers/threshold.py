"""One threshold on one column, as in Kacprzak and Ziółko (2013)."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Literal, Self

import numpy as np
from numpy.typing import NDArray

import smd_core as smd

from .numerics import Doubles, Labels, Rows, sigmoid_slope, softmax

SPEECH_SIDES = {"lef": "above", "mler": "above", "med": "below"}
UNTRAINED_SLOPE = 4.0


@dataclass(kw_only=True)
class Threshold:
    """Tell two labels apart by one column. With `value` it needs no training.

    Training takes the threshold with the best accuracy. A value equal to it is music, or in
    general the label that sorts first.
    """

    value: Annotated[float | None, "the threshold; learnt if left out"] = None
    speech: Annotated[
        Literal["above", "below"] | None,
        "the side on which speech lies; known for lef, mler and med, and learnt in training",
    ] = None

    def __post_init__(self) -> None:
        if self.value is not None:
            self.classes_ = np.array(["music", "speech"])
            self.threshold_ = self.value
            self.slope_ = 0.0  # signed by the second label's side; 0 until that is known

    def fit(self, rows: Rows, labels: Labels) -> Self:
        values = _only_column(rows)
        self.classes_, codes = np.unique(labels, return_inverse=True)
        if len(self.classes_) != 2:
            raise smd.InputError(
                f"threshold tells two labels apart, but the data has {len(self.classes_)} "
                f"({', '.join(self.classes_)}); keep two, or use the classifier logistic"
            )
        second = codes == 1
        signs = [1, -1]
        if self.speech:
            signs = [1 if (self.speech == "above") != (self.classes_[0] == "speech") else -1]
        candidates = _candidates(values) if self.value is None else np.array([self.value])
        right = {sign: _count_right(sign * values, second, sign * candidates) for sign in signs}
        sign = max(signs, key=lambda sign: right[sign].max())
        best = candidates[right[sign] == right[sign].max()]
        self.threshold_ = float(best[(len(best) - 1) // 2])
        margins = sign * self._margins(values)
        self.slope_ = sign * sigmoid_slope(np.where(second, margins, -margins))
        return self

    def predict_proba(self, rows: Rows, columns: Sequence[str] = ()) -> Doubles:
        margins = self._margins(_only_column(rows))
        scores = (self.slope_ or self._untrained_slope(columns)) * margins
        return softmax(np.column_stack([np.zeros_like(scores), scores]))

    def _margins(self, values: Doubles) -> Doubles:
        """Relative distances from the threshold, within ±1, since MED spans many decades."""
        sizes = np.abs(values) + abs(self.threshold_)
        margins: Doubles = (values - self.threshold_) / np.where(sizes > 0, sizes, 1.0)
        return margins

    def _untrained_slope(self, columns: Sequence[str]) -> float:
        side = self.speech or SPEECH_SIDES.get("".join(columns))
        if side is None:
            raise smd.PipelineError(
                "threshold does not know on which side speech lies; "
                "add speech: above or speech: below to its options"
            )
        return UNTRAINED_SLOPE if side == "above" else -UNTRAINED_SLOPE


def _only_column(rows: Rows) -> Doubles:
    if rows.shape[1] != 1:
        raise smd.PipelineError(
            f"threshold needs one column, but the features give {rows.shape[1]}; "
            "use one feature such as med, or the classifier logistic"
        )
    return rows[:, 0].astype(np.float64)


def _candidates(values: Doubles) -> Doubles:
    distinct = np.unique(values)
    return np.hstack([distinct[0] - 1, (distinct[:-1] + distinct[1:]) / 2, distinct[-1] + 1])


def _count_right(
    values: Doubles, above: NDArray[np.bool_], thresholds: Doubles
) -> NDArray[np.int64]:
    """For each threshold, the number of values on their own side of it."""
    low, high = np.sort(values[~above]), np.sort(values[above])
    return (
        low.searchsorted(thresholds, "right") + len(high) - high.searchsorted(thresholds, "right")
    )
