from datetime import UTC, datetime

import pytest

from mailflare_services.agenda import clashes, events, saving
from mailflare_services.drafts import invitations, revisions
from mailflare_services.mime.read.invitation import Answer
from mailflare_services.mime.read.opened import Opened
from mailflare_services.model.callers import PERSON
from mailflare_services.model.errors import Conflict, InvalidArgument
from mailflare_services.sending import outbox
from mailflare_services.sending.calendar_answers import enter_sent_answers
from tests.support.app import running
from tests.support.invitations import AT_TEN, BERLIN, in_tokyo, invitation_mail  # noqa: F401
from tests.support.store import client, make_mail, store_mail
from tests.support.writing import approve_draft, outbox_items

pytestmark = pytest.mark.usefixtures("in_tokyo")

# The invitation is on Monday 6 July 2026, from 08:00 to 09:30 UTC.
NINE_UTC = "DTSTART:20260706T090000Z\nDTEND:20260706T100000Z"
WEEKLY = "DTSTART:20260105T090000Z\nDURATION:PT1H\nRRULE:FREQ=WEEKLY"
LATER = AT_TEN.replace("T10", "T14").replace("T113", "T153")


def ics(times, zone=""):
    event = f"BEGIN:VEVENT\nUID:own\nSUMMARY:Zahnärztin\n{times}\nEND:VEVENT"
    return f"BEGIN:VCALENDAR\nVERSION:2.0\n{zone}\n{event}\nEND:VCALENDAR\n"


def invitation(*arguments, replace=(b"", b""), **options):
    return Opened(invitation_mail(*arguments, **options).replace(*replace)).invitation


@pytest.fixture
def folder(workspace, tmp_path):
    (tmp_path / "calendars/home").mkdir(parents=True)
    with workspace.home.config.open("a") as config:
        config.write(f'[calendar]\nfolder = "{tmp_path}/calendars"\n')
    workspace.reload()
    return tmp_path / "calendars/home"


def in_july(workspace):
    span = (datetime(2026, month, 1, tzinfo=UTC) for month in (7, 8))
    found = events.in_order(events.between(workspace.settings, *span))
    return [f"{occurrence.start:%d %H:%M}" for occurrence in found]


@pytest.mark.parametrize(
    "data",
    [
        ics(NINE_UTC).encode(),
        ics(NINE_UTC).replace("\n", "\r\n").encode("utf-8-sig"),
        ics(NINE_UTC).encode("utf-16"),
        ics(NINE_UTC).replace("\n", " \t\n  \n").encode(),
        ics(WEEKLY).encode(),
        ics("DTSTART:20260706T180000\nDTEND:20260706T190000").encode(),
        ics("DTSTART;TZID=America/New_York:20260706T050000\nDURATION:PT1H").encode(),
        ics(AT_TEN.replace("T100", "T110").replace("T113", "T120"), BERLIN).encode(),
    ],
    ids=["utc", "bom", "utf-16", "stray spaces", "series", "floating", "google", "outlook"],
)
def test_a_clash_is_named_in_the_persons_zone(workspace, folder, data):
    (folder / "a.ics").write_bytes(data)

    assert clashes.describe(workspace.settings, invitation()) == [
        "Clashes: Zahnärztin, Mon 6 Jul 2026, 18:00 to 19:00"
    ]


@pytest.mark.parametrize(
    "times",
    [
        "DTSTART:20260706T093000Z\nDTEND:20260706T100000Z",
        f"{NINE_UTC}\nTRANSP:TRANSPARENT",
        f"{NINE_UTC}\nSTATUS:CANCELLED",
        f"{NINE_UTC}\nATTENDEE;PARTSTAT=DECLINED:mailto:me@example.com",
        f"{WEEKLY}\nEXDATE:20260706T090000Z",
        "DTSTART;VALUE=DATE:20260706",
    ],
    ids=["adjacent", "free", "cancelled", "declined", "left out", "birthday"],
)
def test_what_does_not_take_the_time_is_no_clash(workspace, folder, times):
    (folder / "a.ics").write_text(ics(times))

    assert clashes.describe(workspace.settings, invitation()) == ["Calendar: no clash"]


@pytest.mark.parametrize(
    "text",
    [ics(NINE_UTC)[:60], ics("DTSTART:soon"), ics(f"{NINE_UTC}\nRRULE:FREQ=SECONDLY")],
    ids=["cut", "bad date", "endless"],
)
def test_a_bad_file_is_named_and_skipped(workspace, folder, text):
    (folder / "bad.ics").write_text(text)
    (folder / "good.ics").write_text(ics(NINE_UTC))

    clash, problem = clashes.describe(workspace.settings, invitation())

    assert clash.startswith("Clashes: Zahnärztin")
    assert f"{folder}/bad.ics was skipped" in problem


def answer(workspace, choice, raw):
    email, account = store_mail(workspace.db, raw), workspace.settings.accounts["work"]
    content = invitations.answer(account, email, Opened(raw), choice)
    with workspace.db.write(durable=True) as tx:
        draft = revisions.create(tx, "work", PERSON, content, email.id)
    approve_draft(workspace, draft.id)
    enter_sent_answers(workspace.db, workspace.settings)


def let_it_go_out(workspace):
    for item in outbox_items(workspace):
        with workspace.db.write() as tx:
            outbox.claim(tx, item)
            outbox.record_sent(tx, item.id, "")
    enter_sent_answers(workspace.db, workspace.settings)


def test_an_accepted_invitation_is_written_once_the_answer_has_gone(workspace, folder):
    alarm = "\nBEGIN:VALARM\nACTION:PROCEDURE\nTRIGGER:-PT5M\nEND:VALARM"
    answer(workspace, Answer.ACCEPTED, invitation_mail(AT_TEN + alarm))
    assert list(folder.iterdir()) == []

    let_it_go_out(workspace)

    written = (folder / "event-1.ics").read_text().replace("\n ", "")
    assert in_july(workspace) == ["06 17:00"]
    assert "PARTSTAT=ACCEPTED" in written and "SCHEDULE-AGENT=CLIENT" in written
    assert "VALARM" not in written and "METHOD" not in written
    assert clashes.describe(workspace.settings, invitation()) == ["Calendar: no clash"]

    answer(workspace, Answer.DECLINED, invitation_mail())
    let_it_go_out(workspace)
    assert in_july(workspace) == []


def test_a_declined_invitation_is_not_written(workspace, folder):
    answer(workspace, Answer.DECLINED, invitation_mail())
    let_it_go_out(workspace)

    assert list(folder.iterdir()) == []


def test_one_date_of_a_series_is_moved_and_another_cancelled(workspace, folder):
    settings, one_date = workspace.settings, "RECURRENCE-ID:202607{}T080000Z"
    saving.save(settings, invitation(f"{AT_TEN}\nRRULE:FREQ=WEEKLY;COUNT=3"), "ACCEPTED")
    moved = invitation(f"{one_date.format(13)}\nDTSTART:20260714T010000Z\nDURATION:PT1H")
    cancelled = invitation(one_date.format(20), method="CANCEL")

    for change, kind in ((moved, "update"), (cancelled, "cancel")):
        assert saving.change_for(settings, change) == kind
        saving.save(settings, change)
        assert saving.change_for(settings, change) is None

    assert in_july(workspace) == ["06 17:00", "14 10:00"]


@pytest.mark.parametrize(
    "replace", [(b"MAILTO:ana@", b"MAILTO:eve@"), (b"SEQUENCE:2", b"SEQUENCE:1")]
)
def test_neither_a_stranger_nor_an_older_version_changes_an_event(workspace, folder, replace):
    saving.save(workspace.settings, invitation(), "ACCEPTED")

    with pytest.raises(Conflict):
        saving.save(workspace.settings, invitation(LATER, replace=replace))
    assert in_july(workspace) == ["06 17:00"]


def test_a_uid_is_no_path_and_several_calendars_need_a_choice(workspace, folder):
    saving.save(workspace.settings, invitation(replace=(b"event-1", b"../../out")), "ACCEPTED")
    (folder.parent / "work").mkdir()

    assert [path.suffix for path in folder.iterdir()] == [".ics"]
    with pytest.raises(InvalidArgument, match=r"write_to .* home, work"):
        saving.save(workspace.settings, invitation(), "ACCEPTED")


async def test_the_app_shows_a_clash_a_correspondent_and_a_group(workspace, folder, tmp_path):
    (tmp_path / "a.vcf").write_text(
        "BEGIN:VCARD\nFN:Li\nEMAIL:li@x.org\nCATEGORIES:Choir\nEND:VCARD"
    )
    with workspace.home.config.open("a") as config:
        config.write(f'[contacts]\nfolder = "{tmp_path}/a.vcf"\n')
    workspace.reload()
    saving.save(workspace.settings, invitation(LATER), "ACCEPTED")
    (folder / "a.ics").write_text(ics(NINE_UTC))
    store_mail(
        workspace.db, make_mail("Old", date=1, attachments=[("map.txt", "text/plain", b"x")])
    )
    store_mail(workspace.db, make_mail("Namesake", date=2, sender="jo.ana@example.org"))
    store_mail(workspace.db, invitation_mail())

    async with running(workspace) as person:
        await person.press("enter")
        await person.see("Clashes: Zahnärztin")
        await person.press("i")
        await person.see("Apply this update")
        assert in_july(workspace) == ["06 18:00", "06 21:00"]
        await person.press("y", "escape", "ctrl+a")
        await person.see("map.txt")
        assert in_july(workspace) == ["06 17:00", "06 18:00"]
        assert not person.sees("Namesake")
        await person.press("escape", "c", "enter")
        await person.type("cho")
        await person.see("Choir (group of 1)")
        await person.press("tab")
        await person.see("Li <li@x.org>,")


def test_a_client_of_one_account_sees_only_the_events_in_its_mail(workspace, folder):
    (folder / "a.ics").write_text(ics("DTSTART;VALUE=DATE:20200101\nRRULE:FREQ=DAILY"))

    def briefing(*accounts):
        return workspace.toolbox.call(client(accounts=accounts), "get_briefing", {}).data

    assert briefing("work")["events"] == []
    assert "calendar" in briefing("work")["notice"]
    assert [event["title"] for event in briefing("work", "personal")["events"]] == ["Zahnärztin"]


@pytest.mark.parametrize(
    "times",
    [
        "DTSTART:20260101T000000Z\nDTEND:99991231T235959Z",
        "DTSTART;VALUE=DATE:20260101\nDTEND;VALUE=DATE:99991231",
        "DTSTART:00010101T000000Z\nDTEND:20270101T000000Z",
        "DTSTART:20260706T090000Z\nDTEND;VALUE=DATE:20260707",
        f"{NINE_UTC}\nRRULE:FREQ=YEARLY;BYDAY=60MO",
        f"{WEEKLY};UNTIL=20260801\nEXDATE;VALUE=DATE:20260112",
        "DTEND:20260706T100000Z",
    ],
)
def test_an_odd_event_does_not_hide_the_clash_in_another_file(workspace, folder, times):
    (folder / "odd.ics").write_text(ics(times).replace("UID:own", "UID:odd"))
    (folder / "good.ics").write_text(ics(NINE_UTC))

    lines = clashes.describe(workspace.settings, invitation())

    assert "Clashes: Zahnärztin, Mon 6 Jul 2026, 18:00 to 19:00" in lines
