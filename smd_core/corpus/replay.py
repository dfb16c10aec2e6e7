"""A recording that is read twice: once to label it, and once to cut it."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import replace

from smd_core.audio.blocks import Audio, Block, Damage

MOST_HELD = 1 << 22  # samples, which take 16 MiB


class Replay:
    """A short recording's blocks are kept from the first pass, which spares decoding it again."""

    def __init__(self, open_audio: Callable[[], AbstractContextManager[Audio]]) -> None:
        self._open = open_audio
        self._held: list[Block | Damage] | None = None

    @contextmanager
    def first(self) -> Iterator[Audio]:
        with self._open() as audio:
            yield replace(audio, blocks=self._holding(audio.blocks))

    @contextmanager
    def again(self) -> Iterator[Audio]:
        if self._held is not None:
            yield Audio(iter(self._held))
            return
        with self._open() as audio:
            yield audio

    def _holding(self, items: Iterator[Block | Damage]) -> Iterator[Block | Damage]:
        held, samples = [], 0
        for item in items:
            yield item
            held.append(item)
            samples += item.samples.size if isinstance(item, Block) else 0
            if samples > MOST_HELD:
                held.clear()
                yield from items
                return
        self._held = held
