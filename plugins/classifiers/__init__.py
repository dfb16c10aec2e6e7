"""The built-in classifiers. scikit-learn fits them, and NumPy alone predicts."""

import smd_core as smd


@smd.hookimpl
def smd_classifiers() -> dict[str, object]:
    from .logistic import Logistic
    from .threshold import Threshold

    return {"logistic": Logistic, "threshold": Threshold}
