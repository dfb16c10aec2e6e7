"""A corpus's figures as plain text, for the terminal and the dataset card."""

from collections.abc import Iterator, Sequence

from smd_core.display.text import printable
from smd_core.query.stats import Loss, Spread, Stats, Total

_BAR = 20  # characters of the longest bar


def lines(stats: Stats) -> Iterator[str]:
    totals = [*stats.labels.items(), ("total", stats.total)]
    yield from totals_table("label", totals)
    if stats.keep is not None:
        everything = stats.total.hours + sum(loss.hours for loss in stats.rejected)
        share = stats.total.hours / everything if everything else 1
        yield from ("", f"{share:.1%} of the hours pass {printable(stats.keep)}")
        yield from _losses("first term failed", stats.rejected)
    if dropped := [loss for loss in stats.dropped if round(loss.hours * 3600)]:
        yield ""
        yield from _losses("dropped when cutting", dropped)
    for name, spread in stats.measures.items():
        yield ""
        yield from _histogram(name, spread, stats.total.hours)


def totals_table(heading: str, totals: Sequence[tuple[str, Total]]) -> Iterator[str]:
    rows = [
        [name, _hours(t.hours), f"{t.clips:,}", f"{t.recordings:,}", f"{t.speakers:,}"]
        for name, t in totals
    ]
    return _aligned([[heading, "hours", "clips", "recordings", "speakers"], *rows], "<>>>>")


def _losses(heading: str, losses: Sequence[Loss]) -> Iterator[str]:
    counted = any(loss.clips for loss in losses)
    rows = [
        [loss.reason, loss.label, _hours(loss.hours), f"{loss.clips:,}" if counted else ""]
        for loss in losses
    ]
    if rows:
        yield from _aligned([[heading, "label", "hours", "clips" * counted], *rows], "<<>>")


def _histogram(name: str, spread: Spread, hours: float) -> Iterator[str]:
    """A line for each bin, ending with the share of all hours that `name >= low` would keep."""
    missing = f", missing in {spread.missing:,} of the clips" if spread.missing else ""
    if spread.min == spread.max:
        yield f"{printable(name)}: always {_number(spread.min)}{missing}"
        return
    ends = f"{_number(spread.min)} to {_number(spread.max)}"
    yield f"{printable(name)}: {ends}, median {_number(spread.median)}{missing}"
    bins = spread.histogram
    most = max(bin.hours for bin in bins) or 1
    rows = [
        [
            f"  {_number(bin.low)}",
            "█" * round(_BAR * bin.hours / most) or "▏" * (bin.clips > 0),
            _hours(bin.hours),
            f"{bin.clips:,}",
            f"{sum(later.hours for later in bins[i:]) / (hours or 1):.0%}",
        ]
        for i, bin in enumerate(bins)
    ]
    yield from _aligned([["    from", "", "hours", "clips", "from here up"], *rows], "><>>>")


def _hours(hours: float) -> str:
    return f"{hours:,.3f}"


def _number(value: float) -> str:
    return f"{value:.10g}" if abs(value) >= 1e4 else f"{value:.5g}"


def _aligned(rows: Sequence[Sequence[str]], sides: str) -> Iterator[str]:
    rows = [[printable(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        cells = zip(row, sides, widths, strict=True)
        yield "  ".join(f"{cell:{side}{width}}" for cell, side, width in cells).rstrip()
