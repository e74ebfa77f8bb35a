"""The list, the thread view and what the keys do to the store."""

import asyncio
import sqlite3
from contextlib import closing

import pytest
from rich.cells import cell_len

from mailflare_services.model import clock
from mailflare_services.model.dates import short_time
from mailflare_services.model.mail import Flags
from mailflare_services.store import accounts, emails, ingest, placements, state
from mailflare_services.store.folders import find
from mailflare_tui import app
from mailflare_tui.features.mailbox import new_mail
from mailflare_tui.runtime import notifications
from mailflare_tui.runtime.workspace import Workspace
from mailflare_tui.shell import ticker
from tests.support.app import running
from tests.support.mailbox import ME, conversation, inbox, now, places
from tests.support.store import START, make_mail, store_mail


async def test_opening_marks_a_thread_read_and_previewing_does_not(workspace, db):
    older, newer = inbox(db, "Older", "Newer")
    async with running(workspace) as person:
        await person.press("j")
        await person.until(lambda: person.app.mail.reader.widget.current.id == older.id)
        await person.press("tab", "shift+tab", "k", "enter")
        await person.until(lambda: not now(db, newer).unread)
        assert now(db, older).unread

        await person.press("u")
        await person.until(lambda: now(db, newer).unread)
        assert not person.app.mail.state.is_open


async def test_a_thread_includes_sent_mail_and_folds_quotes_and_older_messages(workspace, db):
    first, sent, last = conversation(db)
    async with running(workspace, size=(80, 24)) as person:
        await person.press("enter")
        await person.see("2 quoted lines")
        assert person.sees("My answer.") and person.sees("Agreed.")
        assert not person.sees("Quoted only here") and not person.sees("Old ending")
        assert person.app.selection.email.id == last.id

        await person.press("o")
        await person.see("│ Quoted only here.")
        await person.press("p", "p")
        await person.see("Old ending.")
        assert person.app.selection.email.id == first.id

        await person.press("e")
        await person.see("All clear")
        assert [places(db, email) for email in (first, sent, last)] == [
            ["Archive"],
            ["Sent"],
            ["Archive"],
        ]


async def test_undo_goes_several_steps_back_and_returns_the_cursor(workspace, db):
    one, two, three = inbox(db, "One", "Two", "Three")
    async with running(workspace) as person:
        await person.press("s", "e", "d", "exclamation_mark")
        await person.see("All clear")
        assert [places(db, e) for e in (three, two, one)] == [["Archive"], ["Trash"], ["Junk"]]

        await person.press("z", "z", "z", "z")
        await person.see("Undone: Starred 1 thread")
        assert [places(db, e) for e in (three, two, one)] == [["INBOX"]] * 3
        assert not now(db, three).flagged
        assert person.app.selection.email.id == three.id
        await person.press("z")
        await person.see("There is nothing to undo.")


async def test_keys_work_and_keep_their_order_while_the_store_is_locked(workspace, db):
    one, two, three, four = inbox(db, "One", "Two", "Three", "Four")
    async with running(workspace) as person:
        with closing(sqlite3.connect(db.path, isolation_level=None)) as other:
            other.execute("BEGIN IMMEDIATE")
            await person.press("e", "d", "j", "enter")
            assert person.app.mail.reader.widget.current.id == one.id
            assert places(db, four) == ["INBOX"]
        await person.until(lambda: not now(db, one).unread)
    assert [places(db, e) for e in (four, three, two)] == [["Archive"], ["Trash"], ["INBOX"]]


async def test_quitting_saves_what_was_just_done(workspace, db):
    [email] = inbox(db, "One")
    async with running(workspace) as person:
        await person.press("e", "question_mark", "ctrl+q")
        await person.until(lambda: not person.app.is_running or person.app._exit)
    assert places(db, email) == ["Archive"]


async def test_the_cursor_stays_on_its_thread_as_mail_arrives(workspace, db):
    _, middle, _ = inbox(db, "One", "Two", "Three")
    async with running(workspace) as person:
        await person.press("j")
        inbox(db, "Four", "Five")
        await person.see("4 of 5")
        assert person.sees("Five")
        assert person.app.selection.email.id == middle.id


async def test_an_open_thread_stays_when_it_stops_matching(workspace, db):
    _, newer = inbox(db, "Older", "Newer")
    async with running(workspace, size=(80, 24)) as person:
        await person.type("/is:unread\n\n")
        await person.see("1 of 1")
        assert person.sees("Body of Newer.")
        assert person.app.selection.email.id == newer.id
        await person.press("n")
        await person.see("Body of Older.")


async def test_hostile_text_is_shown_as_text_and_wide_text_keeps_the_columns(workspace, db):
    for subject, sender in [
        ("[/x] [bold]loud[/bold] \x1b[2J\u202eevil", "[red]Eve <eve@example.org>"),
        ("来週の会議について" * 9, "佐藤美咲佐藤美咲佐藤美咲佐藤美咲 <sato@example.jp>"),
        ("Family 👩‍👩‍👧 ❤️", "Zoë <zoe@example.org>"),
    ]:
        attachment = [("[link]\u202eexe.txt", "text/plain", b"x")]
        body = "\x1b]0;title\x07[@click=app.quit]here[/]"
        store_mail(
            db, make_mail(subject, body, sender=sender, attachments=attachment), folder="INBOX"
        )
    store_mail(db, folder="[/b] Odd")
    async with running(workspace) as person:
        await person.press("G")
        await person.see("[link]exe.txt")
        text = person.text()
    assert "[/x] [bold]loud[/bold] [2Jevil" in text
    assert "[@click=app.quit]here[/]" in text and "[/b] Odd" in text
    assert not set(text) & set("\x1b\x07\u202e\u200d")
    rows = [line for line in text.splitlines() if "▤ work" in line]
    assert len(rows) == 3
    assert len({cell_len(row.partition("▤ work")[0]) for row in rows}) == 1


async def test_a_long_thread_and_a_long_message_are_read_to_their_ends(workspace, db):
    store_mail(db, make_mail("Long", "Start.", message_id="<root@x>"))
    bodies = [*(f"Reply {n}." for n in range(60)), "\n".join(f"line {n}" for n in range(3000))]
    batch = [
        (
            ingest.prepare(
                "work", make_mail("Re: Long", body, references=["<root@x>"]), received=START
            ),
            Flags(seen=True),
        )
        for body in bodies
    ]
    with db.write() as tx:
        placements.add_local(tx, find(tx, "work", "INBOX"), batch)
    async with running(workspace, size=(80, 24)) as person:
        await person.press("enter")
        assert len(person.app.mail.reader.widget.bodies) == 2
        await person.press("G")
        await person.see("line 2999")
        await person.press("g")
        await person.see("Start.")
        assert person.app.selection.email.subject == "Long"
        assert person.app.mail.reader.widget.cursor < 24


async def test_opening_asks_sync_for_the_folder_and_for_the_rest_of_a_large_message(workspace, db):
    store_mail(db, folder="Films")
    large = ingest.prepare("work", make_mail("Big"), received=START, full_size=40_000_000)
    with db.write() as tx:
        placements.add_local(tx, find(tx, "work", "Films"), [(large, Flags())])

    def requests():
        with db.read() as tx:
            return [tuple(row) for row in tx.all("SELECT kind, subject FROM fetch_requests")]

    async with running(workspace) as person:
        await person.type("lfilms\n")
        await person.see("only the start of 40 MB")
        assert await person.until(requests) == [("folder", "Films")]
        await person.press("enter")
        await person.until(lambda: ("body", large.id) in requests())

        whole = ingest.prepare("work", make_mail("Big", "All of it."), received=START)
        with db.write() as tx:
            ingest.complete(tx, emails.get(tx, large.id).key, whole)
        await person.see_no("only the start")
        await person.see("All of it.")


async def test_the_status_bar_and_notices_say_what_the_background_met(workspace, db):
    async with running(workspace, size=(80, 24)) as person:
        await person.see("Fetching your mail")
        with db.write() as tx:
            tx.run(
                "UPDATE accounts SET state = 'syncing', detail = 'INBOX', done = 500, total = 2000"
            )
        await person.see("Syncing INBOX 500 of 2,000")
        with db.write() as tx:
            tx.run("UPDATE accounts SET state = 'offline', detail = 'No route [/x].'")
            state.put(tx, state.PAUSED, True)
            state.post_notice(tx, "The server refused [/the] move.")
        await person.see("The server refused [/the] move.")
        await person.see("Offline")
        assert "Paused" in person.text().splitlines()[-2]

        def cleared():
            with db.read() as tx:
                return not state.notices(tx)

        await person.until(cleared)
        assert len(person.toasts()) == 1


async def test_new_mail_is_announced_only_if_asked_for(workspace, db, monkeypatch, tmp_path):
    program = tmp_path / "notify-send"
    program.write_text(f'#!/bin/sh\nprintf "%s\\n" "$@" > {tmp_path}/told\n')
    program.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=":")
    async with running(workspace) as person:
        store_mail(db, make_mail("Quiet"), arrived=True)
        # The list may show the mail before the watcher that announces it has looked.
        await person.until(lambda: person.app._terminal_title == "Mailflare (1)")
        assert person.toasts() == []

        config = workspace.home.config
        config.write_text(config.read_text() + "[ui]\nnotify = true\n")
        person.app.reload_settings()
        store_mail(db, make_mail("<b>$(loud)"), arrived=True)
        await person.see("New mail from Ana Silva")
        told = tmp_path / "told"
        await person.until(lambda: told.exists() and "&lt;b&gt;$(loud)" in told.read_text())


async def test_imported_mail_shows_at_once_with_its_long_subject_in_full(home):
    workspace = Workspace(home)
    with workspace.db.write() as tx:
        accounts.register(tx, "imported", "", local=True)
    store_mail(
        workspace.db, make_mail("Many words " * 9 + "to the end"), account="imported", folder="2019"
    )
    with closing(workspace):
        async with running(workspace, size=(80, 24)) as person:
            assert not person.sees("to the end")
            await person.press("enter")
            await person.see("to the end")


async def test_a_draft_on_the_server_does_not_pass_for_a_sent_message(workspace, db):
    conversation(db)
    unsent = make_mail("Re: Plan", "Half a thought", sender=ME, references=["<1@x>"])
    store_mail(db, unsent, folder="Drafts", seen=True)
    async with running(workspace) as person:
        await person.see("Ana, me 3 Draft Re: Plan")
        await person.see("3 messages")
        await person.see("Draft, not sent")
        await person.press("enter", "n")
        await person.see("r to continue")


async def test_moving_to_a_name_that_no_folder_has_offers_to_create_it(workspace, db):
    [email] = inbox(db, "One")
    async with running(workspace) as person:
        await person.type("mOld")
        await person.see("Create Old")
        await person.press("enter")
        await person.until(lambda: places(db, email) == ["Old"])


async def test_vowel_signs_and_joined_emoji_take_the_cells_that_terminals_give_them(workspace, db):
    store_mail(db, make_mail("दुनिया", "Family: 👨\u200d👩\u200d👧."))
    async with running(workspace) as person:
        await person.see("Family: 👨👩👧.")
        assert cell_len("दुनिया") == 5


async def test_mail_from_before_1970_without_text_shows_its_date_and_says_so(workspace, db):
    store_mail(db, make_mail("Old", "", date=-27_000_000))
    async with running(workspace) as person:
        await person.see("Feb 1969,")
        await person.see("(no text)")


async def test_escape_clears_notices_once_there_is_nothing_to_go_back_from(workspace, db):
    inbox(db, "One")
    async with running(workspace) as person:
        person.app.warn("In the way")
        await person.press("enter", "escape")
        await person.see("In the way")
        await person.press("escape")
        await person.see_no("In the way")


async def test_next_goes_through_unread_messages_that_are_below_the_screen(workspace, db):
    inbox(db, "Another thread")
    long = "\n".join(["line"] * 40)
    first = store_mail(db, make_mail("Long", f"First.\n{long}", message_id="<1@x>"))
    store_mail(db, make_mail("Re: Long", f"Second.\n{long}", references=["<1@x>"]))
    store_mail(db, make_mail("Re: Long", "Third.", references=["<1@x>"]))
    async with running(workspace, size=(80, 24)) as person:
        await person.press("enter")
        await person.see("First.")
        assert person.app.selection.email.id == first.id
        for shown in ("Second.", "Third.", "Body of Another thread."):
            await person.press("n")
            await person.see(shown)


@pytest.mark.parametrize("key", ["enter", "j"])
async def test_reading_on_in_a_thread_that_was_tabbed_into_marks_it_read(workspace, db, key):
    [email] = inbox(db, "One")
    async with running(workspace, size=(80, 24)) as person:
        await person.press("tab", key)
        await person.until(lambda: not now(db, email).unread)


async def test_replying_from_the_list_marks_the_message_read(workspace, db):
    [email] = inbox(db, "One")
    async with running(workspace) as person:
        await person.press("r")
        await person.until(lambda: not now(db, email).unread)


async def test_during_long_indexing_only_own_changes_show_before_the_keys_pause(
    workspace, db, monkeypatch
):
    monkeypatch.setattr(app, "BULK_MESSAGES", -1)
    monkeypatch.setattr(ticker, "TYPING_SECONDS", float("inf"))
    monkeypatch.setattr(ticker, "TYPING_BULK_SECONDS", float("inf"))
    async with running(workspace) as person:
        ticks, changes = [], []
        person.app.ticker.ticked.subscribe(person.app, ticks.append)
        await person.app.store.in_turn(lambda: store_mail(db, make_mail("Own change")))
        await person.see("Own change")
        person.app.store_changed.subscribe(person.app, changes.append)

        store_mail(db, make_mail("From outside"))
        ticks.clear()
        await person.until(lambda: len(ticks) > 2)
        assert not changes

        monkeypatch.setattr(ticker, "TYPING_SECONDS", 0)
        await person.see("From outside")


async def test_the_dates_in_an_idle_list_follow_the_calendar(workspace, db, monkeypatch):
    [email] = inbox(db, "Question")
    monkeypatch.setattr(clock, "now", lambda: email.date)
    async with running(workspace) as person:
        await person.see(short_time(email.date))
        monkeypatch.setattr(clock, "now", lambda: email.date + 400 * clock.DAY)

        await person.app.mail.follow_clock()

        await person.see(short_time(email.date))


async def test_mail_that_comes_right_after_the_start_is_announced(workspace, db, monkeypatch):
    start = new_mail.start

    async def start_late(app):
        await asyncio.sleep(0.5)
        await start(app)

    monkeypatch.setattr(new_mail, "start", start_late)
    monkeypatch.setattr(notifications, "show", lambda title, text: None)
    workspace.home.config.write_text(workspace.home.config.read_text() + "[ui]\nnotify = true\n")
    workspace.reload()
    async with running(workspace) as person:
        store_mail(db, make_mail("Early"), arrived=True)
        await person.see("New mail from Ana Silva")
