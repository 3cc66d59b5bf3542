"""The options that the measuring commands share, and their types."""

from __future__ import annotations

import argparse
import math
import re
from collections.abc import Collection, Mapping
from pathlib import Path

from . import accounts, selection, workloads
from .plan import RemoteSpec
from .runner import DRIVERS
from .topology import PINNINGS

Defaults = Mapping[str, object]


def add_servers(
    parser: argparse.ArgumentParser,
    default: str,
    names: Collection[str] = selection.KNOWN_NAMES,
    remote: bool = True,
) -> None:
    add = parser.add_argument_group("servers").add_argument
    add(
        "--server",
        action="append",
        default=[],
        type=_server,
        metavar="NAME[=PATH]",
        help="a base directory or mysqld binary; repeat for each server. "
        f"{', '.join(names)} need no path (default: {default})",
    )
    if remote:
        add(
            "--remote",
            action="append",
            default=[],
            type=_remote,
            metavar="NAME=USER@HOST[:PORT]",
            help="a running server, in which to make and drop one schema; "
            "the password is MYSQL_PWD's",
        )
    add(
        "--server-option",
        action="append",
        default=[],
        type=_server_option,
        metavar="NAME=--OPTION",
        help=f"an extra mysqld option for one server, or for '{selection.EVERY_SERVER}'",
    )
    add("--performance-schema", action="store_true", help="turn it on in every server")


def add_workload(
    parser: argparse.ArgumentParser, default: str = "point_select", timed: bool = True
) -> None:
    add = parser.add_argument_group("workload (repeat an option to run each value)").add_argument
    add(
        "--workload",
        action="append",
        choices=workloads.NAMES,
        type=lambda name: name.replace("-", "_").removeprefix("oltp_"),
        metavar="NAME",
        help=f"%(choices)s (default: {default})",
    )
    add("--protocol", action="append", choices=("prepared", "text"), help="(default: prepared)")
    add(
        "--account",
        action="append",
        choices=accounts.KINDS,
        help="root, or an account with this kind of grant (default: root)",
    )
    if not timed:
        return
    add("--transport", action="append", choices=("socket", "tcp", "tls"), help="(default: socket)")
    add("--rate", type=count, default=0, metavar="N", help="events a second (default: closed loop)")


def add_measurement(
    parser: argparse.ArgumentParser, full: Defaults, quick: Defaults, others: str = ""
) -> None:
    """`full` and `quick` hold the defaults. `others` describes those that the command works out."""
    parser.set_defaults(full_size=full, quick_size={**full, **quick})

    def sized(meaning: str, name: str) -> str:
        usual, small = (
            ",".join(map(str, value)) if isinstance(value, tuple) else value
            for value in (full.get(name, others), quick.get(name))
        )
        return f"{meaning} (default: {usual}{f'; {small} with --quick' if small else ''})"

    add = parser.add_argument_group("measurement").add_argument
    add("--quick", action="store_true", help="a small, short run")
    add("--tables", type=count, metavar="N", help=sized("how many", "tables"))
    add("--rows", type=count, metavar="N", help=sized("in each table", "rows"))
    add("--connections", type=counts, metavar="N[,N...]", help=sized("each in turn", "connections"))
    add("--rounds", type=count, metavar="N", help=sized("turns for each server", "rounds"))
    add("--seconds", type=seconds, metavar="S", help=sized("length of a turn", "seconds"))
    add("--warmup", type=seconds, metavar="S", help=sized("length of the discarded turn", "warmup"))
    add("--pinning", choices=PINNINGS, help=sized("which CPUs the server gets", "pinning"))
    add(
        "--driver", choices=DRIVERS, help="(default: sysbench, if it is there and has the workload)"
    )
    add("--busy-poll", action="store_true", help="the native driver never sleeps")
    add("--syscalls", action="store_true", help="count system calls per query in an extra pass")
    files = parser.add_mutually_exclusive_group()
    add_output(files)
    files.add_argument("--resume", type=Path, metavar="FILE", help="finish an interrupted run")


def add_output(parser: argparse._ActionsContainer) -> None:
    parser.add_argument(
        "--output", type=Path, metavar="FILE", help="JSON file (default: in bench/results/)"
    )


def add_tuning(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--tune",
        action="store_true",
        help="set the host's SMT mode, DSCR and CPU governor for the run; takes root",
    )


def fill_defaults(options: argparse.Namespace, more: Defaults | None = None) -> None:
    size = options.quick_size if options.quick else options.full_size
    for name, value in {**(more or {}), **size}.items():
        if getattr(options, name) is None:
            setattr(options, name, value)


def count(text: str) -> int:
    if not text.isdecimal() or not 0 < int(text) < 2**31:
        raise argparse.ArgumentTypeError(f"'{text}' is not a whole number from 1 to {2**31 - 1}")
    return int(text)


def seconds(text: str) -> float:
    try:
        number = float(text)
    except ValueError:
        number = math.nan
    if not 0.1 <= number <= 86400:
        raise argparse.ArgumentTypeError(f"'{text}' is not a number from 0.1 to 86400")
    return number


def counts(text: str) -> tuple[int, ...]:
    return tuple(dict.fromkeys(count(part.strip()) for part in text.split(",")))


def _named(text: str, rest: str, form: str) -> re.Match[str]:
    match = re.fullmatch(rf"([\w.+-]+){rest}", text)
    if not match or match[1] == selection.EVERY_SERVER:
        # The text is not repeated if it may hold a password.
        shown = "this" if "@" in text else f"'{text}'"
        raise argparse.ArgumentTypeError(
            f"{shown} is not {form}, with a NAME of letters, digits and ._+- "
            f"other than '{selection.EVERY_SERVER}'"
        )
    return match


def _server(text: str) -> tuple[str, str | None]:
    match = _named(text, r"(?:=(.+))?", "NAME=PATH")
    return match[1], match[2]


def _remote(text: str) -> RemoteSpec:
    address = r"=([^:]+)@(?:([\w.-]+)|\[([\da-fA-F:.]+)\])(?::(\d{1,5}))?"
    name, user, host, ipv6, port = _named(text, address, "NAME=USER@HOST[:PORT]").groups()
    if not 0 < int(port or 3306) < 2**16:
        raise argparse.ArgumentTypeError(f"{port} is not a port")
    return RemoteSpec(name, user, host or ipv6, int(port or 3306))


def _server_option(text: str) -> tuple[str, str]:
    name, _, option = text.partition("=")
    if not option.startswith("--"):
        raise argparse.ArgumentTypeError(f"'{text}' is not NAME=--OPTION")
    return name, option
