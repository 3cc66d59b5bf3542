"""Names the addresses of a process from the symbol tables of the files that it has mapped."""

from __future__ import annotations

import bisect
import functools
import re
import subprocess
from dataclasses import dataclass
from pathlib import Path

from .. import processes
from .emulation import architecture

_SYMBOL = re.compile(r"^([\da-f]{16}) ([\da-f]{16}) [^aA] ([^@\n]+)", re.MULTILINE)
_LOAD = re.compile(r"^\s*LOAD\s+\S+\s+(\S+)\s+\S+\s+\S+\s+(\S+)", re.MULTILINE)


@dataclass(frozen=True)
class _File:
    name: str
    addresses: range
    symbols: list[tuple[int, int, str]]  # Address, size and name, in order


class Symbols:
    def __init__(self, maps: str) -> None:
        """`maps` is what /proc/PID/maps held."""
        self._images: list[tuple[int, _File]] = []
        previous = None
        for start, offset, name in re.findall(r"^(\w+)-\w+ \S+ (\w+) \S+ \d+ +(/.*)$", maps, re.M):
            if int(offset, 16) == 0 and name != previous and architecture(Path(name)):
                file = _read(Path(name))
                self._images.append((int(start, 16) - file.addresses.start, file))
            previous = name

    def name(self, address: int, with_offset: bool = False) -> str | None:
        """The symbol at the address, or else its file. None on the heap and in stacks."""
        for shift, file in self._images:
            if (linked := address - shift) not in file.addresses:
                continue
            following = bisect.bisect(file.symbols, (linked + 1,))
            start, size, name = file.symbols[following - 1] if following else (0, 0, "")
            if linked >= start + size:
                start, name = 0, file.name
            name = _shorten(name)
            return f"{name}+{linked - start}" if with_offset and linked > start else name
        return None

    def function(self, address: int, call: int) -> str:
        """A library's function comes with the program's function that led to it."""
        return " from ".join(self.name(each) or "?" for each in (address, call) if each)


@functools.cache
def _read(path: Path) -> _File:
    segments = _LOAD.findall(processes.run(["readelf", "-lW", path]))
    end = max(int(start, 16) + int(size, 16) for start, size in segments)
    # A stripped file has only the second table. nm fails on some that lack one of them.
    listing = "".join(
        subprocess.run(
            ["nm", "--print-size", "--defined-only", "--demangle", *table, path],
            capture_output=True,
            text=True,
        ).stdout
        for table in ([], ["--dynamic"])
    )
    symbols = sorted(
        (int(a, 16), int(size, 16), name) for a, size, name in _SYMBOL.findall(listing)
    )
    return _File(path.name, range(int(segments[0][0], 16), end), symbols)


@functools.cache
def _shorten(name: str) -> str:
    """Without the parameters and template arguments, which can run to pages."""
    name = name.replace("(anonymous namespace)::", "")
    while (shorter := re.sub(r"<[^<>]*>|\([^()]*\)(?: const)?|\[[^][]*\]", "", name)) != name:
        name = shorter
    # A template's name starts with the type that it returns.
    return name if "operator" in name else name.split()[-1]
