"""What on this machine would limit a run"""

from __future__ import annotations

import argparse

from .. import doctor


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "It changes nothing."


def run(options: argparse.Namespace) -> None:
    findings = [*doctor.examine_host(), *doctor.examine_tools()]
    width = max(len(finding.subject) for finding in findings)
    for finding in findings:
        print(f"{'!' if finding.advice else ' '} {finding.subject:{width}}  {finding.state}")
        for line in finding.advice.splitlines():
            print(f"  {'':{width}}  {line}")
