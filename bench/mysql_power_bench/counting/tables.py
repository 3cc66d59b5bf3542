"""The tables of the two counting commands."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence

from ..report import Table
from .measuring import Count
from .probe import BARRIERS, Line

_EVERY_QUERY = 0.99
_NAMES_SHOWN = 3
_KEYS = ["Server", "Case", "Clients", "Account"]


def written_by_every_query(lines: Iterable[Line], queries: int) -> int:
    return sum(line.writing_turns >= _EVERY_QUERY * queries for line in lines)


def contention(counts: Sequence[Count], top: int) -> list[Table]:
    headings = [
        "Transfers",
        "Of them upgrades",
        "Lines written by every query",
        "Others' transfers",
    ]
    rows = [
        [
            *_keys(count),
            f"{count.tally.connections.transfers / count.queries:.1f}",
            f"{count.tally.connections.upgrades / count.queries:.1f}",
            str(written_by_every_query(count.tally.lines, count.queries)),
            f"{count.tally.others.transfers / count.queries:.1f}",
        ]
        for count in counts
    ]
    summary = Table("Per query", [*_KEYS, *headings], rows, len(_KEYS))
    return [summary, *(_hottest_lines(count, top) for count in counts)]


def _hottest_lines(count: Count, top: int) -> Table:
    """Lines that play the same part, such as the latches of all leaf pages, share a row."""
    groups = defaultdict(list)
    for line in count.tally.lines:
        data = tuple(place.rpartition("+")[0] or place for place in line.data)
        groups[data, frozenset(line.writers)].append(line)
    ranked = sorted(groups.values(), key=lambda lines: -sum(line.transfers for line in lines))

    def names(line: Line) -> list[str]:
        writers = _some(line.writers) or "none since warm-up"
        return [_some(line.data) or "heap", writers, _some(line.readers[:1])]

    def figures(lines: Sequence[Line]) -> list[str]:
        transfers = sum(line.transfers for line in lines) / count.queries
        every = written_by_every_query(lines, count.queries)
        return [f"{transfers:.2f}", f"{len(lines):,}", str(every)]

    rows = [[*names(lines[0]), *figures(lines)] for lines in ranked[:top]]
    if rest := [line for lines in ranked[top:] for line in lines]:
        rows.append(["all others", "", "", *figures(rest)])
    headings = ["Data", "Written in", "Read in", "Transfers", "Lines", "By every query"]
    return Table(f"Hottest lines: {_title(count)}", headings, rows, 3)


def barriers(counts: Sequence[Count], top: int) -> list[Table]:
    rows = [
        [
            *_keys(count),
            threads,
            *(f"{number / count.events:,.1f}" for number in totals.barriers),
            f"{totals.instructions / count.events:,.0f}",
        ]
        for count in counts
        for threads, totals in (
            ("connections", count.tally.connections),
            ("others", count.tally.others),
        )
    ]
    headings = [*_KEYS, "Threads", *BARRIERS, "Instructions"]
    summary = Table("Per event", headings, rows, len(_KEYS) + 1)
    details = (_barriers_by_function, _instructions_by_function)
    return [summary, *(table(count, top) for count in counts for table in details)]


def _barriers_by_function(count: Count, top: int) -> Table:
    ranked = list(count.tally.barriers.items())
    if rest := [numbers for _, numbers in ranked[top:]]:
        ranked[top:] = [("all others", list(map(sum, zip(*rest))))]
    rows = [[name, *(f"{n / count.events:,.1f}" for n in numbers)] for name, numbers in ranked]
    return Table(f"Barriers: {_title(count)}", ["Function", *BARRIERS], rows, 1)


def _instructions_by_function(count: Count, top: int) -> Table:
    ranked = list(count.tally.instructions.items())
    if rest := ranked[top:]:
        ranked[top:] = [("all others", sum(number for _, number in rest))]
    rows = [[name, f"{number / count.events:,.0f}"] for name, number in ranked]
    return Table(f"Instructions: {_title(count)}", ["Function", "Instructions"], rows, 1)


def _keys(count: Count) -> list[str]:
    return [count.server, count.case.name, str(count.case.connections), count.account]


def _title(count: Count) -> str:
    return "{}, {}, {} clients, {}".format(*_keys(count))


def _some(names: Sequence[str]) -> str:
    more = len(names) - _NAMES_SHOWN
    return ", ".join(names[:_NAMES_SHOWN]) + (f" and {more} more" if more > 0 else "")
