"""Merging a call's options with a corpus's recipe.yaml into the recipe that the run follows."""

import json
import os
import warnings
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, get_args

from smd_core.corpus.recipe import RECIPE, Recipe, SavedRecipe, is_path
from smd_core.cutting.plan import Rules
from smd_core.errors import SmdWarning, UsageError, unknown
from smd_core.formats import AudioFormat, ManifestFormat, find_format
from smd_core.labels import usual_spelling
from smd_core.pipeline.clip_options import (
    HIGHEST_RATE,
    LOUDEST,
    LOWEST_RATE,
    QUIETEST,
    ClipOptions,
    Layout,
    as_choice,
    as_list,
    as_step,
)
from smd_core.pipeline.loader import PipelineLike, load, shipped_names
from smd_core.pipeline.model import Model
from smd_core.registry import Registry, Step
from smd_core.spans import SILENCE

Options = dict[str, Any]
_DEFAULTS: Options = vars(ClipOptions()) | {"measures": [], "manifests": []}
_SECONDS = ("min_duration", "max_duration", "max_pause", "pad", "min_confidence", "loudness")


@dataclass(frozen=True)
class Request:
    """What one call asks for. `options` has only those given, and `overrides` is from `--set`."""

    folder: Path
    pipeline: PipelineLike | None
    overrides: Mapping[str, Any]
    options: Mapping[str, Any]
    registry: Registry

    def recipe(self, saved: SavedRecipe | None, *, replacing: bool, assumed: Options) -> Recipe:
        """Fill in what was left out, and refuse what disagrees with `saved` unless `replacing`.

        `assumed` stands in for the saved options of a corpus that has no recipe.
        """
        name, model, clashes = self._model(saved)
        asked = self._tidy(self._section(model, saved) | {**self.options}, Path())
        if saved is None:
            options = _with_defaults(assumed | asked)
            if assumed.get("labels") and asked.get("labels"):
                options["labels"] = sorted({*assumed["labels"], *asked["labels"]})
        else:
            options = _DEFAULTS | self._tidy(saved.options, self.folder)
            clashes += _merge(options, asked, model, replacing=replacing)
        clashes += self._set_plugin_options(options, saved)
        if clashes and not replacing:
            raise UsageError(
                f"{self.folder / RECIPE} has {'; '.join(clashes)}; leave that out to follow the "
                "recipe, add --replace to recut these inputs, or write to another folder"
            )
        _add_measures_for_keep(options, self.registry)
        recipe = Recipe(self.folder, name, model, ClipOptions(**options))
        _check(recipe, asked)
        return recipe

    def _model(self, saved: SavedRecipe | None) -> tuple[str, Model, list[str]]:
        """The pipeline's name and model, and how that differs from the saved one."""
        overrides = {k: v for k, v in self.overrides.items() if not self._is_for_clips(k)}
        if self.pipeline is None and saved:
            name, model = saved.pipeline, load(saved.model(self.registry), set=overrides)
        else:
            model = load(self.pipeline or "default", set=overrides, plugins=self.registry)
            name = Path(model.arguments[1]).name
        digest = model.fingerprint()[:16]
        if not saved or digest == saved.content.get("model"):
            return name, model, []
        # A release or a plugin may have changed the saved pipeline's model as well.
        if digest == saved.model(self.registry).fingerprint()[:16]:
            return name, model, []
        before = f"the pipeline {saved.pipeline} (model {saved.content.get('model')})"
        return name, model, [f"{before}, not {' '.join(model.arguments[1:])} (model {digest})"]

    def _section(self, model: Model, saved: SavedRecipe | None) -> Options:
        """The options in the pipeline's `clips:` section that have changed since the last run."""
        section = dict(model.pipeline.clips)
        if saved is None:
            return section
        definition = saved.content.get("definition") or {}
        base = definition.get("extends", saved.pipeline) if definition else saved.pipeline
        if "clips" in definition or base not in shipped_names():
            before = definition.get("clips") or {}
        else:
            before = load(base, plugins=self.registry).pipeline.clips
        plain = json.loads(json.dumps([before, section]))
        return {
            key: section.get(key, _DEFAULTS[key])
            for key in {**before, **section}
            if plain[0].get(key) != plain[1].get(key)
        }

    def _is_for_clips(self, key: str) -> bool:
        plugin = key.rpartition(".")[0]
        return plugin in self.registry.all("measure") or plugin in self.registry.all("diarizer")

    def _set_plugin_options(self, options: Options, saved: SavedRecipe | None) -> list[str]:
        """Apply `--set` to the measures and the diarizer. Return how that differs from `saved`."""
        clashes = []
        before = self._tidy(saved.options, self.folder) if saved else {}
        known = _steps([*before.get("measures", []), *filter(None, [before.get("speakers")])])
        for key in filter(self._is_for_clips, self.overrides):
            plugin, _, option = key.rpartition(".")
            steps = _steps([*options["measures"], *filter(None, [options["speakers"]])])
            if plugin not in steps:
                raise UsageError(
                    f"--set {key}: {plugin} is not in use; add --measure or --speakers"
                )
            value = self.overrides[key]
            if plugin in known and known[plugin].get(option) != value:
                clashes.append(f"{key}: {_shown(known[plugin].get(option))}, not {_shown(value)}")
            choice = as_choice(Step(plugin, {**steps[plugin], option: value}))
            if plugin in _steps(options["measures"]):
                options["measures"] = _choices(_steps([*options["measures"], choice]))
            else:
                options["speakers"] = choice
        return clashes

    def _tidy(self, given: Mapping[str, Any], base: Path) -> Options:
        """Normalise options to the form in recipe.yaml. Given paths are relative to `base`."""
        options = dict(given)
        for key, value in given.items():
            if value is None:
                continue
            if key in _SECONDS:
                options[key] = float(value)
            elif key == "labels":
                options[key] = sorted(set(map(usual_spelling, as_list(value)))) or None
            elif key == "manifests":
                options[key] = sorted({kind.lower() for kind in as_list(value)})
            elif key == "measures":
                options[key] = _choices(_steps(as_list(value)))
            elif key == "audio_format":
                options[key] = value.lower()
            elif key == "channel" and value != "each":
                options[key] = sorted(set(value)) if isinstance(value, Iterable) else [value]
            elif key == "keep":
                options[key] = value.strip() or None
            elif key == "spans" or (key == "speakers" and self._is_file(value)):
                relative = Path(os.path.relpath((base / value).resolve(), self.folder)).as_posix()
                options[key] = relative if "/" in relative else f"./{relative}"
            elif key == "speakers":
                options[key] = None if value == "none" else as_choice(as_step(value))
        return options

    def _is_file(self, speakers: Any) -> bool:
        if isinstance(speakers, Mapping) or speakers in ("none", *self.registry.all("diarizer")):
            return False
        if isinstance(speakers, str) and not is_path(speakers) and not Path(speakers).exists():
            problem = unknown("diarizer", speakers, self.registry.all("diarizer"))
            raise UsageError(f"--speakers takes a diarizer or RTTM files: {problem}")
        return True


def _with_defaults(asked: Options) -> Options:
    options = _DEFAULTS | asked
    if "max_duration" not in asked:
        options["max_duration"] = max(options["max_duration"], 2 * asked.get("min_duration", 0))
    if "min_duration" not in asked:
        options["min_duration"] = max(0, min(options["min_duration"], options["max_duration"] / 2))
    if "pad" not in asked and options["spans"]:
        options["pad"] = 0.0
    return options


def _merge(options: Options, asked: Options, model: Model, *, replacing: bool) -> list[str]:
    """Merge `asked` into a corpus's `options`, and return a phrase for each disagreement."""
    clashes = []
    for key, new in asked.items():
        old = options[key]
        options[key] = new
        if key == "speakers" and old and new == as_step(old).name:
            options[key] = old  # with the options that were left out
        elif key == "manifests":
            options[key] = sorted({*old, *new})
        elif key == "measures":
            known, more = _steps(old), _steps(new)
            options[key] = _choices(known | {n: {**known.get(n, {}), **more[n]} for n in more})
            clashes += [
                f"{name}.{option}: {_shown(known[name].get(option))}, not {_shown(value)}"
                for name in more.keys() & known.keys()
                for option, value in more[name].items()
                if known[name].get(option) != value
            ]
        elif replacing:
            continue
        elif key == "labels":
            options[key] = _more_labels(old, new, model)
        elif key == "channel" and old is not None and new is not None:
            options[key] = "each" if "each" in (old, new) else sorted({*old, *new})
        elif key == "track":  # another track of these inputs only adds
            options[key] = old
        elif key in ("spans", "speakers") and old and new and is_path(old) and is_path(new):
            continue  # label files and RTTM files may move
        elif old != new:
            clashes.append(f"{key}: {_shown(old)}, not {_shown(new)}")
    return clashes


def _more_labels(old: list[str] | None, new: list[str] | None, model: Model) -> list[str] | None:
    """The union of two lists of labels, where None stands for all but silence."""
    both = {*(old or ()), *(new or ())}
    if old and new:
        return sorted(both)
    return sorted({*model.labels, *both}) if SILENCE in both else None


def _add_measures_for_keep(options: Options, registry: Registry) -> None:
    """Add the measures that the `keep` condition names, such as `snr`."""
    others = registry.all("measure").keys() - _steps(options["measures"]).keys()
    if options["keep"] and any(name in options["keep"].lower() for name in others):
        from smd_core.query.condition import columns_of

        options["measures"] = [*options["measures"], *sorted(columns_of(options["keep"]) & others)]


def rules_of(options: ClipOptions) -> Rules:
    return Rules(
        labels=tuple(options.labels or ()),
        min_duration=options.min_duration,
        max_duration=options.max_duration,
        max_pause=options.max_pause,
        pad=options.pad,
        min_confidence=options.min_confidence,
        trim=not options.spans,
    )


def _check(recipe: Recipe, asked: Options) -> None:
    """Refuse options that no recording could be cut by."""
    options, registry = recipe.options, recipe.model.registry
    rules_of(options)
    known = {*recipe.model.labels, SILENCE}
    for label in set(asked.get("labels") or ()) - known:
        parts = [usual_spelling(part) for part in label.split(",")]
        if known.issuperset(parts):
            raise UsageError(f"give each label by itself: --label {' --label '.join(parts)}")
        if not options.spans:
            raise UsageError(unknown("label", label, known))
    if "spans" in asked and options.spans and not recipe.path(options.spans).exists():
        raise UsageError(f"{recipe.path(options.spans)}: no such folder of label files")
    if "speakers" in asked and recipe.turn_files and not recipe.turn_files.exists():
        raise UsageError(f"{recipe.turn_files}: no such RTTM file or folder")
    if options.layout not in get_args(Layout):
        raise UsageError(unknown("layout", options.layout, get_args(Layout)))
    if options.loudness is not None and not QUIETEST <= options.loudness <= LOUDEST:
        raise UsageError(f"a loudness is from {QUIETEST} to {LOUDEST} LUFS, such as -23")
    for kind in asked.get("manifests", ()):
        if options.layout not in find_format(ManifestFormat, kind, registry).layouts:
            raise UsageError(f"a {kind} manifest cannot describe the layout {options.layout}")
    rate_for = find_format(AudioFormat, options.audio_format, registry).rate_for
    if (rate := options.sample_rate) is None:
        return
    if not LOWEST_RATE <= rate <= HIGHEST_RATE:
        raise UsageError(f"a sample rate is from {LOWEST_RATE} to {HIGHEST_RATE} Hz, not {rate}")
    if rate_for(rate) != rate:
        message = f"{options.audio_format} holds clips at {rate_for(rate)} Hz, not at {rate}"
        warnings.warn(message, SmdWarning, stacklevel=4)


def _steps(choices: Iterable[Any]) -> dict[str, Mapping[str, Any]]:
    return dict(map(as_step, choices))


def _choices(steps: Mapping[str, Mapping[str, Any]]) -> list[Any]:
    return [as_choice(Step(*step)) for step in steps.items()]


def _shown(value: object) -> str:
    """A value as recipe.yaml would show it."""
    if isinstance(value, float):
        return f"{value:g}"
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
