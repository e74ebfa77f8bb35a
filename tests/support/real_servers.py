"""Cyrus, Courier and Postfix, for `make test-servers`. The scripts in ../shared/tools run them."""

import os
import signal
import socket
import subprocess
import tempfile
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest

TOOLS = Path(__file__).resolve().parents[3] / "shared" / "tools"
UNPACKED = os.environ.get("MAILFLARE_TEST_SERVERS")
"""Where the packages that conflict with Dovecot's are unpacked. Unset, no real server is run."""

IMAP_SERVERS = {
    "real_cyrus": ("cyrus", "allowplaintext: yes"),
    "real_cyrus_dotted": (
        "cyrus",
        "allowplaintext: yes",
        "altnamespace: no",
        "unixhierarchysep: no",
        "reject8bit: yes",
    ),
    "real_courier": ("courier",),
}
USER = "me@example.com"


@contextmanager
def server_folder():
    """Not under tmp_path: the servers' own users must be able to enter it."""
    with tempfile.TemporaryDirectory(prefix="server", ignore_cleanup_errors=True) as folder:
        yield Path(folder)


@contextmanager
def running(folder, name, *options):
    """Yields the server's port. It uses the next one too."""
    port = _free_ports()
    environment = os.environ | {"CYRUS_UNPACKED": UNPACKED, "COURIER_UNPACKED": UNPACKED}
    with tempfile.TemporaryFile("w+") as log:
        server = subprocess.Popen(
            [TOOLS / f"{name}-test-server", folder, str(port), *options],
            env=environment,
            stdout=log,
            stderr=log,
            process_group=0,
        )
        try:
            if not _greets(server, port):
                log.seek(0)
                pytest.fail(f"{name} did not start: {log.read()[-1000:]}")
            yield port
        finally:
            with suppress(ProcessLookupError):
                os.killpg(server.pid, signal.SIGTERM)
            server.wait()


def _free_ports():
    while True:
        with socket.create_server(("127.0.0.1", 0)) as first:
            port = first.getsockname()[1]
            with suppress(OSError), socket.create_server(("127.0.0.1", port + 1)):
                return port


def _greets(server, port):
    for _ in range(600):
        with suppress(OSError), socket.create_connection(("127.0.0.1", port), 30) as probe:
            if probe.recv(4):
                return True
        with suppress(subprocess.TimeoutExpired):
            server.wait(0.1)
            break
    return False
