"""An account on a test server, seen from both sides: Mailflare's and another client's."""

import itertools
import os
import re
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager

import pytest

from mailflare_services.authority import filing
from mailflare_services.model.mail import Flag
from mailflare_services.store import emails, fetch_requests, folders, state
from mailflare_tui.runtime.workspace import Workspace
from tests.support.dovecot import mail_folder
from tests.support.habits import PROFILES
from tests.support.imap_proxy import Proxy
from tests.support.label_server import LabelServer
from tests.support.store import account_toml, make_mail

SERVERS = ["pymap", "dovecot", "bare_dovecot"]
_users = itertools.count()


def until(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "It never happened."
        time.sleep(0.02)
    return result


class OtherClient:
    """Messages are named by their subjects."""

    def __init__(self, port, user):
        from imapclient import IMAPClient

        self.imap = IMAPClient("127.0.0.1", port, ssl=False, timeout=60)
        self.imap.socket().setsockopt(6, 1, 1)  # TCP_NODELAY, or each APPEND waits 40 ms.
        if not self.imap.welcome.startswith(b"* PREAUTH"):
            self.imap.login(user, "secret")

    def folders(self):
        self.imap.select_folder("INBOX")  # Mailflare may have renamed the one that was selected.
        return sorted(
            name for marks, _, name in self.imap.list_folders() if rb"\Noselect" not in marks
        )

    def create(self, *names):
        for name in set(names) - set(self.folders()):
            self.imap.create_folder(name)

    def add(self, subject, folder="INBOX", flags=(), raw=None, **fields):
        if folder != "INBOX":
            self.create(folder)
        self.imap.append(folder, raw or make_mail(subject, **fields), flags)

    def held(self, folder):
        """Each message's UID, subject and flags."""
        self.imap.select_folder(folder)
        found = self.imap.fetch(self.imap.search(), ["FLAGS", "BODY.PEEK[HEADER]"])
        return [
            (
                uid,
                re.search(rb"(?m)^Subject: (.*?)\r?$", data[b"BODY[HEADER]"])[1].decode(),
                {flag.decode().lstrip("\\").lower() for flag in data[b"FLAGS"]} - {"recent"},
            )
            for uid, data in sorted(found.items())
        ]

    def subjects(self, folder="INBOX"):
        return sorted(subject for _, subject, flags in self.held(folder) if "deleted" not in flags)

    def _uids(self, subject, folder):
        return [
            u for u, its, flags in self.held(folder) if its == subject and "deleted" not in flags
        ]

    def flag(self, subject, flag, value=True, folder="INBOX"):
        change = self.imap.add_flags if value else self.imap.remove_flags
        change(self._uids(subject, folder), [f"\\{flag.title()}"])

    def expunge(self, subject, folder="INBOX"):
        # Dovecot obeys UID EXPUNGE even when it is told not to advertise it.
        if uids := self._uids(subject, folder):
            self.imap.delete_messages(uids)
            self.imap.expunge(uids)

    def move(self, subject, source, target):
        self.create(target)
        self.imap.copy(self._uids(subject, source), target)
        self.expunge(subject, source)

    def rename(self, name, new_name):
        self.imap.select_folder("INBOX")
        self.imap.rename_folder(name, new_name)

    def delete(self, name):
        self.imap.select_folder("INBOX")
        self.imap.delete_folder(name)

    def renumber(self, name):
        """The same mail in the opposite order, under a new UIDVALIDITY."""
        self.create("renumbering")
        for uid, *_ in reversed(self.held(name)):
            self.imap.copy([uid], "renumbering")
        self.delete(name)
        self.rename("renumbering", name)

    def picture(self):
        return {
            folder: {
                subject: flags & {"seen", "flagged", "answered"}
                for _, subject, flags in self.held(folder)
                if "deleted" not in flags
            }
            for folder in self.folders()
        }


class Mailbox:
    """The account "work", which reaches its server through `proxy`."""

    def __init__(self, home, port, user, smtp_port=1, habits=()):
        self.home, self.port, self.user = home, port, user
        self.proxy = Proxy(port, habits)
        self.other = OtherClient(port, user)
        self.smtp_port, self.backend = smtp_port, None
        home.config.write_text(self.config())
        self.workspace = Workspace(home)
        self.db = self.workspace.db
        self._exit = ExitStack()

    def config(self, name="work", user=None, **keys):
        text = account_toml(name, imap_port=self.proxy.port, smtp_port=self.smtp_port, **keys)
        return text.replace(".imap]\n", f'.imap]\nusername = "{user or self.user}"\n')

    def close(self):
        self._exit.close()
        self.proxy.close()
        self.other.imap.shutdown()
        self.workspace.close()

    def _worker(self, **mode):
        from mailflare_services.sync.syncer import Mode
        from mailflare_services.sync.worker import Worker

        return Worker(self.home, self.db, self.workspace.reload().accounts["work"], Mode(**mode))

    def try_sync(self, **mode):
        """What `mailflare sync` does for one account. Returns the problems."""
        worker = self._worker(**mode)
        worker.run()
        return worker.problems

    def sync(self, **mode):
        assert self.try_sync(**mode) == []

    def watch(self, **mode):
        worker = self._worker(watch=True, **mode)
        worker.start()
        self._exit.callback(worker.finished.wait, 30)
        self._exit.callback(worker.stop)
        return worker

    def spawn(self, *arguments):
        process = subprocess.Popen(
            [sys.executable, "-m", "mailflare_tui", "sync", *arguments],
            env={**os.environ, "MAILFLARE_HOME": str(self.home.data)},
            stderr=subprocess.PIPE,
            text=True,
        )
        self._exit.enter_context(process)
        self._exit.callback(process.kill)
        return process

    def back_up_server(self):
        """Copies Dovecot's files. Unlike shutil, cp keeps their owner."""
        files = mail_folder(self.port, self.user)
        subprocess.run(["cp", "-Rp", files, backup := files.with_suffix(".backup")], check=True)
        return backup

    def restore_server(self, backup):
        self.other.imap.logout()
        self.proxy.cut_all()
        files = mail_folder(self.port, self.user)
        files.rename(files.with_suffix(f".replaced{next(_users)}"))
        backup.rename(files)
        self.other = OtherClient(self.port, self.user)

    def value(self, sql, *parameters):
        with self.db.read() as tx:
            return tx.value(sql, parameters)

    def status(self):
        return self.workspace.accounts()[0]

    def notices(self):
        with self.db.read() as tx:
            return [notice.text for notice in state.notices(tx)]

    def folder(self, name):
        with self.db.read() as tx:
            return folders.find(tx, "work", name)

    def email(self, subject):
        with self.db.read() as tx:
            ids = tx.column("SELECT id FROM messages WHERE subject = ?", [subject])
            return next(iter(emails.by_ids(tx, ids)), None)

    def saying(self, body):
        with self.db.read() as tx:
            return emails.get(tx, tx.value("SELECT id FROM messages WHERE snippet = ?", [body]))

    def picture(self):
        """What the screen shows, in the form of `OtherClient.picture`."""
        with self.db.read() as tx:
            known = folders.of_account(tx, "work")
            shown = {f.name: {} for f in known if f.selectable and not f.kept_from}
            for row in tx.all(
                "SELECT f.name, m.subject, l.* FROM listings l JOIN folders f ON f.id = l.folder"
                " JOIN messages m ON m.key = l.message WHERE f.account = 'work'"
                " AND f.kept_from IS NULL"
            ):
                shown[row.name][row.subject] = {flag.value for flag in Flag if getattr(row, flag)}
        return shown

    def subjects(self, folder="INBOX"):
        return sorted(self.picture().get(folder, ()))

    def kept(self):
        """The subjects of the mail that vanished from the server, by the folder that had it."""
        found = {}
        with self.db.read() as tx:
            for origin, subject in tx.all(
                "SELECT f.kept_from, m.subject FROM listings l JOIN folders f ON f.id = l.folder"
                " JOIN messages m ON m.key = l.message WHERE f.kept_from IS NOT NULL ORDER BY 2"
            ):
                found.setdefault(origin, []).append(subject)
        return found

    def agrees(self):
        assert self.picture() == self.other.picture()
        assert not self.value("SELECT count(*) FROM changes WHERE state = 'waiting'")
        assert not self.value("SELECT count(*) FROM placements WHERE uid < 0")

    def do(self, changes):
        with self.db.write() as tx:
            return filing.perform(tx, "Test", changes)

    def flag(self, subject, flag, value=True):
        return self.do(filing.flagging([self.email(subject)], Flag(flag), value))

    def move(self, subjects, source, target):
        source, target = self.folder(source), self.folder(target)
        return self.do(
            [
                c
                for subject in subjects.split()
                for c in filing.moving(self.email(subject), source, target)
            ]
        )

    def ask(self, kind, subject=""):
        with self.db.write() as tx:
            request = fetch_requests.request(tx, "work", kind, subject)
        return fetch_requests.wait(self.db, request, 90)


def new_user():
    return f"user{os.getpid()}x{next(_users)}"


@contextmanager
def mailbox_on(profile, request, home, smtp_port=1):
    from mailflare_services.demo.servers import ImapServer

    with ExitStack() as stack:
        user, server, backend = new_user(), PROFILES[profile].server, None
        if server in ("pymap", "labels"):
            backend = ImapServer(user, "secret") if server == "pymap" else LabelServer()
            port = stack.enter_context(backend).port
        else:
            port = request.getfixturevalue(f"{server}_port")
        mailbox = Mailbox(home, port, user, smtp_port, PROFILES[profile].habits)
        mailbox.backend = backend
        stack.callback(mailbox.close)
        yield mailbox


@pytest.fixture(params=SERVERS)
def box(request, home, smtp_server):
    """On each kind of server in turn. `@on("dovecot", "yahoo")` picks from `PROFILES`."""
    with mailbox_on(request.param, request, home, smtp_server.port) as mailbox:
        mailbox.kind = request.param
        yield mailbox


def on(*servers):
    return pytest.mark.parametrize("box", servers, indirect=True)
