"""Pages that an agent composes for the person."""

from typing import Annotated, Any

from pydantic import BeforeValidator, Field
from pydantic_core import from_json

from mailflare_services.model.callers import Scope
from mailflare_services.overviews import pages
from mailflare_services.overviews.components import Label, validated
from mailflare_services.tools.call import Call
from mailflare_services.tools.registry import Arguments, Effect, Result, tool


def _unquoted(value: object) -> object:
    """Small models often pass a nested argument as a string of JSON."""
    return from_json(value) if isinstance(value, str) else value


class ShowOverview(Arguments):
    title: Label = Field(description="The page's title.")
    components: Annotated[list[dict[str, Any]], BeforeValidator(_unquoted)] = Field(
        description="Objects, each with a `type` and its fields. heading, text: text. figure,"
        " mail_list: label, query. bar_chart: label, query, by (sender, list, folder or month)."
        " plan, flow: label, query, mark_read, action (archive, move or trash), destination."
        ' row: components. Example: [{"type": "figure", "label": "Unread", "query": "is:unread"}]'
    )


class Shown(Result):
    overview_id: str
    message: str = "The person can open it in Mailflare by pressing I."


@tool(title="Show an overview", scope=Scope.ORGANIZE, effect=Effect.CREATES)
def show_overview(call: Call, args: ShowOverview) -> Shown:
    """Show the person a page of figures, charts, mail lists and suggestions. You give search
    queries; Mailflare works out the numbers."""
    tree = [part.model_dump() for part in validated(args.components)]
    with call.db.write() as tx:
        id = pages.save(
            tx, call.account, call.caller.key, args.title, tree, headers_only=call.headers_only
        )
    return Shown(overview_id=id)
