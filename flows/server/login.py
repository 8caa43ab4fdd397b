"""The password of a server that we start, since every user of a machine can reach its loopback.

Prefect's own password leaves the health routes, the UI and the opening of a websocket unguarded.
"""

from __future__ import annotations

import base64
import hmac
import secrets
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from starlette.types import ASGIApp, Receive, Scope, Send

USER = "eignet"


@dataclass(frozen=True)
class Login:
    """A password for HTTP's basic authentication, in a server's private folder."""

    folder: Path

    @property
    def file(self) -> Path:
        """Where the password is."""
        return self.folder / "password"

    def renew(self) -> None:
        """Choose a new password."""
        self.file.touch(mode=0o600)
        self.file.write_text(f"{secrets.token_urlsafe(24)}\n")

    def credentials(self) -> str:
        """The name and the password, as `name:password`."""
        return f"{USER}:{self.file.read_text().strip()}"

    def header(self) -> str:
        """The value of the `Authorization` header that lets a request in."""
        return f"Basic {base64.b64encode(self.credentials().encode()).decode()}"

    def guard(self, app: ASGIApp) -> ASGIApp:
        """The same app, but that it refuses every request and websocket without the password."""
        from starlette.responses import PlainTextResponse
        from starlette.websockets import WebSocketClose

        expected = self.header().encode()
        challenge = {"WWW-Authenticate": 'Basic realm="eignet"'}
        refusals: dict[str, ASGIApp] = {
            "http": PlainTextResponse("This server needs its password.", 401, challenge),
            "websocket": WebSocketClose(),
        }

        async def guarded(scope: Scope, receive: Receive, send: Send) -> None:
            given = dict(scope.get("headers", ())).get(b"authorization", b"")
            if scope["type"] == "lifespan" or hmac.compare_digest(given, expected):
                await app(scope, receive, send)
            else:
                await refusals[scope["type"]](scope, receive, send)

        return guarded
