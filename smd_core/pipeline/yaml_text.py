"""Reading YAML safely: plain data only, no duplicate keys, and no unbounded expansion."""

import re
from pathlib import Path
from typing import Any

import yaml

from smd_core.errors import PipelineError
from smd_core.pipeline.document import Document, KeyPath

MAX_BYTES = 100_000
MAX_VALUES = 10_000
MAX_DEPTH = 20


class _Loader(yaml.SafeLoader):
    """Takes 1e-3 as a number, as YAML 1.2 does."""


_Loader.add_implicit_resolver(
    "tag:yaml.org,2002:float", re.compile(r"[-+]?(\d+\.?\d*|\.\d+)[eE][-+]?\d+$"), "-+.0123456789"
)


def read_document(path: Path) -> Document:
    with path.open("rb") as file:
        text = file.read(MAX_BYTES + 1)
    if len(text) > MAX_BYTES:
        raise PipelineError(f"{path}: not a pipeline file: it is over {MAX_BYTES:,} bytes long")
    content, places = parse(text, str(path))
    if not isinstance(content, dict):
        found = "it is empty" if content is None else "it has no `key: value` lines"
        raise PipelineError(f"{path}: not a pipeline file: {found}")
    return Document(content, str(path), places)


def parse(text: str | bytes, origin: str) -> tuple[Any, dict[KeyPath, str]]:
    """The value in `text`, and ORIGIN:LINE for each of its keys."""
    try:
        loader = _Loader(text)
        root = loader.get_single_node()
        if root is None:
            return None, {}
        places = _locate(root, origin)
        return loader.construct_document(root), places
    except yaml.MarkedYAMLError as error:
        mark = error.problem_mark
        problem = ", ".join(filter(None, [error.context, error.problem]))
        if "'\\t'" in problem:
            problem = "a tab; YAML takes only spaces"
        elif mark and mark.buffer and (line := mark.buffer.splitlines()[mark.line].strip(" \0")):
            problem += f" in {line[:80]!r}"
        if mark and mark.buffer and ":\u00a0" in mark.buffer:
            problem += "; a no-break space follows a colon, so retype it"
        raise PipelineError(f"{origin}:{mark.line + 1 if mark else 1}: {problem}") from None
    except yaml.reader.ReaderError as error:
        raise PipelineError(f"{origin}: not UTF-8 text: {error.reason}") from None
    except ValueError as error:
        raise PipelineError(f"{origin}: {error}") from None
    except RecursionError:
        raise PipelineError(f"{origin}: nested more than {MAX_DEPTH} deep") from None


def _locate(root: yaml.Node, origin: str) -> dict[KeyPath, str]:
    """Find each key's line, and refuse duplicate keys and aliases that would expand too far."""
    places: dict[KeyPath, str] = {}

    def visit(node: yaml.Node, path: KeyPath, line: int) -> None:
        place = f"{origin}:{line + 1}"
        if path in places:
            first = places[path].rpartition(":")[2]
            raise PipelineError(f"{place}: duplicate key {path[-1]!r}, first given on line {first}")
        places[path] = place
        if len(places) > MAX_VALUES or len(path) > MAX_DEPTH:
            limits = f"{MAX_VALUES:,} values or {MAX_DEPTH} levels"
            raise PipelineError(f"{place}: the file expands to more than {limits}")
        if isinstance(node, yaml.SequenceNode):
            for index, item in enumerate(node.value):
                visit(item, (*path, index), item.start_mark.line)
        elif isinstance(node, yaml.MappingNode):
            for key, value in node.value:
                if not isinstance(key, yaml.ScalarNode):
                    raise PipelineError(f"{origin}:{key.start_mark.line + 1}: a key must be a name")
                if (*path, key.value) == ("silence",) and value.value == "":
                    advice = "write `silence: null` to turn the rule off, or leave the key out"
                    raise PipelineError(f"{origin}:{key.start_mark.line + 1}: silence: {advice}")
                visit(value, (*path, key.value), key.start_mark.line)

    visit(root, (), 0)
    return places
