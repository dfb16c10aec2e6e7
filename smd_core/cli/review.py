from pathlib import Path

import click

import smd_core as smd
from smd_core.cli.console import progress
from smd_core.cli.parameters import (
    as_input,
    channel_option,
    jobs_option,
    pipeline_options,
    track_option,
)


@click.command("review")
@click.argument("source", metavar="INPUT")
@click.option(
    "-o",
    "--output",
    "page",
    required=True,
    metavar="PAGE.html",
    type=click.Path(path_type=Path),
    help="The page. A long recording's audio goes into the folder PAGE.html.audio.",
)
@click.option(
    "--spans",
    metavar="FILE",
    type=click.Path(path_type=Path),
    help="Review this label file instead of segmenting. Given a folder, look for it there.",
)
@pipeline_options
@channel_option
@track_option
@jobs_option
def command(
    source: str,
    page: Path,
    spans: Path | None,
    model: "smd.Model",
    channel: int | None,
    track: int | None,
    jobs: int,
) -> None:
    """Write a page on which to hear and correct a recording's spans.

    Open the page in a browser; it needs no server and no network. It saves a label file that
    `smd train` and `smd clips --spans` take.
    """
    with progress() as bar:
        listener = bar.listener()
        smd.review(
            as_input(source),
            page,
            model,
            spans=spans,
            channel=channel,
            track=track,
            jobs=jobs,
            listener=listener,
        )
    click.echo(page.resolve().as_uri())
