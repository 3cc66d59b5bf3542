"""Small libraries that make a system call fail inside a server."""

import subprocess
from pathlib import Path


def preload(name, folder, **settings):
    """Compiles NAME.c into `folder`; returns the environment that loads it with its settings."""
    library = folder / f"{name}.so"
    source = Path(__file__).with_name(f"{name}.c")
    subprocess.run(["cc", "-shared", "-fPIC", "-o", library, source], check=True)
    return {"LD_PRELOAD": str(library), **{key: str(value) for key, value in settings.items()}}
