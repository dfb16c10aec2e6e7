"""Shell commands that print a clip's audio, for toolkits that cannot read it where it is."""

import os
import re
import shlex
from pathlib import Path

import smd_core as smd

# Above zero while the mean of the first two channels keeps less than 5% of their power.
_CANCELLING = "st(0,.9995*ld(0)+(val(0)-val(1))^2-19*(val(0)+val(1))^2)"


def prefix_for(folder: Path, given: str | None) -> str:
    """What paths start with. A corpus's are absolute; an export gives a relative prefix."""
    return f"{folder.resolve()}/" if given is None else given


def location(clip: smd.Clip, prefix: str) -> str:
    """The file that holds the audio. `prefix` is what the paths of the corpus start with."""
    return clip.source if clip.file is None else prefix + clip.file


def tar_member(clip: smd.Clip, prefix: str) -> str:
    """A command that prints the bytes of a clip that is in a tar file."""
    path = word(location(clip, prefix))
    return f"tail -c +{clip.tar_offset + 1} {path} | head -c {clip.tar_size:d}"


def as_wav(clip: smd.Clip, prefix: str, codec: str, *, mono: bool) -> str:
    """A command that prints a clip as WAV. With `offsets`, it prints the whole source."""
    url, options, filters, channels = location(clip, prefix), [], [], clip.channels
    if clip.layout == "tar":
        end = clip.tar_offset + clip.tar_size
        url = f"subfile,,start,{clip.tar_offset},end,{end},,:file:{url}"
    elif clip.layout == "offsets":
        options = ["-map", f"0:a:{source_track(clip)}", "-ar", str(clip.sample_rate)]
        channels = clip.source_channels
        if clip.channel is not None:
            filters, channels = [f"pan=mono|c0=c{clip.channel}"], 1
        if delay := round(source_delay(clip) * clip.source_sample_rate):
            filters.append(f"adelay={delay}S:all=1")
    if channels > 1 and (mono or clip.channels == 1):
        filters.append(_mix(channels))
    if filters:
        options += ["-af", ",".join(filters)]
    output = shlex.join([*options, "-c:a", codec, "-bitexact", "-f", "wav", "-"])
    return f"ffmpeg -nostdin -v error -i {word(url)} {output}"


def source_track(clip: smd.Clip) -> int:
    """The audio stream that was read, whether it was picked or not."""
    return int(clip.get("source_track") or clip.track or 0)


def source_delay(clip: smd.Clip) -> float:
    """The seconds by which the source's sound starts late, which the clip's times include."""
    return float(clip.get("source_delay") or 0)


def word(path: str) -> str:
    """Quote a path for the shell, without a line break or a tilde."""
    if path.isprintable() and "~" not in path:
        return shlex.quote(path)
    # wav.scp can hold neither a line break nor a tilde, so the shell spells them out.
    octal = re.sub(rb"[^\w/.-]", lambda byte: b"\\%03o" % byte[0][0], os.fsencode(path))
    return f"\"$(printf '{octal.decode()}')\""


def _mix(channels: int) -> str:
    """A filter for the channels' mean, with the second inverted while it would cancel the first."""
    terms = [f"val({channel})" for channel in range(channels)]
    terms[1] += f"*if(gt({_CANCELLING},0),-1,1)"
    return f"aeval='({'+'.join(terms)})/{channels}':c=mono"
