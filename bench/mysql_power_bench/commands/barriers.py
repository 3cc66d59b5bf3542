"""Barriers and instructions that a ppc64le server executes, counted under QEMU"""

from __future__ import annotations

import argparse
import os

from .. import selection
from ..counting import command, tables
from ..counting.emulation import POWER


def configure(parser: argparse.ArgumentParser) -> None:
    suffix = "" if os.uname().machine == POWER else f"-{POWER}"
    servers = [name + suffix for name in selection.BUILDS]
    command.configure(parser, servers, ["point_select", "read_write"])


def run(options: argparse.Namespace) -> None:
    command.run(options, "Barriers and instructions", tables.barriers, only=POWER)
