"""What other clients do reaches the store."""

import itertools
from dataclasses import replace

import pytest

from mailflare_services.accounts import providers
from mailflare_services.store import emails
from mailflare_services.store.database import ChangeWatcher
from mailflare_services.sync import download, scan
from tests.support.habits import rewriting
from tests.support.imap_proxy import CUT
from tests.support.store import make_mail
from tests.support.sync import OtherClient, new_user, on

BODIES = r"BODY\.PEEK\[\]"


def test_a_first_sync_fetches_every_folder_and_marks_nothing_read(box):
    box.other.add("new")
    box.other.add("starred", flags=[r"\Seen", r"\Flagged"])
    box.other.add("old", "Projects", [r"\Answered"])

    box.sync()

    box.agrees()
    assert box.other.picture()["INBOX"] == {"new": set(), "starred": {"seen", "flagged"}}
    assert (box.status().state, box.value("SELECT count(*) FROM arrivals")) == ("idle", 0)


def test_the_newest_of_the_inbox_come_before_anything_else(box, monkeypatch):
    monkeypatch.setattr(scan, "NEWEST", 2)
    for number in range(5):
        box.other.add(f"m{number}")
    shown = []
    box.proxy.on("^LIST", lambda _: shown.append(box.subjects()))

    box.sync()

    assert shown == [["m3", "m4"]]
    box.agrees()


@pytest.mark.parametrize("small_folder", [1000, 0])
def test_flags_moves_and_expunges_made_elsewhere_converge(box, monkeypatch, small_folder):
    monkeypatch.setattr(scan, "SMALL_FOLDER", small_folder)
    for subject in ("read", "moved", "gone", "flagged-deleted"):
        box.other.add(subject)
    box.other.add("unstarred", "Projects", [r"\Flagged"])
    box.sync()
    moved = box.email("moved").id

    box.other.flag("read", "seen")
    box.other.flag("unstarred", "flagged", False, "Projects")
    box.other.move("moved", "INBOX", "Projects")
    box.other.expunge("gone")
    box.other.flag("flagged-deleted", "deleted")
    box.other.add("fresh")
    box.sync()

    box.agrees()
    assert box.email("moved").id == moved
    with box.db.read() as tx:
        assert tx.column("SELECT message FROM arrivals") == [box.email("fresh").key]


def test_mail_that_is_undeleted_elsewhere_comes_back(box):
    box.other.add("back", flags=[r"\Deleted"])
    box.sync()
    assert box.subjects() == []

    [(uid, *_)] = box.other.held("INBOX")
    box.other.imap.remove_flags([uid], [r"\Deleted"])
    box.sync()

    assert box.subjects() == ["back"]


def test_a_shared_or_missing_message_id_loses_no_mail(box):
    for body in ("one", "two"):
        box.other.add("twin", body=body, message_id="<same@example.org>", date=1_700_000_000)
    box.other.add("nameless", message_id="")

    box.sync()

    assert box.folder("INBOX").total == 3


def test_folders_made_renamed_and_deleted_elsewhere_converge(box):
    box.other.add("kept", "Old")
    box.other.add("lost", "Doomed")
    box.sync()
    kept = box.email("kept").id

    box.other.rename("Old", "Entwürfe & 日本語")
    box.other.delete("Doomed")
    box.other.create("2026")
    box.sync()

    box.agrees()
    assert box.email("kept").id == kept
    assert box.email("lost") is None


@on("dovecot", "bare_dovecot")
def test_a_folder_renamed_elsewhere_is_not_fetched_again_and_keeps_its_waiting_changes(box):
    box.other.add("kept", "Old")
    box.other.add("filed")
    box.sync()
    box.other.rename("Old", "New")
    box.proxy.commands.clear()
    box.sync()
    assert not box.proxy.sent(BODIES)

    box.move("filed", "INBOX", "New")
    box.other.rename("New", "Newer")
    box.sync()

    assert box.other.subjects("Newer") == ["filed", "kept"]
    box.agrees()


def test_a_new_uidvalidity_rebinds_and_no_old_uid_is_used(box):
    for subject in "abc":
        box.other.add(subject, "Projects")
    box.sync()
    ids = [box.email(subject).id for subject in "abc"]
    box.flag("a", "flagged")
    box.move("c", "Projects", "INBOX")

    box.other.renumber("Projects")
    box.sync()

    assert box.other.picture()["Projects"] == {"a": {"flagged"}, "b": set()}
    assert box.other.subjects() == ["c"]
    assert [box.email(subject).id for subject in "abc"] == ids
    assert not box.value("SELECT count(*) FROM arrivals")
    box.agrees()


@on("dovecot")
def test_a_folder_whose_uidvalidity_never_holds_does_not_keep_sync_going(box):
    numbers = itertools.count(1)
    box.other.add("a")
    box.sync()
    box.flag("a", "flagged")
    box.proxy.habits.append(rewriting(rb"(?<=\[UIDVALIDITY )\d+", lambda _: b"%d" % next(numbers)))

    assert "keeps renumbering" in " ".join(box.try_sync())
    assert not box.proxy.sent("^UID STORE")


@on("dovecot")
def test_an_account_pointed_at_another_mailbox_uses_none_of_the_old_uids(box):
    box.proxy.habits.append(rewriting(rb"UIDVALIDITY \d+", b"UIDVALIDITY 1"))
    box.other.add("mine")
    box.sync()
    box.move("mine", "INBOX", "Trash")
    user = new_user()
    box.other = OtherClient(box.port, user)
    box.other.add("theirs")

    box.home.config.write_text(box.config(user=user))
    box.try_sync()

    assert box.other.subjects() == box.subjects() == ["theirs"]


@on("dovecot")
def test_a_sync_with_nothing_new_opens_one_folder_and_writes_only_its_time(box):
    box.other.add("a")
    box.other.add("b", "Projects")
    box.sync()
    box.sync()
    box.proxy.commands.clear()
    with box.db.write() as tx:
        tx.run("CREATE TABLE writes (name TEXT)")
        for table in ("placements", "folders", "folder_states", "listings", "fetch_requests"):
            for verb in ("INSERT", "UPDATE", "DELETE"):
                tx.run(
                    f"CREATE TRIGGER {table}_{verb} AFTER {verb} ON {table}"
                    f" BEGIN INSERT INTO writes VALUES ('{table}'); END"
                )
    watcher = ChangeWatcher(box.db)

    box.sync()

    verbs = [command.split()[0] for command in box.proxy.commands if "STATUS" not in command]
    expected = ["LOGIN", "EXAMINE", "UID", "LIST", "NAMESPACE"]
    # Newer versions of imaplib take the capabilities from the greeting.
    assert verbs in (expected, ["CAPABILITY", *expected])
    assert watcher.changed()
    assert box.value("SELECT group_concat(name) FROM writes") is None
    watcher.close()


@on("pymap")
def test_batches_are_bounded_by_bytes_and_go_newest_first(box, monkeypatch):
    monkeypatch.setattr(scan, "NEWEST", 1)
    monkeypatch.setattr(download, "BATCH_BYTES", 25_000)
    for number in range(6):
        box.other.add(f"m{number}", body="words\n" * 1500)
    first = box.other.held("INBOX")[0][0]

    box.sync()

    sets = [command.split()[2] for command in box.proxy.sent(BODIES)]
    assert sets == [
        f"{first + 5}",
        f"{first + 3}:{first + 4}",
        f"{first + 1}:{first + 2}",
        f"{first}",
    ]
    assert len(box.proxy.sent("^UID FETCH.*RFC822.SIZE")) == 1


def test_a_very_large_message_is_fetched_whole_only_on_demand(box, monkeypatch):
    monkeypatch.setattr(download, "LARGE_BYTES", 20_000)
    monkeypatch.setattr(download, "START_BYTES", 2_000)
    raw = make_mail("big", "Intro.", attachments=[("a.bin", "application/zip", b"x" * 50_000)])
    box.other.add("big", raw=raw)
    box.sync()
    start = box.email("big")
    assert (start.complete, start.size, start.snippet) == (False, len(raw), "Intro.")

    box.watch()
    assert box.ask("body", start.id).error == ""

    with box.db.read() as tx:
        assert emails.raw(tx, box.email("big")) == raw
    assert box.email("big").attachments[0].size == 50_000
    assert box.other.picture()["INBOX"] == {"big": set()}


@on("dovecot")
@pytest.mark.parametrize("fault", ["NO [UNAVAILABLE] Server error", CUT])
def test_one_message_that_the_server_cannot_hand_over_stops_no_other(box, fault):
    for subject in "abcde":
        box.other.add(subject)

    def fails_on_c(command):
        low, _, high = command.split()[2].partition(":")
        return fault if int(low) <= 3 <= int(high or low) else None

    box.proxy.on(BODIES, fails_on_c, times=99)
    [problem] = box.try_sync()

    assert "1 message in INBOX could not be fetched" in problem
    assert box.subjects() == list("abde")
    box.proxy.rules.clear()
    box.sync()
    box.agrees()


@on("pymap")
def test_one_message_that_cannot_be_stored_stops_no_other(box, monkeypatch):
    prepare = download.ingest.prepare

    def faulty(account, raw, **details):
        assert b"Subject: b" not in raw
        return prepare(account, raw, **details)

    monkeypatch.setattr(download.ingest, "prepare", faulty)
    for subject in "abc":
        box.other.add(subject)

    assert len(box.try_sync()) == 1
    assert box.subjects() == ["a", "c"]


@pytest.mark.parametrize(
    ("fault", "reason"), [("NO [CORRUPTION] Bad", "Bad"), (CUT, "the connection keeps breaking")]
)
def test_one_folder_that_will_not_open_stops_no_other(box, fault, reason):
    box.other.add("a", "Alpha")
    box.other.add("b", "Beta")
    box.proxy.on('EXAMINE "Alpha"', fault, times=99)

    assert box.try_sync() == [f"Alpha could not be synced: {reason}."]
    assert box.subjects("Beta") == ["b"]


@on("pymap")
def test_a_server_that_wants_to_know_the_client_is_told(box):
    box.other.add("a")
    box.proxy.on("^EXAMINE", lambda _: None if box.proxy.sent("^ID") else "NO Unsafe Login.", 99)

    box.sync()

    assert box.subjects() == ["a"]


def as_provider(monkeypatch, **habits):
    provider = replace(providers.for_domain("fastmail.com"), **habits)
    monkeypatch.setattr(providers, "for_host", lambda _: provider)


@on("pymap")
def test_mail_that_slips_out_of_a_providers_window_is_kept(box, monkeypatch):
    as_provider(monkeypatch, visible_messages=2)
    for subject in "ab":
        box.other.add(subject)
    box.sync()

    box.other.add("c")
    box.other.expunge("a")
    box.sync()

    assert box.subjects() == ["a", "b", "c"]


@on("pymap")
def test_old_mail_keeps_to_a_daily_limit_and_new_mail_does_not(box, monkeypatch, later):
    as_provider(monkeypatch, daily_bytes=1)
    monkeypatch.setattr(scan, "NEWEST", 1)
    monkeypatch.setattr(download, "BATCH_MESSAGES", 1)
    for subject in "abcde":
        box.other.add(subject)
    box.sync()
    today = box.subjects()
    assert "a" not in today
    assert "tomorrow" in box.status().detail

    for subject in "xyz":
        box.other.add(subject)
    box.sync()
    assert box.subjects() == [*today, *"xyz"]

    later(86_400)
    box.sync()
    box.agrees()


@on("pymap")
def test_old_history_and_mail_in_no_folder_are_forgotten_in_time(box, later):
    for subject in ("kept", "gone"):
        box.other.add(subject)
    box.sync()
    box.flag("kept", "seen")
    box.other.expunge("gone")
    box.sync()
    counts = "SELECT (SELECT count(*) FROM messages) || (SELECT count(*) FROM actions)"
    assert box.value(counts) == "21"

    later(31 * 86_400)
    box.sync()

    assert box.value(counts) == "10"


@on("pymap")
def test_a_backlog_is_checkpointed_between_batches_and_stays_searchable(box, monkeypatch):
    monkeypatch.setattr(scan, "NEWEST", 1)
    monkeypatch.setattr(download, "BATCH_MESSAGES", 1)
    for number in range(7):
        box.other.add(f"subject {number}", body="needle")

    box.sync()

    assert box.value("SELECT count(*) FROM search('needle')") == 7
    assert box.value("SELECT count(DISTINCT segid) FROM search_idx") < 7
    assert b"subject 1" in box.db.path.read_bytes()
