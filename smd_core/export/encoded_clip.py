"""A clip's audio file on its way into an export."""

import os
import sys
from contextlib import suppress
from io import FileIO
from typing import Any, BinaryIO

from smd_core.clips.stored_audio import DamagedClipError, Stored


class EncodedClip:
    """A clip's `row`, and its audio file's `suffix` and `size` in bytes."""

    __slots__ = ("_audio", "row", "size", "suffix")

    def __init__(self, row: dict[str, Any], suffix: str, audio: Stored | bytes) -> None:
        self.row, self.suffix, self._audio = row, suffix, audio
        self.size = len(audio) if isinstance(audio, bytes) else audio.size

    @property
    def is_stored(self) -> bool:
        """Whether the audio is copied from a file, and not newly encoded."""
        return not isinstance(self._audio, bytes)

    def read(self) -> bytes:
        """The audio file's bytes."""
        if isinstance(self._audio, bytes):
            return self._audio
        if len(data := self._audio.read()) < self.size:
            raise DamagedClipError(f"{self._audio.path} ends before the clip {self.row['id']} does")
        return data

    def append_to(self, file: BinaryIO) -> None:
        """Like `file.write(clip.read())`, but on Linux the bytes do not pass through Python."""
        done, audio = 0, self._audio
        if sys.platform == "linux" and not isinstance(audio, bytes):
            file.flush()
            # Some file systems cannot do this. Any other error comes again below.
            with FileIO(audio.path) as source, suppress(OSError):
                ends = file.fileno(), source.fileno()
                while done < self.size and (
                    sent := os.sendfile(*ends, audio.offset + done, self.size - done)
                ):
                    done += sent
        rest = memoryview(self.read())[done:] if done < self.size else b""
        while rest:  # an unbuffered file may take only a part at a time
            rest = rest[file.write(rest) :]
