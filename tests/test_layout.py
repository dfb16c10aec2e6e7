"""Imports point one way, as docs/code.md lays out."""

import ast
import re
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent


def imported(path):
    """The modules that a file imports when it runs."""
    tree = ast.parse(path.read_text(encoding="utf-8"))
    running = [n for n in tree.body if not ast.unparse(n).startswith("if TYPE_CHECKING")]
    for node in ast.walk(ast.Module(running, [])):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and not node.level:
            yield node.module


def test_plugins_use_only_the_public_names():
    modules = {name for path in (ROOT / "plugins").rglob("*.py") for name in imported(path)}
    assert {name for name in modules if name.startswith("smd_")} == {"smd_core"}


def test_the_core_imports_no_plugin_and_nothing_from_a_later_row():
    table = (
        (ROOT / "docs/code.md").read_text(encoding="utf-8").split("| Part |")[1].split("\n\n")[0]
    )
    rows = [re.findall(r"`(\w+)/?`", row) for row in table.splitlines()]
    rank = {part: index for index, parts in enumerate(rows) for part in parts}
    wrong = []
    for path in (ROOT / "smd_core").rglob("*.py"):
        part = path.relative_to(ROOT / "smd_core").parts[0].removesuffix(".py")
        for package, *inner in (name.split(".") for name in imported(path)):
            later = package == "smd_core" and inner and rank[inner[0]] > rank.get(part, len(rows))
            if later or package == "smd_plugins":
                wrong.append(f"{path.relative_to(ROOT)} imports {package}.{'.'.join(inner)}")
    assert wrong == []
