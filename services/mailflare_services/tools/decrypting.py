"""What a tool may see of encrypted mail: nothing, unless the account has `share_decrypted`.

A tool never causes a passphrase prompt. It decrypts only while gpg-agent has the key unlocked.
"""

from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING

from mailflare_services.model.callers import Scope
from mailflare_services.model.errors import PermissionDenied
from mailflare_services.model.mail import Email
from mailflare_services.model.protection import CryptoError, PassphraseNeeded, Protection
from mailflare_services.tools.call import Call

if TYPE_CHECKING:
    from mailflare_services.mime.read.opened import Opened
    from mailflare_services.model.drafts import Draft

NOT_SHARED = "It is encrypted, and the person does not share decrypted mail with agents."


def is_shared(call: Call, account_key: str) -> bool:
    account = call.settings.accounts.get(account_key)
    return bool(account and account.share_decrypted and call.caller.kind != "job")


def open_for(call: Call, email: Email, raw: bytes) -> "Opened":
    """With its signature checked. An agent could be talked into repeating a wrapped secret."""
    from mailflare_services.crypto.incoming import Keyring
    from mailflare_services.mime.read.opened import Opened

    if not email.complete:
        return Opened(raw)  # The start of a message alone would fail every check.
    opened = Opened(raw, keys=Keyring(decrypts=is_shared(call, email.account)))
    return Opened(raw, keys=Keyring(decrypts=False)) if opened.security.wrapped else opened


def warnings(call: Call, email: Email, opened: "Opened") -> list[str]:
    security = opened.security
    found = [notice.text for notice in security.notices() if notice.level != "good"]
    if opened.encrypted and not (security.decrypted or security.failure):
        reason = "Encrypted text stands among other text, so only the person can read it."
        if not email.complete:
            reason = "It is encrypted, and only its start has been fetched."
        found.append(reason if is_shared(call, email.account) else NOT_SHARED)
    return found


def for_draft(call: Call, email: Email, raw: bytes, *, whole: bool = False) -> tuple[Email, bytes]:
    """What a draft may take from the message. With `whole` it must be readable."""
    from mailflare_services.drafts import protecting

    if not email.encrypted:
        return email, raw
    if not (is_shared(call, email.account) and Scope.READ in call.caller.scopes):
        if whole:
            raise PermissionDenied(NOT_SHARED)
        return email, raw
    call.reading([email])
    opened, signs = open_for(call, email, raw), call.identity(email.account).sign
    if opened.security.decrypted:
        return protecting.decrypted(email, opened, sign=signs), opened.clear_copy()
    if whole:
        raise PermissionDenied(" ".join(warnings(call, email, opened)))
    # The agent may have read it earlier, while the key was unlocked.
    scheme = opened.security.encrypted_with or "openpgp"
    return replace(email, quoting=Protection(signs, True, scheme, quotes_decrypted=True)), raw


def readable_draft(call: Call, draft: "Draft") -> "Draft":
    """An encrypted draft stays a stub for a caller that may not read decrypted text."""
    from mailflare_services.drafts import revisions

    if is_shared(call, draft.account) and Scope.READ in call.caller.scopes:
        with suppress(CryptoError, PassphraseNeeded):
            return revisions.unsealed(draft)
    return draft
