"""IMAP and SMTP servers on loopback, each on a thread of its own, with all mail in memory."""

import asyncio
import threading
from abc import ABC, abstractmethod
from argparse import Namespace
from collections.abc import Callable, Iterable
from concurrent.futures import Future
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Self

from aiosmtpd.smtp import SMTP, AuthResult, Envelope, LoginPassword, Session
from imapclient import IMAPClient
from proxyprotocol.sock import SocketInfo
from pymap.backend.dict import DictBackend
from pymap.imap import IMAPServer
from pysasl.hashing import Cleartext

HOST = "127.0.0.1"


class _Server(ABC):
    """Listens on a free port for as long as its `with` block lasts."""

    port: int

    def __init__(self, user: str, password: str) -> None:
        self.user, self.password = user, password

    @abstractmethod
    async def _listen(self) -> asyncio.Server: ...

    def __enter__(self) -> Self:
        started: Future[int] = Future()
        self._thread = threading.Thread(
            target=asyncio.run, args=[self._serve(started)], daemon=True
        )
        self._thread.start()
        self.port = started.result()
        return self

    async def _serve(self, started: Future[int]) -> None:
        self._loop, self._stop = asyncio.get_running_loop(), asyncio.Event()
        # Closing cuts connections off, which is not worth a log line.
        self._loop.set_exception_handler(lambda *_: None)
        try:
            server = await self._listen()
        except Exception as error:
            started.set_exception(error)
            return
        started.set_result(server.sockets[0].getsockname()[1])
        await self._stop.wait()
        server.close()

    def __exit__(self, *_: object) -> None:
        self._loop.call_soon_threadsafe(self._stop.set)
        self._thread.join(5)


class ImapServer(_Server):
    """pymap: IDLE, MOVE and UIDPLUS, no CONDSTORE or SPECIAL-USE, and at first only INBOX."""

    async def _listen(self) -> asyncio.Server:
        options = Namespace(host=HOST, port=0, debug=False, tls=False, demo_data=False)
        vars(options).update(dict.fromkeys(["cert", "key", "passlib_cfg", "proxy_protocol"]))
        options.demo_user, options.demo_password = self.user, self.password
        backend, config = await DictBackend.init(options, hash_context=Cleartext())
        config.apply_context()
        server = IMAPServer(backend.login, config)

        # The callback of proxyprotocol starts a task that nothing holds, so it can be collected.
        async def handle(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
            await server(reader, writer, SocketInfo.get(writer, None))

        return await asyncio.start_server(handle, HOST, 0)

    def client(self) -> IMAPClient:
        """Another mail client, logged in."""
        client = IMAPClient(HOST, self.port, ssl=False, timeout=30)
        client.login(self.user, self.password)
        return client

    def append(
        self,
        raw: bytes,
        folder: str = "INBOX",
        flags: Iterable[str] = (),
        received: datetime | None = None,
    ) -> None:
        """Delivers a message, making the folder if need be."""
        with self.client() as client:
            if not client.folder_exists(folder):
                client.create_folder(folder)
            client.append(folder, raw, list(flags), received)


@dataclass(frozen=True)
class Delivery:
    sender: str
    recipients: list[str]
    data: bytes


class SmtpServer(_Server):
    """Takes mail from its one user and keeps it. Nothing is passed on."""

    def __init__(
        self, user: str, password: str, on_delivery: Callable[[Delivery], None] | None = None
    ) -> None:
        super().__init__(user, password)
        self.deliveries: list[Delivery] = []
        self._on_delivery = on_delivery

    async def _listen(self) -> asyncio.Server:
        def session() -> SMTP:
            return SMTP(
                self,
                hostname="localhost",
                authenticator=self._authenticate,
                auth_require_tls=False,
                enable_SMTPUTF8=True,
            )

        return await asyncio.get_running_loop().create_server(session, HOST, 0)

    def _authenticate(self, *arguments: Any) -> AuthResult:
        expected = LoginPassword(self.user.encode(), self.password.encode())
        return AuthResult(success=arguments[-1] == expected, handled=False)

    async def handle_DATA(self, _server: SMTP, session: Session, envelope: Envelope) -> str:
        if not session.authenticated:
            return "530 5.7.0 Authentication required"
        delivery = Delivery(
            envelope.mail_from or "", list(envelope.rcpt_tos), envelope.original_content or b""
        )
        self.deliveries.append(delivery)
        if self._on_delivery:
            await asyncio.to_thread(self._on_delivery, delivery)
        return "250 OK"
