"""Telling another system what a drift read found."""

import httpx

from ...domain.errors import InvalidCommand
from ...domain.text_output import printable
from ...providers.http import http_client
from ..documents import to_document, to_json
from .plan_result import PlanResult

_TIMEOUT_SECONDS = 30


def check_webhook(url: str) -> None:
    try:
        parsed = httpx.URL(url)
    except httpx.InvalidURL:
        parsed = httpx.URL()
    if parsed.scheme not in ("http", "https") or not parsed.host:
        raise InvalidCommand("--webhook is not a URL", hint="It must start with https:// or http://.")


def deliver(url: str, result: PlanResult, *, strict: bool) -> str | None:
    """What went wrong, if anything. It names only the host, as the rest of such a URL is its password."""
    unknown = sum(row.action == "unknown" for row in result.rows)
    # Chat services show `text`, and read markup in it, so it holds nothing that a user wrote.
    drifted = sum(row.would_undo or (strict and row.is_left_unasked) for row in result.rows)
    text = f"deed drift: {drifted} drifted, {unknown} unknown."
    body, host = to_json({"text": text, **to_document(result)}), httpx.URL(url).host
    try:
        with http_client(timeout=_TIMEOUT_SECONDS) as client:
            reply = client.post(url, content=body, headers={"Content-Type": "application/json"})
    except httpx.ConnectError as error:
        return f"the webhook at {host} gave no answer: {printable(str(error))}"
    except httpx.HTTPError as error:
        return f"the webhook at {host} gave no answer ({type(error).__name__})"
    return None if reply.is_success else f"the webhook at {host} answered {reply.status_code}"
