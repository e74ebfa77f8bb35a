import base64
import ssl

import pytest

from mailflare_services.accounts.secrets import Credential
from mailflare_services.authority import outbox as persons
from mailflare_services.drafts import blobs
from mailflare_services.model import clock
from mailflare_services.model.errors import Conflict, LoginRefused, ProviderUnavailable
from mailflare_services.model.mail import Address
from mailflare_services.sending import outbox, sent_copies, smtp
from mailflare_services.store import emails
from tests.support.store import client, store_mail
from tests.support.writing import (
    HANG_UP,
    approve_draft,
    deliver,
    outbox_items,
    outbox_states,
    read_mail,
    stored,
    write_draft,
)


def queue(workspace, *to, **fields):
    return approve_draft(workspace, write_draft(workspace, *to, **fields).id)


def act(workspace, action):
    [item] = outbox_items(workspace)
    with workspace.db.write(durable=True) as tx:
        action(tx, item)


def test_the_server_gets_exactly_the_approved_bytes_once(live, smtp_server):
    approved = queue(live, body="Dots:\n.\n..\n.end\nFrom here")

    assert deliver(live) == deliver(live, ignore_backoff=True) == []

    [received] = smtp_server.deliveries
    assert received.data == approved.raw
    assert (received.sender, received.recipients) == ("me@example.com", ["ana@example.org"])
    assert stored(live, approved.draft.id).state == "sent"


def test_bcc_recipient_gets_the_mail_and_is_named_only_in_the_sent_copy(live, smtp_server):
    queue(live, bcc="Raj <raj@example.org>")

    deliver(live)

    [received] = smtp_server.deliveries
    assert received.recipients == ["ana@example.org", "raj@example.org"]
    assert b"raj" not in received.data.lower().replace(
        read_mail(received.data)["Message-ID"].encode(), b""
    )
    with live.db.write() as tx:
        [copy] = [sent_copies.get(tx, id) for id in sent_copies.unfiled_ids(tx, "work")]
        assert copy.raw == b"Bcc: raj@example.org\r\n" + received.data
        sent_copies.mark_filed(tx, copy.id)
        assert sent_copies.unfiled_ids(tx, "work") == []


def test_international_names_and_addresses_are_delivered(live, smtp_server):
    queue(live, "Jürgen <j@straße.example>, 张伟 <张伟@example.org>", subject="Grüße 你好")

    assert deliver(live) == []

    [received] = smtp_server.deliveries
    assert received.recipients == ["j@xn--strae-oqa.example", "张伟@example.org"]
    assert read_mail(received.data)["Subject"] == "Grüße 你好"


def test_an_international_address_fails_plainly_without_smtputf8(moody_smtp):
    moody_smtp.extensions = ["8BITMIME"]
    queue(moody_smtp.workspace, "张伟@example.org")

    [problem] = deliver(moody_smtp.workspace)

    assert "SMTPUTF8" in problem and "张伟@example.org" in problem
    assert outbox_states(moody_smtp.workspace) == ["failed"]


@pytest.mark.parametrize(
    ("step", "fault"),
    [
        *((step, HANG_UP) for step in ("greeting", "EHLO", "AUTH", "MAIL", "DATA")),
        ("greeting", "421 busy"),
        ("AUTH", "454 try later"),
        ("MAIL", "451 try later"),
        ("RCPT raj@example.org", "450 greylisted"),
        ("DATA", "451 try later"),
        ("dot", "451 not taken"),
    ],
)
def test_a_fault_before_the_mail_is_taken_is_retried_after_a_wait(moody_smtp, later, step, fault):
    workspace = moody_smtp.workspace
    moody_smtp.faults[step] = fault
    queue(workspace, "ana@example.org, raj@example.org")

    [problem] = deliver(workspace)

    assert "tried again" in problem
    [item] = outbox_items(workspace)
    assert item.state == "queued" and item.retry_at > item.due and not moody_smtp.deliveries
    later(10)
    assert deliver(workspace) == []
    [received] = moody_smtp.deliveries
    assert len(received.recipients) == 2


def test_a_connection_lost_in_the_middle_of_a_large_mail_is_retried(moody_smtp):
    workspace = moody_smtp.workspace
    moody_smtp.faults["body"] = HANG_UP
    with workspace.db.write() as tx:
        large = blobs.keep(tx, "large.bin", "application/octet-stream", bytes(12_000_000))
    queue(workspace, attachments=(large,))

    deliver(workspace)

    assert outbox_states(workspace) == ["queued"] and not moody_smtp.deliveries


@pytest.mark.parametrize("fault", [HANG_UP, "what?"])
def test_a_lost_final_answer_is_unknown_and_never_resent(moody_smtp, later, fault):
    workspace = moody_smtp.workspace
    moody_smtp.faults["dot"] = fault
    queue(workspace)

    [problem] = deliver(workspace)
    later(clock.DAY)
    deliver(workspace, ignore_backoff=True)

    assert "may or may not" in problem
    assert outbox_states(workspace) == ["unknown"] and len(moody_smtp.deliveries) == 1


def test_the_person_settles_unknown_mail_as_sent(moody_smtp):
    workspace = moody_smtp.workspace
    moody_smtp.faults["dot"] = HANG_UP
    queue(workspace)
    deliver(workspace)

    act(workspace, persons.mark_sent)

    deliver(workspace)
    assert outbox_states(workspace) == ["sent"] and len(moody_smtp.deliveries) == 1
    assert outbox_items(workspace) == []


def test_unknown_mail_goes_again_only_after_a_new_approval_and_keeps_its_id(moody_smtp):
    workspace = moody_smtp.workspace
    moody_smtp.faults["dot"] = HANG_UP
    draft = queue(workspace).draft
    deliver(workspace)

    act(workspace, persons.take_back)
    deliver(workspace)
    assert len(moody_smtp.deliveries) == 1
    approve_draft(workspace, draft.id)
    deliver(workspace)

    first, second = (read_mail(delivery.data)["Message-ID"] for delivery in moody_smtp.deliveries)
    assert first == second


def test_a_refused_recipient_is_named_and_the_others_get_the_mail(moody_smtp):
    workspace = moody_smtp.workspace
    moody_smtp.faults["RCPT gone@example.org"] = "550 \x1b[2Jno such user"
    queue(workspace, "ana@example.org, gone@example.org")

    [problem] = deliver(workspace)

    assert "gone@example.org" in problem and "no such user" in problem and "\x1b" not in problem
    assert [delivery.recipients for delivery in moody_smtp.deliveries] == [["ana@example.org"]]
    with workspace.db.read() as tx:
        assert outbox.counts(tx).problems == 1
    act(workspace, persons.mark_sent)
    assert outbox_items(workspace) == []


@pytest.mark.parametrize("step", ["MAIL", "RCPT ana@example.org", "DATA", "dot"])
def test_a_refusal_fails_that_mail_and_not_the_next(moody_smtp, step):
    workspace = moody_smtp.workspace
    moody_smtp.faults[step] = "550 not wanted"
    refused = queue(workspace)
    queue(workspace, "raj@example.org")

    [problem] = deliver(workspace)

    assert "not wanted" in problem
    assert outbox_states(workspace) == ["failed", "sent"]
    act(workspace, persons.take_back)
    assert stored(workspace, refused.draft.id).state == "open"


def test_the_size_limit_is_checked_before_anything_is_sent(moody_smtp):
    moody_smtp.extensions.append("SIZE 1000")
    queue(moody_smtp.workspace, body="word " * 500)

    [problem] = deliver(moody_smtp.workspace)

    assert "limit is 1.0 kB" in problem
    assert not [line for line in moody_smtp.commands if line.startswith("MAIL")]


def test_a_wrong_password_is_not_hammered(moody_smtp, later):
    workspace = moody_smtp.workspace
    moody_smtp.faults["AUTH"] = "535 wrong"
    queue(workspace), queue(workspace)

    assert "refused the login" in deliver(workspace)[0]
    later(10 * clock.MINUTE)
    deliver(workspace)

    assert len([line for line in moody_smtp.commands if line.startswith("AUTH")]) == 1
    assert deliver(workspace, ignore_backoff=True) == [] and len(moody_smtp.deliveries) == 2


def test_mail_approved_offline_goes_out_in_order(moody_smtp):
    workspace = moody_smtp.workspace
    moody_smtp.faults["greeting"] = HANG_UP
    queue(workspace, subject="First")
    deliver(workspace)
    queue(workspace, subject="Second")

    deliver(workspace)

    assert [read_mail(delivery.data)["Subject"] for delivery in moody_smtp.deliveries] == [
        "First",
        "Second",
    ]


def test_nothing_leaves_while_it_can_be_undone_or_before_its_time(live, smtp_server, later):
    approve_draft(live, write_draft(live, subject="Soon").id, undo_seconds=600)
    morning = int(clock.now()) + 30 * clock.DAY
    approve_draft(live, write_draft(live, subject="Later").id, send_at=morning)

    deliver(live, ignore_backoff=True)
    assert not smtp_server.deliveries
    later(601)
    deliver(live)
    assert len(smtp_server.deliveries) == 1
    later(30 * clock.DAY)
    deliver(live)

    assert read_mail(smtp_server.deliveries[1].data)["Date"].datetime.timestamp() == morning


def test_an_undo_during_the_upload_still_stops_the_mail(moody_smtp):
    workspace = moody_smtp.workspace
    moody_smtp.faults["DATA"] = lambda: act(workspace, persons.take_back)
    queue(workspace)

    assert deliver(workspace) == []

    assert outbox_states(workspace) == ["cancelled"] and not moody_smtp.deliveries


def test_undo_is_refused_once_the_mail_has_gone(live):
    queue(live)
    [item] = outbox_items(live)
    deliver(live)

    with pytest.raises(Conflict, match="too late"), live.db.write() as tx:
        persons.take_back(tx, item)


def test_after_a_restore_unfinished_mail_is_unknown(live, smtp_server):
    queue(live)
    with live.db.write() as tx:
        assert persons.mark_unfinished_unknown(tx) == 1

    deliver(live, ignore_backoff=True)

    assert outbox_states(live) == ["unknown"] and not smtp_server.deliveries


def test_the_original_is_marked_answered_once_the_reply_is_sent(live):
    original = store_mail(live.db)
    made = live.toolbox.call(client(), "draft_reply", {"email_id": original.id, "body": "Yes"})
    approve_draft(live, made.data["draft_id"])

    def answered():
        with live.db.read() as tx:
            return emails.get(tx, original.id).answered

    assert not answered()
    deliver(live)
    assert answered()


def test_an_alias_is_the_envelope_sender(live, smtp_server):
    account = live.settings.accounts["work"]
    live.settings.accounts["work"] = account.model_copy(update={"aliases": ("sales@example.com",)})
    queue(live, sender=Address("Me", "sales@example.com"))

    deliver(live)

    assert smtp_server.deliveries[0].sender == "sales@example.com"


def test_checking_the_login_sends_nothing(live, smtp_server):
    account = live.settings.accounts["work"]

    smtp.check_login(account, Credential("secret"))
    with pytest.raises(LoginRefused):
        smtp.check_login(account, Credential("wrong"))

    assert not smtp_server.deliveries


def test_a_token_logs_in_with_xoauth2(moody_smtp):
    smtp.check_login(moody_smtp.workspace.settings.accounts["work"], Credential("t0k", oauth=True))

    [login] = [line for line in moody_smtp.commands if line.startswith("AUTH XOAUTH2")]
    assert b"auth=Bearer t0k" in base64.b64decode(login.split()[-1])


def secured(workspace, **keys):
    account = workspace.settings.accounts["work"]
    return account.model_copy(update={"smtp": account.smtp.model_copy(update=keys)})


def test_no_password_is_sent_when_starttls_is_not_offered(moody_smtp):
    with pytest.raises(ProviderUnavailable, match="offers no STARTTLS, so the password was not"):
        smtp.check_login(secured(moody_smtp.workspace, security="starttls"), Credential("secret"))

    assert not [line for line in moody_smtp.commands if line.startswith("AUTH")]


@pytest.mark.parametrize("security", ["tls", "starttls"])
def test_mail_goes_over_tls_only_to_a_trusted_certificate(workspace, tmp_path, security):
    import asyncio

    import trustme
    from aiosmtpd.smtp import SMTP

    from mailflare_services.demo.servers import HOST, SmtpServer

    authority, context = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert(HOST).configure_cert(context)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")

    class Secure(SmtpServer):
        async def _listen(self):
            upgrade = context if security == "starttls" else None
            options = {"authenticator": self._authenticate, "auth_require_tls": bool(upgrade)}
            return await asyncio.get_running_loop().create_server(
                lambda: SMTP(self, hostname="localhost", tls_context=upgrade, **options),
                HOST,
                0,
                ssl=None if upgrade else context,
            )

    raw = b"Subject: Large\r\n\r\n" + (b"x" * 900 + b"\r\n") * 1000
    mail = smtp.Mail("me@example.com", ("ana@example.org",), raw)
    with Secure("me@example.com", "secret") as server:
        account = secured(workspace, security=security, port=server.port)
        with pytest.raises(ProviderUnavailable, match="not trusted"):
            smtp.send(account, Credential("secret"), mail, lambda: None, lambda _: None)
        account = secured(
            workspace, security=security, port=server.port, ca_file=tmp_path / "ca.pem"
        )
        smtp.send(account, Credential("secret"), mail, lambda: None, lambda _: None)

    assert [delivery.data for delivery in server.deliveries] == [raw]
