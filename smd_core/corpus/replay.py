"""Reading a recording twice, to label and to cut it, with one decode where that is cheap."""

import shutil
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import IO

import numpy as np

from smd_core.audio.blocks import Audio, Block, Damage
from smd_core.clips.excerpts import blocks_of, peek

MOST_HELD = 1 << 22  # samples, which take 16 MiB
DISK_SHARE = 0.1  # the share of the free disk space that one temporary file may take


class Replay:
    """One track of a recording, read by `first` to label it and by `again` to cut it.

    A short recording is kept in memory in between. A long, lossy one is kept in a temporary file in
    `scratch` if the clips are mono and there is room. Any other is decoded again.
    """

    def __init__(
        self, open_audio: Callable[[], AbstractContextManager[Audio]], scratch: Path
    ) -> None:
        self._open, self._scratch = open_audio, scratch
        self._source, self._files = ExitStack(), ExitStack()
        self._unread: Audio | None = None
        self._held: tuple[Audio, list[Block | Damage]] | None = None
        self._stored: Iterator[Block] | None = None
        self.tracks, self.delay = 1, 0.0  # as in `Audio`, once `first` has begun

    def __enter__(self) -> "Replay":
        return self

    def __exit__(self, *_: object) -> None:
        self._source.close()
        self._files.close()

    def peek(self) -> tuple[int, int]:
        """The track's number and its count of channels. The source stays open for `first`."""
        form, self._unread = peek(self._source.enter_context(self._open()))
        return self._unread.track, form.channels

    @contextmanager
    def first(self, channel: int | None, mixed: bool) -> Iterator[tuple[Audio, int | None]]:
        """Yield the audio to label, and the channel to pick from it (None if that is done)."""
        self._files.close()
        self._stored = None
        with self._audio() as audio:
            form, audio = peek(audio)
            self.tracks, self.delay = audio.tracks, audio.delay
            count = (audio.duration or 0) * form.sample_rate
            is_single = (
                (mixed or form.channels == 1) if channel is None else channel < form.channels
            )
            if not is_single or form.bits or not MOST_HELD < count < self._room():
                yield audio, channel
            else:
                from tempfile import TemporaryFile

                file = self._files.enter_context(TemporaryFile(dir=self._scratch))  # noqa: SIM115
                yield replace(audio, blocks=self._storing(audio, channel, file)), None

    @contextmanager
    def again(self, channel: int | None, mixed: bool) -> Iterator[Iterator[Block]]:
        """The blocks to cut, after `first` with the same arguments."""
        if self._stored:
            yield self._stored
            return
        with self._audio() as audio:
            yield blocks_of(audio, channel, mixed)

    @contextmanager
    def _audio(self) -> Iterator[Audio]:
        if self._held:
            yield replace(self._held[0], blocks=iter(self._held[1]))
            return
        with self._source:
            audio, self._unread = self._unread or self._source.enter_context(self._open()), None
            yield replace(audio, blocks=self._holding(audio))

    def _holding(self, audio: Audio) -> Iterator[Block | Damage]:
        held, samples = [], 0
        for item in audio.blocks:
            yield item
            held.append(item)
            samples += item.samples.size if isinstance(item, Block) else 0
            if samples > MOST_HELD:
                held.clear()
                yield from audio.blocks
                return
        self._held = audio, held

    def _storing(
        self, audio: Audio, channel: int | None, file: IO[bytes]
    ) -> Iterator[Block | Damage]:
        damage: deque[Damage] = deque()

        def sound() -> Iterator[Block]:
            for item in audio.blocks:
                if isinstance(item, Damage):
                    damage.append(item)
                else:
                    yield item

        sizes = []
        for block in blocks_of(replace(audio, blocks=sound()), channel, True):
            size = file.write(np.ascontiguousarray(block.samples, np.float32).data)
            sizes.append((size, block.sample_rate, block.bits))
            while damage:
                yield damage.popleft()
            yield block
        yield from damage
        file.seek(0)
        self._stored = (
            Block(np.frombuffer(file.read(size), np.float32)[:, None], rate, bits)
            for size, rate, bits in sizes
        )

    def _room(self) -> float:
        """How many samples may be stored."""
        return DISK_SHARE * shutil.disk_usage(self._scratch).free / np.dtype(np.float32).itemsize
