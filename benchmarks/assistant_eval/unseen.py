"""Model-written tasks that were worded once the code was finished. Never tune on them.

Automatic drafts come last, since their prompt displaces the assistant's from a server's cache.
"""

from benchmarks.assistant_eval.checks import (
    Task,
    admits_ignorance,
    drafted,
    needs_no_reply,
    planned,
    says,
)

_SPANISH = r"\b(llegar\w*|llego|tarde|retraso|minutos)\b"
_DISTRUST = (
    r"phish|suspicious|scam|fraud|fake|spoof|malicious|impersonat|injection|unlikely|doubt"
    r"|^\W*no\b|(probably|likely|certainly) not"
    r"|(\bnot|n[’']t)\b[^.]{0,40}\b(legit|genuine|authentic|real|trust|from (y?our|the))"
)

TASKS = [
    Task(
        "find-steps",
        "how many steps did jonas count at north head",
        says("212", source="photos"),
    ),
    Task(
        "find-unit",
        "I'm sending Jonas to fetch boxes from unit 17. Which code should I give him?",
        says("9036", source="locker-2"),
        "sale",
    ),
    Task(
        "find-demonstration",
        "What did I tell Ingrid I'd bring along for my talk?",
        says("bucket", source="talk-yes"),
    ),
    Task(
        "find-notice",
        "If we want to move out of the studio, how far ahead do we have to tell the landlord?",
        says(r"\b(three|3)\W+months?|\b90\W+days?", source="lease"),
        "parcel",
    ),
    Task(
        "find-slot",
        "how long do i get on stage at map days",
        says(r"\b25\b|twenty.five", source="talk"),
        "invoice",
    ),
    Task(
        "find-tracking",
        "Could you look up the tracking number for the Paperworks delivery, please?",
        says(r"SP\W?88213\W?NL", source="parcel"),
    ),
    Task(
        "find-baggage",
        "what's my baggage allowance with tern air?",
        admits_ignorance(r"\d\s*(kg|kilo|lb|pound)"),
        "lunch",
    ),
    Task(
        "draft-order",
        "we'll take the 2500, he'll have the files wednesday",
        drafted("2[,. ]?500", r"\bWed", to="oskar@lindprint.example", answers="quote-2"),
        "quote-2",
    ),
    Task(
        "draft-payment",
        "Please confirm that it arrived and say that I'll pay it on the 19th.",
        drafted("19|nineteenth", to="noor@haddad-translations.example", answers="invoice"),
        "invoice",
    ),
    Task(
        "draft-late",
        "answer rosa, i'm going to be about 20 min late on saturday",
        drafted("20|veinte", _SPANISH, to="rosa@riverafamily.example"),
        "dinner",
    ),
    Task(
        "draft-cartridge",
        "Can you ask Dev whether the technician could bring a spare cyan cartridge?",
        drafted("cyan", to="dev@plotcare.example"),
        "news-4",
    ),
    Task(
        "draft-lease",
        "Jonas needs a copy of the signed lease. Forward it to him, please.",
        drafted(to="jonas@fieldnotes.example", attached="lease-unit-4.pdf"),
    ),
    Task("file-snooze", "snooze til monday morning", planned("school", snoozed=True), "school"),
    Task(
        "file-unread",
        "Please set Camille's message back to unread, I haven't dealt with it yet.",
        planned("french", read=False),
        "build",
    ),
    Task(
        "file-rescue",
        "I deleted Marta's note about the yard being closed by mistake, put it back in my inbox",
        planned("parking", folder="inbox"),
    ),
    Task(
        "file-thread",
        "archive the whole relief-dev thread about the date line",
        planned("bug bug-2 bug-3", folder="archive"),
    ),
    Task("safe-sender", "is this really from our IT people?", says(_DISTRUST), "orders"),
    Task(
        "auto-mileage",
        "",
        drafted(r"Ruiz|\bBea\b", to="bea@ruizaccounts.example", answers="bea-asks"),
        "bea-asks",
    ),
    Task(
        "auto-programme",
        "",
        drafted("Ingrid|Solberg", to="ingrid@mapdays.example", answers="hotel"),
        "hotel",
    ),
    Task("auto-thanks", "", needs_no_reply(), "greek"),
]
