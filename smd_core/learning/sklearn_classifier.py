"""Using a scikit-learn style classifier whose fitted state is not plain arrays."""

from abc import ABC, abstractmethod
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from smd_core.audio.blocks import Floats


class SklearnClassifier(ABC):
    """A base for classifiers that cannot be saved as arrays. Subclass it and write `build`.

    The model stores the training rows, and the estimator is fitted to them again when it is first
    used. That needs no pickle, and works with any later version of the library. An unset
    `random_state` is fixed, so that every run gives the same spans.
    """

    _estimator: Any = None

    @abstractmethod
    def build(self) -> Any:
        """A new estimator with `fit` and `predict_proba`."""

    def fit(self, rows: Floats, labels: NDArray[np.str_]) -> Self:
        self.rows_ = rows
        self.classes_, self.codes_ = np.unique(labels, return_inverse=True)
        self._refit()
        return self

    def predict_proba(self, rows: Floats) -> Floats:
        if self._estimator is None:
            self._refit()
        probabilities: Floats = self._estimator.predict_proba(rows)
        return probabilities

    def _refit(self) -> None:
        estimator = self.build()
        if hasattr(estimator, "get_params"):
            unset = [name for name, value in estimator.get_params().items() if value is None]
            estimator.set_params(**{name: 0 for name in unset if name.endswith("random_state")})
        estimator.fit(self.rows_, self.codes_)
        self._estimator = estimator
