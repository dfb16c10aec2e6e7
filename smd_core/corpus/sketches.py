"""Sketches: what steps need of clips' sound, made while the clips are cut.

The workers have the samples at hand, whereas a step would decode them again on one core. Sketches
last as long as the run's staging folder.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from smd_core.audio.blocks import Floats
from smd_core.batch.record_file import scratch_file
from smd_core.clips.clip import Clip
from smd_core.corpus.measures import Subject
from smd_core.corpus.plugin_columns import Sketcher, sketcher_of
from smd_core.errors import PluginError, blame
from smd_core.files import short_hash
from smd_core.registry import Registry


class Sketches:
    """Those of the `steps` with these names. There is a file for each step and take."""

    def __init__(self, steps: Iterable[str], registry: Registry, staging: Path) -> None:
        declared = {name: sketcher_of(one.function) for name, one in registry.all("step").items()}
        wanted = {declared.get(name) for name in steps}
        self._steps = {one: name for name, one in declared.items() if one and one in wanted}
        self._staging = staging
        self._loaded: tuple[Path | None, dict[str, np.ndarray]] = None, {}

    @property
    def are_wanted(self) -> bool:
        return bool(self._steps)

    def making(self, subjects: Iterable[Subject]) -> Iterator[Subject]:
        """Sketch the subjects as they pass, and store the sketches after the last."""
        made: dict[Path, dict[str, np.ndarray]] = defaultdict(dict)
        for subject in subjects:
            clip = subject.cut.clip
            for sketcher, step in self._steps.items():
                made[self._path(step, clip)][clip.id] = sketch_of(sketcher, clip, subject.samples)
            yield subject
        for path, arrays in made.items():
            np.savez(scratch := scratch_file(self._staging, "npz"), allow_pickle=False, **arrays)
            scratch.replace(path)

    def stored(self, sketcher: Sketcher, clip: Clip) -> np.ndarray | None:
        """None unless this run has cut the clip."""
        if sketcher not in self._steps:
            return None
        path = self._path(self._steps[sketcher], clip)
        if path != self._loaded[0] and path.exists():
            with np.load(path) as arrays:
                self._loaded = path, dict(arrays)
        return self._loaded[1].get(clip.id) if path == self._loaded[0] else None

    def _path(self, step: str, clip: Clip) -> Path:
        take = f"{step} {clip.recording} {clip.track} {clip.channel}"
        return self._staging / f"sketches-{short_hash(take)}.npz"


def sketch_of(sketcher: Sketcher, clip: Clip, samples: Floats) -> np.ndarray:
    culprit = f"the sketcher {getattr(sketcher, '__name__', sketcher)!r}"
    with blame(f"{culprit}, on the clip at {clip.start:.2f} s,"):
        sketch = sketcher(clip, samples)
    if not isinstance(sketch, np.ndarray) or sketch.dtype.hasobject:
        raise PluginError(f"{culprit} returned {type(sketch).__name__}, not an array of numbers")
    return sketch
