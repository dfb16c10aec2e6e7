"""`smd segment`."""

import sys
from collections.abc import Iterable
from contextlib import ExitStack
from itertools import chain
from pathlib import Path
from typing import Any

import click

import smd_core as smd
from smd_core.cli.batches import batch_options, exit_for, output_option, run_batch
from smd_core.cli.console import progress
from smd_core.cli.parameters import channel_option, pipeline_options
from smd_core.remote.url import Url


@click.command("segment")
@output_option("Save a label file for each recording here.", required=False)
@click.option(
    "-f",
    "--format",
    "formats",
    multiple=True,
    default=["audacity"],
    metavar="FORMAT",
    help="audacity, csv, json, rttm, textgrid, vtt or another label format from `smd plugins`; "
    "may be repeated with -o.  [default: audacity]",
)
@click.option(
    "--speakers",
    metavar="NAME",
    help="Write who speaks when instead of labels, by the diarizer auto or another.",
)
@pipeline_options
@channel_option
@batch_options
def command(
    inputs: "list[str | smd.Pipe]",
    folder: Path | None,
    formats: tuple[str, ...],
    speakers: str | None,
    model: "smd.Model",
    channel: int | None,
    track: int | None,
    **sharing: Any,
) -> None:
    """Label recordings as speech, music, speech+music, noise or silence.

    An INPUT is a file, a folder, a URL or - for standard input. Without -o, one recording's spans
    go to standard output; those of a pipe are printed as it plays.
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
    inputs: "list[str | smd.Pipe]", model: "smd.Model"
) -> "tuple[Path | Url | smd.Pipe | None, list[str]]":
    from smd_core.audio.source import as_location

    locations = [as_location(text) for text in inputs if isinstance(text, str)]
    sources: list[Path | Url | smd.Pipe] = [one for one in inputs if not isinstance(one, str)]
    failures: list[str] = []
    if len(inputs) == 1 and all(isinstance(one, Path) and not one.is_dir() for one in locations):
        sources += locations
    else:
        from smd_core.batch.inputs import find_recordings

        recordings, failures = find_recordings(locations, model.registry)
        sources += [recording.url or recording.path for recording in recordings]
    if len(sources) > 1:
        raise smd.UsageError(
            f"the spans of {len(sources)} recordings would run together on standard output; "
            "add -o DIR"
        )
    return next(iter(sources), None), failures


def _print(
    source: "Path | Url | smd.Pipe",
    writer: "smd.LabelFormat",
    model: "smd.Model",
    speakers: str | None,
    **reading: Any,
) -> None:
    spans: Iterable[smd.Span]
    if speakers or isinstance(source, Url) or (isinstance(source, Path) and source.is_file()):
        # Collect the spans first, since printing them would garble the progress bar.
        with progress() as bar, ExitStack() as stack:
            if isinstance(source, Url):  # held here, so that Ctrl-C removes the download
                from smd_core.remote.download import local_copy

                stack.enter_context(local_copy(source))
            reading["listener"] = bar.listener()
            if speakers:
                spans = smd.diarize(source, model, speakers=speakers, **reading)
            else:
                spans = list(smd.stream(source, model, **reading))
    else:
        live = smd.stream(source, model, **reading)
        spans = chain([next(live)], live)  # an unreadable source fails before any header
    path = source.path if isinstance(source, Url) else source
    for text in writer.write(spans, "stdin" if isinstance(path, smd.Pipe) else path.stem):
        sys.stdout.write(text)
        sys.stdout.flush()
