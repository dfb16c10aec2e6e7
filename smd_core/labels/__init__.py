"""Finding, reading and writing label files."""

from smd_core.labels.label_file import NotLabelsError, read_labels, write_labels
from smd_core.labels.lookup import find_labels
from smd_core.labels.overlaps import usual_spelling

__all__ = ["NotLabelsError", "find_labels", "read_labels", "usual_spelling", "write_labels"]
