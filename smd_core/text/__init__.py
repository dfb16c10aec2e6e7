"""Books, transcripts and subtitles, read as sentences."""

from smd_core.text.lookup import find_text
from smd_core.text.punctuation import clause_breaks, join_sentences
from smd_core.text.reading import read_text
from smd_core.text.sentences import Sentence
from smd_core.text.unspoken import without_unspoken

__all__ = [
    "Sentence",
    "clause_breaks",
    "find_text",
    "join_sentences",
    "read_text",
    "without_unspoken",
]
