"""Pipelines for people and editors: YAML to start from, and a JSON Schema."""

from collections.abc import Mapping
from typing import Any

import yaml

from smd_core.engine.silence import Silence
from smd_core.options import Option, options_of
from smd_core.pipeline.clip_options import USAGE, ClipOptions
from smd_core.pipeline.spec import SINGLE_STEPS, Pipeline, Settings
from smd_core.registry import Registry

Schema = dict[str, Any]
_NULL = {"type": "null"}


def as_yaml(pipeline: Pipeline) -> str:
    """The pipeline as YAML, with every option but without the keys that it does not use."""
    plain = {key: value for key, value in pipeline.plain().items() if value or key == "silence"}
    return yaml.safe_dump(plain, sort_keys=False, allow_unicode=True, width=100)


def json_schema(registry: Registry) -> Schema:
    schema = _object(options_of(Settings))
    feature = _step("feature", registry)
    schema["properties"] |= {
        "extends": {"type": "string", "description": "a shipped name, a YAML file or a model"},
        "features": {"anyOf": [{"type": "array", "items": feature, "minItems": 1}, feature]},
        **{kind: {"anyOf": [_step(kind, registry), _NULL]} for kind in SINGLE_STEPS},
        "silence": {"anyOf": [_object(options_of(Silence)), {"type": "boolean"}, _NULL]},
    }
    clips = _object(options_of(ClipOptions))
    for name, usage in USAGE.items():
        if usage.plugin and usage.many:
            one = _step(usage.plugin, registry)
            clips["properties"][name]["anyOf"] = [{"type": "array", "items": one}, one]
    schema["properties"]["clips"] = {"anyOf": [clips, _NULL]}
    dialect = "https://json-schema.org/draft/2020-12/schema"
    return {"$schema": dialect, "title": "smd pipeline", **schema}


def _step(kind: str, registry: Registry) -> Schema:
    plugins = registry.all(kind)
    with_options = {
        name: {
            **_object(options_of(plugin.function, kind)),
            "type": ["object", "null"],
            "description": plugin.help,
        }
        for name, plugin in plugins.items()
    }
    single = {"minProperties": 1, "maxProperties": 1, "additionalProperties": False}
    return {
        "anyOf": [{"enum": list(plugins)}, {"type": "object", "properties": with_options} | single]
    }


def _object(options: Mapping[str, Option]) -> Schema:
    return {
        "type": "object",
        "properties": {name: option.schema() for name, option in options.items()},
        "required": [name for name, option in options.items() if option.required],
        "additionalProperties": False,
    }
