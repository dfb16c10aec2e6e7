"""Everything that FFmpeg decodes."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import smd_core as smd


@contextmanager
def read(source):
    """Compressed audio and video."""
    import av

    def blocks():
        convert = av.AudioResampler("fltp", frame_size=32768)
        bits = 16 if stream.codec_context.name == "flac" else None
        import itertools

        for frame in itertools.chain(container.decode(stream), [None]):
            for big in convert.resample(frame):
                yield smd.Block(big.to_ndarray().T, big.sample_rate, bits)

    try:
        with (
            source.open("rb") if isinstance(source, Path) else source.file as file,
            av.open(
                file,
                "r",
                metadata_errors="replace",
                container_options={"protocol_whitelist": "none"},
            ) as container,
        ):
            stream = container.streams.best("audio")
            if stream is None:
                raise smd.InputError("it has no audio stream")
            yield smd.Audio(blocks(), container.duration and container.duration / 1e6)
    except (av.FFmpegError, FileNotFoundError) as error:
        raise smd.InputError(error.strerror) from error


READER = smd.Reader(
    read,
    lambda s: isinstance(s, Path | smd.Pipe),
    (".flac", ".mp3", ".opus", ".ogg", ".m4a", ".m4b"),
    priority=0,
)
