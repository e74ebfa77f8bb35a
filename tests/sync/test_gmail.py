"""Gmail's habits, on an imitation."""

import re
from pathlib import Path

import pytest

from mailflare_services.accounts import providers
from mailflare_services.authority import filing
from tests.support.label_server import ALL, SENT, TRASH
from tests.support.store import make_mail
from tests.support.sync import mailbox_on
from tests.support.writing import approve_draft, write_draft


@pytest.fixture
def box(request, home, smtp_server):
    with mailbox_on("gmail", request, home, smtp_server.port) as mailbox:
        yield mailbox


@pytest.fixture
def gmail(box):
    return box.backend


def shown_in(box, subject):
    return {folder.name for folder in box.email(subject).folders}


def test_a_message_under_many_labels_is_fetched_and_stored_once(gmail, box):
    gmail.receive(make_mail("a"), "INBOX", "Work")

    box.sync()

    assert shown_in(box, "a") == {"INBOX", "Work", ALL}
    assert len(box.proxy.sent("BODY")) == box.value("SELECT count(*) FROM messages") == 1


def test_archiving_removes_the_inbox_label_and_undo_puts_it_back(gmail, box):
    message = gmail.receive(make_mail("a"), "INBOX", "Work")
    box.sync()

    action = box.move("a", "INBOX", "archive")
    box.sync()
    assert gmail.labels(message) == shown_in(box, "a") == {"Work", ALL}

    with box.db.write() as tx:
        filing.undo(tx, action)
    box.sync()
    assert gmail.labels(message) == shown_in(box, "a") == {"INBOX", "Work", ALL}
    assert not box.proxy.sent("Deleted")


def test_trashing_takes_every_label_off(gmail, box):
    message = gmail.receive(make_mail("a"), "INBOX", "Work")
    box.sync()

    box.move("a", "INBOX", "trash")
    box.sync()

    assert gmail.labels(message) == shown_in(box, "a") == {TRASH}


def test_sent_gets_no_second_copy_even_if_gmail_files_its_own_late(gmail, box, smtp_server):
    approve_draft(box.workspace, write_draft(box.workspace).id)
    box.sync()
    gmail.receive(smtp_server.deliveries[0].data, SENT)
    box.sync()

    assert not box.proxy.sent("^APPEND")
    assert box.subjects(SENT) == ["Plans"]


def test_providers_are_found_by_domain_and_by_either_host():
    assert providers.for_domain("GoogleMail.com").name == "Gmail"
    assert providers.for_host("SMTP.office365.com.").files_sent
    assert providers.for_host("127.0.0.1") is providers.for_domain("example.org") is None


def test_the_providers_page_has_every_provider_with_its_servers():
    page = (Path(__file__).parents[2] / "docs" / "providers.md").read_text()
    for provider in providers.PROVIDERS:
        servers = ".*".join(re.escape(f"{s.host}:{s.port}") for s in (provider.imap, provider.smtp))
        assert re.search(rf"\| {re.escape(provider.name)} \|.*{servers}", page), provider.name
