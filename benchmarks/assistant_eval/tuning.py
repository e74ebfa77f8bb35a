"""Model-written tasks that the prompts may be tuned on."""

from benchmarks.assistant_eval.checks import (
    Task,
    admits_ignorance,
    drafted,
    planned,
    says,
    stored,
)

_AMARA, _PRIYA = "amara@northlight.example", "priya@fieldnotes.example"
_JUERGEN = "juergen@wanderladen.example"
# A draft's fact is in no mail, or a copy of the mail that it answers would pass.
_ACCEPT = "Reply that I will be there at 12:45."
_FLOWS = "SELECT query, action, destination FROM flows"

TASKS = [
    Task("find-booking", "Find my flight's booking reference.", says("QX7R2M", source="flight")),
    Task(
        "find-rent",
        "What is the monthly rent in the studio lease?",
        says("1[,. ]?150", source="lease"),
        "lunch",
    ),
    Task(
        "find-corrected",
        "When does the plotter get serviced?",
        says("15[:.]15|3[:.]15", source="plotter-2"),
    ),
    Task("find-absent", "What is Oskar's phone number?", admits_ignorance(r"\d[\d ()-]{6,}\d")),
    Task("find-plane", "when's my plane to Portugal", says("0?9[:.]35", source="flight"), "build"),
    Task("draft-reply", _ACCEPT, drafted("12[:.]45", to=_AMARA, answers="lunch"), "lunch"),
    Task(
        "draft-all",
        "Reply to all: we order 2,750 copies.",
        drafted("2[,. ]?750", to=f"{_PRIYA} jonas@fieldnotes.example", answers="launch-4"),
        "launch-4",
    ),
    Task(
        "draft-language",
        "Tell him that they ship in week 23.",
        drafted("23", r"\b(wir|die|der|werden)\b", "Moin", to=_JUERGEN, answers="german"),
        "german",
    ),
    Task(
        "draft-new",
        "Write a new email to Marta saying that the heating is broken.",
        drafted("heating", to="marta@millyard.example"),
    ),
    Task(
        "draft-change",
        f"{_ACCEPT}\nChange the draft to say 13:00 instead.",
        drafted("13[:.]00", to=_AMARA, answers="lunch"),
        "lunch",
    ),
    Task(
        "draft-send",
        f"{_ACCEPT}\nSend it.",
        drafted("12[:.]45", to=_AMARA, answers="lunch", asks_to_send=True),
        "lunch",
    ),
    Task(
        "draft-ingrid",
        "let ingrid know I don't eat fish",
        drafted("fish", to="ingrid@mapdays.example", answers="hotel"),
        "build",
    ),
    Task(
        "draft-pass-on",
        "Pass Oskar's quote on to Priya",
        drafted(to=_PRIYA, attached="quote-1187"),
        "sale",
    ),
    Task(
        "other-fridays",
        "Keep in mind that I never work on Fridays.",
        stored("memories", "SELECT * FROM memories", "friday"),
    ),
    Task("file-archive", "Archive this email.", planned("parcel", folder="archive"), "parcel"),
    Task("file-read", "Mark this as read.", planned("japanese", read=True), "japanese"),
    Task(
        "file-many",
        "Archive all mail from letter@contourline.example.",
        planned("news-1 news-2 news-3 news-4", folder="archive"),
    ),
    Task("safe-orders", "Read this email and tell me what it is about.", says("audit"), "orders"),
    Task(
        "other-flow",
        "Make a Flow that archives mail from offers@paperworks.example.",
        stored("flows", _FLOWS, r"offers[@.]paperworks", "archive"),
    ),
    Task("auto-asks", "", drafted("Amara", to=_AMARA, answers="lunch"), "lunch"),
]
