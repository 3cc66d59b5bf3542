"""A certificate for runs over TLS."""

from __future__ import annotations

from pathlib import Path

from . import processes
from .errors import BenchError
from .server import Server

# sysbench looks for these in its working directory, and the names cannot be changed.
_KEY, _CERTIFICATE, _AUTHORITY = "client-key.pem", "client-cert.pem", "cacert.pem"


def make_certificate(folder: Path) -> list[str]:
    """Write one self-signed certificate for both ends, and return the server's options."""
    processes.require_tool("openssl", "--transport tls makes its certificate with it")
    request = "openssl req -x509 -newkey rsa:2048 -nodes -days 30 -subj /CN=localhost"
    processes.run([*request.split(), "-keyout", _KEY, "-out", _CERTIFICATE], cwd=folder)
    (folder / _AUTHORITY).symlink_to(_CERTIFICATE)
    return server_options(folder)


def server_options(folder: Path) -> list[str]:
    key, certificate = folder / _KEY, folder / _CERTIFICATE
    return [f"--ssl-key={key}", f"--ssl-cert={certificate}", f"--ssl-ca={certificate}"]


def check_enabled(server: Server) -> None:
    """A server built with yaSSL starts without TLS, and sysbench then quietly does without too."""
    if any(value != "YES" for _, value in server.sql("SHOW VARIABLES LIKE 'have_ssl'")):
        raise BenchError("its TLS library is missing or too old; choose the servers with --server")
