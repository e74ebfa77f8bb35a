"""The two ways to sign in: a browser that comes back to loopback, and a code typed elsewhere."""

import asyncio
import base64
import hashlib
import secrets
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any
from urllib.parse import parse_qsl, urlsplit

import httpx

from mailflare_services.accounts import background
from mailflare_services.accounts.oauth import issuers
from mailflare_services.accounts.oauth.grants import Grant
from mailflare_services.config.settings import OAuth
from mailflare_services.model import clock
from mailflare_services.model.errors import InvalidArgument, LoginRefused, ProviderUnavailable
from mailflare_services.model.text import one_line

PATIENCE = 15 * clock.MINUTE
SLOW_DOWN_SECONDS = 5


@dataclass(frozen=True)
class Prompt:
    """What the person has to do."""

    url: str
    code: str = ""
    """To be typed on that page."""
    accept: Callable[[str], None] | None = None
    """Takes the address at which the browser ended, for a browser on another machine."""


async def sign_in(
    client: OAuth, address: str, show: Callable[[Prompt], None], *, by_code: bool = False
) -> Grant:
    """The browser is the default, since many organisations block a sign-in by code."""
    issuer = issuers.ISSUERS[client.provider]
    token_url = issuer.token_url.format(tenant=client.tenant)
    try:
        async with asyncio.timeout(PATIENCE):
            if by_code and issuer.device_url:
                device_url = issuer.device_url.format(tenant=client.tenant)
                answer = await _by_code(client, device_url, token_url, issuer.scope, show)
            else:
                form = await _in_browser(client, address, issuer, show)
                answer = await background.run(issuers.post, client, token_url, **form)
    except TimeoutError:
        raise LoginRefused("The sign-in was not finished in 15 minutes; try again.") from None
    return Grant.from_answer(token_url, answer)


async def _in_browser(
    client: OAuth, address: str, issuer: issuers.Issuer, show: Callable[[Prompt], None]
) -> dict[str, str]:
    """Returns the form that trades the browser's code for tokens."""
    state, verifier = secrets.token_urlsafe(24), secrets.token_urlsafe(48)
    returned: asyncio.Future[dict[str, str]] = asyncio.get_running_loop().create_future()

    def accept(location: str) -> None:
        query = dict(parse_qsl(location.strip().partition("?")[2].partition("#")[0]))
        if query.get("state") != state or not query.keys() & {"code", "error"}:
            raise InvalidArgument(
                "That is not where this sign-in ended; copy the whole address from the browser."
            )
        if not returned.done():
            returned.set_result(query)

    async def answer(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        # Browsers also open idle connections and ask for icons; neither ends the wait.
        with suppress(OSError, EOFError, asyncio.LimitOverrunError, asyncio.CancelledError):
            request = await asyncio.wait_for(reader.readuntil(b"\r\n\r\n"), 30)
            try:
                accept(request.decode("latin-1").partition(" ")[2].partition(" ")[0])
                status, text = "200 OK", "You can close this tab and go back to Mailflare."
            except InvalidArgument:
                status, text = "404 Not Found", "This is not the sign-in that Mailflare waits for."
            writer.write(f"HTTP/1.0 {status}\r\nContent-Type: text/plain\r\n\r\n{text}".encode())
        writer.close()

    server = await asyncio.start_server(answer, "127.0.0.1", 0)
    try:
        redirect = issuer.redirect.format(port=server.sockets[0].getsockname()[1])
        parameters = {
            "response_type": "code",
            "client_id": client.client_id,
            "redirect_uri": redirect,
            "scope": issuer.scope,
            "state": state,
            "code_challenge": _challenge(verifier),
            "code_challenge_method": "S256",
            "login_hint": address,
            **issuer.parameters,
        }
        url = issuer.authorize_url.format(tenant=client.tenant)
        show(Prompt(str(httpx.URL(url).copy_merge_params(parameters)), accept=accept))
        query = await returned
    finally:
        server.close()
    if "error" in query:
        raise issuers.Refusal(client, query["error"], query.get("error_description", ""))
    return {
        "grant_type": "authorization_code",
        "code": query["code"],
        "redirect_uri": redirect,
        "code_verifier": verifier,
    }


def _challenge(verifier: str) -> str:
    """PKCE's S256, from RFC 7636."""
    digest = hashlib.sha256(verifier.encode()).digest()
    return base64.urlsafe_b64encode(digest).rstrip(b"=").decode()


async def _by_code(
    client: OAuth, url: str, token_url: str, scope: str, show: Callable[[Prompt], None]
) -> dict[str, Any]:
    offer = await background.run(issuers.post, client, url, scope=scope)
    try:
        page, device_code = one_line(offer["verification_uri"]), str(offer["device_code"])
        prompt, interval = (
            Prompt(page, one_line(offer["user_code"])),
            float(offer.get("interval", 5)),
        )
        if urlsplit(page).scheme not in ("https", "http"):
            raise ValueError
    except (KeyError, TypeError, ValueError):
        raise ProviderUnavailable("The sign-in server gave no code; try again later.") from None
    show(prompt)
    grant_type = "urn:ietf:params:oauth:grant-type:device_code"
    while True:
        await asyncio.sleep(interval)
        try:
            return await background.run(
                issuers.post, client, token_url, grant_type=grant_type, device_code=device_code
            )
        except issuers.Refusal as refusal:
            if refusal.reason == "slow_down":
                interval += SLOW_DOWN_SECONDS
            elif refusal.reason != "authorization_pending":
                raise
        except ProviderUnavailable:
            # The person may be half-way through typing; a network hiccup should not undo that.
            interval += SLOW_DOWN_SECONDS
