"""Listing folders and mail, and searching."""

from typing import Any, Literal

from pydantic import Field

from mailflare_services.model.callers import Scope
from mailflare_services.model.errors import InvalidArgument
from mailflare_services.model.mail import Role
from mailflare_services.search import completeness, operators
from mailflare_services.search import exact as search
from mailflare_services.store import accounts, emails, folders
from mailflare_services.store.database import Tx
from mailflare_services.tools.call import Call
from mailflare_services.tools.mail_results import (
    Fresh,
    FromMail,
    Summarizing,
    Summary,
    freshness,
    summary_fields,
)
from mailflare_services.tools.paging import Paged, cursor_at
from mailflare_services.tools.registry import Effect, Result, tool

MAX_OFFSET = 10_000_000
"""A cursor of the newest-first order holds a key, which is larger."""

_FOLDER = "A folder's name, or a role: inbox, sent, archive, drafts, junk or trash."


class FolderCounts(Result):
    name: str
    role: Role | None
    total: int
    unread: int


class Mailbox(Result):
    account: str
    address: str
    folders: list[FolderCounts]


class Mailboxes(Fresh):
    mailboxes: list[Mailbox]
    next_cursor: str | None


@tool(title="List accounts and folders", scope=Scope.READ, effect=Effect.READS)
def list_mailboxes(call: Call, args: Paged) -> Mailboxes:
    """List the accounts, with their folders and counts."""
    page, next_cursor = args.page(call.accounts)
    with call.db.read() as tx:
        addresses = {status.account: status.address for status in accounts.statuses(tx)}
        mailboxes = [
            Mailbox(
                account=account,
                address=addresses.get(account, ""),
                folders=[
                    FolderCounts(
                        name=folder.name, role=folder.role, total=folder.total, unread=folder.unread
                    )
                    for folder in folders.of_account(tx, account)
                    if folder.selectable
                ],
            )
            for account in page
        ]
        return Mailboxes(mailboxes=mailboxes, next_cursor=next_cursor, **freshness(call))


class ListEmails(Paged, Summarizing):
    folder: str = Field(default="INBOX", description=_FOLDER)
    unread: bool = Field(default=False, description="Only unread ones.")


class Emails(FromMail):
    emails: list[Summary]
    next_cursor: str | None


@tool(title="List emails", scope=Scope.READ, effect=Effect.READS)
def list_emails(call: Call, args: ListEmails) -> Emails:
    """List the emails in a folder, newest first, as summaries."""
    query = "is:unread" if args.unread else ""
    with call.db.read() as tx:
        wanted = _search(call, tx, query, args.folder.strip() or "INBOX")
        found, next_cursor, _ = _newest(call, tx, wanted, args)
        return Emails.model_validate(
            {"emails": found, "next_cursor": next_cursor, **freshness(call)}
        )


class SearchEmails(Paged, Summarizing):
    query: str = Field(max_length=10_000, description=operators.summary())
    folder: str = Field(default="", description="Default: every folder.")
    sort: Literal["newest", "relevance"] = Field(
        default="newest",
        description="newest needs every word, exactly. relevance takes a question, also searches"
        " attachments, and gives the matching passage.",
    )


class Found(Summary):
    matched_file: str | None = Field(
        default=None, description="The attachment that the snippet is from."
    )
    marks: list[list[int]] = Field(
        # Pydantic would deep-copy a plain default for each hit.
        default_factory=list,
        json_schema_extra={"default": []},
        description="By relevance: the start and end of each match in the snippet.",
    )


class FoundEmails(FromMail):
    emails: list[Found]
    next_cursor: str | None


@tool(title="Search emails", scope=Scope.READ, effect=Effect.READS)
def search_emails(call: Call, args: SearchEmails) -> FoundEmails:
    """Find emails, as summaries."""
    page = _by_relevance if args.sort == "relevance" else _newest
    with call.db.read() as tx:
        wanted = _search(call, tx, args.query, args.folder.strip())
        found, next_cursor, notice = page(call, tx, wanted, args)
        limited = "Only headers were searched." if call.headers_only else ""
        fresh = freshness(call, None, notice, limited)
    return FoundEmails.model_validate({"emails": found, "next_cursor": next_cursor, **fresh})


_Page = tuple[list[dict[str, Any]], str | None, str]
"""Summaries, the next cursor and a notice."""


def _search(call: Call, tx: Tx, query: str, folder_name: str) -> search.Search:
    if not folder_name:
        return search.Search(call.accounts, query, headers_only=call.headers_only)
    # Before the first sync nothing is found, and the notice says more than an error would.
    synced = folders.of_account(tx, call.account)
    folder = folders.require(tx, call.account, folder_name).id if synced else None
    return search.Search([call.account], query, folder, headers_only=call.headers_only)


def _newest(call: Call, tx: Tx, wanted: search.Search, args: ListEmails | SearchEmails) -> _Page:
    keys = search.find(tx, wanted, limit=args.limit + 1, before=args.position)
    found = [
        summary_fields(call, email, args.fields) for email in emails.by_keys(tx, keys[: args.limit])
    ]
    next_cursor = cursor_at(keys[args.limit - 1]) if len(keys) > args.limit else None
    notices = search.notice(tx, wanted), completeness.of_exact_search(tx, wanted.accounts)
    return found, next_cursor, " ".join(notices).strip()


def _by_relevance(call: Call, tx: Tx, wanted: search.Search, args: SearchEmails) -> _Page:
    from mailflare_services.search import ranked

    offset = args.position or 0
    if not 0 <= offset < MAX_OFFSET:
        raise InvalidArgument("That cursor is from another order. Leave it out to start again.")
    ranking = ranked.find(call.db, wanted, call.settings.search, limit=args.limit, offset=offset)
    found = []
    for hit in ranking.hits:
        fields = summary_fields(call, hit.email, args.fields)
        if hit.passage and (not args.fields or "snippet" in args.fields):
            call.reading([hit.email])
            fields |= {
                "snippet": hit.passage,
                "marks": list(map(list, hit.marks)),
                "matched_file": hit.filename or None,
            }
        found.append(fields)
    return found, cursor_at(offset + args.limit) if ranking.more else None, ranking.notice
