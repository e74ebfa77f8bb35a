"""Mail from the wild, read through the tool that agents use. It is not part of this repository."""

import json
from pathlib import Path

import pytest

from tests.support.store import client, store_mail

CORPUS = Path(__file__).parents[3] / "shared" / "mail"
LABELS = CORPUS / "expected.json"
EXPECTED = json.loads(LABELS.read_text(encoding="utf-8")) if LABELS.exists() else {}

pytestmark = pytest.mark.skipif(not EXPECTED, reason=f"there is no corpus at {CORPUS}")


def read(workspace, name):
    stored = store_mail(workspace.db, (CORPUS / name).read_bytes())
    return workspace.toolbox.call(client(), "get_email", {"email_id": stored.id}).data


def body_faults(email, expected):
    body = " ".join(email["body"].split())
    missing = [text for text in expected.get("body_has", ()) if text not in body]
    return missing + [text for text in expected.get("body_lacks", ()) if text in body]


def test_real_mail_reads_as_labelled(workspace):
    faults = {}
    for name, expected in EXPECTED.items():
        email = read(workspace, name)
        found = {
            **email,
            "from": {key: email["from"][key] for key in expected.get("from", ())},
            "to": [person["address"] for person in email["to"]],
            "attachments": list(dict.fromkeys(file["filename"] for file in email["attachments"])),
        }
        wrong = [
            (key, found[key]) for key in expected.keys() & found if found[key] != expected[key]
        ]
        if wrong := wrong + body_faults(email, expected):
            faults[name] = wrong

    assert faults == {}
