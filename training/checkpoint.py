"""A training's state in a file, so that one that was stopped can go on."""

from pathlib import Path

import torch

from smd_core.files import atomic


class Checkpoint:
    def __init__(self, path: Path, *parts: torch.nn.Module | torch.optim.Optimizer) -> None:
        self._path, self._parts = path, parts

    def resume(self) -> int:
        """Load the parts, and give the steps that are done: 0 if nothing was saved."""
        if not self._path.exists():
            return 0
        done, *states = torch.load(self._path, map_location="cpu")
        for part, state in zip(self._parts, states, strict=True):
            part.load_state_dict(state)
        return int(done)

    def save(self, step: int) -> None:
        with atomic(self._path) as partial:
            torch.save([step, *(part.state_dict() for part in self._parts)], partial)
