"""Finds where two servers differ on a script, and the few steps that it takes."""

import difflib
import re
import time
from collections import defaultdict
from itertools import chain, zip_longest
from typing import NamedTuple

import pymysql

from mysql_power_bench.server import ServerError

from .monitor import Monitor
from .session import Session

REPEATS = 4
SHOWN_LINES, SHOWN_WIDTH = 14, 300
ANSWERS = {"response", "prepare", "fetch", "warnings", "sequence numbers", "crash"}


def show(item):
    if isinstance(item, tuple) and all(isinstance(part, tuple) for part in item):
        return " ".join(f"{name}={value!r}" for name, value in item)
    return item if isinstance(item, str) else repr(item)


def abridge(line, column):
    """The start of a long line, and the part around the column."""
    resume = max(column - SHOWN_WIDTH // 4, SHOWN_WIDTH // 2)
    gap = " ... " * (resume > SHOWN_WIDTH // 2 and len(line) > SHOWN_WIDTH // 2)
    return line[: SHOWN_WIDTH // 2] + gap + line[resume : resume + SHOWN_WIDTH]


class Difference(NamedTuple):
    aspect: str
    step: object
    ours: list
    theirs: list

    def __str__(self):
        theirs, ours = (list(map(show, side)) for side in (self.theirs, self.ours))
        lines = list(difflib.unified_diff(theirs, ours, n=1, lineterm=""))[2:]
        lines = [line for line in lines if not line.startswith("@@")]
        changed = [next((line[1:] for line in lines if line[0] == sign), "") for sign in "-+"]
        column = next((at for at, (a, b) in enumerate(zip(*changed)) if a != b), 0)
        lines = [abridge(line, column) for line in lines]
        if self.aspect != "crash":
            lines = lines[:SHOWN_LINES]
        where = f"at {self.step}" if self.step else "at the end"
        return "\n    ".join([f"{self.aspect}, {where}  (- reference, + under test)", *lines])


class Outcome(NamedTuple):
    differences: list
    hits: dict
    statement_errors: int
    aspects: frozenset = frozenset()  # Those of which there was something to compare.
    repeated: bool = False


def is_beyond_doubt(differences):
    """Whether an answer differs though the plans were alike.

    Background threads open tables at times of their own. That moves counters, and only the one who
    opens a table gets its warnings. Sampled statistics can change a plan, and with it the order of
    rows.
    """

    def counters_differ(aspect, *names):
        lines = (set(each.ours) ^ set(each.theirs) for each in differences if each.aspect == aspect)
        return any(line.startswith(names) for line in chain.from_iterable(lines))

    if counters_differ("global status", "Select_", "Sort_"):
        return False
    others_opened = counters_differ("session status", "Handler_external_lock")
    certain = ANSWERS - {"warnings"} if others_opened else ANSWERS
    return any(each.aspect in certain for each in differences)


def play(monitor, steps):
    """Returns what was seen at each step and at the end, and the shortcuts' hits."""
    sessions = defaultdict(lambda: Session(monitor))
    transcript = []
    try:
        for step in steps:
            transcript.append((step, sessions[step.session]._perform(step)))
        for name in list(sessions):
            for action in ("status", "inspect"):
                step = step._replace(session=name, action=action, arguments=(), options={})
                transcript.append((step, sessions[name]._perform(step)))
        counters, hits = monitor.counters()
    finally:
        for session in sessions.values():
            session._quit()
    return [*transcript, (None, {"global status": counters, **monitor.traces()})], hits


class Twins:
    """The server under test and its reference."""

    def __init__(self, server, reference, overlook=None):
        self.monitors = [Monitor(server), Monitor(reference)]
        self.overlook = overlook

    def _compare_once(self, steps):
        numbers = [monitor.reset() for monitor in self.monitors]
        for monitor, number in zip(self.monitors, numbers):
            monitor.begin(skipped=max(numbers) - number)
        tested, reference = self.monitors
        theirs, _ = play(reference, steps)
        try:
            ours, hits = play(tested, steps)
        except (pymysql.OperationalError, OSError) as error:
            return Outcome([self._recover(error)], {}, 0)

        first = {}
        for (step, mine), (_, other) in zip_longest(ours, theirs):
            for aspect in {**mine, **other}:
                sides = mine.get(aspect, []), other.get(aspect, [])
                if sides[0] != sides[1] and not re.search(self.overlook or "^$", aspect):
                    first.setdefault(aspect, Difference(aspect, step, *sides))
        aspects = frozenset(aspect for _, seen in theirs for aspect in seen if seen[aspect])
        answers = (seen["response"][-1] for _, seen in theirs if "response" in seen)
        errors = sum(getattr(answer, "kind", None) == "error" for answer in answers)
        return Outcome(list(first.values()), hits, errors, aspects)

    def _recover(self, error):
        monitor = self.monitors[0]
        cause = f"the server is running, but: {error!r}"
        try:
            monitor.server.check_alive(grace=10)
        except ServerError as death:
            cause = str(death)
        monitor.server.kill()
        monitor.server.start()
        monitor.connect()
        return Difference("crash", None, cause.splitlines(), [])

    def compare(self, steps):
        """A difference that background work could have caused has to show every time."""
        outcome = self._compare_once(steps)
        for _ in range(REPEATS):
            if not outcome.differences or is_beyond_doubt(outcome.differences):
                break
            earlier = {difference.aspect for difference in outcome.differences}
            outcome = self._compare_once(steps)._replace(repeated=True)
            if not is_beyond_doubt(outcome.differences):
                lasting = [each for each in outcome.differences if each.aspect in earlier]
                outcome = outcome._replace(differences=lasting)
        return outcome

    def shrink(self, steps, differences, seconds):
        """Leaves out ever smaller runs of steps while the worst aspect still differs."""
        worst = min(differences, key=lambda difference: difference.aspect not in ANSWERS)
        deadline = time.monotonic() + seconds

        def still_differs(candidate):
            nonlocal steps, differences
            found = self._compare_once(candidate).differences if candidate else []
            if any(difference.aspect == worst.aspect for difference in found):
                steps, differences = candidate, found
            return steps is candidate

        for index, step in enumerate(steps):
            if step is worst.step:
                still_differs(steps[: index + 1])
        size = len(steps)
        while size > 1:
            size = (size + 1) // 2
            end = len(steps)
            while end > 0 and time.monotonic() < deadline:
                still_differs(steps[: max(end - size, 0)] + steps[end:])
                end -= size
        return steps, differences
