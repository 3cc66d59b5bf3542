"""Point selects, or another workload, with the server on one core"""

from __future__ import annotations

import argparse

from .. import arguments, planning, recording, selection

FULL = {
    "tables": 8,
    "rows": 100_000,
    "connections": (8,),
    "rounds": 30,
    "seconds": 1,
    "warmup": 3,
    "pinning": "core",
}
QUICK = {"rows": 10_000, "rounds": 6, "seconds": 0.5, "warmup": 1}


def configure(parser: argparse.ArgumentParser) -> None:
    arguments.add_servers(parser, default="patched, and the others that exist")
    arguments.add_workload(parser)
    arguments.add_measurement(parser, FULL, QUICK)


def propose(options: argparse.Namespace) -> planning.Proposal:
    arguments.fill_defaults(options)
    servers, cases = selection.servers(options), planning.cases_asked_for(options)
    title = ", ".join(dict.fromkeys(case.workload for case in cases))
    plan = planning.make_plan(options, title, servers, cases, options.account or ["root"])
    return planning.Proposal(plan)


def run(options: argparse.Namespace) -> None:
    recording.carry_out(options, propose(options))
