"""`smd corpus export`."""

from pathlib import Path
from typing import Any

import click

import smd_core as smd
from smd_core.cli.console import counted, printable, progress
from smd_core.cli.parameters import corpus_argument, plugin_option


@click.command("export")
@corpus_argument
@click.option("-o", "--output", "out", required=True, metavar="OUT", help="A new folder or a URL.")
@click.option(
    "--keep",
    metavar="CONDITION",
    help='Export only the clips that meet this SQL condition, such as "snr >= 20".',
)
@click.option(
    "--split",
    metavar="NAME=SHARE,...",
    help="Give each split this share of the hours, such as train=0.98,dev=0.01,test=0.01.",
)
@click.option(
    "--layout",
    default="files",
    metavar="LAYOUT",
    help="files, webdataset or parquet.  [default: files]",
)
@click.option(
    "--manifest",
    "manifests",
    multiple=True,
    metavar="KIND",
    help="With --layout files, also write this manifest: kaldi, lhotse, nemo or audiofolder; "
    "may be repeated.",
)
@click.option(
    "--seed", default=0, metavar="N", help="The seed for shuffling clips into shards.  [default: 0]"
)
@click.option(
    "--shard-size", default=500.0, metavar="MB", help="The largest size of a shard.  [default: 500]"
)
@plugin_option
def export(folder: Path, out: str, plugins: tuple[str, ...], **options: Any) -> None:
    """Write a copy to train on or publish, with a dataset card.

    DIR is the corpus. OUT may be a URL such as s3://bucket/v1. To resume, run the command again.
    """
    from smd_core.query.stats_text import totals_table

    with progress() as bar:
        done = smd.Corpus(folder, plugins=plugins).export(out, progress=bar, **options)
    total = done.stats.total
    notes = ", resumed" * done.resumed
    if left_out := sum(loss.clips or 0 for loss in done.stats.rejected):
        notes += f"; --keep left out {left_out:,}"
    click.echo(printable(f"{counted(total.clips, 'clip')} in {done.location}{notes}"))
    heading, totals = ("split", done.splits) if done.splits else ("label", done.stats.labels)
    click.echo("\n".join(totals_table(heading, list(totals.items()))))
