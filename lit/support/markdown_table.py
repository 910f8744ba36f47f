"""Prints tables that can be pasted into the docs."""

from collections.abc import Iterable


def show(header: list[str], rows: Iterable[list[str]]) -> None:
    """Prints each row as soon as it is there."""
    print("| " + " | ".join(header) + " |\n" + "|---" * len(header) + "|")
    for row in rows:
        print("| " + " | ".join(row) + " |", flush=True)
