"""The built-in classifiers. scikit-learn fits them, and NumPy alone predicts."""

import smd_core as smd


@smd.hookimpl
def smd_classifiers() -> dict[str, object]:
    from .knn import Knn
    from .logistic import Logistic
    from .svm import Svm
    from .threshold import Threshold

    return {"knn": Knn, "logistic": Logistic, "svm": Svm, "threshold": Threshold}
