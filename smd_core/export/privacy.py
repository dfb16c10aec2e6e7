"""What an export hides: paths, credentials, and the names of what was left out of it."""

import re
from collections.abc import Container, Mapping
from dataclasses import replace
from functools import lru_cache
from typing import Any

from smd_core.clips import ids
from smd_core.clips.clip import STORAGE_COLUMNS
from smd_core.query.figures import Loss, Stats
from smd_core.query.syntax import tokens
from smd_core.remote.url import Url, is_url
from smd_core.spans import USUAL_LABELS

_HIDDEN = "…"
_PATH_KEYS = ("pipeline", "extends", "spans", "speakers", "text")
_SECRET_KEY = re.compile(r"(?i)(token|password|secret|credentials?|auth|prompt|(^|_|api)key)$")
_PATH_START = re.compile(r"[/\\~]|\.\.?[/\\]|[A-Za-z]:[/\\]")
_NAMED_AFTER_RECORDINGS = ("repeat_of", "sound_group", "speaker")


def public_row(row: Mapping[str, Any], recordings: Container[str]) -> dict[str, Any]:
    """A row without paths. A recording that is not among `recordings` is named only by its key."""
    shown = dict(row)
    for name in STORAGE_COLUMNS:
        shown.pop(name, None)
    shown["source"] = _last_name(row.get("source") or "")
    for name in _NAMED_AFTER_RECORDINGS:
        found = isinstance(value := row.get(name), str) and ids.RECORDING.match(value)
        if found and found[0] not in recordings:
            shown[name] = ids.key_of(found[0]) + found.string[found.end() :]
    return shown


def public_options(value: Any, labels: Container[str], key: str = "") -> Any:
    """A recipe, or any part of it, without folders, credentials, or labels other than `labels`."""
    if isinstance(value, Mapping):
        return {name: public_options(inner, labels, str(name)) for name, inner in value.items()}
    if isinstance(value, list):
        if key == "recordings":
            return len(value)
        return [public_options(inner, labels, key) for inner in value]
    if not isinstance(value, str):
        return value
    if _SECRET_KEY.search(key) or (key == "labels" and value not in labels):
        return _HIDDEN
    if key == "keep":
        return _without_values(value)
    is_path = key in _PATH_KEYS or is_url(value) or _PATH_START.match(value)
    return _last_name(value) if is_path else value


def public_stats(stats: Stats) -> Stats:
    """The figures without the values in conditions, absent labels, speakers' names or any id."""

    def public(loss: Loss) -> Loss:
        label = loss.label if loss.label in {*stats.labels, *USUAL_LABELS} else _HIDDEN
        return replace(loss, label=label, reason=_without_values(loss.reason))

    return replace(
        stats,
        keep=stats.keep and _without_values(stats.keep),
        dropped=list(map(public, stats.dropped)),
        rejected=list(map(public, stats.rejected)),
        speakers={},
        repeats=stats.repeats and replace(stats.repeats, most={}),
    )


def _without_values(condition: str) -> str:
    """A condition, or a text that ends in one, without what may name a person or a place.

    Texts and comments go. Numbers stay only if they may be thresholds.
    """
    from duckdb import token_type, tokenize

    hidden = {token_type.string_const: "'…'", token_type.comment: ""}
    kinds = [kind for _, kind in tokenize(condition)]
    shown, is_listed = [], False
    for kind, token in zip(kinds, tokens(condition), strict=False):
        word = token.strip().lower()
        if word in ("=", "==", "!=", "<>", "in", "from", "<", "<=", ">", ">=", "between"):
            is_listed = word not in ("<", "<=", ">", ">=", "between")
        is_name = is_listed and kind == token_type.numeric_const and word not in ("0", "1")
        text = "…" if is_name else hidden.get(kind, token.rstrip())
        shown.append(text + token[len(token.rstrip()) :])
    return "".join(shown).strip()


@lru_cache(maxsize=1024)
def _last_name(location: str) -> str:
    """The end of a path or URL, which tells nothing of the machine or the account."""
    if is_url(location):
        return Url(location).path.name
    return re.split(r"[/\\](?!udc)", location.rstrip("/\\"))[-1]
