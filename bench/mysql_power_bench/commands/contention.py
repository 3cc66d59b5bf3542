"""Cache lines that move between a server's threads, counted under QEMU"""

from __future__ import annotations

import argparse

from .. import selection
from ..counting import command, tables


def configure(parser: argparse.ArgumentParser) -> None:
    command.configure(parser, list(selection.BUILDS), ["point_select"])


def run(options: argparse.Namespace) -> None:
    command.run(options, "Cache-line transfers", tables.contention)
