"""The colour of each label, on the review page and in every picture.

They come from the palettes of Okabe and Ito and of Paul Tol, made for colour-blind readers.
"""

from collections.abc import Iterable, Iterator
from colorsys import hls_to_rgb
from itertools import count

from smd_core.spans import BOTH, MUSIC, NOISE, SILENCE, SPEECH

USUAL = {SPEECH: "#0072b2", MUSIC: "#e69f00", BOTH: "#009e73", NOISE: "#cc79a7", SILENCE: "#999999"}
SPARE = ("#d55e00", "#56b4e9", "#882255", "#999933", "#332288", "#44aa99", "#f0e442")


def label_colours(labels: Iterable[str]) -> dict[str, str]:
    """A colour for each distinct label: the usual labels first, then the others by name."""
    present = set(labels)
    usual = {label: colour for label, colour in USUAL.items() if label in present}
    return usual | dict(zip(sorted(present - set(USUAL)), spare_colours(), strict=False))


def spare_colours() -> Iterator[str]:
    """The palette, and then hues a golden angle apart, which do not come round again."""
    yield from SPARE
    for n in count():
        rgb = hls_to_rgb((0.75 + n * 0.381966) % 1, (0.62, 0.3, 0.46)[n % 3], 0.6)
        yield "#" + bytes(round(255 * part) for part in rgb).hex()
