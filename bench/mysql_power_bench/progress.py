"""Progress goes to standard error, which leaves standard output to the report."""

import sys


def say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)
