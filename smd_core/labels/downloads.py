"""The names under which a browser saves the review page's label file."""

import hashlib
import os
import re
import unicodedata

ENDING = ".labels.txt"
LONGEST_STEM = 200  # bytes; browsers shorten long names, and may have to add a number

# Browsers number a name that is taken: "a.labels (1).txt", "a.labels(1).txt" or "a.labels-2.txt".
NUMBERED = re.compile(r"(.*)\.labels(?: ?\((\d+)\)|[ -](\d+))+\.txt", re.IGNORECASE | re.DOTALL)
_RESERVED_ON_WINDOWS = r"(?i)^(?=(?:con|prn|aux|nul|com\d|lpt\d|clock\$)(?:\.|$))"


def download_stem(name: str) -> str:
    """What the download for the recording `name` is called, without its ending.

    It is `name` if every browser would keep that. Otherwise the characters at risk are replaced,
    and a checksum of `name` is added so that no two recordings share the result.
    """
    name = unicodedata.normalize("NFC", name)
    safe = "".join(c if c.isprintable() and c not in '"%*/:<>?\\|~' else "_" for c in name)
    safe = re.sub(r"^[ .]|(?<= ) |[ .]$", "_", safe)
    safe = re.sub(_RESERVED_ON_WINDOWS, "_", safe)
    safe = safe.encode()[:LONGEST_STEM].decode(errors="ignore")
    return name if safe == name else f"{safe}.{hashlib.sha256(os.fsencode(name)).hexdigest()[:8]}"


def renamed_stem(name: str) -> str:
    """What browsers and file systems make of `name` when they replace characters themselves."""
    return re.sub(r'["*/:<>?\\|]', "_", name)


def download_number(file_name: str) -> int:
    """The number that a browser added to a name, or 0."""
    found = NUMBERED.fullmatch(file_name)
    return int(found[2] or found[3]) if found else 0
