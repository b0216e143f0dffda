"""Signing in through an OpenID Connect provider. Only users on the allow list may enter."""

import logging
import secrets
import time
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from authlib.integrations.starlette_client import OAuth, OAuthError
from fastapi import APIRouter
from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response

from .._support import keys
from .rendering import render
from .settings import PageSettings

SESSION_SECONDS = 12 * 3600
OPEN_PATHS = ("/sign-in", "/signed-in", "/sign-out", "/favicon.ico")
_log = logging.getLogger(__package__)


class User(NamedTuple):
    id: str
    """The provider's address and its id for the user. An email address could be reassigned."""
    name: str
    until: float


def is_allowed(claims: Mapping[str, Any], allow: Sequence[str]) -> bool:
    groups = claims.get("groups")
    names = {f"sub:{claims['sub']}"}
    names |= {f"group:{group}" for group in groups} if isinstance(groups, list) else set()
    # At some providers anyone can type any address into their profile.
    is_verified = claims.get("email_verified") in (True, "true")
    email = str(claims.get("email", "")).lower() if is_verified else ""
    addresses = {email, email[email.rfind("@") :]} if "@" in email else set()
    return any(
        who in names if who.startswith(("sub:", "group:")) else who.lower() in addresses
        for who in allow
    )


class SignIn:
    """The sign-in routes. The cookie holds only a ticket, so signing out also voids its copies."""

    def __init__(self, settings: PageSettings, address: str) -> None:
        self._settings, self._address = settings, address
        self._issuer = (settings.issuer or "").rstrip("/")
        self._users: dict[str, User] = {}
        secret = settings.client_secret and settings.client_secret.get_secret_value()
        keys.remember(secret)
        self._provider = OAuth().register(
            "provider",
            client_id=settings.client_id,
            client_secret=secret,
            server_metadata_url=f"{self._issuer}/.well-known/openid-configuration",
            client_kwargs={"scope": "openid email profile", "code_challenge_method": "S256"},
        )
        self.routes = APIRouter()
        self.routes.get("/sign-in")(self._begin)
        self.routes.get("/signed-in")(self._finish)
        self.routes.post("/sign-out")(self._sign_out)

    def user(self, request: Request) -> User | None:
        user = self._users.get(request.session.get("ticket", ""))
        return user if user and user.until > time.time() else None

    def sign_in_page(self, status: int, problem: str = "") -> Response:
        page = render("sign_in.html.jinja", address=self._address, problem=problem)
        return HTMLResponse(page, status)

    async def _begin(self, request: Request) -> Response:
        try:
            # On a shared computer the provider may still know the last user.
            asks = {"prompt": "login"} if request.session.pop("signed_out", False) else {}
            back = f"{self._address}/signed-in"
            response: Response = await self._provider.authorize_redirect(request, back, **asks)
        except Exception as error:  # Authlib passes on whatever its HTTP client raises.
            return self._failed(error)
        return response

    async def _finish(self, request: Request) -> Response:
        try:
            token = await self._provider.authorize_access_token(request)
            claims = token["userinfo"]  # Those of the ID token, which has been verified.
            if "email" not in claims and "userinfo_endpoint" in self._provider.server_metadata:
                claims = await self._provider.userinfo(token=token) | claims
        except Exception as error:
            return self._failed(error)
        name = str(claims.get("email") or claims.get("preferred_username") or claims["sub"])
        if not is_allowed(claims, self._settings.allow):
            _log.warning("Refused %r (sub:%r), who is not on the list.", name, claims["sub"])
            request.session["signed_out"] = True
            return self.sign_in_page(403, f"{name} may not use this page. Ask whoever runs it.")
        now, ticket = time.time(), secrets.token_urlsafe()
        self._users = {held: user for held, user in self._users.items() if user.until > now}
        self._users[ticket] = User(f"{self._issuer} {claims['sub']}", name, now + SESSION_SECONDS)
        request.session["ticket"] = ticket
        return RedirectResponse(self._address, 303)

    async def _sign_out(self, request: Request) -> Response:
        self._users.pop(request.session.pop("ticket", ""), None)
        request.session["signed_out"] = True
        return RedirectResponse(self._address, 303)

    def _failed(self, error: Exception) -> Response:
        _log.warning("A sign-in failed: %s", keys.redact_message(repr(error)))
        if isinstance(error, OAuthError):
            return self.sign_in_page(400, "The sign-in was refused, or took too long. Try again.")
        return self.sign_in_page(
            502, "The sign-in service cannot be used just now. Try again later."
        )
