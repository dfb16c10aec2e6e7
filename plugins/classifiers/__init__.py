"""The built-in classifiers."""

import smd_core as smd


@smd.hookimpl
def smd_classifiers() -> dict[str, object]:
    return {}
