"""`smd segment`."""

import sys
from collections.abc import Iterable
from itertools import chain
from pathlib import Path
from typing import Any

import click

import smd_core as smd
from smd_core.cli.batches import batch_options, exit_for, output_option, run_batch
from smd_core.cli.console import progress
from smd_core.cli.parameters import channel_option, pipeline_options


@click.command("segment")
@output_option("Save a label file for each recording here.", required=False)
@click.option(
    "-f",
    "--format",
    "formats",
    multiple=True,
    default=["audacity"],
    metavar="FORMAT",
    help="A label format from `smd plugins`; with -o, as many as you like.  [default: audacity]",
)
@click.option(
    "--speakers",
    metavar="NAME",
    help="Give who speaks when, in place of labels: auto, or another diarizer.",
)
@pipeline_options
@channel_option
@batch_options
def command(
    inputs: "list[Path | smd.Pipe]",
    folder: Path | None,
    formats: tuple[str, ...],
    speakers: str | None,
    model: "smd.Model",
    channel: int | None,
    track: int | None,
    **sharing: Any,
) -> None:
    """Label recordings as speech, music and so on.

    An INPUT is a file, a folder or - for standard input. Without -o, one recording's spans go to
    standard output; those of a pipe are printed as it plays.
    """
    from smd_core.formats import find_format

    model.require_trained()
    if speakers:
        model.registry.get("diarizer", speakers)
    writers = {name.lower(): find_format(smd.LabelFormat, name, model.registry) for name in formats}
    if folder:
        from smd_core.batch.label_folder import KIND
        from smd_core.batch.label_task import LabelTask
        from smd_core.batch.ledger import Ledger

        task = LabelTask(
            model=model,
            ledger=Ledger(folder.resolve(), KIND),
            channel=channel,
            track=track,
            formats=tuple(writers),
            speakers=speakers,
        )
        run_batch(task, inputs, **sharing)
        return
    if len(writers) > 1 or sharing["cluster"] or sharing["shard"] != (1, 1):
        raise smd.UsageError("several formats, --shard and --cluster need a folder: add -o DIR")
    (writer,) = writers.values()
    source, failures = _only_source(inputs, model)
    if source:
        _print(source, writer, model, speakers, channel=channel, track=track, jobs=sharing["jobs"])
    exit_for(failures)


def _only_source(
    inputs: "list[Path | smd.Pipe]", model: "smd.Model"
) -> "tuple[Path | smd.Pipe | None, list[str]]":
    paths = [source for source in inputs if isinstance(source, Path)]
    if len(inputs) == 1 and not (paths and paths[0].is_dir()):
        return inputs[0], []
    from smd_core.batch.inputs import find_recordings

    recordings, failures = find_recordings(paths, model.registry)
    sources = [source for source in inputs if not isinstance(source, Path)] + [
        recording.path for recording in recordings
    ]
    if len(sources) > 1:
        raise smd.UsageError(
            f"the spans of {len(sources)} recordings would run together on standard output; "
            "add -o DIR"
        )
    return next(iter(sources), None), failures


def _print(
    source: "Path | smd.Pipe",
    writer: "smd.LabelFormat",
    model: "smd.Model",
    speakers: str | None,
    **reading: Any,
) -> None:
    spans: Iterable[smd.Span]
    if speakers:
        with progress() as bar:
            spans = smd.diarize(
                source, model, speakers=speakers, listener=bar.listener(), **reading
            )
    elif isinstance(source, Path) and source.is_file():
        with progress() as bar:  # the spans wait, or they would break into the bar
            spans = list(smd.stream(source, model, listener=bar.listener(), **reading))
    else:
        live = smd.stream(source, model, **reading)
        spans = chain([next(live)], live)  # what cannot be read gets no header
    for text in writer.write(spans, source.stem if isinstance(source, Path) else "stdin"):
        sys.stdout.write(text)
        sys.stdout.flush()
