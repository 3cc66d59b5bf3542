"""The entry point of bench/run."""

from __future__ import annotations

import argparse
import signal
import sys

from . import peers
from .commands import ab, barriers, contention, doctor, micro, point_select, record, report, suite
from .errors import BenchError
from .progress import say

_COMMANDS = {
    "point-select": point_select,
    "record": record,
    "suite": suite,
    "ab": ab,
    "micro": micro,
    "contention": contention,
    "barriers": barriers,
    "report": report,
    "doctor": doctor,
}


class _Interrupted(BaseException):
    """A signal, raised so that every `with` block cleans up on the way out."""


def _interrupt(number: int, _frame: object) -> None:
    raise _Interrupted(number)


def make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="bench/run", description="Benchmarks throw-away servers side by side."
    )
    _add_install_peers(parser, default=False)
    commands = parser.add_subparsers(dest="command", title="commands", metavar="COMMAND")
    for name, module in _COMMANDS.items():
        command = commands.add_parser(name, help=module.__doc__, description=module.__doc__)
        module.configure(command)
        if module is point_select:
            _add_install_peers(command, default=argparse.SUPPRESS)
    return parser


def _add_install_peers(parser: argparse.ArgumentParser, default: object) -> None:
    parser.add_argument(
        "--install-peers",
        action="store_true",
        default=default,
        help="first install MySQL 5.7.20 and MariaDB into the cache",
    )


def _install_peers(run_follows: bool) -> None:
    try:
        peers.install()
    except BenchError as error:
        if not run_follows:
            raise
        # Many machines have no micromamba, and their other servers are still worth measuring.
        say(f"warning: {error}\nGoing on with the servers that there are.")


def main() -> None:
    parser = make_parser()
    options = parser.parse_args()
    if not (options.command or options.install_peers):
        parser.error("name a command, such as point-select")
    signal.signal(signal.SIGINT, _interrupt)
    signal.signal(signal.SIGTERM, _interrupt)
    try:
        if options.install_peers:
            _install_peers(run_follows=bool(options.command))
        if options.command:
            _COMMANDS[options.command].run(options)
    except (BenchError, OSError) as error:
        sys.exit(f"error: {error}")
    except _Interrupted as interruption:
        say("Interrupted")
        sys.exit(128 + interruption.args[0])
