"""`smd corpus`."""

from pathlib import Path
from typing import Any

import click

import smd_core as smd
from smd_core.cli.batches import exit_for
from smd_core.cli.console import counted, printable, progress
from smd_core.cli.corpus_export import export
from smd_core.cli.corpus_stats import stats
from smd_core.cli.parameters import (
    corpus_argument,
    jobs_option,
    measure_option,
    plugin_option,
    set_option,
)


@click.group("corpus", commands=[stats, export])
def command() -> None:
    """Inspect, change or export a corpus that `smd clips` wrote."""


@command.command("add")
@corpus_argument
@click.argument("table", required=False, type=click.Path(path_type=Path))
@measure_option
@set_option
@plugin_option
@jobs_option
def add(
    folder: Path,
    table: Path | None,
    overrides: dict[str, Any],
    plugins: tuple[str, ...],
    **options: Any,
) -> None:
    """Add columns, such as transcripts, from a table or a measure.

    DIR is the corpus. TABLE is a CSV, TSV or JSON Lines file with an `id` column, such as an edited
    copy of manifest.jsonl. The columns `text`, `speaker` and `language` also fill those fields in
    Kaldi's, Lhotse's and NeMo's manifests.
    """
    corpus = smd.Corpus(folder, plugins=plugins)
    try:
        with progress() as bar:
            added = corpus.add(table, set=overrides, progress=bar, **options)
    except smd.BatchError as error:
        exit_for(error.failures)
    if not added.columns:
        click.echo("nothing was new")
        return
    click.echo(printable(f"{', '.join(added.columns)}: added to {counted(added.clips, 'clip')}"))
    if added.set_aside:
        click.echo(f"{counted(added.set_aside, 'row')} for clips that are gone: set_aside.jsonl")


@command.command("remove")
@corpus_argument
@click.argument("ids", nargs=-1, metavar="[ID]...")
@click.option(
    "--where",
    metavar="CONDITION",
    help='Remove the clips that meet this SQL condition, such as "snr < 10".',
)
@click.option(
    "--column",
    "columns",
    multiple=True,
    metavar="NAME",
    help="Remove this column of yours, and no clips; may be repeated.",
)
@plugin_option
def remove(
    folder: Path,
    ids: tuple[str, ...],
    where: str | None,
    columns: tuple[str, ...],
    plugins: tuple[str, ...],
) -> None:
    """Delete clips for good; no later run cuts them again.

    DIR is the corpus. An ID is a clip's or a whole recording's. To see first what a condition
    matches, give it to `smd corpus stats --keep`.
    """
    if columns and (ids or where is not None):
        raise smd.UsageError("--column removes a column from all clips; give no ids or --where")
    corpus = smd.Corpus(folder, plugins=plugins)
    try:
        if columns:
            corpus.remove_columns(columns)
            click.echo(printable(f"{', '.join(columns)}: removed"))
        else:
            click.echo(f"{counted(corpus.remove(ids, where=where), 'clip')} removed")
    except smd.BatchError as error:
        exit_for(error.failures)
