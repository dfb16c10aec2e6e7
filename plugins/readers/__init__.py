"""The built-in readers."""

import smd_core as smd


@smd.hookimpl
def smd_readers() -> dict[str, object]:
    return {}
