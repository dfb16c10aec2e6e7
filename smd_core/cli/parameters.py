"""Options that several commands share."""

import functools
import gc
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import smd_core as smd
from smd_core.batch.cores import all_cores

if TYPE_CHECKING:
    from smd_core import Pipe

plugin_option = click.option(
    "--plugin",
    "plugins",
    multiple=True,
    metavar="FILE",
    type=click.Path(exists=True, dir_okay=False),
    help="Also load the plugins in this Python file; may be repeated.",
)
set_option = click.option(
    "--set",
    "overrides",
    multiple=True,
    metavar="PLUGIN.OPTION=VALUE",
    callback=lambda context, option, texts: dict(map(_override, texts)),
    help="Set one of the options that `smd plugins PLUGIN` lists; may be repeated.",
)
channel_option = click.option(
    "--channel",
    type=click.IntRange(min=0),
    metavar="N",
    help="Use this channel alone; the first is 0.",
)
track_option = click.option(
    "--track",
    type=click.IntRange(min=0),
    metavar="N",
    help="Use this audio track; the first is 0.  [default: the one that a player takes]",
)
jobs_option = click.option(
    "-j",
    "--jobs",
    type=click.IntRange(min=1),
    default=all_cores,
    metavar="N",
    help="Cores to use.  [default: all]",
)
corpus_argument = click.argument("folder", metavar="DIR", type=click.Path(path_type=Path))
data_argument = click.argument("data", nargs=-1, required=True, type=click.Path(path_type=Path))


def pipeline_options(command: Callable[..., None]) -> Callable[..., None]:
    """Add -p, --set and --plugin, and pass the command the `model` that they describe."""

    @click.option(
        "-p",
        "--pipeline",
        default="default",
        metavar="PIPELINE",
        help="A name from `smd pipelines`, a YAML file or a .smd model.  [default: default]",
    )
    @set_option
    @plugin_option
    @functools.wraps(command)
    def with_model(
        pipeline: str, overrides: dict[str, Any], plugins: tuple[str, ...], **others: Any
    ) -> None:
        # Loading imports many objects and leaves no garbage. The work afterwards needs the
        # collector, which alone frees the buffers of each PyAV encoder and resampler.
        gc.disable()
        model = smd.load(pipeline, set=overrides, plugins=plugins)
        gc.freeze()
        gc.enable()
        command(model=model, **others)

    return with_model


def as_input(text: str, raw: int | None = None) -> "str | Pipe":
    return smd.Pipe(open(0, "rb", buffering=0, closefd=False), raw) if text == "-" else text


def _override(text: str) -> tuple[str, object]:
    from smd_core.pipeline.yaml_text import parse

    key, equals, value = text.partition("=")
    if not equals:
        raise smd.UsageError(f"--set {text}: write it as PLUGIN.OPTION=VALUE")
    return key.strip(), parse(value, f"--set {key}")[0]
