"""Who may ask the server anything, and the headers that every answer carries."""

import hmac
import secrets
import time

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import JSONResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

_COOKIE_SECONDS = 12 * 3600
_HEADERS = {
    "content-security-policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self';"
    " connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none';"
    " require-trusted-types-for 'script'",
    "cache-control": "no-store",
    "cross-origin-opener-policy": "same-origin",
    "cross-origin-resource-policy": "same-origin",
    "referrer-policy": "no-referrer",
    "x-content-type-options": "nosniff",
}


class Pass:
    """The token of one run, and the cookie that it buys.

    The cookie is signed with `secret` and not with the token, so an open page outlives a restart.
    """

    def __init__(self, port: int, secret: bytes) -> None:
        self.port, self.token, self._secret = port, secrets.token_urlsafe(24), secret
        self.cookie_name = f"deed_{port}"  # a browser shares cookies between ports

    def is_token(self, offered: str) -> bool:
        return hmac.compare_digest(offered.encode(), self.token.encode())

    def cookie(self, until: int | None = None) -> str:
        until = until or int(time.time()) + _COOKIE_SECONDS
        return f"{until}.{hmac.digest(self._secret, f'cookie {self.port} {until}'.encode(), 'sha256').hex()}"

    def is_cookie(self, offered: str) -> bool:
        until = offered.partition(".")[0]
        if not (until.isascii() and until.isdigit() and len(until) < 12) or int(until) < time.time():
            return False
        return hmac.compare_digest(offered.encode(), self.cookie(int(until)).encode())


class Guard:
    def __init__(self, app: ASGIApp, entry: Pass) -> None:
        self._app, self._pass = app, entry
        self._hosts = {f"{name}:{entry.port}" for name in ("127.0.0.1", "localhost")}
        if entry.port == 80:
            self._hosts |= {"127.0.0.1", "localhost"}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope)
        renews = self._pass.is_cookie(request.cookies.get(self._pass.cookie_name, ""))
        answer = self._refusal(request) or self._admission(request, renews)
        renews = isinstance(answer, RedirectResponse) or (renews and answer is None)

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers.update(_HEADERS)
                if renews:
                    cookie = f"{self._pass.cookie_name}={self._pass.cookie()}"
                    headers.append("set-cookie", f"{cookie}; HttpOnly; Path=/; SameSite=Strict")
            await send(message)

        await (answer or self._app)(scope, receive, send_with_headers)

    def _refusal(self, request: Request) -> Response | None:
        host = request.headers.get("host", "").lower()
        if host not in self._hosts:
            return refusal(421, "this server answers only to 127.0.0.1 and localhost", _USE_THE_LINK)
        site, origin = request.headers.get("sec-fetch-site", "none"), request.headers.get("origin")
        if site not in ("none", "same-origin") or origin not in (None, f"http://{host}"):
            return refusal(403, "a request from another site is refused", _USE_THE_LINK)
        if request.method not in ("GET", "HEAD"):
            answer = refusal(405, "the viewer changes nothing", "It takes only GET and HEAD.")
            answer.headers["allow"] = "GET, HEAD"
            return answer
        return None

    def _admission(self, request: Request, has_cookie: bool) -> Response | None:
        path = request.scope["path"]
        if path == "/" and (token := request.query_params.get("token")) is not None:
            # The token leaves the address bar. A browser carries the fragment over by itself.
            if self._pass.is_token(token) or has_cookie:
                return RedirectResponse("/", 303)
            return refusal(401, "that token is not this server's", _USE_THE_LINK)
        scheme, _, bearer = request.headers.get("authorization", "").partition(" ")
        if (
            not path.startswith("/api")
            or has_cookie
            or (scheme.lower() == "bearer" and self._pass.is_token(bearer))
        ):
            return None
        answer = refusal(401, "the token is missing or wrong", _USE_THE_LINK)
        answer.headers["www-authenticate"] = "Bearer"
        return answer


_USE_THE_LINK = "Open the link that `deed serve` printed."


def refusal(status: int, what: str, hint: str | None) -> Response:
    return JSONResponse({"error": what, "hint": hint}, status)
