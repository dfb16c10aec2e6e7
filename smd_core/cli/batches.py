"""What the commands that run batches have in common."""

import functools
import re
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from smd_core.cli.options import as_input, channel_option, jobs_option, pipeline_options
from smd_core.cli.reporting import error, progress

if TYPE_CHECKING:
    from smd_core import Pipe
    from smd_core.batch.jobs import Task


def _shard(context: click.Context, option: click.Parameter, text: str) -> tuple[int, int]:
    if not (match := re.fullmatch(r"(\d+)/(\d+)", text)):
        raise click.BadParameter(f"write it as I/N, such as 1/4, not {text!r}")
    return int(match[1]), int(match[2])


def batch_options(command: Callable[..., None]) -> Callable[..., None]:
    """Pass `inputs`, `model`, `channel`, and `jobs`, `shard` and `cluster`."""

    @click.argument("inputs", nargs=-1, required=True, metavar="INPUT...")
    @pipeline_options
    @channel_option
    @click.option(
        "--raw",
        type=click.IntRange(min=1),
        metavar="RATE",
        help="Standard input is 16-bit little-endian mono PCM at this rate.",
    )
    @jobs_option
    @click.option(
        "--shard",
        default="1/1",
        callback=_shard,
        metavar="I/N",
        help="Do the I-th of N shares of the inputs; the first is 1/N.",
    )
    @click.option("--cluster", metavar="ADDRESS", help="Run on this Dask scheduler's workers.")
    @functools.wraps(command)
    def with_inputs(inputs: tuple[str, ...], raw: int | None, **others: Any) -> None:
        if raw and "-" not in inputs:
            raise click.UsageError("--raw describes standard input; give - as the input")
        if "" in inputs:  # an unset shell variable must not mean the current folder
            raise click.UsageError("an input's name is empty")
        if others["cluster"]:
            import logging

            logging.disable(logging.ERROR)  # Dask logs tracebacks for what smd reports in a line
        command(inputs=[as_input(text, raw) for text in inputs], **others)

    return with_inputs


def output_option(help: str, *, required: bool = True) -> Callable[[Any], Any]:
    kind = click.Path(path_type=Path)
    return click.option(
        "-o", "--output", "folder", type=kind, required=required, metavar="DIR", help=help
    )


def run_batch(task: "Task", inputs: "list[Path | Pipe]", folder: Path, **sharing: Any) -> None:
    from smd_core.batch.running import Batch

    with progress() as bar:
        report = Batch(bar=bar, **sharing).run(task, inputs, folder)
    if report.skipped:
        click.echo(f"smd: {report.skipped} of {len(report.names)} were done before", err=True)
    exit_for(report.failures)


def exit_for(failures: Sequence[str]) -> None:
    for failure in failures:
        error(failure)
    if failures:
        sys.exit(1)
