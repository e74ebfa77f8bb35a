import pytest

from mailflare_services.accounts import enrolment, secrets
from mailflare_services.config.config_edit import remove_table, set_values
from mailflare_services.config.config_file import load_settings
from mailflare_services.config.settings import Account
from mailflare_services.store import accounts
from tests.support.store import account_toml


def test_a_name_is_reused_only_for_the_same_address(workspace):
    workspace.home.config.write_text(account_toml("example", "me@example.com"))
    workspace.reload()
    remove_table(workspace.home.config, ("accounts", "example"))
    with workspace.db.read() as tx:
        stored = [status for status in accounts.statuses(tx) if status.account == "example"]
    settings = workspace.reload()
    assert enrolment.key_for("Me@example.com", settings, stored) == "example"
    assert enrolment.key_for("a.b@example.org", settings, stored) == "example-a-b"


def test_a_secret_that_another_account_uses_is_kept(home, keyring_file):
    home.config.write_text(account_toml("one") + account_toml("two"))
    for key in ("one", "two"):
        set_values(home.config, ("accounts", key), {"password_command": None})
    keyring_file.set_password("mailflare", "me@example.com", "shared")
    one, two = load_settings(home.config).accounts.values()
    enrolment.remove(home.config, one)
    assert keyring_file.entries()
    enrolment.remove(home.config, two)
    assert not keyring_file.entries()


def at(host, key="one"):
    table = {"address": "me@example.com", "imap": {"host": host}, "smtp": {"host": host}}
    return Account(key=key, **table), table


def test_two_accounts_with_one_address_keep_their_own_passwords(home, keyring_file):
    keyring_file.set_password("mailflare", "me@example.com", "older")
    old, new = at("mail.example.com"), at("mail.example.net", "two")
    enrolment.save(home.config, *old, "", None)
    enrolment.save(home.config, *new, "newer", None)

    assert [secrets.credential(account).secret for account, _ in (old, new)] == ["older", "newer"]
    enrolment.save(home.config, *old, "changed", old[0])
    enrolment.remove(home.config, new[0])
    assert keyring_file.entries() == {"imap:mail.example.com/me@example.com": "changed"}


def test_a_password_follows_an_edited_host_only_within_its_provider(keyring_file):
    keyring_file.set_password("mailflare", "me@example.com", "kept")
    before, near, far = (at(h)[0] for h in ("a.example.com", "b.example.com", "a.example.net"))

    assert enrolment.carried_password(before, near, "imap") == "kept"
    with pytest.raises(enrolment.BadField, match="is needed"):
        enrolment.carried_password(before, far, "imap")
