"""The options of `smd clips`, which a pipeline file holds in its `clips:` section."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Literal

from annotated_types import Ge, Le

from smd_core.clips.clip import Layout as Layout
from smd_core.registry import Step

# A plugin's name, or {name: options}.
Choice = str | Mapping[str, Mapping[str, Any] | None]

LOWEST_RATE, HIGHEST_RATE = 1_000, 384_000
QUIETEST, LOUDEST = -70, 0  # LUFS
_Index = Annotated[int, Ge(0)]


class _MayBeInfinite:
    """Tells pydantic to take `.inf`, which options refuse as a rule."""

    @staticmethod
    def __get_pydantic_core_schema__(*_: object) -> dict[str, Any]:
        return {"type": "float", "allow_inf_nan": True, "ge": 0.05}


@dataclass(frozen=True, kw_only=True)
class ClipOptions:
    labels: Annotated[str | Sequence[str] | None, "labels to cut; by default, not silence"] = None
    min_duration: Annotated[float, Ge(0), "seconds, without padding"] = 1.0
    max_duration: Annotated[float, _MayBeInfinite, "seconds, with padding"] = 20.0
    max_pause: Annotated[float | None, Ge(0.05), "seconds; no clip holds a longer pause"] = None
    pad: Annotated[float, Ge(0), "seconds to add on either side"] = 0.1
    min_confidence: Annotated[float, Ge(0), Le(1), "less certain clips are dropped"] = 0.0
    spans: Annotated[str | None, "a folder of label files to cut by"] = None
    speakers: Annotated[Choice | None, "a diarizer, or a folder of RTTM files"] = None
    track: Annotated[_Index | None, "the audio stream, counted from 0"] = None
    channel: Annotated[
        _Index | Sequence[_Index] | Literal["each"] | None, "channels to cut by themselves"
    ] = None
    mono: Annotated[bool, "mix the channels down"] = False
    sample_rate: Annotated[
        int | None, Ge(LOWEST_RATE), Le(HIGHEST_RATE), "Hz; by default, the source's"
    ] = None
    loudness: Annotated[float | None, Ge(QUIETEST), Le(LOUDEST), "LUFS to bring clips to"] = None
    audio_format: Annotated[str, "flac, wav, mp3, opus or ogg"] = "flac"
    layout: Annotated[Layout, "a file per clip, tar files, or times in the sources"] = "files"
    measures: Annotated[str | Sequence[Choice], "each adds columns to the manifest"] = ()
    keep: Annotated[str | None, "a condition in SQL that a clip must meet"] = None
    manifests: Annotated[str | Sequence[str], "further manifests, such as kaldi"] = ()


def as_list(names: Any) -> list[Any]:
    """An option that takes one name or `Choice`, or several, as a list. None gives an empty one."""
    return [names] if isinstance(names, str | Mapping) else list(names or ())


def as_step(choice: Choice) -> Step:
    if isinstance(choice, str):
        return Step(choice, {})
    ((name, options),) = choice.items()
    return Step(name, dict(options or {}))


def as_choice(step: Step) -> Choice:
    return {step.name: dict(step.options)} if step.options else step.name
