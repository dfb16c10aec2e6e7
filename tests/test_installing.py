"""The main job from real installs, outside the checkout."""

import os
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent
PIP = [sys.executable, "-m", "pip", "--quiet"]


def from_wheel(folder):
    leftovers = shutil.ignore_patterns(".*", "build", "*.egg-info", "__pycache__")
    source = shutil.copytree(ROOT, folder / "source", ignore=leftovers)
    subprocess.run([*PIP, "wheel", "--no-deps", "-w", folder, source], check=True)
    return next(folder.glob("*.whl"))


def from_git(folder):
    if not (ROOT / ".git").exists() or not shutil.which("git"):
        pytest.skip("needs a git checkout")
    return f"git+{ROOT.as_uri()}"


@pytest.mark.parametrize("requirement", [from_wheel, from_git])
def test_an_install_segments_cuts_and_reviews(requirement, sample, tmp_path):
    target = tmp_path / "installed"
    install = [*PIP, "install", "--no-deps", "--target", target, requirement(tmp_path)]
    subprocess.run(install, check=True)

    def smd(*arguments):
        # With -S the dependencies are found, but the hook of an editable install is not run.
        path = os.pathsep.join([str(target), sysconfig.get_path("purelib")])
        command = [sys.executable, "-S", target / "bin/smd", *arguments]
        environment = os.environ | {"PYTHONPATH": path}
        return subprocess.check_output(command, cwd=tmp_path, env=environment, text=True)

    labels = {line.split("\t")[2] for line in smd("segment", sample).splitlines()}
    assert labels >= {"speech", "music", "speech+music", "silence"}
    smd("clips", sample, "-o", "corpus")
    assert list(tmp_path.glob("corpus/speech/*.flac"))
    smd("review", sample, "-o", "page.html")
    assert "<script" in (tmp_path / "page.html").read_text(encoding="utf-8")
