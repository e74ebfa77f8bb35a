"""The cards that are no part of a stored conversation."""

from mailflare_services.model.assistant import Card, ConsentRequest
from mailflare_services.model.dates import short_time
from mailflare_services.model.text import counted, one_line

UNFINISHED = "…"
"""This mark ends a suggested question that the person has to complete."""

_ABOUT_A_THREAD = ("Summarise this thread", "Draft a reply")
_ABOUT_ALL_MAIL = ("What needs my answer?", f"Find mail about{UNFINISHED}")


def no_model(models_key: str) -> list[Card]:
    # In the prompt, which has the focus while this is read, the key would only type its letter.
    from_list = f" or with {models_key} in the mail list" if models_key else ""
    advice = (
        "To run one on this computer, install Ollama from ollama.com, then:\n\n"
        "  ollama pull qwen3:8b\n\n"
        f"Choose it, or an OpenAI-compatible server, below{from_list}."
        " Everything else works without a model."
    )
    choose = Card(
        "choose",
        "link",
        "Choose a model",
        actions=(("open", "choose"),),
        target=("command", "assistant.models"),
    )
    return [Card("welcome", "welcome", "No model yet", advice), choose]


def starters(*, thread_selected: bool, sharing_notice: str | None) -> list[Card]:
    promise = "It reads, drafts and proposes. Only you can send."
    return [
        Card("welcome", "welcome", "Ask about your mail", sharing_notice or promise),
        *(
            Card(text, "link", f"› {text}", actions=(("open", "ask"),), target=("starter", text))
            for text in _ABOUT_A_THREAD * thread_selected + _ABOUT_ALL_MAIL
        ),
    ]


def consent(request: ConsentRequest) -> Card:
    named = [
        f"• {one_line(email.subject) or '(no subject)'} · {one_line(email.sender.label)},"
        f" {short_time(email.date)}"
        for email in request.emails
    ]
    named += [f"• {one_line(other)}" for other in request.others]
    return Card(
        "consent",
        "consent",
        f"Share {amount(request)}?",
        "\n".join([request.reason, "", *named]),
        f"It would go to {request.destination}. None of it has been read.",
        (("review", "review"), ("discard", "not now")),
        ("consent", ""),
    )


def amount(request: ConsentRequest) -> str:
    parts = [(len(request.emails), "message"), (len(request.others), "saved text")]
    return " and ".join(counted(number, noun) for number, noun in parts if number)
