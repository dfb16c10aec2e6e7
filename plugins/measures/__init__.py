"""The built-in measures."""

import smd_core as smd


@smd.hookimpl
def smd_measures() -> dict[str, object]:
    from .amplitude import clipping, loudness, snr
    from .bandwidth import bandwidth
    from .content import music, speech_ratio
    from .text import match

    measures = snr, bandwidth, loudness, clipping, speech_ratio, music, match
    return {measure.__name__: measure for measure in measures}
