"""`smd clips`."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import click

import smd_core as smd
from smd_core.cli.batches import batch_options, exit_for, output_option
from smd_core.cli.console import printable, progress


@click.command("clips")
@output_option("The corpus to write or add to.")
@click.option(
    "--label",
    "labels",
    multiple=True,
    metavar="LABEL",
    help="Export this label; may be repeated.  [default: all but silence]",
)
@click.option("--min-duration", type=float, metavar="S", help="Drop shorter spans.  [default: 1]")
@click.option(
    "--max-duration",
    type=float,
    metavar="S",
    help="Split longer spans at pauses; includes the padding.  [default: 20]",
)
@click.option(
    "--pad",
    type=float,
    metavar="S",
    help="Add up to this much of the silence on either side.  [default: 0.1; 0 with --spans]",
)
@click.option(
    "--min-confidence", type=float, default=0.0, metavar="P", help="Drop less certain spans."
)
@click.option("--sample-rate", type=int, metavar="HZ", help="Resample.  [default: the source's]")
@click.option(
    "--audio-format",
    default="flac",
    metavar="FORMAT",
    help="flac, wav, mp3, opus or ogg.  [default: flac]",
)
@click.option(
    "--spans",
    type=click.Path(path_type=Path),
    metavar="DIR",
    help="Cut by the label files in this folder, not by the pipeline.",
)
@click.option(
    "--manifest",
    "manifests",
    multiple=True,
    metavar="KIND",
    help="Also write kaldi, lhotse, nemo or audiofolder; may be repeated.",
)
@batch_options
def command(
    inputs: "list[Path | smd.Pipe]", folder: Path, model: "smd.Model", **options: Any
) -> None:
    """Cut recordings into labelled clips, with a manifest.

    An INPUT is a file, a folder or - for standard input. Run the same command again to resume.
    """
    failures: Sequence[str] = ()
    try:
        with progress() as bar:
            export = smd.export_clips(inputs, folder, model, progress=bar, **options)
    except smd.BatchError as error:
        export, failures = error.result, error.failures
    if export.recordings or not failures:
        click.echo("\n".join(map(printable, _summary(export))))
    exit_for(failures)


def _summary(export: "smd.Export") -> Iterator[str]:
    count = len(export.recordings)
    before = f" ({export.skipped} done before)" if export.skipped else ""
    yield f"{_count(len(export), 'clip')} from {_count(count, 'recording')}{before}"
    dropped = {cause: seconds for cause, seconds in export.dropped.items() if round(seconds)}
    width = max(map(len, [*export.totals, *(label for label, _ in dropped)]), default=0)
    for label, (clips, seconds) in export.totals.items():
        yield f"  {label:{width}}  {_time(seconds)}  {_count(clips, 'clip')}"
    if dropped:
        yield "dropped"
    for (label, reason), seconds in dropped.items():
        yield f"  {label:{width}}  {_time(seconds)}  {reason}"
    for reason, clips in sorted(export.removed.items()):
        yield f"{_count(clips, 'earlier clip')} removed or replaced, since {reason}"


def _count(number: int, noun: str) -> str:
    return f"{number} {noun}{'s' * (number != 1)}"


def _time(seconds: float) -> str:
    minutes, rest = divmod(max(1, round(seconds)), 60)
    return f"{seconds / 3600:8.2f} h  {minutes // 60:4}:{minutes % 60:02}:{rest:02}"
