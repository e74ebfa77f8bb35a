"""Authenticates on an open connection, and says what a refusal means."""

import imaplib
import re
from base64 import b64encode
from typing import Any

from mailflare_services.accounts import network, providers
from mailflare_services.accounts.secrets import Credential
from mailflare_services.config.settings import Account
from mailflare_services.imap import goodbye, replies
from mailflare_services.imap.errors import AccessDenied, Refused, account_error, server_words
from mailflare_services.model.errors import LoginRefused, ProviderUnavailable

_BUSY = re.compile(r"\[(LIMIT|SERVERBUG)\]|too many (simultaneous|conn)|maximum number of", re.I)
_NEEDS_TLS = re.compile(
    r"\[PRIVACYREQUIRED\]|under a layer|encryption (needed|required)|\b(START)?TLS\b|\bSSL\b", re.I
)
_IMAP_IS_OFF = re.compile(
    r"\bIMAP\b.{0,40}\b(disabled|not enabled)|\b(not enabled for|enable|disabled for) IMAP", re.I
)
_FOR_THE_PERSON = re.compile(r"\[(ALERT|WEBALERT|CONTACTADMIN|EXPIRED)\b", re.I)
_WRONG_SECRET = re.compile(r"invalid credentials|(wrong|incorrect|invalid) password", re.I)


def authenticate(imap: imaplib.IMAP4, account: Account, credential: Credential) -> list[str]:
    """Returns the alerts that came with the login."""
    if imap.state == "AUTH":
        return []
    # Some servers list more once they know who is asking, so what they said before is dropped.
    imap.untagged_responses.pop("CAPABILITY", None)
    mechanism, response = _mechanism(imap, account, credential)
    secrets = [credential.secret, _escaped(credential.secret)]
    if response:
        secrets.append(b64encode(response).decode())

    def alerts(*tagged: bytes) -> list[str]:
        return [_redact(text, secrets) for text in replies.alerts(imap.untagged_responses, tagged)]

    tagged: Any  # The stubs say that `authenticate` returns text; it returns a list of lines.
    try:
        if mechanism == "LOGIN":
            _, tagged = imap.login(f'"{_escaped(account.imap.username)}"', credential.secret)
        else:
            # A token is refused with a second challenge, which needs an answer of a fixed form.
            answers, last = iter([response]), b"\x01" if mechanism == "OAUTHBEARER" else b""
            _, tagged = imap.authenticate(mechanism, lambda _: next(answers, last))
    except imap.abort as error:
        if not (reply := " ".join(goodbye.last_words(imap))):
            raise
        words = _redact(reply, secrets)
        raise _explain(account, reply, words, alerts()) or _busy(account, words) from error
    except imap.error as error:
        reply = _reply_in(error)
        explained = _explain(account, reply, _redact(reply, secrets), alerts())
        raise explained or network.login_refused(account, "imap", reply) from error
    return alerts(*tagged)


def _escaped(text: str) -> str:
    """As inside a quoted string. imaplib's own quoting gives text or bytes, by its version."""
    return text.replace("\\", "\\\\").replace('"', '\\"')


def _mechanism(imap: imaplib.IMAP4, account: Account, credential: Credential) -> tuple[str, bytes]:
    """The way to log in, with its SASL response. LOGIN has none."""
    server, secret = account.imap, credential.secret
    user, offered = server.username, imap.capabilities
    if credential.oauth and "AUTH=OAUTHBEARER" in offered and "AUTH=XOAUTH2" not in offered:
        name = user.replace("=", "=3D").replace(",", "=2C")
        fields = f"host={server.host}\x01port={server.port}\x01auth=Bearer {secret}"
        return "OAUTHBEARER", f"n,a={name},\x01{fields}\x01\x01".encode()
    if credential.oauth:
        return "XOAUTH2", f"user={user}\x01auth=Bearer {secret}\x01\x01".encode()
    quotable = (user + secret).isascii() and (user + secret).isprintable()
    if quotable and "LOGINDISABLED" not in offered:
        return "LOGIN", b""
    return "PLAIN", f"\0{user}\0{secret}".encode()


def _reply_in(error: Exception) -> str:
    """imaplib gives a NO as bytes or text, and a BAD as the repr of a list."""
    said = error.args[0]
    if isinstance(said, bytes):
        return said.decode(errors="replace")
    return re.sub(r"^\w+ command error: BAD \[b['\"](.*)['\"]\]$", r"\1", str(said))


def _explain(
    account: Account, reply: str, redacted: str, alerts: list[str]
) -> ProviderUnavailable | None:
    """None if the reply says no more than that the login is wrong."""
    server = account.imap
    everything = " ".join([reply, *alerts])
    shown = alerts[-1] if alerts and not _FOR_THE_PERSON.search(reply) else redacted
    said = f"“{server_words(shown)}”"
    if error := account_error(server.host, " ".join([redacted, *alerts])):
        return error
    if Refused(everything).temporary or _BUSY.search(everything):
        return _busy(account, shown)
    if server.security == "none" and _NEEDS_TLS.search(everything):
        return AccessDenied(
            f"The IMAP server {server.host} takes a login only over TLS: {said}."
            f' Set security = "starttls" or "tls" in [accounts.{account.key}.imap].'
        )
    if _IMAP_IS_OFF.search(everything):
        return AccessDenied(
            f"The IMAP server {server.host} refused {server.username}: {said}. Turn on IMAP in"
            " your provider's settings, or ask your administrator to."
        )
    if not (alerts or _FOR_THE_PERSON.search(reply)):
        return None
    if _WRONG_SECRET.search(everything):
        return LoginRefused(f"{network.login_refused(account, 'imap', reply)} It said {said}.")
    provider = providers.for_host(server.host)
    advice = f" {provider.advice}" if provider and provider.advice and not account.oauth else ""
    return LoginRefused(
        f"The IMAP server {server.host} refused the login of {server.username}: {said}.{advice}"
    )


def _busy(account: Account, reply: str) -> ProviderUnavailable:
    return ProviderUnavailable(
        f"The IMAP server {account.imap.host} takes no login just now: “{server_words(reply)}”."
    )


def _redact(reply: str, secrets: list[str]) -> str:
    """Some servers quote the command that they refuse, whole or cut short."""
    for secret in filter(None, secrets):
        reply = reply.replace(secret, "…")
        reply = re.sub(re.escape(secret[:4]) + r"\S*", "…", reply)
    return reply
