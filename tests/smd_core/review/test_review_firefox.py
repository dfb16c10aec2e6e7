"""The review page's main round in headless Firefox, which Playwright cannot drive."""

import json
import os
import shutil
import socket
import subprocess
import time

import numpy as np
import pytest
import soundfile

import smd_core as smd
from smd_core import Span
from smd_core.labels import find_labels
from smd_core.labels.downloads import download_stem
from smd_core.registry import as_registry

SPANS = [Span(0, 4, "speech", 0.9), Span(4, 5, "music", 0.5), Span(5, 12, "noise", 0.7)]
ENTER = "\ue006"


def wait_until(condition, what):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline, f"still waiting for {what}"
        time.sleep(0.1)


def wait_for_file(path):
    wait_until(lambda: path.exists() and path.stat().st_size, path.name)


class Firefox:
    """Speaks Marionette, Firefox's own protocol: WebDriver commands as `LENGTH:JSON`."""

    def __init__(self, stream):
        self.stream = stream
        self.receive()
        self.send("NewSession")

    def receive(self):
        length = b"".join(iter(lambda: self.stream.read(1).strip(b":"), b""))
        return json.loads(self.stream.read(int(length)))

    def send(self, command, **parameters):
        message = json.dumps([0, 0, f"WebDriver:{command}", parameters]).encode()
        self.stream.write(b"%d:%s" % (len(message), message))
        self.stream.flush()
        *_, error, result = self.receive()
        assert not error, error
        return result

    def run(self, expression):
        script = "return window.eval(arguments[0])"
        return self.send("ExecuteScript", script=script, args=[expression])["value"]

    def wait_for(self, element, text):
        wait_until(lambda: text in self.run(f"byId('{element}').textContent"), text)

    def press(self, keys):
        actions = [{"type": kind, "value": key} for key in keys for kind in ("keyDown", "keyUp")]
        self.send("PerformActions", actions=[{"type": "key", "id": "keys", "actions": actions}])

    def drag(self, element, start=0.5, end=0.5):
        """From one share of an element's width to another. By default it is a click."""
        box = self.run(f"byId('{element}').getBoundingClientRect().toJSON()")
        y, actions = round(box["y"] + box["height"] / 2), []
        for share, kind in ((start, "pointerDown"), (end, "pointerUp")):
            actions.append(
                {"type": "pointerMove", "x": round(box["x"] + share * box["width"]), "y": y}
            )
            actions.append({"type": kind, "button": 0})
        self.send(
            "PerformActions", actions=[{"type": "pointer", "id": "mouse", "actions": actions}]
        )

    def save(self, path):
        self.drag("save")
        wait_for_file(path)


@pytest.fixture(scope="module")
def downloads(tmp_path_factory):
    return tmp_path_factory.mktemp("downloads")


@pytest.fixture(scope="module")
def firefox(downloads, tmp_path_factory):
    program = shutil.which("firefox-esr") or shutil.which("firefox")
    if not program:
        pytest.skip("needs firefox on PATH")
    profile = tmp_path_factory.mktemp("profile")
    preferences = {
        "marionette.port": 0,
        "network.dns.disabled": True,
        "network.proxy.type": 0,
        "app.normandy.enabled": False,
        "services.settings.server": "data:,#remote-settings-dummy/v1",
        "media.cubeb.force_mock_context": True,  # without a sound device, nothing would play
        "browser.download.folderList": 2,
        "browser.download.dir": str(downloads),
        "browser.download.alwaysOpenPanel": False,
    }
    lines = (f"user_pref({json.dumps(pair)[1:-1]});\n" for pair in preferences.items())
    (profile / "user.js").write_text("".join(lines))
    command = [program, "--headless", "--marionette", "--no-remote", "--profile", profile]
    with subprocess.Popen(
        command, env=os.environ | {"MOZ_REMOTE_SETTINGS_DEVTOOLS": "1"}
    ) as process:
        try:
            wait_for_file(profile / "MarionetteActivePort")
            address = "127.0.0.1", int((profile / "MarionetteActivePort").read_text())
            with socket.create_connection(address, 120) as link, link.makefile("rwb") as stream:
                yield Firefox(stream)
        finally:
            process.terminate()


@pytest.fixture
def recording(firefox, tmp_path):
    """A recording whose page is open."""
    path = tmp_path / "Episode 12: What now?.wav"
    soundfile.write(path, np.random.default_rng(0).normal(0, 0.1, 12 * 16000), 16000)
    smd.review(path, tmp_path / "page.html", "med", spans=SPANS)
    firefox.send("SetWindowRect", width=1024, height=850)
    firefox.send("Navigate", url=(tmp_path / "page.html").as_uri())
    firefox.wait_for("name", path.stem)
    return path


def test_listen_correct_and_save_twice(firefox, recording, downloads):
    firefox.press(" ")
    firefox.wait_for("position", "0:05.00")
    assert not firefox.run("byId('problem').textContent")
    firefox.press("3" + ENTER)
    firefox.wait_for("selection", "noise")
    firefox.press("njingle" + ENTER)
    stem = download_stem(recording.stem)
    firefox.save(downloads / f"{stem}.labels.txt")

    firefox.drag("trace", 5 / 12, 8 / 12)
    firefox.send("Refresh")
    firefox.wait_for("progress", "2 checked")
    firefox.save(downloads / f"{stem}.labels(1).txt")

    with pytest.warns(smd.SmdWarning, match="latest download"):
        spans = smd.read_labels(find_labels(downloads / recording.name, as_registry()))
    ends = [(round(span.end, 1), span.label) for span in spans]
    assert ends == [(4, "speech"), (8, "speech+music"), (12, "jingle")]


@pytest.mark.usefixtures("recording")
def test_the_browser_keeps_the_name_that_the_page_gives(firefox, downloads, awkward_names):
    for name in awkward_names:
        file_name = f"{download_stem(name)}.labels.txt"
        (downloads / file_name).unlink(missing_ok=True)
        firefox.run(f"review.fileName = {json.dumps(file_name)}")
        firefox.save(downloads / file_name)


def test_a_corpus_is_heard_judged_and_saved(firefox, listed, downloads, tmp_path):
    first, second, _ = smd.review(listed([{"text": "one"}] * 3), tmp_path / "page.html")
    firefox.send("Navigate", url=(tmp_path / "page.html").as_uri())
    firefox.press(" ")
    wait_until(lambda: firefox.run("review.player.progress > 0.9"), "the clip's end")
    firefox.press("xe!" + ENTER)
    firefox.send("Refresh")
    firefox.wait_for("heard", "2 of 3")
    assert not firefox.run("byId('problem').textContent")
    firefox.save(downloads / "corpus.review.jsonl")
    rows = map(json.loads, (downloads / "corpus.review.jsonl").read_text().splitlines())
    assert {row.pop("id"): row for row in rows} == {
        first.id: {"rejected": True},
        second.id: {"rejected": False, "text": "one!"},
    }
