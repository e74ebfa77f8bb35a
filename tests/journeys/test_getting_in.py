"""From an empty home to mail on screen, and changing one's mind afterwards."""

import asyncio
from contextlib import closing
from types import SimpleNamespace

import httpx
import pytest
from aiosmtpd.smtp import SMTP

from mailflare_services.accounts.oauth import grants
from mailflare_services.config.config_file import load_settings
from mailflare_services.demo.servers import SmtpServer
from mailflare_tui.runtime.workspace import Workspace
from tests.accounts.imitations import ImapFront, TlsSmtp, autoconfig_xml
from tests.support.app import running
from tests.support.store import account_toml, make_mail, run_cli
from tests.support.writing import approve_draft, deliver, write_draft

SMALL = (80, 24)


@pytest.fixture
def empty(home):
    home.config.write_text("# Written by me\n[sending]\nundo_seconds = 3  # not too long\n")
    workspace = Workspace(home)
    yield workspace
    workspace.close()


@pytest.fixture
def hosted(internet, certificates, imap_server):
    """example.com publishes an autoconfig file, and its servers speak TLS."""
    tls = certificates.server()
    with ImapFront(imap_server, tls=tls) as imap, TlsSmtp(imap.user, "secret", tls) as smtp:
        servers = (("127.0.0.1", server.port, "SSL") for server in (imap, smtp))
        internet.pages["/own/example.com"] = autoconfig_xml(*servers)
        yield SimpleNamespace(imap=imap, smtp=smtp)


async def go_to(person, field):
    for _ in range(30):
        if person.app.focused.id == field:
            return
        await person.press("tab")
    raise AssertionError(f"Tab never reached {field}:\n{person.text()}")


async def fill(person, **fields):
    for field, text in fields.items():
        await go_to(person, field.replace("__", "-"))
        await person.paste(str(text))


async def enter_servers(person, imap, smtp):
    for kind, server in (("imap", imap), ("smtp", smtp)):
        await fill(person, **{f"{kind}__host": "127.0.0.1", f"{kind}__port": server.port})
        await person.press("tab", "left")


async def choose_login(person, label):
    await go_to(person, "method")
    for _ in range(4):
        if not person.sees(f"‹ {label}"):
            await person.press("right")


async def test_first_run_finds_the_servers_tests_them_keeps_the_password_and_shows_mail(
    empty, hosted, imap_server, keyring_file
):
    imap_server.append(make_mail("Your first mail"))
    async with running(empty, size=SMALL, sync=True) as person:
        await person.see("What is your email address?")
        await person.type("me at example\n")
        await person.see("Type one whole address")
        await person.press("ctrl+u")
        await person.type("me@example.com\n")
        await person.see("Servers from the autoconfig file of example.com")
        await person.see(f"127.0.0.1 {hosted.imap.port}")

        await fill(person, name="Ada", password="hunter2")
        await person.press("enter")
        await person.see("refused the login")
        assert "hunter2" not in person.text()
        assert not load_settings(empty.home.config).accounts
        assert not keyring_file.entries()

        await person.type("secret\n")
        await person.see("Your first mail")

    text = empty.home.config.read_text()
    assert "# Written by me" in text and "# not too long" in text and "secret" not in text
    assert keyring_file.entries() == {f"imap:127.0.0.1:{hosted.imap.port}/me@example.com": "secret"}
    assert load_settings(empty.home.config).accounts["example"].name == "Ada"
    assert not hosted.smtp.deliveries
    assert run_cli(empty.home, "doctor").returncode == 0


async def test_without_a_keyring_or_discovery_one_enters_a_command_and_the_servers(
    empty, internet, imap_server, smtp_server
):
    async with running(empty, size=SMALL) as person:
        await person.see("What is your email address?")
        await person.type("me@example.com\n")
        await person.see("No servers were found")
        await person.see("This machine has no keyring")
        await person.press("enter")
        await person.see("Command is needed")
        await person.type("echo secret")
        await enter_servers(person, imap_server, smtp_server)
        await fill(person, smtp__port="seven")
        await person.press("enter")
        await person.see("SMTP port must be a whole number")

        await person.press("ctrl+u")
        await person.type("1\n")
        await person.see("IMAP works")
        await person.see("refused the connection")
        await person.press("ctrl+t")
        await person.until(lambda: empty.settings.accounts)
    account = load_settings(empty.home.config).accounts["example"]
    assert (account.password_command, account.imap.port) == ("echo secret", imap_server.port)


@pytest.mark.parametrize("provider", ["Google", "Microsoft"])
async def test_signing_in_with_oauth_leads_to_mail(
    empty, issuer, bearer_servers, imap_server, opened, provider
):
    imap_server.append(make_mail("Behind the sign-in"))
    async with running(empty, size=SMALL, sync=True) as person:
        await person.see("What is your email address?")
        await person.type("me@example.com")
        await person.press("ctrl+o")
        await person.see("Enter the servers")
        await choose_login(person, provider)
        await fill(person, oauth__client_id="my-client")
        if provider == "Google":
            await fill(person, oauth__client_secret="not-confidential")
        await enter_servers(person, bearer_servers.imap, bearer_servers.smtp)
        await person.press("enter")

        if provider == "Google":
            [link] = await person.until(opened)
            async with httpx.AsyncClient(follow_redirects=True, trust_env=False) as browser:
                await browser.get(link, timeout=30)
        else:
            await person.see("Allow access on this page")
            await person.press("ctrl+t")
            await person.see("WXYZ-1234")
            issuer.device_approved = True
        await person.see("Behind the sign-in")

    grant = grants.load(load_settings(empty.home.config).accounts["example"])
    assert grant.refresh_token in issuer.refresh_tokens
    assert grant.refresh_token not in empty.home.config.read_text()


async def test_an_edit_writes_only_what_changed_and_needs_no_server_for_a_name(workspace):
    before = workspace.home.config.read_text().replace('"Me"', '"Me"  # on my card', 1)
    before = before.replace('password_command = "echo secret"\n', "")
    workspace.home.config.write_text(before)
    async with running(workspace, size=SMALL) as person:
        await person.press(",", "e")
        await person.see("Edit the account work")
        await person.type("Ada\n")
        await person.see("Ada <me@example.com>")
    assert workspace.home.config.read_text() == before.replace('"Me"', '"Ada"', 1)


async def test_a_new_password_is_stored_and_goes_with_its_account(live, keyring_file, imap_server):
    imap_server.append(make_mail("Stays on the server"))
    async with running(live, size=SMALL) as person:
        await person.press(",", "e")
        await person.see("Edit the account work")
        await choose_login(person, "A password")
        await fill(person, password="secret")
        await person.press("enter")
        await person.see("a password in the keyring")
        assert keyring_file.entries() == {
            f"imap:127.0.0.1:{imap_server.port}/me@example.com": "secret"
        }

        await person.press("d", "n", "d")
        assert live.settings.accounts
        await person.press("y")
        await person.see("No account yet")
    assert not keyring_file.entries()
    assert not load_settings(live.home.config).accounts
    assert len(imap_server.messages()) == 1


async def test_set_up_asks_for_the_password_of_a_relay(live, keyring_file):
    class Relay(SmtpServer):
        async def _listen(self):
            options = {"authenticator": self._authenticate, "auth_require_tls": False}
            return await asyncio.get_running_loop().create_server(
                lambda: SMTP(self, hostname="relay", **options), "127.0.0.2", 0
            )

    with Relay("me@example.com", "its own") as relay:
        async with running(live, size=SMALL) as person:
            await person.press(",", "e")
            await person.see("Edit the account work")
            await fill(person, smtp__host="127.0.0.2", smtp__port=relay.port)
            await person.press("enter")
            await person.see("needs a password of its own")
            await person.type("its own\n")
            await person.see("Saved the account work")
        approve_draft(live, write_draft(live).id)
        assert deliver(live) == [] and len(relay.deliveries) == 1
    assert list(keyring_file.entries().values()) == ["its own"]


async def test_an_address_cannot_be_added_twice(workspace, internet):
    async with running(workspace, size=SMALL) as person:
        await person.press(",", "a")
        await person.type("ME@example.com\n")
        await person.see("The account work already has this address")


async def test_an_ended_sign_in_is_renewed_from_the_accounts_screen(
    home, issuer, bearer_servers, opened
):
    text = account_toml(imap_port=bearer_servers.imap.port, smtp_port=bearer_servers.smtp.port)
    text = text.replace('password_command = "echo secret"\n', "")
    text += '[accounts.work.oauth]\nprovider = "microsoft"\nclient_id = "my-client"\n'
    home.config.write_text(text + 'token_file = "work.token"\n')
    issuer.device_approved = True
    with closing(Workspace(home)) as workspace:
        async with running(workspace, size=SMALL) as person:
            await person.press(",", "e", "enter")
            await person.see("Allow access on this page")
            await person.press("ctrl+t")
            await person.see("Saved the account work")
        assert grants.access_token(workspace.settings.accounts["work"]) in issuer.access_tokens


async def test_an_account_with_unsent_mail_is_not_removed(workspace):
    approve_draft(workspace, write_draft(workspace).id)
    async with running(workspace, size=SMALL) as person:
        await person.press(",", "d")
        await person.see("The Outbox holds 1 message of work")
    assert "work" in load_settings(workspace.home.config).accounts


@pytest.mark.parametrize("size", [SMALL, (160, 45)], ids=["80x24", "160x45"])
async def test_set_up_fits_the_screen(empty, internet, keyring_file, snapshot, size):
    async with running(empty, size=size) as person:
        await person.see("Esc back")
        await person.see("What is your email address?")
        assert await person.still_text() == snapshot(name="address")

        await person.type("ada@gmail.com\n")
        for text in ("imap.gmail.com", "smtp.gmail.com", "app password", "settings for Gmail"):
            await person.see(text)
        await person.see_no("enter servers myself")
        assert await person.still_text() == snapshot(name="servers")
    assert not internet.asked


async def test_the_form_has_the_focus_by_the_time_it_is_announced(empty, monkeypatch):
    from mailflare_tui.features.accounts.setup import AccountSetup

    focused, say = [], AccountSetup._say

    def watched(screen, *lines):
        focused.append(screen.focused and screen.focused.id)
        say(screen, *lines)

    monkeypatch.setattr(AccountSetup, "_say", watched)
    async with running(empty, size=SMALL) as person:
        await person.see("What is your email address?")
        await person.type("me@example.com")
        await person.press("ctrl+o")
        await person.see("Enter the servers")

    assert focused == ["name"]
