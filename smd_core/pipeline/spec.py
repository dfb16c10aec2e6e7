"""A pipeline with every option checked and every default filled in."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from typing import Annotated, Any, Self

from annotated_types import Ge, Le

from smd_core.engine.silence import Silence
from smd_core.registry import Step

SINGLE_STEPS = ("reader", "selector", "classifier", "smoother")


@dataclass(frozen=True, kw_only=True)
class Settings:
    """The top-level keys that are single values."""

    description: Annotated[str, "one line, shown by `smd pipelines`"] = ""
    sample_rate: Annotated[int, Ge(1000), Le(192_000), "Hz that the features work at"] = 16000
    window: Annotated[float, Ge(0.01), Le(600), "seconds that each row looks at"] = 1.0
    hop: Annotated[float, Ge(0.01), Le(600), "seconds between rows; by default the window"] = 1.0
    rehearse: Annotated[
        int, Ge(0), Le(100_000), "rows per label that a model keeps, to train on again later"
    ] = 0


@dataclass(frozen=True, kw_only=True)
class Pipeline(Settings):
    reader: Step | None
    features: tuple[Step, ...]
    selector: Step | None
    classifier: Step | None
    smoother: Step
    silence: Silence | None
    clips: Mapping[str, Any] = field(default_factory=dict)  # only the options that were given

    @classmethod
    def from_plain(cls, plain: Mapping[str, Any]) -> Self:
        """The inverse of `plain()`. It checks nothing."""

        def step(entry: Mapping[str, Any]) -> Step:
            return Step(*next(iter(entry.items())))

        steps = {kind: plain[kind] and step(plain[kind]) for kind in SINGLE_STEPS}
        features = tuple(map(step, plain["features"]))
        silence = plain["silence"] and Silence(**plain["silence"])
        return cls(**{**plain, **steps, "features": features, "silence": silence})

    def plain(self) -> dict[str, Any]:
        """The pipeline as its YAML file would give it in full."""

        def entry(step: Step | None) -> dict[str, Any] | None:
            return {step.name: step.options} if step else None

        plain = {
            **vars(self),
            **{kind: entry(getattr(self, kind)) for kind in SINGLE_STEPS},
            "features": [entry(step) for step in self.features],
            "silence": self.silence and asdict(self.silence),
        }
        if not self.clips:
            del plain["clips"]
        copy: dict[str, Any] = json.loads(json.dumps(plain, default=_jsonable))
        return copy

    def steps(self) -> list[tuple[str, Step]]:
        """Every plugin that is used, with its kind."""
        singles = [(kind, step) for kind in SINGLE_STEPS if (step := getattr(self, kind))]
        return [*(("feature", step) for step in self.features), *singles]


def _jsonable(value: object) -> object:
    from pydantic_core import to_jsonable_python

    return to_jsonable_python(value)
