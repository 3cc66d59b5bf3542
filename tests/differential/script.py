"""Scripts: one step a line, written as a call such as a.execute('SELECT ?', 1).

The name before the dot is a connection, and the actions are the public methods of Session. No step
needs another, so any of them can be left out.
"""

import ast
from typing import NamedTuple

from wire import Binary, LongData, Narrow, Unsigned

VALUE_TYPES = {kind.__name__: kind for kind in (Binary, LongData, Narrow, Unsigned)}


class Step(NamedTuple):
    session: str
    action: str
    arguments: tuple
    options: dict

    def __str__(self):
        options = (f"{name}={value!r}" for name, value in self.options.items())
        return f"{self.session}.{self.action}({', '.join([*map(repr, self.arguments), *options])})"


class Recorder:
    """Turns calls into steps."""

    def __init__(self, session, steps):
        self._session, self._steps = session, steps

    def __getattr__(self, action):
        def record(*arguments, **options):
            self._steps.append(Step(self._session, action, arguments, options))

        return record

    def run(self, *statements):
        for statement in statements:
            self.query(statement)


def _value(node):
    if isinstance(node, ast.Call):
        arguments, options = _arguments(node)
        return VALUE_TYPES[node.func.id](*arguments, **options)
    return ast.literal_eval(node)


def _arguments(call):
    return tuple(map(_value, call.args)), {word.arg: _value(word.value) for word in call.keywords}


def load(path):
    steps = []
    for line in ast.parse(path.read_bytes(), path).body:
        try:
            call = line.value
            steps.append(Step(call.func.value.id, call.func.attr, *_arguments(call)))
        except (AttributeError, KeyError, ValueError):
            raise ValueError(f"{path}:{line.lineno}: expected a step, as a.query('DO 1')") from None
    return steps


def dump(steps):
    return "".join(f"{step}\n" for step in steps)


def count_statements(steps):
    return sum(step.action in ("query", "execute", "cursor") for step in steps)
