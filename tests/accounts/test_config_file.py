import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mailflare_services.config.config_edit import remove_table, set_values
from mailflare_services.config.config_file import load_settings, parse_settings
from mailflare_services.model.errors import ConfigError

CLEAN = """\
# My mail
[accounts.work]
address = "me@example.com"  # the main one
aliases = ["ada@example.com"]
password_command = "pass show mail"

[accounts.work.imap]
host = "imap.example.com"
port = 993

[accounts.work.smtp]
host = "smtp.example.com"
security = "starttls"

# How long I can undo
[sending]
undo_seconds = 5
"""


@pytest.fixture
def path(tmp_path):
    (path := tmp_path / "config.toml").write_text(CLEAN)
    return path


def test_only_the_address_and_the_hosts_are_needed(path):
    path.write_text(
        '[accounts.a]\naddress="me@example.com"\nimap.host="i.test"\nsmtp.host="s.test"'
    )
    account = load_settings(path).accounts["a"]
    assert (account.imap.port, account.smtp.port, account.imap.security) == (993, 465, "tls")
    assert account.imap.username == account.smtp.username == "me@example.com"


def test_the_default_port_follows_the_security(path):
    assert load_settings(path).accounts["work"].smtp.port == 587


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("# My mail", "\ufeff# My mail"),
        ("\n", "\r\n"),
        ("\n", "  \n\n"),
        ("port = 993", 'port = " 993"'),
        ('"starttls"', '"STARTTLS"'),
        ("port = 993", 'security = "SSL/TLS"'),
        ("host =", "Host ="),
        ("accounts.work.imap", "accounts.work.IMAP"),
        ("[accounts", "[Accounts"),
        ("password_command", "password-command"),
        ('["ada@example.com"]', '"ada@example.com"'),
        ('["ada@example.com"]', '" ada@example.com; "'),
        ('"imap.example.com"', '" IMAP.Example.com "'),
    ],
)
def test_the_file_as_people_save_it_reads_like_a_clean_one(path, old, new):
    clean = load_settings(path)
    path.write_bytes(CLEAN.replace(old, new).encode())
    assert load_settings(path) == clean


def test_an_accent_that_was_pasted_as_its_own_character_joins_its_letter(path):
    path.write_text(CLEAN.replace("me@", "jo\u0308rg@"), encoding="utf-8")

    assert load_settings(path).accounts["work"].address == "j\u00f6rg@example.com"


@pytest.mark.parametrize(
    ("typed", "meant"), [("~/ca.pem", Path.home() / "ca.pem"), ("ca.pem", Path("/etc/mf/ca.pem"))]
)
def test_paths_start_at_the_home_or_at_the_files_folder(typed, meant):
    text = CLEAN.replace("port = 993", f'ca_file = "{typed}"')
    assert parse_settings(text, Path("/etc/mf/config.toml")).accounts["work"].imap.ca_file == meant


def test_binding_ids_need_no_quotes(path):
    path.write_text('[keys]\nthread.archive = "y"\n"thread.trash" = ["d", "delete"]')
    assert load_settings(path).keys == {"thread.archive": "y", "thread.trash": "d,delete"}


@pytest.mark.parametrize(
    ("old", "new", "line", "says"),
    [
        ("address =", "adress =", 3, "did you mean `address`?"),
        ('host = "smtp', 'server = "smtp', 12, "did you mean `host`?"),
        ("[sending]", "[sendng]", 16, "did you mean `sending`?"),
        ("port = 993", 'signature = """\nAda\nport\n"""', 9, "move it below [accounts.work]"),
        ("port = 993", "zzz = 1", 9, "its keys are host, security, port"),
        ("port = 993", 'port = "imaps"', 9, "must be a whole number"),
        ("port = 993", "port = 99999", 9, "must be at most 65535"),
        ("port = 993", 'security = "none"', 9, "only for this computer"),
        ("port = 993", 'Host = "other.example.com"', 7, "`host` twice"),
        ("port = 993", 'host = "other.example.com"', 9, "already set"),
        ('"starttls"', '"maybe"', 13, "must be 'tls', 'starttls' or 'none'"),
        ('"starttls"', "starttls", 13, 'key = "quoted text"'),
        ('"starttls"', "“starttls”", 13, "curly quotes"),
        ('"imap.example.com"', '"imaps://imap.example.com:993"', 8, "the port is `port`"),
        ('host = "imap.example.com"', "", 7, "needs `host`"),
        ("[accounts.work.smtp]", "[accounts.other.imap]", 2, "has no SMTP server"),
        ('"me@example.com"', '"Me <me@example.com>"', 3, "one bare address"),
        ("aliases =", 'key = "other"\naliases =', 2, "has no `key`"),
        ("accounts.work", 'accounts."../work"', 2, "needs a name"),
        ("undo_seconds = 5", "markdown = True", 17, "true or false"),
        ("[sending]", "[[sending]]", 16, "starts with [sending]"),
    ],
)
def test_a_fault_names_its_line_and_its_fix(path, old, new, line, says):
    path.write_text(CLEAN.replace(old, new))
    with pytest.raises(ConfigError) as raised:
        load_settings(path)
    assert f"config.toml, line {line}: " in str(raised.value)
    assert says in str(raised.value)


@pytest.mark.parametrize(
    "line", ['password = "hunter2"', "password_command = hunter2", 'organize = "hunter2"']
)
def test_no_fault_quotes_a_value(path, line):
    path.write_text(CLEAN.replace('password_command = "pass show mail"', line))
    with pytest.raises(ConfigError, match="line 5") as raised:
        load_settings(path)
    assert "hunter2" not in str(raised.value)


@pytest.mark.parametrize(
    ("data", "says"),
    [(CLEAN.encode("utf-16"), "UTF-8"), (b"#" * 300_000, "larger"), (b"a=" + b"[" * 9000, "deep")],
    ids=["utf-16", "huge", "nested"],
)
def test_a_file_that_cannot_be_read_says_why(path, data, says):
    path.write_bytes(data)
    with pytest.raises(ConfigError, match=says):
        load_settings(path)


@given(st.integers(0, len(CLEAN)), st.integers(0, 30), st.text(max_size=8))
def test_a_damaged_file_gives_settings_or_one_line(start, length, text):
    try:
        settings = parse_settings(CLEAN[:start] + text + CLEAN[start + length :], Path("c.toml"))
    except ConfigError as error:
        assert len(str(error).splitlines()) == 1
    else:
        assert all("@" in account.address for account in settings.accounts.values())


def test_reading_loads_no_library_for_writing_or_secrets(path):
    code = (
        "import sys, pathlib; from mailflare_services.config.config_file import load_settings;"
        f"load_settings(pathlib.Path({str(path)!r}));"
        "print({'tomlkit', 'keyring', 'httpx', 'difflib'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


def test_an_edit_keeps_comments_spelling_and_line_ends(path):
    original = CLEAN.replace("address =", "Address =").replace("\n", "\r\n")
    path.write_bytes(original.encode())
    set_values(path, ("accounts", "work"), {"address": "new@example.com", "imap": {"port": None}})
    expected = original.replace("me@", "new@").replace("port = 993\r\n", "")
    assert path.read_bytes() == expected.encode()
    assert path.stat().st_mode & 0o077 == 0


def test_an_edit_that_would_break_the_file_changes_nothing(path):
    with pytest.raises(ConfigError, match="whole number"):
        set_values(path, ("sending",), {"undo_seconds": "soon"})
    assert path.read_text() == CLEAN


def test_a_linked_file_stays_linked(path, tmp_path):
    (link := tmp_path / "link.toml").symlink_to(path)
    set_values(link, ("mcp",), {"http": True})
    assert link.is_symlink()
    assert load_settings(path).mcp.http


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN + '[accounts.home]\naddress="a@b.test"\nimap={host="i.test"}\nsmtp.host="s.test"',
        "",
    ],
    ids=["plain", "scattered", "empty"],
)
def test_adding_changing_and_removing_an_account_leaves_the_rest(path, text):
    path.write_text(text)
    before = load_settings(path)
    servers = {"imap": {"host": "i.test"}, "smtp": {"host": "s.test"}}
    set_values(path, ("accounts", "new"), {"address": "new@example.com", **servers})
    for key in load_settings(path).accounts:
        set_values(path, ("accounts", key, "auto_draft"), {"enabled": True})
        set_values(path, ("accounts", key), {"name": "Ada", "smtp": {"port": 2525}})
    for account in load_settings(path).accounts.values():
        assert (account.auto_draft.enabled, account.name, account.smtp.port) == (True, "Ada", 2525)

    remove_table(path, ("accounts", "new"))
    assert load_settings(path).accounts.keys() == before.accounts.keys()
    assert path.read_text().count("#") == text.count("#")


def test_removing_a_table_keeps_the_comment_above_the_next(path):
    remove_table(path, ("accounts", "work"))
    assert not load_settings(path).accounts
    assert "# How long I can undo\n[sending]" in path.read_text()
    assert "# My mail" in path.read_text()


def test_a_new_table_does_not_part_a_comment_from_its_own(path):
    set_values(path, ("accounts", "work", "auto_draft"), {"enabled": True})
    assert "# How long I can undo\n[sending]" in path.read_text()


def test_a_new_key_does_not_part_a_comment_from_the_table_below(path):
    path.write_text(CLEAN.replace("[accounts.work.imap]", "# Incoming\n[accounts.work.imap]"))
    set_values(path, ("accounts", "work"), {"name": "Ada"})
    assert 'name = "Ada"\n\n# Incoming\n[accounts.work.imap]' in path.read_text()
