import os
import pty
import select
import subprocess
import sys
import time

import pytest
from textual import events

from mailflare_tui.terminal.pasting import WholePastes
from tests.support.app import DEADLINE
from tests.support.store import client
from tests.support.writing import open_drafts, outbox_states, write_draft


def pasted(text):
    return f"\x1b[200~{text}\x1b[201~"


def read(*chunks):
    parser = WholePastes()
    found = [event for chunk in chunks for event in parser.feed(chunk)]
    return [[event.text] if isinstance(event, events.Paste) else event.key for event in found]


@pytest.mark.parametrize("size", [1, 2, 5, 7, 4096])
def test_a_paste_is_one_piece_of_text_however_it_is_cut_into_reads(size):
    typed = "a" + pasted("\x1b[31mred\x1b[0m\x19\r\x1bline") + "\x1b[Ab"

    chunks = [typed[at : at + size] for at in range(0, len(typed), size)]

    assert read(*chunks) == ["a", ["red\nline"], "up", "b"]


def test_text_does_not_end_its_own_paste():
    assert read(pasted("one\x1b[201~\x19"), "k") == [["one[201~"], "k"]


def test_pasting_escape_codes_into_a_real_terminal_approves_nothing(workspace):
    draft = write_draft(workspace, author="client:agent")
    workspace.toolbox.call(client(), "request_send", {"draft_id": draft.id, "expected_revision": 1})
    terminal, inside = pty.openpty()
    app = subprocess.Popen(
        [sys.executable, "-m", "mailflare_tui"],
        **dict.fromkeys(["stdin", "stdout", "stderr"], inside),
        env={**os.environ, "TERM": "xterm", "COLUMNS": "80", "LINES": "24"},
    )

    def until(condition):
        shown, deadline = b"", time.monotonic() + DEADLINE
        while not condition(shown):
            assert time.monotonic() < deadline, shown[-2000:]
            if select.select([terminal], [], [], 0.05)[0]:
                shown += os.read(terminal, 65536)

    def pause(seconds):
        end = time.monotonic() + seconds
        until(lambda _: time.monotonic() > end)

    try:
        until(lambda shown: b"to review" in shown)
        os.write(terminal, b"v")
        until(lambda shown: b"Review and send" in shown)
        pause(1.5)
        os.write(terminal, pasted("\x1b[1m\x19").encode())
        pause(0.5)
        os.write(terminal, b"e" + pasted(" \x1b[32mAll\x1b[0m passed.").encode())
        until(lambda _: outbox_states(workspace) or open_drafts(workspace)[0].person_edited)

        assert outbox_states(workspace) == []
        assert open_drafts(workspace)[0].content.body == "Hello. All passed."
    finally:
        app.terminate()
        until(lambda _: app.poll() is not None)
        os.close(terminal), os.close(inside)
