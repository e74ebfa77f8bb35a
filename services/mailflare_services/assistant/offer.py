"""Which tools the model is shown. The list never depends on what the person wrote.

A local server reads the tools once and keeps them in its cache, so the list starts short and stays
the same. This decides only what is shown. Whether a call is allowed is for the dispatcher to say.
"""

from collections.abc import Sequence
from typing import Any

from mailflare_services.assistant import budget, conversations
from mailflare_services.assistant.conversations import Entry
from mailflare_services.model.errors import InvalidArgument
from mailflare_services.tools.registry import Tool
from mailflare_services.tools.schemas import input_schema

OPENER = "more_tools"
SEARCH_TEXT = "search_text"

_BODY = "The whole text, in the recipient's language"

FIRST: dict[str, tuple[str, dict[str, str]]] = {
    "search_emails": (
        "Find emails, newest first.",
        {
            "query": "Words, from:name, to:name, subject:word, in:folder, is:unread, is:flagged,"
            " has:attachment, newer_than:7d, older_than:1m",
            "cursor": "",
        },
    ),
    "get_thread": ("Read a whole thread.", {"email_id": ""}),
    "read_attachment": (
        "Read an attached file.",
        {"email_id": "", "attachment": "File name", "offset": ""},
    ),
    "count_emails": ("Count the emails that match a search.", {"query": "", "by": ""}),
    "find_contacts": ("Find a person's address.", {"query": ""}),
    "draft_reply": (
        "Write back to the sender of an email: answer, tell, thank, accept or decline.",
        {"email_id": "", "body": _BODY, "reply_all": ""},
    ),
    "draft_email": (
        "Start a new conversation. Never for an answer to an email.",
        {"to": "Addresses", "cc": "", "subject": "", "body": ""},
    ),
    "draft_forward": ("Forward an email.", {"email_id": "", "to": "", "body": ""}),
    "answer_invitation": ("Answer a calendar invitation.", {"email_id": "", "answer": ""}),
    "update_draft": ("Change your draft.", {"draft_id": "", "body": "", "cc": ""}),
    "discard_draft": ("Delete your draft.", {"draft_id": ""}),
    "request_send": ("Ask the user to review and send your draft.", {"draft_id": ""}),
    "propose_changes": (
        "Archive, move, delete, mark, star, label, snooze or unsubscribe. Give email_ids or query.",
        {
            "email_ids": "",
            "query": "A search, for all of its matches",
            "destination": "archive, trash, junk, inbox or a folder",
            "mark_read": "false marks unread",
            "flagged": "true stars",
            "label": "",
            "snooze_until": "Such as friday 9am",
            "unsubscribe": "",
        },
    ),
    "get_briefing": ("What the user has to answer or is waiting for, and today's events.", {}),
}
"""The everyday tools in short form: a description, and the arguments that are shown."""

_FAMILIES = {
    "mail": "folders, new mail",
    "drafts": "bcc, attachments",
    "sending": "what became of a request",
    "organize": "new folders, plans",
    "flows": "rules for future mail",
    "overviews": "charts",
    "cases": "groups of threads",
    "memory": "remember and recall facts",
    "scripts": "Python",
}
_NO_ARGUMENTS = {"type": "object", "properties": {}, "required": []}
_SEARCH_TEXT = {
    "name": SEARCH_TEXT,
    "description": "Search the text of all mail for the user's request; read the best matches.",
    "parameters": _NO_ARGUMENTS,
}
_UNDERSTOOD = ("type", "description", "enum", "items")


def offered(
    tools: Sequence[Tool], entries: Sequence[Entry], context_size: int, *, headers_only: bool
) -> list[dict[str, Any]]:
    """All tools if they take at most a third of the context, else the first and those opened.

    Once those would fill half of the context, the families of earlier turns close again.
    """
    whole = {tool.name: _described(tool) for tool in tools}
    extra = [_SEARCH_TEXT] if headers_only else []
    if _size(list(whole.values())) <= context_size // 3:
        return [*whole.values(), *extra]
    first = {name: _shortened(whole[name]) for name in FIRST if name in whole}
    first |= {tool["name"]: tool for tool in (*extra, _opener(tools))}

    def with_opened(part: Sequence[Entry]) -> list[dict[str, Any]]:
        opened = (name for entry in part for name in _opened_by(entry, tools))
        return list((first | {name: whole[name] for name in opened}).values())

    shown = with_opened(entries)
    if _size(shown) > context_size // 2:
        return with_opened(conversations.turns(entries)[-1])
    return shown


def open_family(tools: Sequence[Tool], arguments: dict[str, Any]) -> dict[str, Any]:
    """The result of a call to the opener. Its stored entry is what keeps the family open."""
    family = str(arguments.get("family")).strip().lower()
    if not (members := [tool.name for tool in tools if tool.family == family]):
        raise InvalidArgument(f"family: one of {', '.join(_families(tools))}.")
    return {"family": family, "now_available": members, "next": "Call the one that you need."}


def _size(shown: list[dict[str, Any]]) -> int:
    return budget.tokens(budget.as_json(shown))


def _families(tools: Sequence[Tool]) -> list[str]:
    return list(dict.fromkeys(tool.family for tool in tools if tool.name not in FIRST))


def _opened_by(entry: Entry, tools: Sequence[Tool]) -> list[str]:
    """The names of the tools that are shown in full from this entry on."""
    called = entry.data.get("name")
    if called == OPENER and entry.state == "done":
        family = entry.data["result"]["family"]
    elif entry.kind == "question" and entry.data.get("flow"):
        family = "flows"
    else:
        return [tool.name for tool in tools if tool.name == called and called not in FIRST]
    return [tool.name for tool in tools if tool.family == family]


def _opener(tools: Sequence[Tool]) -> dict[str, Any]:
    uses = (f"{f} ({_FAMILIES[f]})" if f in _FAMILIES else f for f in _families(tools))
    family = {"type": "string", "description": f"One of: {', '.join(uses)}"}
    return {
        "name": OPENER,
        "description": "Get the tools for another job.",
        "parameters": {"type": "object", "properties": {"family": family}, "required": ["family"]},
    }


def _described(tool: Tool) -> dict[str, Any]:
    """With only the keywords that the ollama package passes on, for both providers alike."""
    schema = input_schema(tool, "assistant")
    properties = {
        name: {word: declared[word] for word in _UNDERSTOOD if word in declared}
        for name, declared in schema["properties"].items()
    }
    parameters = {"properties": properties, "required": schema.get("required", [])}
    return {
        "name": tool.name,
        "description": tool.description,
        "parameters": _NO_ARGUMENTS | parameters,
    }


def _shortened(described: dict[str, Any]) -> dict[str, Any]:
    description, hints = FIRST[described["name"]]
    declared = described["parameters"]
    properties = {}
    for name, hint in hints.items():
        if name in declared["properties"]:
            bare = {k: v for k, v in declared["properties"][name].items() if k != "description"}
            properties[name] = bare | {"description": hint} if hint else bare
    required = [name for name in declared["required"] if name in properties]
    parameters = declared | {"properties": properties, "required": required}
    return described | {"description": description, "parameters": parameters}
