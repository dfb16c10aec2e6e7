"""`smd clips`."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import click

import smd_core as smd
from smd_core.cli.batches import batch_options, copies_line, exit_for, output_option
from smd_core.cli.console import counted, printable, progress, warn
from smd_core.cli.parameters import measure_option, plugin_option, set_option


def _channel(context: click.Context, option: click.Parameter, text: str | None) -> int | str | None:
    if text is None or text.lower() == "each":
        return text and "each"
    if not text.isdecimal():
        raise click.BadParameter(f"give a channel's number, counted from 0, or each; not {text!r}")
    return int(text)


@click.command("clips")
@output_option("The corpus to write or add to.")
@click.option(
    "-p",
    "--pipeline",
    metavar="PIPELINE",
    help="asr for speech recognition, tts for synthesis, another name from `smd pipelines`, "
    "a YAML file or a .smd model.  [default: default]",
)
@click.option(
    "--label",
    "labels",
    multiple=True,
    metavar="LABEL",
    help="Export this label; may be repeated.  [default: all but silence]",
)
@click.option("--min-duration", type=float, metavar="S", help="Drop shorter clips.  [default: 1]")
@click.option(
    "--max-duration",
    type=float,
    metavar="S",
    help="Split longer spans at pauses. The length includes padding.  [default: 20]",
)
@click.option("--max-pause", type=float, metavar="S", help="End a clip at any longer pause.")
@click.option(
    "--pad",
    type=float,
    metavar="S",
    help="Add up to this much background on either side.  [default: 0.1; 0 with --spans]",
)
@click.option(
    "--min-confidence",
    type=float,
    metavar="P",
    help="Drop clips whose confidence, from 0 to 1, is lower.",
)
@click.option(
    "--spans",
    type=click.Path(path_type=Path),
    metavar="DIR",
    help="Cut by the label files in this folder, or by this one file, not by the pipeline.",
)
@click.option(
    "--speakers",
    metavar="NAME|PATH",
    help="Keep one speaker in each clip, by the diarizer auto, another diarizer, or an RTTM file "
    "or folder.  [default: none]",
)
@click.option(
    "--channel",
    callback=_channel,
    metavar="N|each",
    help="Cut this channel alone, or each by itself; the first is 0.",
)
@click.option(
    "--mono/--no-mono", default=None, help="Mix the channels down to one, or keep them all."
)
@click.option("--sample-rate", type=int, metavar="HZ", help="Resample.  [default: the source's]")
@click.option(
    "--loudness",
    type=float,
    metavar="LUFS",
    help="Normalise each clip to this loudness, such as -23.",
)
@click.option(
    "--audio-format", metavar="FORMAT", help="flac, wav, mp3, opus or ogg.  [default: flac]"
)
@click.option(
    "--layout",
    metavar="LAYOUT",
    help="files: a file for each clip. tar: a tar file for each recording. offsets: no audio, "
    "only times in the sources.  [default: files]",
)
@measure_option
@click.option(
    "--keep",
    metavar="CONDITION",
    help='Keep only the clips that meet this SQL condition, such as "snr >= 20".',
)
@click.option(
    "--manifest",
    "manifests",
    multiple=True,
    metavar="KIND",
    help="Also write this manifest: kaldi, lhotse, nemo or audiofolder; may be repeated.",
)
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
    for reason, clips in sorted(export.removed.items()):
        yield f"{counted(clips, 'earlier clip')} removed, since {reason}"


def _time(seconds: float) -> str:
    minutes, rest = divmod(max(1, round(seconds)), 60)
    return f"{seconds / 3600:8.2f} h  {minutes // 60:4}:{minutes % 60:02}:{rest:02}"
