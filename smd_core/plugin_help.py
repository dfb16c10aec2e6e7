"""Plugins' help, made from their docstrings and annotations."""

import json
from collections.abc import Mapping, Sequence
from itertools import groupby
from typing import Any

from smd_core.options import Option, options_of
from smd_core.registry import Plugin

_BOUNDS = {"minimum": ">=", "exclusiveMinimum": ">", "maximum": "<=", "exclusiveMaximum": "<"}


def overview(plugins: Sequence[Plugin]) -> str:
    width = max(len(plugin.name) for plugin in plugins)
    lines = []
    for kind, group in groupby(plugins, lambda plugin: plugin.kind):
        lines += ["", f"{kind}s"]
        for plugin in group:
            summary = plugin.help.partition("\n")[0]
            origin = "" if plugin.origin == "smd-core" else f" [{plugin.origin}]"
            lines.append(f"  {plugin.name:{width}}  {summary}{origin}")
    return "\n".join(lines[1:])


def explain(plugin: Plugin) -> str:
    options = options_of(plugin.function, plugin.kind).values()
    table = "\n".join(["Options:", *map(_option, options)]) if options else "It has no options."
    parts = [f"{plugin.name}: {plugin.kind} from {plugin.origin}", plugin.help, table]
    return "\n\n".join(filter(None, parts))


def _option(option: Option) -> str:
    if option.required:
        default = "required"
    else:
        default = json.dumps(option.default, default=lambda odd: getattr(odd, "value", str(odd)))
    meaning = f"\n      {option.meaning}" if option.meaning else ""
    return f"  {option.name}: {default}  ({_allowed(option.schema())}){meaning}"


def _allowed(schema: Mapping[str, Any]) -> str:
    if "anyOf" in schema:
        return " or ".join(map(_allowed, schema["anyOf"]))
    if "enum" in schema or "const" in schema:
        return " | ".join(map(str, schema.get("enum") or [schema["const"]]))
    if "prefixItems" in schema:
        return f"[{'; '.join(map(_allowed, schema['prefixItems']))}]"
    bounds = [f"{sign} {schema[key]:g}" for key, sign in _BOUNDS.items() if key in schema]
    return ", ".join([schema.get("type", "any value"), *bounds])
