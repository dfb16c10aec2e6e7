"""The hidden file that says which export a destination holds, so that it can be resumed."""

import json
from dataclasses import dataclass, field

from smd_core.errors import UsageError
from smd_core.export.destination import Destination
from smd_core.files import PARTIAL_SUFFIX

JOURNAL = ".smd-export.json"


@dataclass
class Journal:
    """`parts` has the size of each finished part's shards, and `suffixes` their audio formats."""

    destination: Destination
    fingerprint: str | None = None
    parts: dict[str, list[int]] = field(default_factory=dict)
    suffixes: set[str] = field(default_factory=set)
    is_resumed: bool = False

    @classmethod
    def read(cls, destination: Destination) -> "Journal":
        """Refuses files that no export wrote, except hidden ones such as Git's."""
        names = destination.names()
        if JOURNAL not in names:
            if others := sorted(name for name in names if not name.startswith(".")):
                raise UsageError(
                    f"{destination.location} is not empty (it has {others[0]}); "
                    "export to a new folder"
                )
            return cls(destination)
        try:
            saved = json.loads(destination.read(JOURNAL))
            return cls(destination, saved["export"], saved["parts"], set(saved["suffixes"]), True)
        except (ValueError, KeyError, TypeError):
            raise UsageError(
                f"{destination.location}/{JOURNAL} is damaged; export to a new folder"
            ) from None

    def begin(self, fingerprint: str) -> None:
        """Resume the same export, or take the place of one that finished no file."""
        if fingerprint == self.fingerprint:
            return
        if self.is_resumed and any(map(_is_output, self.destination.files())):
            raise UsageError(
                f"{self.destination.location} holds an export of other clips or with other "
                "options; export to a new folder, or delete that one"
            )
        self.fingerprint, self.parts, self.suffixes, self.is_resumed = fingerprint, {}, set(), False
        self.save()

    def save(self) -> None:
        saved = {"export": self.fingerprint, "parts": self.parts, "suffixes": sorted(self.suffixes)}
        self.destination.wait()
        self.destination.write(JOURNAL, f"{json.dumps(saved, sort_keys=True)}\n".encode())
        self.destination.wait()


def _is_output(name: str) -> bool:
    return not name.startswith(".") and not name.endswith(PARTIAL_SUFFIX)
