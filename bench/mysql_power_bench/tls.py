"""A certificate for runs over TLS."""

from __future__ import annotations

from pathlib import Path

from . import processes
from .errors import BenchError
from .server import Server


def make_certificate(folder: Path) -> list[str]:
    """Write one self-signed certificate for both ends, and return the server's options.

    sysbench looks for it in its working directory, under names that cannot be changed.
    """
    key, certificate = folder / "client-key.pem", folder / "client-cert.pem"
    request = "openssl req -x509 -newkey rsa:2048 -nodes -days 30 -subj /CN=localhost"
    processes.run([*request.split(), "-keyout", key, "-out", certificate])
    (folder / "cacert.pem").symlink_to(certificate)
    return [f"--ssl-key={key}", f"--ssl-cert={certificate}", f"--ssl-ca={certificate}"]


def check_enabled(server: Server) -> None:
    """A server built with yaSSL starts without TLS, and sysbench then quietly does without too."""
    if any(value != "YES" for _, value in server.sql("SHOW VARIABLES LIKE 'have_ssl'")):
        raise BenchError("its TLS library is missing or too old; choose the servers with --server")
