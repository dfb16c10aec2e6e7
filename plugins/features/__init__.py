"""The built-in features."""

import smd_core as smd


@smd.hookimpl
def smd_features() -> dict[str, object]:
    return {}
