"""Logging in, and reading what a server says."""

import pytest
import trustme
from hypothesis import given
from hypothesis import strategies as st

from mailflare_services.accounts import secrets
from mailflare_services.accounts.secrets import Credential
from mailflare_services.config.settings import Account
from mailflare_services.demo.servers import ImapServer
from mailflare_services.imap import replies
from mailflare_services.imap.session import check_login
from mailflare_services.model.errors import LoginRefused, ProviderUnavailable
from mailflare_services.model.mail import Flags
from tests.support.dovecot import dovecot, free_port
from tests.support.imap_proxy import Proxy
from tests.support.sync import Mailbox, until


def account(port, security="none", **more):
    server = {"host": "127.0.0.1", "port": port, "security": security, "username": "me", **more}
    return Account.model_validate(
        {"key": "work", "address": "me@example.com", "imap": server, "smtp": server}
    )


def test_tls_and_starttls_work_with_a_trusted_certificate_and_only_then(tmp_path, home):
    authority, tls_port = trustme.CA(), free_port()
    authority.cert_pem.write_to_path(trusted := tmp_path / "ca.pem")
    authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(tmp_path / "key")
    with dovecot(tls=(tmp_path / "key", tls_port)) as port:
        for where in ((tls_port, "tls"), (port, "starttls")):
            check_login(account(*where, ca_file=str(trusted)), Credential("secret"))
            with pytest.raises(ProviderUnavailable, match="not trusted"):
                check_login(account(*where), Credential("secret"))

        box = Mailbox(home, port, "me")
        secure = f'port = {tls_port}\nsecurity = "tls"\nca_file = "{trusted}"'
        home.config.write_text(
            box.config().replace(f'port = {box.proxy.port}\nsecurity = "none"', secure)
        )
        box.watch()
        until(lambda: box.status().synced_at)
        box.other.add("a")
        until(lambda: box.subjects() == ["a"], 25)
        assert box.proxy.commands == []
        box.close()


def test_no_password_is_sent_to_a_server_that_offers_no_starttls(imap_server):
    proxy = Proxy(imap_server.port)

    with pytest.raises(ProviderUnavailable, match="offers no STARTTLS"):
        check_login(account(proxy.port, "starttls"), Credential("secret"))

    assert set(proxy.commands) <= {"CAPABILITY"}
    proxy.close()


def test_a_password_may_hold_quotes_and_a_wrong_one_is_named():
    with ImapServer("me", password := 'a "quoted" \\ one') as server:
        check_login(account(server.port), Credential(password))
        with pytest.raises(LoginRefused, match="refused the login"):
            check_login(account(server.port), Credential(password + "x"))


def test_a_password_may_be_in_any_script():
    with dovecot(password="pässwörd") as port:
        check_login(account(port), Credential("pässwörd"))


def test_a_token_is_sent_as_oauthbearer_where_that_is_all_there_is(monkeypatch):
    monkeypatch.setattr(secrets, "renewed", lambda *_: None)
    with dovecot(more="auth_mechanisms = oauthbearer\n") as port:
        check_login(account(port), Credential("secret", oauth=True))
        with pytest.raises(LoginRefused, match="refused the login"):
            check_login(account(port), Credential("revoked", oauth=True))


def test_a_server_that_is_too_busy_is_not_taken_for_a_wrong_password(imap_server):
    proxy = Proxy(imap_server.port)
    proxy.on("^LOGIN", "NO [UNAVAILABLE] Try later")

    with pytest.raises(ProviderUnavailable) as raised:
        check_login(account(proxy.port), Credential("secret"))

    assert not isinstance(raised.value, LoginRefused)
    proxy.close()


def test_fetch_answers_are_read_in_any_order_and_unmoved_by_what_the_mail_says():
    found = replies.fetched(
        {
            "FETCH": [
                (rb"1 (FLAGS (\SEEN UID 9) BODY[] {11}", b"(UID 8 FLAG"),
                b' UID 7 INTERNALDATE " 2-Jan-1970 01:00:00 +0100")',
                rb"2 (FLAGS (\Deleted))",
                b'3 (UID 10 BODY[] "" RFC822.SIZE 0 INTERNALDATE "never")',
            ]
        }
    )

    assert found == {
        7: replies.Fetched(
            7,
            Flags(seen=True, keywords=frozenset({"UID", "9"})),
            received=86_400,
            body=b"(UID 8 FLAG",
        ),
        10: replies.Fetched(10, body=b""),
    }


@given(st.sets(st.integers(1, 60), min_size=1))
def test_a_set_of_uids_is_written_as_ranges_that_read_back(uids):
    line = f'(TAG "a") UID ALL {replies.uid_set(uids)}'.encode()

    assert replies.searched({"ESEARCH": [line]}) == uids
