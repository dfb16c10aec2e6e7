"""Which label file in a folder belongs to which recording."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import chain
from pathlib import Path

from smd_core.batch import names as naming
from smd_core.batch.inputs import Recording
from smd_core.batch.label_task import Labelling
from smd_core.batch.ledger import Ledger, folded
from smd_core.errors import InputError, UsageError
from smd_core.labels.lookup import labels_named
from smd_core.registry import Registry


def label_files(
    spans: Path, registry: Registry, recordings: Sequence[Recording]
) -> Callable[[int], Path]:
    """Look under the name that `smd segment` gave its content there, or else under a free one."""
    if not spans.is_dir():
        if len(recordings) > 1:
            raise UsageError(f"{spans} labels one recording; for several, give a folder")
        return lambda index: spans
    origins = list(Ledger(spans, Labelling.kind).origins())
    owners = {folded(origin.name): origin for origin in origins}
    unchanged, alike = defaultdict(list), defaultdict(list)
    for origin in sorted(origins):
        unchanged[origin.source, origin.size, origin.modified].append(origin)
        for depth in naming.TAILS:
            alike[origin.size, origin.excerpt, naming.tail(origin.source, depth)].append(origin)
    fresh = naming.assign_names(recordings, naming.paths)

    def given_names(one: Recording) -> Iterator[str]:
        yield from (origin.name for origin in unchanged[one.source, one.size, one.modified])
        excerpt = one.excerpt() if origins else ""
        for depth in naming.TAILS:
            same = alike[one.size, excerpt, naming.tail(one.source, depth)]
            yield from (o.name for o in sorted(same, key=lambda o: o.source != one.source))

    def find(index: int) -> Path:
        one, name = recordings[index], fresh[index]
        usual = [name + one.path.suffix, name]
        for candidate in chain(given_names(one), (n for n in usual if folded(n) not in owners)):
            if found := labels_named(spans / candidate, registry):
                return found
        for candidate in usual:
            if found := labels_named(spans / candidate, registry):
                source = owners[folded(candidate)].source
                other = "an earlier version of it" if source == one.source else source
                raise InputError(
                    f"{found} was made for {other}; run smd segment on it with -o {spans}, "
                    "or give that file as --spans if it does fit"
                )
        raise InputError(f"no label file for it, such as {spans / name}.labels.txt")

    return find
