"""The built-in readers."""

import smd_core as smd


@smd.hookimpl
def smd_readers() -> dict[str, object]:
    from . import arrays, compressed, pcm, raw, segments

    return {
        "soundfile": pcm.READER,
        "pyav": compressed.READER,
        "pydub": segments.READER,
        "array": arrays.READER,
        "raw": raw.READER,
    }
