"""The built-in smoothers."""

import smd_core as smd


@smd.hookimpl
def smd_smoothers() -> dict[str, object]:
    from .viterbi import viterbi

    return {"viterbi": viterbi}
