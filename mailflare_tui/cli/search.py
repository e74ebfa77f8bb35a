"""`mailflare search`."""

import sys
from contextlib import suppress
from datetime import datetime
from enum import StrEnum
from typing import TYPE_CHECKING, Annotated

import typer

from mailflare_services.model.errors import InvalidArgument, StoreError
from mailflare_services.model.text import one_line
from mailflare_services.search import operators
from mailflare_tui.cli.options import AsJson, account_names, opened
from mailflare_tui.cli.output import local_time, note, print_json, print_table

if TYPE_CHECKING:
    from mailflare_services.tools.families.mail.listing import Found

# So that `-word`, which excludes a word, is not taken for an option.
OPTIONS = {"context_settings": {"ignore_unknown_options": True, "help_option_names": ["--help"]}}

_SENDER_CELLS = 20


class Sort(StrEnum):
    NEWEST = "newest"
    RELEVANCE = "relevance"


def command(
    query: Annotated[list[str] | None, typer.Argument(help=operators.summary())] = None,
    account: Annotated[
        str | None, typer.Option(help="Only this account.", autocompletion=account_names)
    ] = None,
    sort: Annotated[
        Sort,
        typer.Option(
            case_sensitive=False,
            help="newest needs every word, exactly; relevance takes any words, or a question.",
        ),
    ] = Sort.NEWEST,
    limit: Annotated[int, typer.Option(min=1, max=100_000, help="How many to show.")] = 20,
    as_json: AsJson = False,
) -> None:
    """Search your stored mail."""
    from mailflare_services.tools.families.mail.listing import SearchEmails, search_emails
    from mailflare_services.tools.mail_results import freshness
    from mailflare_tui.cli.reading_mail import persons_call

    if mistyped := [word for word in query or () if word.startswith("--")]:
        raise InvalidArgument(f"There is no option {mistyped[0]}; see `mailflare search --help`.")
    with opened() as workspace:
        text = " ".join(query or ())
        if sort == Sort.RELEVANCE:
            from mailflare_services.search import vocabulary

            # The search has to list the words anyway, and the next command is then spared that.
            with suppress(StoreError):
                vocabulary.save_if_needed(workspace.db)
        call = persons_call(workspace, account)
        wanted = SearchEmails.model_construct(query=text, limit=limit, sort=sort.value)
        found = search_emails(call, wanted)
        stale = freshness(call)["notice"] or ""
    if as_json:
        print_json(found.model_dump(mode="json"))
        return
    if not found.emails:
        advice = " `--sort relevance` finds close matches." if sort == Sort.NEWEST else ""
        note(f"No mail matches.{advice}")
    elif sort == Sort.NEWEST:
        headings = ("Id", "Date", "", "From", "Subject")
        print_table(headings, [_row(email) for email in found.emails], stretch="Subject")
    else:
        _print_with_passages(found.emails)
    if found.next_cursor:
        note(f"More mail matches than these {limit:,}; raise --limit to see it.")
    if notice := (found.notice or "").removesuffix(stale).strip():
        note(notice)
    if stale:
        note("The store may lack newer mail; `mailflare sync` fetches it.")


def _print_with_passages(hits: list["Found"]) -> None:
    if not sys.stdout.isatty():
        print_table((), [(*_row(hit), hit.matched_file or "", hit.snippet) for hit in hits])
        return
    from rich.console import Console
    from rich.padding import Padding
    from rich.text import Text

    console = Console()
    for hit in hits:
        id, date, marks, sender, subject = map(one_line, _row(hit))
        heading = [Text(id, "dim"), Text(date), Text(marks), Text(sender), Text(subject, "bold")]
        console.print(Text("  ").join(filter(None, heading)), no_wrap=True, overflow="ellipsis")
        passage = Text(hit.snippet)
        for start, end in hit.marks:
            passage.stylize("reverse", start, end)
        if hit.matched_file:
            passage = Text.assemble((f"{one_line(hit.matched_file)}: ", "italic"), passage)
        console.print(Padding(passage, (0, 0, 1, 2)))


def _row(email: "Found") -> tuple[str, ...]:
    sender = email.sender.name or email.sender.address
    date = local_time(datetime.fromisoformat(email.date).timestamp())
    if sys.stdout.isatty():
        from rich.text import Text

        fitted = Text(sender)
        fitted.truncate(_SENDER_CELLS, overflow="ellipsis")
        sender, date = fitted.plain, date.partition(" ")[0]
    marks = ("N" if email.unread else "") + ("*" if email.flagged else "")
    return email.id, date, marks, sender, email.subject
