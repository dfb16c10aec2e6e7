"""`smd features`."""

from pathlib import Path
from typing import Any

import click

import smd_core as smd
from smd_core.cli.batches import batch_options, output_option, run_batch
from smd_core.cli.parameters import channel_option, pipeline_options


@click.command("features")
@output_option("Save a table for each recording here.")
@click.option(
    "-f",
    "--format",
    type=click.Choice(["npz", "csv"], case_sensitive=False),
    default="npz",
    show_default=True,
    help="npz holds the NumPy arrays rows, times and columns; csv is a table with a header.",
)
@pipeline_options
@channel_option
@batch_options
def command(
    inputs: "list[str | smd.Pipe]",
    folder: Path,
    format: str,
    model: "smd.Model",
    channel: int | None,
    track: int | None,
    **sharing: Any,
) -> None:
    """Save a pipeline's features, with their times and names.

    An INPUT is a file, a folder, a URL or - for standard input. The pipeline need not be trained.
    """
    from smd_core.batch.feature_task import FeatureTask
    from smd_core.batch.ledger import Ledger

    ledger = Ledger(folder.resolve(), "features")
    task = FeatureTask(model=model, ledger=ledger, channel=channel, track=track, format=format)
    run_batch(task, inputs, **sharing)
