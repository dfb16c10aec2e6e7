"""The rows of mismatches.jsonl. What one chapter lacks of a book, another may have."""

from collections.abc import Iterator, Sequence

from smd_core.corpus.record import Row


def report(takes: Sequence[Sequence[Row]]) -> Iterator[Row]:
    """The rows of the takes that one text served, in the text's order.

    A take's rows for the text before and after its own are cut down to what no other take has.
    """
    ordered = sorted(takes, key=lambda rows: _outer(rows, "before").get("stop", 0))
    for index, rows in enumerate(ordered):
        before_next = _outer(ordered[index + 1], "before") if index + 1 < len(ordered) else None
        for row in rows:
            if row["side"] == "before" and index:
                continue
            if row["side"] == "after" and before_next is not None:
                if (count := before_next.get("stop", 0) - row["first"]) <= 0:
                    continue
                places = row["place"].split(" to ")[0], before_next["place"].split(" to ")[-1]
                text = " ".join(row["text"].split()[:count])
                row = row | {"place": " to ".join(dict.fromkeys(places)), "text": text}
            yield {key: row[key] for key in row if key not in ("first", "stop", "side")}


def _outer(rows: Sequence[Row], side: str) -> Row:
    return next((row for row in rows if row["side"] == side), {})
