"""A search for half-remembered words."""

import sys
import threading

from mailflare_services.search import ranked
from mailflare_services.search.meaning import download
from mailflare_services.search.meaning.model_files import ModelUnavailable
from tests.support.app import running
from tests.support.mailbox import inbox, now, places
from tests.support.store import make_mail, store_mail


async def test_a_question_finds_close_matches_that_every_action_works_on(workspace, db):
    text = "Greetings. " * 40 + "We print 500 copies for 90 euros."
    quote = store_mail(db, make_mail("Our offer", text, sender="oskar@x.org"), folder="Quotes")
    store_mail(db, make_mail("More copies", "Another 500 copies."), folder="Quotes")
    inbox(db, "Lunch")
    async with running(workspace, size=(80, 24)) as person:
        await person.type("/how much is the printing\n")
        await person.see("Close matches")
        await person.see("We print 500 copies")
        await person.see("(24 MB) from huggingface.co")
        passage = person.app.mail.listing.widget.draw_passage(0, 79)
        assert [text for text, look in passage if "match" in look] == ["print"]

        await person.type("*")
        await person.see("Nothing matches exactly. Select")
        await person.type("#to do\n")
        await person.see("#to-do")
        await person.type("z")
        await person.see_no("#to-do")
        await person.type("btomorrow\n")
        await person.see("Snoozed 1 thread")
        assert places(db, quote) == ["INBOX"] and now(db, quote).labels == ()

        await person.type("~")
        await person.see("More copies")
        await person.press("escape")
        await person.see("how much is the printing")
        await person.press("ctrl+o")
        await person.see("best first")

        await person.type("/fr\tos\t\n")
        await person.until(lambda: person.app.selection.query == "from:oskar@x.org ")
        await person.type("/lunchh\n")
        await person.see("Lunch")
        assert not person.sees("huggingface")


async def test_a_plain_install_is_not_offered_what_it_cannot_turn_on(workspace, db, monkeypatch):
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    inbox(db, "Printing")
    async with running(workspace, size=(80, 24)) as person:
        await person.type("/printed\n")
        await person.see("Search by meaning is an extra; ctrl+w says how to install it.")

        await person.press("ctrl+w")
        await person.see("needs the extra `meaning`")


async def test_no_key_waits_for_a_ranking_and_a_late_one_is_dropped(workspace, db, monkeypatch):
    inbox(db, "Printing", "Lunch")
    began, release, close_matches = threading.Event(), threading.Event(), ranked.close_matches

    def slow(*arguments, **options):
        began.set()
        release.wait(30)
        return close_matches(*arguments, **options)

    def fail(data, settings, progress):
        progress(1_000_000, 4_000_000)
        failing.wait(30)
        raise ModelUnavailable("The model could not be fetched.")

    failing = threading.Event()
    monkeypatch.setattr(ranked, "close_matches", slow)
    monkeypatch.setattr(download, "ensure", fail)
    async with running(workspace, size=(80, 24)) as person:
        await person.type("/printed\n")
        await person.see("Looking for close matches")
        await person.until(began.is_set)
        await person.type("/lunch\n")
        await person.see("Body of Lunch")
        release.set()
        await person.until(lambda: not person.app.mail.listing.is_ranking)
        assert not person.sees("Printing")

        await person.press("ctrl+w", "y")
        await person.see("Fetching the model: 1")
        failing.set()
        await person.see("could not be fetched")
        assert not workspace.reload().search.meaning
