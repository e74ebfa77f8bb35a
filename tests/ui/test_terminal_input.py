import os
import pty
import select
import signal
import subprocess
import sys

import pytest

from tests.support.app import DEADLINE

APP_THAT_PRINTS_KEYS = """
import os
from mailflare_tui.terminal.internals import PatchedApp

class App(PatchedApp):
    def on_ready(self):
        os.write(1, b"ready\\n")

    def on_key(self, event):
        os.write(1, f"{event.character!a}\\n".encode())

App().run()
"""


def next_line(app):
    assert select.select([app.stdout], [], [], DEADLINE)[0]
    return app.stdout.readline().decode().strip()


@pytest.fixture
def in_terminal():
    """The terminal is not the app's controlling one, so closing it sends no SIGHUP."""
    outside, inside = pty.openpty()
    command = [sys.executable, "-c", APP_THAT_PRINTS_KEYS]
    streams = {"stdin": inside, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with (
        os.fdopen(outside, "wb", buffering=0) as terminal,
        subprocess.Popen(command, bufsize=0, **streams) as app,
    ):
        os.close(inside)
        try:
            assert next_line(app) == "ready"
            yield app, terminal
        finally:
            app.kill()


def test_a_byte_that_is_not_utf_8_does_not_end_the_app(in_terminal):
    app, terminal = in_terminal

    terminal.write("ök".encode("latin-1"))

    assert [next_line(app), next_line(app)] == [r"'\ufffd'", "'k'"]


def test_the_app_ends_with_its_terminal_even_without_a_signal(in_terminal):
    app, terminal = in_terminal

    terminal.close()

    assert app.wait(DEADLINE) == -signal.SIGTERM
