"""Download the sources that sources.yaml lists, and find their files."""

import subprocess
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml

Source = dict[str, Any]

SOURCES: dict[str, Source] = yaml.safe_load(
    Path(__file__).with_suffix(".yaml").read_text(encoding="utf-8")
)
AUDIO_KINDS = (
    *("speech", "children", "words"),
    *("singing", "songs", "rap", "music", "ambient", "loops"),
    *("noise", "crowds", "vocal"),
)


def download(name: str, work: Path) -> Path:
    """The folder that holds a source's files; it is downloaded on first use."""
    source, folder = SOURCES[name], work / "downloads" / name
    if not folder.exists():
        partial = folder.with_suffix(".partial")
        partial.mkdir(parents=True, exist_ok=True)
        (check_out if "github" in source else unpack)(source, partial)
        partial.rename(folder)
    return folder


def check_out(source: Source, folder: Path) -> None:
    """Fetch only the listed files of one commit."""
    patterns = [pattern for kind in AUDIO_KINDS for pattern in source.get(kind, [])]
    for command in (
        ["init", "--quiet"],
        ["config", "remote.origin.url", f"https://github.com/{source['github']}"],
        ["sparse-checkout", "set", "--no-cone", *patterns],
        ["fetch", "--quiet", "--depth=1", "--filter=blob:none", "origin", source["commit"]],
        ["checkout", "--quiet", "FETCH_HEAD"],
    ):
        subprocess.run(["git", *command], cwd=folder, check=True)


def unpack(source: Source, folder: Path) -> None:
    """Unpack Debian packages, and the zip files that some games keep their sound in."""
    subprocess.run(["apt-get", "download", "-qq", *source["debian"]], cwd=folder, check=True)
    for package in folder.glob("*.deb"):
        subprocess.run(["dpkg-deb", "--extract", package, folder], check=True)
        package.unlink()
    for path in list(folder.rglob("*.pk3")):
        with zipfile.ZipFile(path) as archive:
            archive.extractall(folder)


def files(name: str, kind: str, work: Path) -> list[Path]:
    """One source's files of one kind."""
    found: set[Path] = set()
    for pattern in SOURCES[name].get(kind, []):
        matches = set(download(name, work).glob(pattern.removeprefix("!")))
        found = found - matches if pattern.startswith("!") else found | matches
    return sorted(path for path in found if path.is_file() and not path.is_symlink())


def all_files(kind: str, work: Path) -> Iterator[Path]:
    for name in SOURCES:
        yield from files(name, kind, work)
