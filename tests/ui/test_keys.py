"""Remapping, typing ahead, and the ways to find a command."""

import asyncio
from pathlib import Path

import pytest

from mailflare_services.drafts import revisions
from mailflare_tui.cli.key_reference import reference
from mailflare_tui.features import registry
from mailflare_tui.shell import keys, tasks
from mailflare_tui.shell.keys import Keymap
from tests.support.app import running
from tests.support.mailbox import inbox, now, places
from tests.support.store import client
from tests.support.writing import outbox_states, write_draft

ROOT = Path(__file__).parents[2]


def test_the_key_reference_is_current():
    written = (ROOT / "docs/keys.md").read_text(encoding="utf-8")
    assert written == reference(), "Run: python -m mailflare_tui.cli.key_reference > docs/keys.md"


def test_no_default_keys_clash_and_every_handler_exists():
    used = [
        (binding.screen, key)
        for binding in (*keys.mail_defaults(registry()), *keys.screen_defaults(registry()))
        for key in binding.keys
    ]
    assert [pair for pair in used if used.count(pair) > 1] == []
    features = registry()
    targets = [*map(features.handler, features.commands), *features.screens().values()]
    targets += features.hooks(
        lambda f: [*f.on_start, *f.sidebar, *f.thread_notes, *f.side_pane, *f.on_click]
    )
    assert all(map(callable, targets))
    folders = {path.parent.name for path in ROOT.glob("mailflare_tui/features/*/__init__.py")}
    assert {feature.package.rpartition(".")[2] for feature in features.features} == folders


@pytest.mark.parametrize(
    ("typed", "key"),
    [
        *[
            (spelling, "ctrl+e")
            for spelling in ("ctrl+e", "Ctrl+E", "ctrl-e", "C-e", "^e", "<C-e>", "Ctrl + E")
        ],
        ("shift+e", "E"),
        ("#", "number_sign"),
        ("-", "minus"),
        ("F2", "f2"),
        (" Del, # ", "delete"),
    ],
)
def test_keys_may_be_spelled_as_people_spell_them(typed, key):
    keymap = Keymap(registry(), {"Thread.Archive": typed})
    assert keymap.problems == []
    assert (keymap.command_for(key), keymap.command_for("e")) == ("thread.archive", None)


def test_two_keys_can_be_swapped():
    keymap = Keymap(registry(), {"thread.archive": "d", "thread.trash": "e"})
    assert keymap.problems == []
    assert [keymap.command_for(key) for key in "de"] == ["thread.archive", "thread.trash"]


@pytest.mark.parametrize(
    ("table", "problem"),
    [
        ({"thread.star": "d"}, "d clashes with thread.trash, which loses it"),
        ({"thread.star": "#", "thread.trash": "#"}, "# clashes with thread.star, which keeps it"),
        ({"thread.archiv": "#"}, "did you mean thread.archive?"),
        ({"thread.star": "banana"}, "'banana' is not a key"),
        ({"thread.star": "ctrl+q"}, "ctrl+q always quits"),
        ({"review.reject": "ctrl+y"}, "clashes with review.approve, which keeps it"),
    ],
)
def test_faults_in_the_keys_table_are_named(table, problem):
    assert problem in Keymap(registry(), table).problems[0]


@pytest.mark.parametrize(
    "key", ["y", "enter", "ctrl+m", "ctrl+j", "ctrl+i", "alt+y", "", "ctrl+g,y"]
)
def test_approval_stays_a_chord(key):
    keymap = Keymap(registry(), {"review.approve": key})
    assert "must take a chord" in keymap.problems[0]
    assert keymap.for_screens() == {}


def test_approval_may_move_to_another_chord():
    assert Keymap(registry(), {"review.approve": "Ctrl+G"}).for_screens() == {
        "review.approve": "ctrl+g"
    }


async def test_remapped_keys_work_and_show_in_hints_and_help(workspace, db):
    [email] = inbox(db, "One")
    config = workspace.home.config
    config.write_text(config.read_text() + '[keys]\nthread.archive = "s"\nscreen.back = "b"\n')
    workspace.reload()
    async with running(workspace, size=(160, 45)) as person:
        await person.see("s clashes with thread.star")
        assert person.sees("s archive")
        await person.press("question_mark")
        sheet = person.app.screen.query_one("_Sheet")
        listed = {
            id for section in sheet.sections for group in section.values() for *_, id in group
        }
        assert listed >= person.app.registry.commands.keys()
        await person.see("s Archive")

        await person.type("be:star or\ns")
        await person.until(lambda: places(db, email) == ["Archive"])
        assert now(db, email).flagged


async def test_text_typed_right_after_a_key_lands_in_the_screen_that_it_opens(workspace, db):
    mail = inbox(db, "One", "Two")
    async with running(workspace) as person:
        await person.type("/deed")
        await person.press("escape", "enter")
        await person.type("rdear Ana, seed")
        await person.press("ctrl+q")
    with db.read() as tx:
        [draft] = revisions.listing(tx, ["work"])
    assert draft.content.body.startswith("dear Ana, seed")
    assert [places(db, email) for email in mail] == [["INBOX"]] * 2


async def test_keys_for_a_screen_that_never_comes_are_dropped(workspace, db, monkeypatch):
    monkeypatch.setattr(tasks, "PATIENCE", 0.1)
    [email] = inbox(db, "One")
    async with running(workspace) as person:
        person.app.attempt(asyncio.Event().wait())
        await person.type("dear")
        await person.see("keys typed since were ignored")
        await person.press("s")
        await person.until(lambda: now(db, email).flagged)
    assert places(db, email) == ["INBOX"]


async def test_a_waiting_review_shows_and_a_remapped_chord_alone_approves_it(workspace):
    config = workspace.home.config
    config.write_text(config.read_text() + '[keys]\nreview.approve = "ctrl+g"\n')
    workspace.reload()
    async with running(workspace, size=(80, 24)) as person:
        draft = write_draft(workspace, author="client:agent")
        asked = {"draft_id": draft.id, "expected_revision": 1}
        workspace.toolbox.call(client(), "request_send", asked)
        await person.see("1 to review (v)")

        await person.press("v", "ctrl+g")
        await person.approve()
        assert outbox_states(workspace) == []

        await person.until(lambda: person.app.screen.armed)
        await person.press("ctrl+g")
        await person.see("Outbox 1 (O)")
        assert outbox_states(workspace) == ["queued"]


async def test_text_typed_ahead_for_a_command_that_is_refused_does_not_run_as_commands(workspace):
    [email] = inbox(workspace.db, "One")

    async with running(workspace) as person:
        await person.see(email.subject)
        await person.type("tdesk")  # The message has no attachments; `d` would trash it.
        await person.see("no attachments")

    assert places(workspace.db, email) == ["INBOX"]
