import pytest
from icalendar import Calendar

from mailflare_services.mime.read.invitation import Answer
from mailflare_services.mime.read.opened import Opened
from mailflare_services.mime.read.parse import parse
from tests.support.invitations import AT_TEN, BERLIN, invitation_mail
from tests.support.store import make_mail

pytestmark = pytest.mark.usefixtures("in_tokyo")


def described(raw):
    invitation = Opened(raw).invitation
    return invitation and invitation.describe()


def test_an_invitation_is_described_in_local_time():
    raw = invitation_mail(f"{AT_TEN}\nRRULE:FREQ=WEEKLY;INTERVAL=2;BYDAY=MO;COUNT=5")

    assert described(raw).split("\n") == [
        "Invitation: Planning, [b]part 2",
        "When: Mon 6 Jul 2026, 17:00 to 18:30 JST",
        "Repeats: every 2 weeks (MO), 5 times",
        "Where: Room 4",
        "Organizer: Ana Silva <ana@example.org>",
        "Guests: Me, Raj",
    ]
    assert [file.filename for file in parse(raw).attachments] == ["invite.ics"]


@pytest.mark.parametrize(
    ("times", "when"),
    [
        (
            "DTSTART:20260706T143000Z\nDURATION:PT1H",
            "6 Jul 2026, 23:30 to Tue 7 Jul 2026, 00:30 JST",
        ),
        ("DTSTART;VALUE=DATE:20260706\nDTEND;VALUE=DATE:20260707", "6 Jul 2026, all day"),
        ("DTSTART:20260706T100000", "6 Jul 2026, 10:00"),
        ("DTSTART;TZID=Mars:20260706T100000", "6 Jul 2026, 10:00 in the zone Mars, not converted"),
    ],
)
def test_a_time_is_converted_only_if_its_zone_is_known(times, when):
    assert f"\nWhen: Mon {when}\n" in described(invitation_mail(times))


def test_a_zone_from_one_message_does_not_change_the_times_of_another():
    def when(offset):
        zone = BERLIN.replace("W. Europe", "Office").replace("TO:+0200", f"TO:{offset}")
        raw = invitation_mail(AT_TEN.replace("W. Europe", "Office"), zone=zone)
        return described(raw).split("\n")[1]

    assert ("17:00" in when("+0200"), "16:00" in when("+0300")) == (True, True)


def test_a_cancellation_wants_no_answer():
    cancelled = Opened(invitation_mail(method="CANCEL")).invitation

    assert cancelled.describe().startswith("Cancelled: Planning") and not cancelled.wants_answer


def test_mail_without_a_readable_event_has_no_invitation():
    endless = BERLIN.replace("W. Europe", "Endless").replace("YEARLY", "SECONDLY")

    assert described(make_mail()) is None
    assert described(invitation_mail("DTSTART:soon")) is None
    assert not Opened(
        invitation_mail(AT_TEN.replace("W. Europe", "Endless"), zone=endless)
    ).invitation


def test_an_answer_names_the_event_and_only_the_one_who_answers():
    invitation = Opened(invitation_mail()).invitation
    me = invitation.guest(lambda address: address.lower() == "me@example.com")

    reply = Calendar.from_ical(invitation.reply(me, Answer.TENTATIVE))

    [event] = reply.walk("VEVENT")
    assert (reply["METHOD"], event["UID"], event["SEQUENCE"]) == ("REPLY", "event-1", 2)
    assert event["ATTENDEE"] == "mailto:ME@example.com"
    assert event["ATTENDEE"].params["PARTSTAT"] == "TENTATIVE"
