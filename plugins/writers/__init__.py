"""The built-in writers."""

import smd_core as smd


@smd.hookimpl
def smd_writers() -> dict[str, object]:
    return {}
