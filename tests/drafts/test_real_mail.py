"""Answers and forwards of the real messages in ../shared/mail."""

from dataclasses import replace
from pathlib import Path

import pytest

from mailflare_services.drafts import compose, forwarding, revisions, warnings
from mailflare_services.model.callers import PERSON
from mailflare_services.model.mail import Address
from mailflare_services.sending import snapshot
from tests.support.store import store_mail

SAMPLES = sorted((Path(__file__).parents[3] / "shared" / "mail").glob("*.eml"))


@pytest.mark.skipif(not SAMPLES, reason="../shared/mail is absent")
def test_every_real_message_can_be_answered_and_forwarded(workspace):
    account, ana = workspace.settings.accounts["work"], (Address("", "ana@example.org"),)
    for path in SAMPLES:
        raw = path.read_bytes()
        email = store_mail(workspace.db, raw)
        with workspace.db.write() as tx:
            for content in (
                compose.reply(account, email, raw, "Thanks", "all"),
                forwarding.inline(tx, account, email),
                forwarding.as_attachment(tx, account, email),
            ):
                draft = revisions.create(tx, "work", PERSON, replace(content, bcc=ana), email.id)
                taken = snapshot.take(tx, account, draft.id)

                assert taken.shown.subject == content.subject, path.name
                assert taken.shown.text.split() == content.text.split(), path.name
                assert [person.name for person in taken.shown.to] == [
                    person.name for person in content.to
                ]
                names = [file.filename for file in taken.shown.attachments]
                assert sorted(names) == sorted(file.filename for file in content.attachments), (
                    path.name
                )
                assert max(map(len, taken.raw.split(b"\r\n"))) <= 998, path.name
                assert warnings.of(tx, account, taken.draft), path.name
