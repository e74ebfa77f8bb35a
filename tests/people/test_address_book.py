import codecs

import pytest

from mailflare_services.address_book import lookup
from mailflare_services.config.people_settings import ContactsSettings
from mailflare_services.model.mail import Address
from tests.support.store import client

JOERG = Address("Jörg Müller", "joerg@example.org")


def card(*lines, version="3.0"):
    return "\r\n".join(["BEGIN:VCARD", f"VERSION:{version}", *lines, "END:VCARD", ""])


PLAIN = card("FN:Jörg Müller", "EMAIL:joerg@example.org")


def find(typed, from_mail=(), limit=8, **settings):
    return lookup.find(ContactsSettings(**settings), typed, from_mail, limit)


def people(found):
    return [person for contact in found.contacts for person in contact.people]


@pytest.mark.parametrize(
    "data",
    [
        PLAIN.encode(),
        codecs.BOM_UTF8 + PLAIN.replace("\r\n", "\n").encode(),
        PLAIN.encode("utf-16"),
        ("My contacts\n\n" + PLAIN.replace("\r\n", "\r") + "\n\n").encode(),
        PLAIN.replace("BEGIN:VCARD", "begin:vcard").replace("EMAIL", "email").encode(),
        card("N:Müller;Jörg;;;", "item1.EMAIL;type=INTERNET:joerg@example.org").encode(),
        card("FN:Jörg Müller", "EMAIL:mailto:joerg@exam", " ple.org", version="4.0").encode(),
        card(
            "FN;CHARSET=UTF-8;ENCODING=QUOTED-PRINTABLE:J=C3=B6rg M=C3=",
            "=BCller",
            "PHOTO;ENCODING=BASE64;JPEG:/9j/4AAQ",
            "SkZJRgA",
            "",
            "EMAIL;HOME:joerg@example.org",
            version="2.1",
        ).encode(),
        card(
            "FN;CHARSET=Windows-1252:Jörg Müller",
            "EMAIL;PREF;INTERNET:joerg@example.org",
            version="2.1",
        ).encode("cp1252"),
    ],
    ids=["plain", "bom", "utf-16", "title", "case", "apple", "v4", "android", "outlook"],
)
def test_a_card_reads_the_same_however_it_was_saved(tmp_path, data):
    (tmp_path / "work").mkdir()
    (tmp_path / "work/A.VCF").write_bytes(data)

    found = find("jorg mu", folder=tmp_path)

    assert (people(found), found.problems) == ([JOERG], [])


def test_stray_spaces_go_and_one_before_a_fold_stays(tmp_path):
    typed = "BEGIN:VCARD \nFN:Jörg \n Müller \nEMAIL:joerg@example.org\t\nEND:VCARD \n   \n"
    (tmp_path / "a.vcf").write_text(typed)

    found = find("jorg mu", folder=tmp_path)

    assert (people(found), found.problems) == ([JOERG], [])


def test_what_is_damaged_is_named_and_the_rest_is_read(tmp_path):
    (tmp_path / "export.vcf").write_text("BEGIN:VCARD\nno colon\nEND:VCARD\n" + PLAIN)
    (tmp_path / "junk.vcf").write_text("Name,Address")

    found = find("jo", folder=tmp_path)

    assert people(found) == [JOERG]
    assert found.problems == [
        f"{tmp_path}/junk.vcf was skipped: it holds no vCard that can be read.",
        f"1 damaged card in {tmp_path}/export.vcf could not be read.",
    ]
    assert "No such file" in find("jo", folder=tmp_path / "gone").problems[0]


def test_an_edited_card_is_read_again(tmp_path):
    (tmp_path / "a.vcf").write_text(PLAIN)
    find("jo", folder=tmp_path)
    (tmp_path / "a.vcf").write_text(PLAIN.replace("joerg@", "jm@"))

    assert people(find("jo", folder=tmp_path))[0].address == "jm@example.org"


@pytest.mark.parametrize(
    ("group", "member"),
    [
        (card("FN:Choir", "KIND:group", "MEMBER:urn:uuid:AB-1", version="4.0"), "NOTE:x"),
        (card("FN:Choir", "X-ADDRESSBOOKSERVER-MEMBER:urn:uuid:ab-1"), "NOTE:x"),
        ("", "CATEGORIES:myContacts,Choir"),
    ],
    ids=["v4", "apple", "google"],
)
def test_a_group_gives_each_members_preferred_address(tmp_path, group, member):
    addresses = ("EMAIL:old@example.org", "EMAIL;TYPE=pref:joerg@example.org")
    (tmp_path / "a.vcf").write_text(group + card("UID:ab-1", "FN:Jörg Müller", *addresses, member))

    [contact] = find("cho", folder=tmp_path).contacts

    assert (contact.group, contact.people) == ("Choir", (JOERG,))
    assert find("mycon", folder=tmp_path).contacts == []


def test_mail_history_leads_under_the_books_name_and_leaves_the_book_room(tmp_path):
    (tmp_path / "a.vcf").write_text(PLAIN + card("FN:Joan", "EMAIL:joan@example.org"))
    used = [Address("jm", "JOERG@example.org"), *(Address("", f"jobs{n}@x.org") for n in range(5))]

    found = people(find("jo", used, limit=4, folder=tmp_path))

    assert [person.label for person in found] == [
        "Jörg Müller",
        "jobs0@x.org",
        "Joan",
        "jobs1@x.org",
    ]


@pytest.mark.parametrize("place", ["%s", "'%s'", '"%s"', ""])
def test_the_query_command_gets_what_was_typed_as_one_argument(tmp_path, place):
    typed = f"a'b\" $(touch {tmp_path}/x)"
    command = rf"printf 'Searching for a@b ...\nana@example.org\t%b\textra\n' {place}"

    found = find(f"--{typed}", query_command=command)

    assert people(found) == [Address(typed, "ana@example.org")]
    assert not (tmp_path / "x").exists()


def test_the_query_command_may_give_a_group_find_nobody_or_fail():
    [group] = find("te", query_command=r"printf 'a@x.org, b@x.org\tTeam\n' #").contacts

    assert (group.group, len(group.people)) == ("Team", 2)
    assert find("te", query_command="echo Not found; exit 1 #") == lookup.Found([], [])
    assert "status 127" in find("te", query_command="no-such-program").problems[0]


def test_an_agent_finds_a_group_of_the_address_book(workspace, tmp_path):
    (tmp_path / "a.vcf").write_text(PLAIN.replace("FN", "CATEGORIES:Choir\r\nFN"))
    with workspace.home.config.open("a") as config:
        config.write(f'[contacts]\nfolder = "{tmp_path}/a.vcf"\n')

    result = workspace.toolbox.call(client(), "find_contacts", {"query": "choir"}).data

    assert result["contacts"] == [{"name": JOERG.name, "address": JOERG.address, "group": "Choir"}]


def test_an_agent_cannot_reach_a_shell_that_the_query_command_starts(workspace, tmp_path):
    with workspace.home.config.open("a") as config:
        config.write(f"[contacts]\nquery_command = \"cd {tmp_path}; sh -c 'echo %s > asked'\"\n")

    workspace.toolbox.call(client(), "find_contacts", {"query": "ana $(touch x); touch y"})

    assert (tmp_path / "asked").read_text() == "ana touch x touch y\n"
