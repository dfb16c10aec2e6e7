"""Collecting decoded frames into blocks, with silence for lost audio so that times stay true."""

from collections.abc import Iterator

import av
import numpy as np

import smd_core as smd

from .samples import MAX_UNUSED, as_floats, block_frames, unreadable

Items = Iterator[smd.Block | smd.Damage]

LIVE_BLOCK = 0.1  # seconds
# Even digital silence takes more bytes a second than this, in any real encoder.
MIN_BYTE_RATE = 8
MAX_FILL = 100  # times the audio that was decoded
FREE_SECONDS = 3600  # allowed on top of each of the two limits above
LOST = "audio is damaged or missing"
TOO_LONG = "it expands to far more audio than its size can hold"


class Reel:
    """Buffers one track's decoded frames. `size` is the file's in bytes, or None for a pipe."""

    def __init__(self, size: int | None, track: int | None) -> None:
        self.track = track  # None leaves the choice to the container
        self.delay = 0.0  # seconds of silence before the first frame
        self.live = size is None
        self.fifo = av.AudioFifo()
        self.rate = 0
        self.block_size = 0
        self.good_bytes = 0
        self.lost_bytes = 0  # since the last good packet
        self._size = size or 0
        self._channels = 0
        self._bits: int | None = None
        self._sent = 0.0  # seconds
        self._filled = 0.0
        self._damage: list[smd.Damage] = []

    @property
    def time(self) -> float:
        return self._sent + (self.fifo.samples / self.rate if self.rate else 0)

    def seconds_in(self, size: int) -> float:
        """How long `size` bytes play, at the mean bit rate so far."""
        return size * (self.time - self._filled) / max(1, self.good_bytes)

    def add(self, frame: av.AudioFrame) -> bool:
        """Buffer a frame. Return False if it is the first or in a new format; call `restart`."""
        frame.pts = None  # or the FIFO would refuse every gap
        try:
            if self.rate:
                self.fifo.write(frame)
        except ValueError:
            return False
        return self.rate > 0

    def restart(self, frame: av.AudioFrame, bits: int | None) -> Items:
        """Yield what is buffered, and continue with `frame` in its new rate, layout or format."""
        yield from self.drain()
        self.fifo = av.AudioFifo()
        self.fifo.write(frame)
        self.rate, self._channels, self._bits = frame.sample_rate, frame.layout.nb_channels, bits
        self.block_size = int(LIVE_BLOCK * self.rate) if self.live else block_frames(self._channels)

    def drain(self, keep: int = 0) -> Items:
        """Yield the buffered audio, except its last `keep` frames, and any reported damage."""
        if self.fifo.samples > keep and (frame := self.fifo.read(self.fifo.samples - keep)):
            array = frame.to_ndarray()
            samples = array.T if frame.format.is_planar else array.reshape(frame.samples, -1)
            yield self._block(as_floats(samples))
        yield from self._damage
        self._damage.clear()

    def fill(self, seconds: float) -> Items:
        """Yield a `Damage` and `seconds` of silence, ahead of the buffered audio."""
        if self._filled + seconds > FREE_SECONDS + MAX_FILL * (self.time - self._filled):
            raise smd.InputError(TOO_LONG)
        yield smd.Damage(self._sent, self._sent + seconds, LOST)
        yield from self._silence(seconds)

    def lead_in(self, seconds: float) -> Items:
        """Yield `seconds` of silence ahead of the first frame, which is already buffered."""
        self.delay = round(seconds * self.rate) / self.rate
        yield from self._silence(self.delay)

    def trim(self, frames: int) -> Items:
        """Drop the last `frames`."""
        yield from self.drain(keep=frames)
        self.fifo.read()

    def report(self, problem: str) -> None:
        """Note a problem at the present time."""
        self._damage.append(smd.Damage(self.time, self.time, problem))

    def resume(self, skipped: int) -> None:
        """Withdraw the damage reported at a supposed end, as audio follows `skipped` bytes."""
        self._damage.clear()
        self.lost_bytes += skipped

    def finish(self, unread: int = 0) -> Items:
        """Yield the rest, and report lost bytes. `unread` counts unexplained ones at the end."""
        if self.lost_bytes + unread > MAX_UNUSED:
            self.report(unreadable(self.lost_bytes + unread, self._size))
        elif self.lost_bytes and not self._damage:
            self.report("the end is damaged or cut short")
        yield from self.drain()

    def _silence(self, seconds: float) -> Items:
        self._filled += seconds
        frames, size = round(seconds * self.rate), block_frames(self._channels)
        for start in range(0, frames, size):
            yield self._block(np.zeros((min(size, frames - start), self._channels), np.float32))

    def _block(self, samples: smd.Floats) -> smd.Block:
        self._sent += len(samples) / self.rate
        if self._sent > FREE_SECONDS + max(self._size, self.good_bytes) / MIN_BYTE_RATE:
            raise smd.InputError(TOO_LONG)
        return smd.Block(samples, self.rate, self._bits)
