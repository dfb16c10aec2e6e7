"""`smd.review`: the page for a recording, or for a corpus."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeGuard, Unpack, overload

from smd_core.errors import UsageError
from smd_core.registry import Plugins

if TYPE_CHECKING:
    from smd_core.api import Reading
    from smd_core.batch.progress import Bar
    from smd_core.clips.clip import Clip
    from smd_core.corpus.corpus import Corpus
    from smd_core.pipeline.loader import PipelineLike
    from smd_core.review_page.recording import Spans
    from smd_core.timeline import Timeline


@overload
def review(  # type: ignore[overload-overlap]
    source: "Corpus",
    page: str | os.PathLike[str],
    *,
    keep: str | None = None,
    sample: int = 200,
    jobs: int = 1,
    progress: "Bar | None" = None,
) -> "list[Clip]": ...
@overload
def review(
    source: object,
    page: str | os.PathLike[str],
    pipeline: "PipelineLike" = "default",
    *,
    spans: "Spans | None" = None,
    plugins: Plugins = (),
    **reading: Unpack["Reading"],
) -> "Timeline": ...
def review(
    source: object,
    page: str | os.PathLike[str],
    pipeline: "PipelineLike" = "default",
    *,
    plugins: Plugins = (),
    **options: Any,
) -> "Timeline | list[Clip]":
    """Write an HTML page on which to hear and correct a recording's spans or a corpus's clips.

    page: the .html file. If there is much audio, it goes into the folder `page` + ".audio".

    For a recording, it takes the arguments of `segment`, and returns the page's timeline.
    spans: what to review in place of the pipeline's result: spans, a label file, or the folder
        that holds the recording's label file.

    For a `Corpus` or its folder, it returns the sample's clips.
    keep: a condition in SQL. The page is then about the clips that meet it.
    sample: how many clips to draw at random.
    """
    from smd_core.corpus.corpus import Corpus

    if is_folder(source):
        source = Corpus(source, plugins=plugins)
    if isinstance(source, Corpus):
        from smd_core.review_page.corpus import review_corpus

        if pipeline != "default" or options.keys() & {"spans", "channel", "track"}:
            raise UsageError("a pipeline, spans, channel or track is for a recording, not a corpus")
        return review_corpus(source, Path(page), **options)
    from smd_core.review_page.recording import review_recording

    if options.keys() & {"keep", "sample"}:
        raise UsageError("`keep` and `sample` are for a corpus, not a recording")
    return review_recording(source, Path(page), pipeline, plugins=plugins, **options)


def is_folder(source: object) -> TypeGuard[str | os.PathLike[str]]:
    return isinstance(source, str | os.PathLike) and Path(source).is_dir()
