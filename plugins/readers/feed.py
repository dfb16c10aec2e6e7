"""Handing bytes to FFmpeg in order, one joined file at a time."""

import re
from collections.abc import Callable, Generator
from types import SimpleNamespace
from typing import BinaryIO, NamedTuple

READ_SIZE = 1 << 16
MAX_PROBE = 64 << 20  # bytes of a pipe that are kept while FFmpeg looks for its start
_MARK_SIZE = 16
# The streams of one Ogg link each begin with a mark, and these follow each other closely.
_SAME_HEADER = 128


class Mark(NamedTuple):
    """How a file of some format begins: with `magic`, and then with the pattern `rest`."""

    magic: bytes
    rest: bytes


class Feed:
    """Reads a file or pipe once for FFmpeg, and keeps its first bytes to replay after probing.

    FFmpeg's demuxers fail where one file follows another. So after `split_at`, the feed reports the
    end of the file before each further mark, until `next_part` is called.
    """

    def __init__(self, file: BinaryIO) -> None:
        self.position = 0
        self.tail = b""  # the end of what was read of this part
        self._read = getattr(file, "read1", file.read)
        self._probed: bytearray | None = bytearray()
        self._waiting = bytearray()
        self._ended = False
        self._magic = b""
        self._mark: re.Pattern[bytes] | None = None
        self._header_at = 0
        self._error: BaseException | None = None

    def for_pyav(self) -> object:
        """A file object that never raises: call `check` after PyAV has used it.

        PyAV prints and drops a KeyboardInterrupt from `read`. A method could be interrupted before
        its `try`, whereas a generator resumes inside it.
        """

        def serve(read: Callable[[int], bytes]) -> Generator[bytes, int, None]:
            data = b""
            try:
                while True:
                    data = read((yield data))
            except GeneratorExit:
                raise
            except BaseException as error:
                self._error = error
            while True:
                yield b""

        server = serve(self.read)
        next(server)
        return SimpleNamespace(read=server.send)

    def check(self) -> None:
        """Raise what interrupted the reading."""
        if self._error:
            raise self._error

    def peek(self, size: int) -> bytes:
        while len(self._waiting) < size and not self._ended:
            self._fetch()
        return bytes(self._waiting[:size])

    def drop(self, size: int) -> None:
        """Forget the first bytes, before anything is read."""
        while size and (count := len(self.peek(min(size, READ_SIZE)))):
            del self._waiting[:count]
            size -= count

    def stop_probing(self) -> None:
        self._probed = None

    def split_at(self, mark: Mark) -> None:
        """Go back to the start, and from there on end before each `mark`."""
        self._waiting[:0] = self._probed or b""
        self.position = 0
        self.stop_probing()
        self._magic = mark.magic
        self._mark = re.compile(re.escape(mark.magic) + mark.rest, re.DOTALL)

    def skip_part(self) -> None:
        while self.read(READ_SIZE):
            pass

    def next_part(self) -> bool:
        """Start on the next part, if there is one."""
        self._header_at, self.tail = self.position, b""
        return bool(self.peek(1))

    def read(self, size: int) -> bytes:
        while (count := self._ready(size)) is None:
            self._fetch()
        data = bytes(self._waiting[:count])
        del self._waiting[:count]
        self.position += len(data)
        self.tail = self.tail[-READ_SIZE:] + data
        if self._probed is not None:
            self._probed += data
            if len(self._probed) > MAX_PROBE:
                return b""
        return data

    def _fetch(self) -> None:
        data = self._read(READ_SIZE)
        self._waiting += data
        self._ended = not data

    def _ready(self, size: int) -> int | None:
        """How many buffered bytes may be returned, or None if more must be read to decide."""
        count = min(size, len(self._waiting))
        if self._mark:
            for match in self._mark.finditer(self._waiting, 0, count + _MARK_SIZE):
                if self.position + match.start() > self._header_at + _SAME_HEADER:
                    return min(count, match.start())
                self._header_at = self.position + match.start()
        if self._ended:
            return count
        if self._mark:  # hold back what may turn out to be the start of a mark
            for start in range(max(0, len(self._waiting) - _MARK_SIZE), count):
                if self._magic.startswith(self._waiting[start : start + len(self._magic)]):
                    return start or None
        return count or None
