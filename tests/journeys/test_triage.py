"""A morning's triage in the real app, with the real sync process, judged by the server."""

from mailflare_services.config.config_edit import set_values
from tests.support.app import running
from tests.support.store import make_mail


async def test_what_the_person_files_and_undoes_reaches_the_server(live, imap_server):
    with imap_server.client() as client:
        for folder in ("Sent", "Archive", "Trash"):
            client.create_folder(folder)
    for subject in ("Invoice", "Spam", "News 1", "News 2"):
        imap_server.append(make_mail(subject))
    imap_server.append(make_mail("Plan", message_id="<plan@x>"))
    mine = make_mail("Re: Plan", "My answer.", sender="me@example.com", references=["<plan@x>"])
    imap_server.append(mine, "Sent", ["\\Seen"])

    def held(folder):
        return {message.subject: set(message.flags) for message in imap_server.messages(folder)}

    set_values(live.home.config, ("ui",), {"after_filing": "list"})
    live.reload()
    async with running(live, size=(80, 24), sync=True) as person:
        await person.see("Ana, me 2")
        await person.see("1 of 5")
        await person.press("j", "j", "g", "enter", "e")
        await person.until(lambda: held("Archive") == {"Plan": {"\\Seen"}})
        assert list(held("Sent")) == ["Re: Plan"]
        assert held("INBOX")["News 2"] == set()

        await person.type("/news\n*mReading\n")
        await person.until(lambda: held("Reading").keys() == {"News 1", "News 2"})

        await person.press("escape")
        await person.see("of 2")
        await person.press("g", "d", "s")
        await person.until(lambda: held("INBOX") == {"Invoice": {"\\Flagged"}})
        assert list(held("Trash")) == ["Spam"]

        await person.press("z", "z")
        await person.until(lambda: held("INBOX") == {"Invoice": set(), "Spam": set()})
        assert held("Trash") == {}

        await person.type("Lrename\nLater\n")
        await person.until(lambda: held("Later").keys() == {"News 1", "News 2"})

        imap_server.append(make_mail("Just in"))
        await person.see("Just in")
        await person.press(".")
        await person.see("No new mail.")
