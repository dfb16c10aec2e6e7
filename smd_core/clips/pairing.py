"""Which label file in a folder belongs to which recording."""

from collections.abc import Callable, Sequence
from pathlib import Path

from smd_core.batch import naming
from smd_core.batch.finding import Recording
from smd_core.batch.labelling import Labelling
from smd_core.batch.ledger import Ledger
from smd_core.errors import InputError, UsageError
from smd_core.labels import find_labels
from smd_core.plugins.registry import Registry


def label_files(
    spans: Path, registry: Registry, recordings: Sequence[Recording]
) -> Callable[[int], Path]:
    """Look for each under the name that `smd segment` gave it there, or else would give it."""
    if not spans.is_dir():
        if len(recordings) > 1:
            raise UsageError(f"{spans} labels one recording; for several, give a folder")
        return lambda index: spans
    known = list(Ledger(spans, Labelling.kind).origins())
    given = {origin.name for origin in known}
    earlier = naming.assign_names(recordings, naming.paths, known)
    fresh = naming.assign_names(recordings, naming.paths) if known else earlier

    def find(index: int) -> Path:
        name = earlier[index] if earlier[index] in given else fresh[index]
        suffix = recordings[index].path.suffix or ".wav"
        if found := find_labels(spans / (name + suffix), registry):
            return found
        raise InputError(f"no label file for it, such as {spans / name}.labels.txt")

    return find
