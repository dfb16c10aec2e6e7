"""Telling what is said in a span from what it is called."""

import re
from dataclasses import replace

from smd_core.labels.overlaps import usual_spelling, without_text
from smd_core.spans import SPEECH, USUAL_LABELS, Span

# Two words and a full stop, six words, or a sentence in a script without spaces.
_SENTENCE = re.compile(r" \S*[.!?…।؟۔]\W?$|(?:\w\S*+\s++){5}\w|[。！？]|^\S{60}")


def is_transcript(spans: list[Span]) -> bool:
    """Whether a file's spans have only a text, and that is not simply their label."""
    if any(span.label for span in spans):
        return False
    return bool(spans) and 2 * sum(_is_usual(span.text) for span in spans) <= len(spans)


def with_labels(spans: list[Span]) -> list[Span]:
    """A file's spans, each with a label that is no sentence.

    A span with only a text is speech. If most texts are words such as "music", they are the labels.
    If most of the user's own labels are sentences, as typed into Audacity or Praat, they are texts.
    """
    if not any(span.label for span in spans) and not is_transcript(spans):
        spans = [
            replace(span, label=span.text, columns=without_text(span.columns)) for span in spans
        ]

    def may_be_text(span: Span) -> bool:
        return bool(span.label) and not span.text and not _is_usual(span.label)

    own = [span.label for span in spans if may_be_text(span)]
    if 2 * sum(bool(_SENTENCE.search(label[-200:])) for label in own) >= len(own):
        spans = [
            replace(span, label="", columns={**span.columns, "text": " ".join(span.label.split())})
            if may_be_text(span)
            else span
            for span in spans
        ]
    return [replace(span, label=SPEECH) if span.text and not span.label else span for span in spans]


def _is_usual(label: str) -> bool:
    return usual_spelling(label) in USUAL_LABELS
