"""`smd clips`."""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import click

import smd_core as smd
from smd_core.cli.batches import batch_options, copies_line, exit_for, output_option
from smd_core.cli.clip_options import clip_options
from smd_core.cli.console import counted, printable, progress, warn
from smd_core.cli.parameters import plugin_option, set_option
from smd_core.pipeline.clip_options import USAGE

MOST_NAMED = 10  # recordings without clips, in the summary


@click.command("clips")
@output_option("The corpus to write or add to.")
@click.option(
    "-p",
    "--pipeline",
    metavar="PIPELINE",
    help="asr for speech recognition, tts for synthesis, another name from `smd pipelines`, "
    "a YAML file or a .smd model.  [default: default]",
)
@clip_options(*(name for name in USAGE if name != "track"))  # every batch takes --track
@click.option(
    "--replace",
    is_flag=True,
    help="Recut the inputs by these options. If an input file was overwritten, also delete the "
    "clips of what it held before.",
)
@set_option
@plugin_option
@batch_options
def command(
    inputs: "list[str | smd.Pipe]", folder: Path, overrides: dict[str, Any], **options: Any
) -> None:
    """Cut recordings into labelled clips, with a manifest.

    An INPUT is a file, a folder, a URL or - for standard input. S is in seconds.

    An option that you leave out comes from the corpus's recipe.yaml, then from the pipeline, then
    from the default shown here. So a later run needs only its inputs. Run the same command again to
    resume.
    """
    failures: Sequence[str] = ()
    try:
        with progress() as bar:
            export = smd.export_clips(inputs, folder, set=overrides, progress=bar, **options)
    except smd.BatchError as error:
        export, failures = error.result, error.failures
    if export.recordings or not failures:
        click.echo("\n".join(map(printable, _summary(export))))
    if not export and any(reason.startswith("fails ") for _, reason in export.dropped):
        warn("no clip passes --keep; to cut again, give a looser condition and --replace")
    exit_for(failures)


def _summary(export: "smd.Export") -> Iterator[str]:
    count = len(export.recordings)
    before = f" ({export.skipped} done before)" if export.skipped else ""
    yield f"{counted(len(export), 'clip')} from {counted(count, 'recording')}{before}"
    if export.copies:
        yield copies_line(export.copies)
    dropped = {cause: seconds for cause, seconds in export.dropped.items() if round(seconds)}
    width = max(map(len, [*export.totals, *(label for label, _ in dropped)]), default=0)
    for label, (clips, seconds) in export.totals.items():
        yield f"  {label:{width}}  {_time(seconds)}  {counted(clips, 'clip')}"
    if dropped:
        yield "dropped"
    for (label, reason), seconds in dropped.items():
        yield f"  {label:{width}}  {_time(seconds)}  {reason}"
    yield from _without_clips(export)
    if (report := export.folder / "mismatches.jsonl").is_file() and report.stat().st_size:
        yield f"{report} says where the speech and the text differ"
    for reason, clips in sorted(export.removed.items()):
        yield f"{counted(clips, 'earlier clip')} removed, since {reason}"


def _without_clips(export: "smd.Export") -> Iterator[str]:
    """The recordings that gave nothing, each with the two reasons that cost it the most time."""
    from smd_core.corpus.store import dropped_from  # slow to import, so not at start-up

    empty = [record for record in export.records if not record.count]
    if empty and len(export.records) > 1:
        yield f"no clip from {counted(len(empty), 'recording')}"
        for record in empty[:MOST_NAMED]:
            causes = Counter(dropped_from([record])).most_common(2)
            yield f"  {record.source}  " + "; ".join(
                f"{label}: {why}" for (label, why), _ in causes
            )
        if len(empty) > MOST_NAMED:
            yield f"  and {len(empty) - MOST_NAMED:,} more"


def _time(seconds: float) -> str:
    minutes, rest = divmod(max(1, round(seconds)), 60)
    return f"{seconds / 3600:8.2f} h  {minutes // 60:4}:{minutes % 60:02}:{rest:02}"
