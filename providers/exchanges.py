"""A file of recorded exchanges: what DEED_RECORD writes, and DEED_FIXTURES serves."""

import base64
import json
import os
import re
import tempfile
import threading
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, Literal
from urllib.parse import quote, quote_plus

from pydantic import StrictBool, StrictInt, ValidationError

from ..domain.errors import DeedError
from ..domain.limits import FIXTURE_FILE
from ..domain.model import Model
from ..domain.secrets.names import names_a_credential
from ..domain.secrets.redaction import HIDDEN
from ..domain.text_input import bytes_within, decoded

FORMAT = 1

_TELLING_LENGTH = 8  # of a variable that is taken for a credential by its name alone


class Request(Model):
    method: str
    path: str
    query: list[tuple[str, str]] = []
    body: Any = None

    @property
    def key(self) -> tuple[str, str, tuple[tuple[str, str], ...]]:
        return self.method.upper(), self.path, tuple(sorted(self.query))

    def __str__(self) -> str:
        query = "&".join(f"{name}={value}" for name, value in self.query)
        return f"{self.method} {self.path}{'?' * bool(query)}{query}"


class Response(Model):
    status: StrictInt
    retry_after: float | str | None = None
    body: Any = None
    text: str | None = None  # a body that is not JSON
    link: str | None = None  # the next page


class Exchange(Model):
    request: Request
    response: Response
    repeatable: StrictBool = False


class _File(Model):
    format: Literal[1]
    exchanges: list[Exchange]


class Fixtures:
    def __init__(self, path: Path) -> None:
        self.name = path.name
        self._waiting: dict[object, list[Exchange]] = {}
        self._turn = threading.Lock()
        for exchange in _read(path, "DEED_FIXTURES"):
            self._waiting.setdefault(exchange.request.key, []).append(exchange)

    def answer(self, request: Request) -> Response | None:
        with self._turn:
            waiting = self._waiting.get(request.key)
            if not waiting:
                return None
            # Creations in one collection run at once, in any order, and differ only in their bodies.
            alike = (at for at, each in enumerate(waiting) if each.request.body == request.body)
            at = next(alike, 0) if request.body is not None else 0
            return (waiting[at] if waiting[at].repeatable else waiting.pop(at)).response

    def lacks(self, request: Request) -> str:
        return f"{self.name} holds no {'further ' * (request.key in self._waiting)}exchange for {request}"


class ExchangeRecorder:
    """Written once, at the end, when every credential is known and refusing can lose no result."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._made: list[Exchange] = []
        self._credentials = {
            value
            for name, value in os.environ.items()
            if names_a_credential(name) and len(value) >= _TELLING_LENGTH
        }
        if not path.parent.is_dir():
            raise DeedError(f"DEED_RECORD: there is no directory {path.parent}", hint="Make it first.")
        self._earlier()

    def guard(self, credentials: Iterable[str]) -> None:
        self._credentials.update(filter(None, map(str.strip, credentials)))

    def add(self, request: Request, response: Response) -> None:
        self._made.append(Exchange(request=request, response=response))

    def write(self) -> None:
        forms = {form for credential in self._credentials for form in _encodings(credential)}
        for exchange in self._made:
            text = json.dumps(_document(exchange), ensure_ascii=False)
            if found := [form for form in forms if form in text]:
                named = f"{exchange.request.method} {exchange.request.path}"
                named = re.sub("|".join(map(re.escape, found)), HIDDEN, named)
                raise DeedError(
                    f"DEED_RECORD: {named} carries a credential, so {self._path.name} was not written",
                    hint="The command itself ran, and is in the log. Write that exchange by hand.",
                )
        document = {"format": FORMAT, "exchanges": [*map(_document, [*self._earlier(), *self._made])]}
        descriptor, draft = tempfile.mkstemp(dir=self._path.parent, prefix=f".{self._path.name}.")
        try:
            with os.fdopen(descriptor, "w") as file:
                file.write(json.dumps(document, indent=2) + "\n")
            os.replace(draft, self._path)
        finally:
            Path(draft).unlink(missing_ok=True)

    def _earlier(self) -> list[Exchange]:
        is_there = self._path.exists() and self._path.stat().st_size
        return _read(self._path, "DEED_RECORD") if is_there else []


def _document(exchange: Exchange) -> dict[str, Any]:
    unused = {name for name in ("text", "link") if getattr(exchange.response, name) is None}
    return exchange.model_dump(exclude={"response": unused})


def _read(path: Path, variable: str) -> list[Exchange]:
    hint = "docs/plans.md has the format."
    try:
        with path.open("rb") as file:
            document = json.loads(decoded(bytes_within(FIXTURE_FILE, file, str(path)), str(path)))
        if isinstance(document, dict) and document.get("format", FORMAT) != FORMAT:
            found = json.dumps(document["format"])
            raise DeedError(f"{variable}: {path} has format {found}, and deed knows only {FORMAT}", hint=hint)
        return _File.model_validate(document).exchanges
    except OSError as error:
        raise DeedError(f"{variable}: {path}: {error.strerror}", hint="Check the path.") from None
    except ValidationError as error:
        problem = error.errors()[0]
        place = ".".join(map(str, problem["loc"])) or "the file"
        raise DeedError(f"{variable}: {path}: {place}: {problem['msg']}", hint=hint) from None
    except (ValueError, RecursionError) as error:
        raise DeedError(f"{variable}: {path} is not JSON: {error}", hint=hint) from None


def _encodings(credential: str) -> Iterator[str]:
    """Each as it would stand within a JSON string."""
    raw = credential.encode(errors="surrogateescape")
    escaped = json.dumps(credential)[1:-1]
    percent = [quote(raw), quote(raw, safe=""), quote_plus(raw)]
    forms = [credential, escaped, escaped.replace("/", "\\/"), raw.hex(), raw.hex().upper(), *percent]
    forms += [re.sub("%..", lambda match: match[0].lower(), each) for each in percent]
    # Within a longer text, such as user:password, base64 depends on where in a group of three it starts.
    for offset, skipped in enumerate((0, 2, 3)):
        whole = base64.b64encode(bytes(offset) + raw).decode()
        middle = whole[skipped : (offset + len(raw)) * 4 // 3]
        forms += [middle, middle.replace("+", "-").replace("/", "_"), quote(middle, safe="")]
    return (json.dumps(form, ensure_ascii=False)[1:-1] for form in forms if form)
