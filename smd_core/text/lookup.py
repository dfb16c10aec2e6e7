"""Which text belongs to a recording."""

from pathlib import Path, PurePath

from smd_core.errors import InputError
from smd_core.labels.listing import files_named, translations_named
from smd_core.registry import Registry
from smd_core.text.reading import READERS


def find_text(texts: Path, recording: str, registry: Registry) -> Path:
    """The text for the recording whose path below its searched folder is `recording`.

    `texts` is one file for all recordings, or a folder. There, season1/talk.mp3 has talk.mp3.srt,
    talk.srt or talk.en.srt, in season1/ or at the top. None, or several, is an `InputError`.
    """
    if not texts.is_dir():
        return texts
    below, endings = PurePath(recording), tuple(READERS)
    for folder in (texts / below.parent, texts):
        found = (
            files_named(folder / below.name, endings)
            or files_named(folder / below.stem, endings)
            or translations_named(folder / below.stem, endings, registry)
        )
        if len(found) > 1:
            raise InputError(
                f"{found[0]} and {found[1].name} may both be its text; move one away, or name "
                f"the right one {below.name}{found[0].suffix}"
            )
        if found:
            return found[0]
    raise InputError(
        f"no text for it, such as {texts / below.parent / below.stem}.txt or .srt; "
        "for one text that holds all recordings, give that file and not its folder"
    )
