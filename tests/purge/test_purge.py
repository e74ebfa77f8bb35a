import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace

import pytest

from mailflare_services.assistant import conversations
from mailflare_services.authority import filing, plans, purge, purge_erasure, purge_preview
from mailflare_services.drafts import revisions
from mailflare_services.model.callers import PERSON
from mailflare_services.model.errors import Conflict, InvalidArgument, StoreError
from mailflare_services.search import exact as search
from mailflare_services.store import (
    accounts,
    change_queue,
    database,
    placements,
    rewriting,
    schema,
    state,
)
from mailflare_services.sync import changes
from mailflare_services.tools.registry import all_tools
from tests.support.model_server import say, use
from tests.support.store import account_toml, client, make_mail, store_mail

# Each starts unlike any other word, because the index stores a word without a shared start.
SECRETS = ("zqsubjectword", "xqbodyword", "jqsenderword", "kqdeepword")


def secret_mail(organizer, **where):
    body = f"xqbodyword {'filler words ' * 2000} kqdeepword"
    return organizer.mail("zqsubjectword", body, "jqsenderword@example.org", **where)


def spread(organizer, email):
    """Puts the message's text into a stored tool result, a plan's snapshot and a safety copy."""
    result = organizer.call("get_email", client(), email_id=email.id)
    conversation = organizer.do(conversations.start, email.account, "local", "model")
    organizer.do(conversations.add, conversation, "question", "done", "What is this?")
    organizer.do(conversations.add, conversation, "tool", "done", "", result, [email.id])
    organizer.do(conversations.add, conversation, "answer", "done", "It says xqbodyword.")
    proposal = organizer.call("mark_email_read", client(), email_id=email.id)
    organizer.do(plans.reject, organizer.review(proposal["plan_id"]))
    schema.copy_database(organizer.db.path, organizer.db.path.with_name("mail.db.before-format-2"))


def traces(organizer):
    return sorted({place for word in SECRETS for place in organizer.traces(word)})


def expunged_by_the_server(organizer, email):
    organizer.do(placements.remove, email.folders[0].id, [1])
    organizer.do(changes.finish, organizer.do(changes.next_group, "work", ()))
    purge_erasure.finish_due(organizer.db)


def outcome(organizer):
    return organizer.do(purge.recent, 1)[0].outcome


@pytest.fixture
def imported(organizer):
    organizer.do(lambda tx: accounts.register(tx, "old", "", local=True))
    return {"account": "old"}


def test_purged_text_is_gone_from_every_file_and_other_mail_is_whole(organizer, imported):
    kept = organizer.mail("Staying", "vqkeptword", **imported)
    spread(organizer, secret_mail(organizer, folder="Trash", **imported))
    assert {"mail.db-wal", "mail.db.before-format-2", "sources"} <= set(traces(organizer))
    assert all(organizer.traces(word) for word in SECRETS)

    organizer.purge("Empty Trash")

    assert traces(organizer) == []
    assert organizer.do(search.find, search.Search(["old"], "vqkeptword")) == [kept.key]
    assert organizer.do(lambda tx: tx.value("PRAGMA integrity_check")) == "ok"
    assert outcome(organizer) == "purged"


async def test_nothing_that_the_assistant_read_or_drafted_is_left(organizer, chat, model_server):
    email = secret_mail(organizer, folder="Trash")
    model_server.script(
        use("list_emails", folder="trash"),
        use("get_email", email_id=email.id),
        use("draft_reply", email_id=email.id, body="About your xqbodyword"),
        say("It says xqbodyword."),
    )
    await chat.ask("Answer the mail in my trash")
    assert len(chat.drafts()) == 1

    organizer.purge("Empty Trash")
    expunged_by_the_server(organizer, email)

    assert traces(organizer) == []
    assert organizer.do(conversations.spoken, chat.id)[0].text == "Answer the mail in my trash"


def test_a_reply_that_the_person_edited_stays(organizer):
    email = organizer.mail(folder="Trash")
    reply = organizer.call("draft_reply", email_id=email.id, body="Hi")
    draft = organizer.do(revisions.get, reply["draft_id"])
    shown = organizer.preview("Empty Trash")
    organizer.do(revisions.revise, draft.id, 1, PERSON, replace(draft.content, body="Mine"))

    organizer.purge(shown)
    expunged_by_the_server(organizer, email)

    assert [draft.content.body for draft in organizer.do(revisions.listing, ["work"])] == ["Mine"]


def test_text_in_pages_that_were_freed_earlier_goes_too(organizer, imported):
    secret_mail(organizer, folder="Trash", **imported)
    with organizer.db.write() as tx:
        tx.run("PRAGMA secure_delete = OFF")
        state.put(tx, "scratch", "kqdeepword " * 50_000)
        tx.run("DELETE FROM state WHERE key = 'scratch'")

    organizer.purge("Empty Trash")

    assert traces(organizer) == []


def test_mail_that_came_after_the_preview_or_was_spared_is_untouched(organizer, imported):
    doomed, spared = (organizer.mail(folder="Junk", **imported) for _ in range(2))
    shown = organizer.preview("Empty Junk")
    late = organizer.mail(folder="Junk", **imported)

    organizer.purge(shown, {spared.id})

    assert organizer.now(doomed) is None
    assert organizer.folders(spared) == organizer.folders(late) == ["Junk"]


def test_mail_rescued_during_the_review_stops_the_purge(organizer):
    inbox = organizer.mail().folders[0]
    rescued, _ = (organizer.mail(folder="Trash") for _ in range(2))
    shown = organizer.preview("Empty Trash")
    organizer.do(filing.perform, "Rescue", filing.moving(rescued, rescued.folders[0], inbox))

    with pytest.raises(plans.Changed):
        organizer.purge(shown)
    assert organizer.count("purges") == 0


def test_a_copy_in_another_folder_stays_and_the_preview_says_so(organizer, imported):
    raw = make_mail()
    store_mail(organizer.db, raw, **imported)
    email = store_mail(organizer.db, raw, folder="Trash", **imported)
    shown = organizer.preview("Empty Trash")

    organizer.purge(shown)

    assert [row.effect for row in shown.rows] == ["Delete; a copy stays in INBOX"]
    assert organizer.folders(email) == ["INBOX"]


def test_a_purge_cannot_be_undone_and_sparing_everything_is_refused(organizer):
    email = organizer.mail(folder="Trash")

    with pytest.raises(InvalidArgument):
        organizer.purge("Empty Trash", {email.id})
    organizer.purge("Empty Trash")

    assert organizer.do(change_queue.last_undoable) is None
    assert outcome(organizer) == "1 to sync"


def test_only_trash_junk_and_accounts_out_of_use_are_offered(organizer, imported):
    for folder in ("INBOX", "Archive", "Sent", "Trash", "Junk"):
        organizer.mail(folder=folder)
    organizer.do(accounts.register, "gone", "me@example.org")

    offered = organizer.do(purge_preview.targets, organizer.workspace.settings)

    assert [target.label for target in offered] == [
        "Empty Junk of work",
        "Empty Trash of work",
        "Delete the removed account gone",
        "Delete the imported account old",
    ]
    assert not [name for name in all_tools() if "purge" in name or "empty" in name]


def test_mail_that_another_client_deleted_can_be_erased(organizer):
    email = secret_mail(organizer)
    spread(organizer, email)
    organizer.do(placements.remove, email.folders[0].id, [1])

    organizer.purge("Erase mail of work")

    assert traces(organizer) == []
    assert organizer.count("changes") == 0


def test_a_removed_account_goes_with_all_that_belongs_to_it(organizer, workspace):
    kept = organizer.mail()
    email = secret_mail(organizer, account="personal")
    orphan = organizer.mail("zqsubjectword again", account="personal", folder="Gone")
    organizer.do(placements.remove, orphan.folders[0].id, [1])
    spread(organizer, email)
    agent = client(accounts=["personal"])
    organizer.call("draft_reply", agent, email_id=email.id, body="Thanks")
    organizer.call("save_flow", agent, name="x", query="from:jqsenderword", action="trash")
    organizer.call("remember", agent, namespace="notes", key="k", value="xqbodyword")
    workspace.home.config.write_text(account_toml())
    workspace.reload()
    shown = organizer.preview("Delete the removed account personal")

    organizer.purge(shown)

    assert len(shown.rows) == 2
    assert shown.belongings == ("1 draft", "1 conversation", "1 Flow", "1 memory note")
    assert traces(organizer) == []
    assert [status.account for status in organizer.do(accounts.statuses)] == ["work"]
    assert organizer.folders(kept) == ["INBOX"]


def test_an_account_that_is_in_use_again_is_not_deleted(organizer, workspace):
    email = organizer.mail(account="personal")
    before = workspace.home.config.read_text()
    workspace.home.config.write_text(account_toml())
    workspace.reload()
    shown = organizer.preview("Delete the removed account")
    workspace.home.config.write_text(before)
    workspace.reload()

    with pytest.raises(Conflict, match="in use again"):
        organizer.purge(shown)
    assert organizer.now(email)


def test_an_imported_account_stays_for_mail_imported_after_the_preview(organizer, imported):
    organizer.mail(**imported)
    shown = organizer.preview("Delete the imported account")
    late = organizer.mail(**imported)

    organizer.purge(shown)
    assert (organizer.count("messages"), organizer.folders(late)) == (1, ["INBOX"])

    organizer.purge("Delete the imported account")
    assert not organizer.do(accounts.is_local, "old")


def test_an_account_without_mail_can_be_deleted(organizer, imported):
    organizer.purge("Delete the imported account")

    assert not organizer.do(accounts.is_local, "old")


def test_a_failed_rewrite_is_reported_and_tried_again(organizer, imported, monkeypatch, later):
    def full_disk(db):
        raise StoreError("The disk is full.")

    secret_mail(organizer, folder="Trash", **imported)
    with monkeypatch.context() as patch:
        patch.setattr(purge_erasure, "_rewrite_files", full_disk)
        organizer.purge("Empty Trash")
    assert "still in the files" in organizer.do(state.notices)[0].text
    assert outcome(organizer) == "erasing" and traces(organizer)

    later(purge_erasure.RETRY_SECONDS)
    purge_erasure.finish_due(organizer.db)

    assert (outcome(organizer), traces(organizer)) == ("purged", [])


@pytest.mark.parametrize(
    "ending", ["print(email['subject'])", "raise ValueError(email['snippet'])"]
)
async def test_what_a_script_printed_or_raised_goes_too(organizer, chat, model_server, ending):
    body = "xqbodyword" if "snippet" in ending else ""
    email = organizer.mail("zqsubjectword", body, folder="Trash")
    elsewhere = organizer.do(conversations.start, "personal", "local", "model")
    organizer.do(conversations.add, elsewhere, "tool", "done", "", {"name": "run_script"})
    model_server.script(
        use("run_script", code=f"[email] = list_emails(folder='trash')['emails']\n{ending}"),
        say("It is about zqsubjectword."),
    )
    await chat.ask("What is in my trash?")

    organizer.purge("Empty Trash")
    expunged_by_the_server(organizer, email)

    assert traces(organizer) == []
    assert organizer.do(conversations.entries, elsewhere)[0].data == {"name": "run_script"}


def test_an_unseen_notice_that_names_the_mail_goes_too(organizer, imported):
    secret_mail(organizer, folder="Trash", **imported)
    organizer.do(state.post_notice, "No answer yet to “zqsubjectword”.")

    organizer.purge("Empty Trash")

    assert traces(organizer) == []


def test_a_writer_outwaits_a_rewrite_but_no_other_lock(db, monkeypatch):
    monkeypatch.setattr(database, "BUSY_SECONDS", 0.01)
    asked, is_under_way = threading.Event(), rewriting.is_under_way
    monkeypatch.setattr(rewriting, "is_under_way", lambda p: (is_under_way(p), asked.set())[0])

    def write():
        with closing(database.Database(db.path)) as other, other.write() as tx:
            state.put(tx, "key", "kept")

    with ThreadPoolExecutor(1) as thread:
        with db.write(), pytest.raises(StoreError, match="locked"):
            thread.submit(write).result(60)
        asked.clear()
        with rewriting.lock(db.path), db.write():
            waiting = thread.submit(write)
            assert asked.wait(60)
        waiting.result(60)
