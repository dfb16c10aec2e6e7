"""The learned state of a selector and a classifier, saved and restored as plain arrays."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from smd_core.errors import PluginError

Arrays = Mapping[str, NDArray[Any]]


@dataclass(frozen=True)
class Fitted:
    """`state` holds the arrays of the "selector" and of the "classifier"."""

    state: Mapping[str, Arrays]
    columns: Sequence[str]
    summary: Mapping[str, Any]


def state_of(estimator: object, name: str) -> Arrays:
    """Every public attribute that ends in an underscore, as scikit-learn marks learned ones."""
    state = {}
    for key, value in vars(estimator).items():
        if key.endswith("_") and not key.startswith("_") and value is not None:
            state[key] = np.asarray(value)
            if state[key].dtype.hasobject:
                raise PluginError(
                    f"{name!r} cannot be saved: its {key} is not a plain array; "
                    "wrap such an estimator in smd.SklearnClassifier"
                )
    return state


def restore(estimator: Any, state: Arrays) -> Any:
    for key, array in state.items():
        setattr(estimator, key, array.item() if array.ndim == 0 else array)
    return estimator
