"""`smd align`."""

import sys
from pathlib import Path
from typing import Any

import click

import smd_core as smd
from smd_core.cli.console import progress
from smd_core.cli.parameters import (
    as_input,
    channel_option,
    plugin_option,
    set_option,
    track_option,
)


@click.command("align")
@click.argument("audio")
@click.argument("text", type=click.Path(dir_okay=False, path_type=Path))
@click.option(
    "-f",
    "--format",
    default="srt",
    show_default=True,
    metavar="FORMAT",
    help="srt, vtt, lrc, textgrid, json, csv or another label format from `smd plugins`.",
)
@click.option(
    "--aligner", default="auto", show_default=True, metavar="NAME", help="What hears the letters."
)
@set_option
@plugin_option
@channel_option
@track_option
def command(
    audio: str,
    text: Path,
    format: str,
    aligner: str,
    overrides: dict[str, Any],
    plugins: tuple[str, ...],
    **reading: Any,
) -> None:
    """Print when each sentence of a book, a transcript or subtitles is spoken.

    AUDIO is a file, a URL or - for standard input. Sentences that are not spoken are left out.
    """
    from smd_core.formats import find_format
    from smd_core.registry import as_registry

    if Path(audio).is_dir():
        raise smd.UsageError(f"{audio} is a folder; align each file, or use smd clips --text")
    registry = as_registry(plugins)
    writer = find_format(smd.LabelFormat, format, registry)
    choice = {aligner: {key.removeprefix(f"{aligner}."): overrides[key] for key in overrides}}
    with progress() as bar:
        reading["listener"] = bar.listener()
        spans = smd.align(as_input(audio), text, aligner=choice, plugins=registry, **reading)
    sys.stdout.writelines(writer.write(spans, spans.name))
