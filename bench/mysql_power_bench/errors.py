"""Failures that are reported as a message, without a traceback."""


class BenchError(Exception):
    """Something that the user can act on."""


def tail(text: str, lines: int = 15) -> str:
    """The end of a program's output, indented to follow a message."""
    return "\n".join(f"  {line}" for line in text.strip().splitlines()[-lines:])
