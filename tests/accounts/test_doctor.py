import sqlite3
from contextlib import closing

from mailflare_services.config.config_edit import set_values
from mailflare_services.home import Home
from mailflare_tui.cli import health
from tests.support.store import account_toml, run_cli


def failures(result):
    return [line for line in result.stdout.splitlines() if line.startswith("FAIL")]


def test_a_healthy_home_passes_every_check(live, model_server, smtp_server):
    model_server.configure(live)
    result = run_cli(live.home, "doctor")
    assert (result.returncode, failures(result)) == (0, [])
    for subject in ("configuration", "work: secret", "work: IMAP", "work: SMTP", "store", "model"):
        assert f"ok    {subject}" in result.stdout
    assert not smtp_server.deliveries


def test_each_fault_is_reported_with_its_fix_and_none_hides_another(
    live, imap_server, model_server
):
    wrong = account_toml(imap_port=imap_server.port, password_command="echo hunter2")
    live.home.config.write_text(wrong + account_toml("other", password_command="exit 4"))
    model_server.configure(live, model="absent")
    result = run_cli(live.home, "doctor")

    imap, smtp, secret, model = failures(result)
    assert "refused the login" in imap and "`password_command`" in imap
    assert "refused the connection" in smtp and "[accounts.work.smtp]" in smtp
    assert "status 4" in secret
    assert "ollama pull absent" in model
    assert result.returncode == 1
    assert "hunter2" not in result.stdout + result.stderr


def test_a_broken_configuration_is_status_2_and_names_the_line(home):
    home.config.write_text(account_toml().replace("address", "adress"))
    result = run_cli(home, "doctor")
    assert result.returncode == 2
    assert "line 2" in failures(result)[0]
    assert "ok    store" in result.stdout


def test_an_empty_home_says_how_to_start_and_stays_empty(tmp_path):
    result = run_cli(Home.at(tmp_path / "new"), "doctor")
    assert result.returncode == 2
    assert "run `mailflare` to add one" in result.stdout
    assert not (tmp_path / "new").exists()


def test_a_newer_or_damaged_store_fails(home):
    with closing(sqlite3.connect(home.database)) as connection:
        connection.execute("PRAGMA user_version = 99")
    [finding] = health.check_store(home.database)
    assert (finding.level, "Upgrade Mailflare" in finding.text) == ("FAIL", True)

    home.database.write_bytes(b"not a database" * 100)
    [finding] = health.check_store(home.database)
    assert (finding.level, "mailflare repair" in finding.text) == ("FAIL", True)


def test_automatic_drafts_without_a_model_are_pointed_out(workspace):
    set_values(workspace.home.config, ("accounts", "work", "auto_draft"), {"enabled": True})
    notes = [
        finding.text
        for finding in health.check_model(workspace.reload())
        if finding.level == "note"
    ]
    assert notes == ["Automatic drafts need a model; press M in the app."]


def test_a_clash_of_keys_is_pointed_out(workspace):
    set_values(workspace.home.config, ("keys",), {"accounts.open": "J"})
    findings = health.check_configuration(workspace.home, workspace.reload())
    assert any("clashes with jobs.open" in finding.text for finding in findings)
