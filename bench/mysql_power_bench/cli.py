"""The entry point of bench/run."""

from __future__ import annotations

import argparse
import signal
import sys
from datetime import datetime, timezone

from . import arguments, peers, report, results, runner, summary, sysbench
from .errors import BenchError
from .progress import say


class _Interrupted(BaseException):
    """A signal, raised so that every `with` block cleans up on the way out."""


def _interrupt(number: int, _frame: object) -> None:
    raise _Interrupted(number)


def _point_select(options: argparse.Namespace) -> None:
    started = datetime.now(timezone.utc)
    plan = arguments.make_plan(options)
    context = results.context(sys.argv[1:], started, sysbench.version())
    path = results.destination(options.output, options.scenario, started)
    say(report.describe(plan))
    measurements = runner.measure(plan)
    figures = summary.summarise(plan, measurements)
    results.save(path, context, plan, measurements, figures)
    report.show(plan, measurements, figures)
    say(f"Saved {path}")


def main() -> None:
    parser = arguments.make_parser()
    options = parser.parse_args()
    if not (options.scenario or options.install_peers):
        parser.error("name a scenario, such as point-select")
    signal.signal(signal.SIGINT, _interrupt)
    signal.signal(signal.SIGTERM, _interrupt)
    try:
        if options.install_peers:
            peers.install()
        if options.scenario:
            _point_select(options)
    except (BenchError, OSError) as error:
        sys.exit(f"error: {error}")
    except _Interrupted as interruption:
        say("Interrupted")
        sys.exit(128 + interruption.args[0])
