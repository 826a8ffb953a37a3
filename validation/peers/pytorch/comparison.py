"""The table in which Tutti's times stand beside a peer library's."""

import statistics
from collections.abc import Sequence
from typing import NamedTuple


class Timing(NamedTuple):
    collective: str
    ranks: int
    size: int  # Of the larger buffer, in bytes.
    seconds: float
    right: bool


def print_header(peer: str) -> None:
    print(f"{'collective':16}{'ranks':>6}{'bytes':>12}{'Tutti, us':>13}{peer + ', us':>13}{'ratio':>8}", flush=True)


def print_row(tutti: Timing, peer: Timing) -> None:
    faults = [f"  WRONG in {name}" for name, timing in (("Tutti", tutti), ("the peer", peer)) if not timing.right]
    print(
        f"{tutti.collective:16}{tutti.ranks:6}{tutti.size:12}{tutti.seconds * 1e6:13.1f}{peer.seconds * 1e6:13.1f}"
        f"{peer.seconds / tutti.seconds:8.2f}{''.join(faults)}",
        flush=True,
    )


def summarise(pairs: Sequence[tuple[Timing, Timing]]) -> bool:
    """Prints the means of the peer's time over Tutti's. Returns whether every result was right."""
    ratios = [(tutti, peer.seconds / tutti.seconds) for tutti, peer in pairs]
    for field in ("collective", "ranks"):
        groups: dict[object, list[float]] = {}
        for cell, ratio in ratios:
            groups.setdefault(getattr(cell, field), []).append(ratio)
        means = (f"{key} {statistics.geometric_mean(group):.2f}" for key, group in groups.items())
        print(f"By {field}: {', '.join(means)}")
    worst, least = min(ratios, key=lambda entry: entry[1])
    print(f"Worst: {least:.2f}, for {worst.collective} of {worst.size} bytes at {worst.ranks} ranks")
    print(f"Geometric mean of {len(ratios)} ratios: {statistics.geometric_mean(ratio for _, ratio in ratios):.2f}")
    wrong = sum(not timing.right for pair in pairs for timing in pair)
    print(f"Wrong results: {wrong}")
    return wrong == 0
