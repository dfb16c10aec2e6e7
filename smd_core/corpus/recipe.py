"""A corpus's recipe: what it is, and how it is kept in recipe.yaml."""

import os
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from importlib.metadata import version
from pathlib import Path
from typing import Any

import yaml

from smd_core.batch.ledger import Entry, Outputs, place
from smd_core.corpus.store import Cut
from smd_core.errors import PipelineError
from smd_core.files import HOME, short_hash
from smd_core.pipeline.clip_options import Choice, ClipOptions, as_step
from smd_core.pipeline.document import Document
from smd_core.pipeline.loader import SHIPPED, load, shipped_names
from smd_core.pipeline.model import Model
from smd_core.pipeline.validator import check_clips, check_step
from smd_core.pipeline.yaml_text import parse
from smd_core.registry import Registry, Step

RECIPE = "recipe.yaml"
ADDITIVE = ("labels", "channel", "measures", "manifests")  # more of these only adds to a corpus
_Loader = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_KEYS = ("smd", "pipeline", "model", "definition", "clips")
_HEADING = "# How this corpus is made. `smd clips` takes every option that is left out from here.\n"
_EARLIER = (
    "\n# These recordings were cut by another release or other options, and kept their clips.\n"
)


@dataclass(frozen=True)
class Recipe:
    """The model and options that a corpus is cut by.

    `pipeline` is the name that the user gave. Paths in `options` are relative to `folder`.
    """

    folder: Path
    pipeline: str
    model: Model
    options: ClipOptions

    @cached_property
    def cut(self) -> Cut:
        """The release, model and options that would decide a recording's clips now."""
        options = {k: v for k, v in vars(self.options).items() if k not in (*ADDITIVE, "track")}
        options["spans"] = bool(options["spans"])
        options["speakers"] = "files" if self.turn_files else options["speakers"]
        model = None if self.options.spans else self.model.fingerprint()[:16]
        return Cut(smd=version("smd-core"), model=model, options=options)

    @property
    def turn_files(self) -> Path | None:
        """The RTTM file or folder that speakers come from, unless a diarizer finds them."""
        speakers = self.options.speakers
        return self.path(speakers) if isinstance(speakers, str) and is_path(speakers) else None

    def step(self, kind: str, choice: Choice) -> Step:
        """A measure or a diarizer with its options checked."""
        document = Document({}, "--measure" if kind == "measure" else "--speakers")
        return check_step(document, (), choice, kind, self.model.registry)

    def path(self, relative: str) -> Path:
        return Path(os.path.normpath(self.folder / relative))

    @cached_property
    def text(self) -> str:
        """The text of recipe.yaml, without its `earlier` list."""
        plain = {
            "smd": self.cut["smd"],
            "pipeline": self.pipeline,
            "model": self.model.fingerprint()[:16],
            **({"definition": self._definition} if self._definition else {}),
            "clips": vars(self.options),
        }
        return _HEADING + _dump(plain)

    def save(self, entries: Sequence[Entry], staging: Path) -> None:
        """Write recipe.yaml if it has changed. It lists the `entries` that were cut another way."""
        copy = self._definition.get("extends", "")
        if copy.startswith(HOME) and not self.path(copy).exists():
            self.model.save(self.path(copy))
        texts = {self.folder / RECIPE: self.text + self._earlier(entries)}
        texts[_seal(self.folder)] = short_hash(self.text)
        with Outputs(staging) as outputs:
            for path, text in texts.items():
                if not path.exists() or path.read_bytes() != text.encode():
                    outputs.write(path.name, [text])
                    place(outputs.files.pop(path.name), path)

    def _earlier(self, entries: Sequence[Entry]) -> str:
        names = defaultdict(list)
        cuts = {}
        for entry in entries:
            if (cut := entry.summary["cut"]) != self.cut and entry.summary["totals"]:
                names[repr(cut)].append(entry.name)
                cuts[repr(cut)] = cut
        now = self.cut["options"]
        groups = [
            {
                "smd": cut["smd"],
                "model": cut["model"],
                "clips": {k: v for k, v in cut["options"].items() if v != now.get(k)},
                "recordings": sorted(names[key]),
            }
            for key, cut in sorted(cuts.items())
        ]
        return _EARLIER + _dump({"earlier": groups}) if groups else ""

    @cached_property
    def _definition(self) -> dict[str, Any]:
        """A pipeline that rebuilds the model without the user's files; {} if it is shipped."""
        if self.pipeline in shipped_names():
            named = load(self.pipeline, plugins=self.model.registry)
            if named.fingerprint() == self.model.fingerprint() and (
                named.pipeline.clips == self.model.pipeline.clips
            ):
                return {}
        plain = self.model.pipeline.plain()
        del plain["description"]
        if not self.model.fitted:
            return plain
        for name in (name for name in shipped_names() if (SHIPPED / f"{name}.smd").exists()):
            base = load(name, plugins=self.model.registry)
            pipeline = self.model.pipeline
            if base.pipeline.features == pipeline.features and (
                replace(base, pipeline=pipeline).fingerprint() == self.model.fingerprint()
            ):
                changes = {k: v for k, v in plain.items() if v != base.pipeline.plain().get(k)}
                return {"extends": name, **changes}
        copy = f"{HOME}/model-{self.model.fingerprint()[:16]}.smd"
        return {"extends": copy, "clips": plain.get("clips")}


@dataclass(frozen=True)
class SavedRecipe:
    """What recipe.yaml says, without the list of earlier recordings."""

    folder: Path
    text: str
    content: Mapping[str, Any]

    @property
    def pipeline(self) -> str:
        return str(self.content.get("pipeline", "default"))

    @property
    def options(self) -> Mapping[str, Any]:
        return self.content["clips"] or {}

    def says(self, recipe: Recipe) -> bool:
        """Whether this is `recipe`, whichever release wrote it."""
        plain = yaml.load(recipe.text, _Loader)
        return all(self.content.get(key) == plain.get(key) for key in ("definition", "clips")) and (
            self.pipeline == recipe.pipeline
        )

    def model(self, registry: Registry) -> Model:
        """The model that the recipe names or defines."""
        definition = dict(self.content.get("definition") or {})
        if str(definition.get("extends")).startswith(HOME):
            definition["extends"] = str(self.folder / definition["extends"])
        try:
            model = load(definition or self.pipeline, plugins=registry)
        except PipelineError as error:
            raise PipelineError(f"{self.folder / RECIPE}: {error}") from None
        arguments = "-p", self.pipeline, "(as in the recipe)"
        return replace(model, arguments=arguments) if definition else model


def recipe_text(folder: Path) -> str | None:
    """The text of a folder's recipe.yaml up to its `earlier` list, or None if there is no file."""
    try:
        text = (folder / RECIPE).read_text(encoding="utf-8-sig", errors="replace")
    except (FileNotFoundError, NotADirectoryError):
        return None
    return re.split(rf"{_EARLIER}|^earlier:", text, maxsplit=1, flags=re.MULTILINE)[0]


def read_recipe(folder: Path, registry: Registry) -> SavedRecipe | None:
    if (text := recipe_text(folder)) is None:
        return None
    origin = str(folder / RECIPE)
    content, places = parse(text, origin)
    if not isinstance(content, dict) or not {"smd", "clips"} <= content.keys() <= set(_KEYS):
        raise PipelineError(f"{origin}: a corpus's recipe has the keys {', '.join(_KEYS)}")
    seal = _seal(folder)
    if not seal.exists() or seal.read_text() != short_hash(text):  # somebody has edited it
        content["clips"] = check_clips(Document(content, origin, places), registry)
    return SavedRecipe(folder, text, content)


def is_path(speakers: Choice) -> bool:
    """Whether `speakers` is a path. A recipe's paths have a slash, and no diarizer's name has."""
    return "/" in as_step(speakers).name


def _seal(folder: Path) -> Path:
    """The file that holds the digest of recipe.yaml as smd wrote it, by which edits are noticed."""
    return folder / HOME / "recipe-digest"


def _dump(plain: object) -> str:
    dumper = getattr(yaml, "CSafeDumper", yaml.SafeDumper)
    return yaml.dump(plain, Dumper=dumper, sort_keys=False, allow_unicode=True, width=100)
